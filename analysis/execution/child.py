"""The one kind of child process: a worker, the app's background process, or a reader that may crash.

Its standard input is a lifeline, whose other end only the parent holds, so that a cancel, a kill and a lost terminal
look alike to it. Tasks and replies cross a socket. Nothing that is read from a file is ever unpickled.
"""

import fcntl
import gc
import mmap
import os
import pickle
import signal
import socket
import sys
import threading
import time
import warnings
from collections import deque
from contextlib import suppress
from io import BufferedIOBase
from itertools import accumulate
from threading import Lock, Thread
from typing import Any, cast

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.execution.jobs import Failed, Function, Report, failure
from gwaudit.analysis.execution.memory import tune_memory

_CLEAN_UP_SECONDS = 0.25
_ALIGNMENT, _HUGE_FROM = 64, 2**22  # bytes
_ONE_THREAD = {f"{name}_THREADS": "1" for name in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM")}
_STARTING = Lock()  # a fork must not copy the pipes of a child that is half started
_DISMISSED: list[Thread] = []
_is_leader = False


def may_fork(*, in_leader: bool = True) -> bool:
    """A fork would inherit the locks that other threads hold, such as that of a module being imported.

    The thread that waits on a leader's lifeline holds none.
    """
    while _DISMISSED:
        _DISMISSED.pop().join()
    return threading.active_count() == 1 + (in_leader and _is_leader)


class Child:
    """A process that takes tasks in turn: a new interpreter, or a fork of this one that first runs `forked(report)`.

    A `leader` heads its own process group, which ends with it, and has a moment to clean up when it is stopped.
    Once the process has ended, `status` is its exit status or minus its signal.
    """

    def __init__(self, forked: Function | None = None, *, leader: bool = False) -> None:
        with _STARTING:
            lifeline, held = os.pipe()
            ours, theirs = socket.socketpair()
            heard, output = os.pipe()
            self._lifeline, self._output = os.fdopen(held, "wb"), os.fdopen(heard, "rb")
            self._channel = ours.makefile("rwb")
            with ours, theirs, os.fdopen(lifeline, "rb"), os.fdopen(output, "wb"):
                streams = (lifeline, theirs.fileno(), output)
                try:
                    self.pid = _fork(forked, streams, held) if forked else _spawn(streams, leader)
                except OSError as error:
                    raise AuditError(f"a background process could not start: {error.strerror}") from None
        self._leader, self._ending = leader, Lock()
        self.status: int | None = None
        self._said: deque[bytes] = deque([b""], maxlen=1)
        self._listener = Thread(target=self._said.extend, args=(self._output,), daemon=True)
        self._listener.start()

    @property
    def alive(self) -> bool:
        return self._listener.is_alive()

    def send(self, task: Function, reports: bool) -> None:
        """Start `task(report)` if it `reports`, else `task()`."""
        with suppress(ConnectionError):  # `receive` says how it died
            _send(self._channel, (task, reports))

    def receive(self) -> Any:
        """Whether the task has finished, and its result (`Failed` if it raised or died) or else a report."""
        try:
            packed = _fetch(self._channel)
        except EOFError, OSError, ValueError, pickle.UnpicklingError:
            code, said = self.end(), self._said[0].decode(errors="replace").strip()
            how = f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit status {code}"
            hint = " It may have run out of memory." if code == -signal.SIGKILL else ""
            words = f" Its last words: {said}" if said else ""
            return True, Failed(f"The background process died ({how}).{hint}{words}")
        return pickle.loads(packed[0], buffers=packed[1])

    def result(self, report: Report) -> Any:
        while not (reply := self.receive())[0]:
            report(reply[1])
        return reply[1]

    def dismiss(self) -> None:
        """End a fork that has done its task, without waiting the milliseconds that freeing its memory takes."""
        self._lifeline.close()
        (ending := Thread(target=self.end)).start()
        _DISMISSED[:] = [*filter(Thread.is_alive, _DISMISSED), ending]

    def end(self) -> int:
        """Stop the process, from any thread, and give its status."""
        with self._ending:
            if self.status is None:
                self._lifeline.close()
                self._listener.join(_CLEAN_UP_SECONDS if self._leader else 0)
                self.status = 0
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(-self.pid if self._leader else self.pid, signal.SIGKILL)
                with suppress(ChildProcessError):  # a caller that ignores SIGCHLD is told no status
                    self.status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
                self._listener.join()
                with suppress(OSError), self._output:
                    self._channel.close()
            return self.status


def _send(channel: BufferedIOBase, message: object) -> None:
    """In two steps, so that arrays are not copied and what cannot be pickled leaves nothing half sent."""
    buffers: list[pickle.PickleBuffer] = []
    body = pickle.dumps(message, 5, buffer_callback=buffers.append)
    pickle.dump((body, [each.raw().nbytes for each in buffers]), channel, 5)
    for each in buffers:
        channel.write(each.raw())
    channel.flush()


def _fetch(channel: BufferedIOBase) -> tuple[bytes, list[memoryview]]:
    """A message and its arrays. Large ones arrive in huge pages, since faulting in small ones is slow."""
    body, sizes = pickle.load(channel)
    *starts, total = accumulate((size + -size % _ALIGNMENT for size in sizes), initial=0)
    block = bytearray(total) if total < _HUGE_FROM else mmap.mmap(-1, total, flags=mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # a small block, or a system without them
        cast(mmap.mmap, block).madvise(mmap.MADV_HUGEPAGE)
    buffers = [memoryview(block)[start : start + size] for start, size in zip(starts, sizes, strict=True)]
    if any(channel.readinto(each) < len(each) for each in buffers):
        raise EOFError
    return body, buffers


def _spawn(streams: tuple[int, ...], leader: bool) -> int:
    # -P keeps files in the user's folder from shadowing a module.
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve(leader={leader})"]
    environment = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    actions = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
    group: dict[str, Any] = {"setpgroup": 0} if leader else {}  # conda's Python has no `setsid` here
    return os.posix_spawn(sys.executable, command, environment, file_actions=actions, **group)


def _fork(task: Function, streams: tuple[int, ...], parents_end: int) -> int:
    # Python also warns of native threads, such as BLAS's, which prepare for a fork themselves.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pid = os.fork()
    if pid:
        return pid
    try:
        _STARTING.release()
        gc.freeze()  # the parent's garbage is for the parent to finalise
        os.close(parents_end)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        _serve(task)
    finally:
        os._exit(1)


def _serve(forked: Function | None = None, *, leader: bool = False) -> None:
    global _is_leader
    _is_leader = leader
    tune_memory()
    channel = socket.socket(fileno=os.dup(1)).makefile("rwb")
    os.dup2(2, 1)  # whatever a library prints must not land among the replies
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C stops
    # Unwinding lets an export remove what it had begun.
    signal.signal(signal.SIGTERM, (lambda *_: sys.exit()) if leader else signal.SIG_DFL)
    if not leader:  # Linux then ends this process when the lifeline closes, even in a loop that holds the interpreter
        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    Thread(target=_end_with_parent, args=(leader,), daemon=True).start()
    try:
        while True:
            body, buffers = (b"", []) if forked else _fetch(channel)
            try:
                task, reports = (forked, True) if forked else pickle.loads(body, buffers=buffers)
                _send(channel, (True, task(lambda value: _send(channel, (False, value))) if reports else task()))
            except Exception as error:
                _send(channel, (True, failure(error)))
            forked = task = None
    finally:
        os.kill(0 if leader else os.getpid(), signal.SIGKILL)


def _end_with_parent(leader: bool) -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_CLEAN_UP_SECONDS)
    os.kill(0 if leader else os.getpid(), signal.SIGKILL)
