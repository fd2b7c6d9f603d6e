"""Where tasks run: in this process, in local worker processes or on a Dask cluster, with the same results."""

import os
from collections.abc import Callable, Generator, Iterable
from itertools import islice
from queue import SimpleQueue
from typing import Any, Self

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.execution.inline import Inline
from gwaudit.analysis.execution.jobs import Backend, Done, Failed, Job, Report, Update
from gwaudit.analysis.execution.pool import Pool


def available_cores() -> int:
    """The cores that this process may use, which a batch system often limits."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Runs top-level functions on picklable items. `jobs=None` means every core; `jobs=1` means this process.

    Items are drawn lazily and only a few are in flight, so memory stays flat however many there are. A task that
    raises, or whose worker dies again after a retry, gives `Failed` while the rest finish. Closing an iterator
    cancels its tasks. Several iterators may be open at once.
    """

    def __init__(self, jobs: int | None = 1, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError(f"--jobs must be at least 1; got {jobs}")
        self._backend = _open_backend(jobs or available_cores(), scheduler)
        self._unfinished: set[Job] = set()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._cancel(list(self._unfinished))
        self._backend.close()

    def capacity(self) -> int:
        """How many tasks are kept in flight."""
        return self._backend.capacity()

    def preload(self, load: Callable[[], object]) -> None:
        """Where it is safe, call `load` and start the local workers as forks, which then have what it imported."""
        if isinstance(self._backend, Pool):
            self._backend.preload(load)

    def meanwhile(self, function: Callable[[None], object]) -> Callable[[], object]:
        """Start `function(None)` on a worker, and give a function that waits for it. With no workers it is not run."""
        if isinstance(self._backend, Inline):
            return lambda: None
        job = Job(0, function, None, False, SimpleQueue())
        self._unfinished.add(job)
        self._backend.submit(job)
        return job.inbox.get

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result | Failed]:
        """`function(item)` for each item, in the order of the items."""
        messages = self._run(function, items, reports=False, ordered=True, ahead=0)
        try:
            yield from (message.result for message in messages if isinstance(message, Done))
        finally:
            messages.close()

    def stream[Item, Result](
        self, function: Callable[[Item, Report], Result], items: Iterable[Item], *, ordered: bool = True, ahead: int = 0
    ) -> Generator[Update | Done[Result]]:
        """`function(item, report)` for each item: an `Update` for each `report(value)` as it happens, and a `Done`.

        The `Done`s come in the order of the items, or with `ordered=False` as soon as each exists. Up to
        `ahead` of them may wait for a slow earlier one before that keeps further tasks from starting.
        """
        return self._run(function, items, reports=True, ordered=ordered, ahead=ahead)

    def _run(
        self, function: Callable[..., Any], items: Iterable[Any], *, reports: bool, ordered: bool, ahead: int
    ) -> Generator[Update | Done[Any]]:
        inbox: SimpleQueue[Update | Done[Any]] = SimpleQueue()
        waiting = (Job(index, function, item, reports, inbox) for index, item in enumerate(items))
        running: dict[int, Job] = {}
        held: dict[int, Done[Any]] = {}
        try:
            self._top_up(waiting, running, 0)
            while running:
                message = inbox.get()
                if self._closed:
                    return
                if isinstance(message, Update):
                    if message.index in running:
                        yield message
                    continue
                self._unfinished.discard(running.pop(message.index))
                held[message.index] = message
                first_running = next(iter(running), None)
                for index in sorted(held):
                    if not ordered or first_running is None or index < first_running:
                        yield held.pop(index)
                self._top_up(waiting, running, max(len(held) - ahead, 0))
        finally:
            self._cancel(running.values())

    def _top_up(self, waiting: Iterable[Job], running: dict[int, Job], held: int) -> None:
        room = 0 if self._closed else self._backend.capacity() - len(running) - held
        for job in islice(waiting, max(room, 0)):
            running[job.index] = job
            self._unfinished.add(job)
            self._backend.submit(job)

    def _cancel(self, jobs: Iterable[Job]) -> None:
        jobs = [job for job in jobs if not job.cancelled]
        for job in jobs:  # all are marked first, or a freed worker would start on the next
            job.cancelled = True
        for job in jobs:
            self._backend.cancel(job)
            self._unfinished.discard(job)
            job.finish(Failed("cancelled"))  # wakes a thread that still waits for it


def _open_backend(jobs: int, scheduler: str | None) -> Backend:
    if scheduler:
        from gwaudit.analysis.execution.cluster import Cluster

        return Cluster(scheduler)
    if jobs == 1:
        return Inline()
    return Pool(jobs)
