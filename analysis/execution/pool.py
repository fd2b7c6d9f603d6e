"""Tasks in local worker processes.

The standard library's pools lose every task in flight when one worker dies, outlive a killed parent, and run the
caller's main script again in each worker. Here each worker has a socket and a thread of its own, so that a crash
is pinned on the one task that was running.
"""

import os
import pickle
import signal
import subprocess
import sys
from multiprocessing import Pipe
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

from gwaudit.analysis.execution.jobs import Failed, Job, failure

ATTEMPTS = 2
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class _Process:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self.popen = subprocess.Popen(
                [sys.executable, "-P", "-m", "gwaudit.analysis.execution.child", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )

    def run(self, job: Job) -> Any:
        self.connection.send_bytes(pickle.dumps((job.function, job.item, job.reports)))
        while True:
            finished, value = self.connection.recv()
            if finished:
                return value
            job.report(value)

    def end(self) -> str:
        """Stop the process and say how it ended."""
        self.popen.kill()
        self.popen.communicate()
        self.connection.close()
        code = self.popen.returncode
        return f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit status {code}"


class _Slot(Thread):
    """Feeds one worker process, which it starts when first needed and again after a crash."""

    def __init__(self, queue: "SimpleQueue[Job | None]") -> None:
        super().__init__(daemon=True)
        self._queue = queue
        self._lock = Lock()
        self._process: _Process | None = None
        self._job: Job | None = None

    def run(self) -> None:
        while (job := self._queue.get()) is not None:
            try:
                job.finish(self._attempt(job))
            except Exception as error:  # a task that cannot be pickled, or a process that cannot be started
                job.finish(failure(error))
            with self._lock:
                self._job = None
        self._end()

    def _attempt(self, job: Job) -> Any:
        for _ in range(ATTEMPTS):
            with self._lock:
                if job.cancelled:
                    return Failed("cancelled")
                self._job = job
                process = self._process = self._process or _Process()
            try:
                return process.run(job)
            except (EOFError, OSError):
                cause = self._end()
        return Failed(f"its worker process died {ATTEMPTS} times ({cause}); it may have run out of memory")

    def _end(self) -> str:
        with self._lock:
            process, self._process = self._process, None
        return process.end() if process else ""

    def interrupt(self, job: Job) -> None:
        with self._lock:
            if self._job is job and self._process:
                self._process.popen.kill()


class Pool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._queue: SimpleQueue[Job | None] = SimpleQueue()
        self._slots: list[_Slot] = []

    def capacity(self) -> int:
        return 2 * self._size

    def submit(self, job: Job) -> None:
        self._queue.put(job)
        if len(self._slots) < self._size:
            self._slots.append(_Slot(self._queue))
            self._slots[-1].start()

    def cancel(self, job: Job) -> None:
        for slot in self._slots:
            slot.interrupt(job)

    def close(self) -> None:
        slots, self._slots = self._slots, []
        for _ in slots:
            self._queue.put(None)
        for slot in slots:
            slot.join()
