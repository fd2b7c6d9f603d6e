"""Tasks in local worker processes.

The standard library's pools lose every task in flight when one worker dies, outlive a killed parent, and run the
caller's main script again in each worker. Here a thread feeds each worker, so that a crash is pinned on one task.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from threading import Thread

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.execution.child import Child, may_fork
from gwaudit.analysis.execution.jobs import Job, call, failure

ATTEMPTS = 2
_MOST_FORKS = 16  # each takes some milliseconds, whether or not it is ever needed


class Pool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._queue: SimpleQueue[Job | None] = SimpleQueue()
        self._feeders: list[Thread] = []
        self._forks: list[Child] = []  # that no feeder has taken yet
        self._unfinished: set[Job] = set()
        self._busy: dict[Job, Child] = {}

    def capacity(self) -> int:
        return 2 * self._size

    def preload(self, load: Callable[[], object]) -> None:
        if may_fork(in_leader=False):  # the app's first results must not wait for `load`
            load()
            with suppress(AuditError):  # no more processes are to be had
                for _ in range(min(self._size, _MOST_FORKS)):
                    self._forks.append(Child(lambda report: None))
            for child in self._forks:
                child.result(lambda report: None)

    def submit(self, job: Job) -> None:
        self._unfinished.add(job)
        self._queue.put(job)
        if len(self._feeders) < min(self._size, len(self._unfinished)):  # an idle worker is warmer than a new one
            child = self._forks.pop() if self._forks else None
            self._feeders.append(Thread(target=self._feed, args=(child,), daemon=True))
            self._feeders[-1].start()

    def cancel(self, job: Job) -> None:
        if child := self._busy.get(job):
            child.end()

    def close(self) -> None:
        for _ in self._feeders:
            self._queue.put(None)
        while self._feeders:
            self._feeders.pop().join()
        while self._forks:
            self._forks.pop().end()

    def _feed(self, child: Child | None) -> None:
        while (job := self._queue.get()) is not None:
            result = None
            try:
                for _ in range(0 if job.cancelled else ATTEMPTS):
                    child = self._busy[job] = child if child and child.alive else Child()
                    if not job.cancelled:  # while the child was starting
                        child.send(partial(call, job.function, job.item), job.reports)
                        result = child.result(job.report)
                    if job.cancelled or child.status is None:
                        break
            except Exception as error:  # a task that cannot be pickled, or a process that cannot be started
                result = failure(error)
            if self._busy.pop(job, None) and job.cancelled and child:
                child.end()  # `cancel` may be about to, so it must not be given the next task
            self._unfinished.discard(job)
            job.finish(result)
        if child:
            child.end()
