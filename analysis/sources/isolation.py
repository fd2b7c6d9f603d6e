"""One flipped bit can make the HDF5 or frame library crash or loop for ever, so each reads only in a forked process."""

import faulthandler
import resource
import signal
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial, wraps
from importlib import import_module
from pathlib import Path
from threading import Event, Thread
from typing import Any, Concatenate, NamedTuple, cast

from gwaudit.analysis.errors import AuditError, SourceError
from gwaudit.analysis.execution.child import Child
from gwaudit.analysis.execution.jobs import Failed, Report
from gwaudit.analysis.hashing import FileStamp
from gwaudit.analysis.sources.containers.opening import container_of, is_frame

STALLED_CPU_SECONDS = 5.0
_LOOK_SECONDS = 0.25
_CRASHES = (-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGABRT, -signal.SIGFPE, -signal.SIGILL, -signal.SIGTRAP)


class _Early(NamedTuple):
    read: object
    args: tuple[Any, ...]
    stamp: FileStamp
    child: Child

    def stands_for(self, read: object, args: tuple[Any, ...], kwargs: Mapping[str, object]) -> bool:
        """Not if the file has changed since, or its rows would go with the hash of other bytes."""
        return (read, args, kwargs) == (self.read, self.args, {}) and FileStamp.of(args[0].stat()) == self.stamp


_early: list[_Early] = []
_in_reader = False


def isolated[Result, **Options](
    read: Callable[Concatenate[Path, Options], Result],
) -> Callable[Concatenate[Path, Options], Result]:
    """For each function that calls `open_tree` on its first argument. `blaming` belongs outside it.

    What it returns or raises must be picklable, and whatever else it changes is lost.
    """

    @wraps(read)
    def reading(path: Path, /, *args: Options.args, **kwargs: Options.kwargs) -> Result:
        task = partial(read, path, *args, **kwargs)
        if _in_reader or not (library := _library_of(path)):
            return task()
        if _early and _early[0].stands_for(reading, (path, *args), kwargs):
            return cast(Result, _outcome(_early.pop().child, library))
        import_module(
            f"{__package__}.{'hdf5' if library == 'HDF5' else 'strain_frames'}"
        )  # once, and not in every fork
        return cast(Result, _outcome(Child(partial(_read, task)), library))

    return reading


@contextmanager
def started_early(read: Callable[..., object], path: Path, *args: object) -> Iterator[None]:
    """Start an `isolated` function now, on another core. The same call within the block then only waits for it."""
    with ExitStack() as ending:
        if _library_of(path):
            with suppress(AuditError, OSError):  # the call itself meets the same fault
                stamp, child = FileStamp.of(path.stat()), Child(partial(_read, partial(read, path, *args)))
                ending.callback(child.end)
                ending.callback(_early.clear)
                _early.append(_Early(read, (path, *args), stamp, child))
        yield


def _library_of(path: Path) -> str:
    try:
        return "frame" if is_frame(path) else "HDF5" if container_of(path) == "HDF5" else ""
    except Exception:  # the reader meets the same fault, and knows what it means
        return ""


def _outcome(child: Child, library: str) -> Any:
    watch = _Watch(child)
    try:
        watch.start()
        outcome = child.result(watch.beat)
    except BaseException:
        child.end()
        raise
    finally:
        watch.over.set()
    watch.join()
    if isinstance(outcome, Failed):
        status = child.status
        child.end()
        if watch.stalled:
            raise SourceError(f"is damaged: the {library} library loops without end on it")
        if status in _CRASHES:
            raise SourceError(f"is damaged: the {library} library crashes on it")
        raise SourceError(f"could not be read. {outcome.message}")
    child.dismiss()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _read(task: Callable[[], Any], report: Report) -> Any:
    global _in_reader
    _in_reader = True
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.set_wakeup_fd(-1)  # it is the parent's
    # Python runs a handler only between its own instructions, so the beats stop while the library keeps control.
    signal.signal(signal.SIGVTALRM, lambda *_: report(None))
    signal.setitimer(signal.ITIMER_VIRTUAL, _LOOK_SECONDS, _LOOK_SECONDS)
    try:
        return task()
    except Exception as error:
        error.add_note(traceback.format_exc())
        return error
    finally:
        signal.signal(signal.SIGVTALRM, signal.SIG_IGN)


class _Watch(Thread):
    """Ends a reader that spends processor time without returning to Python, reading its file or filling memory.

    A huge dataset does the last two, and waiting for a slow disk spends no processor time.
    """

    def __init__(self, child: Child) -> None:
        super().__init__(daemon=True)
        self._child, self._beats = child, 0
        self.over, self.stalled = Event(), False

    def beat(self, _: None) -> None:
        self._beats += 1

    def run(self) -> None:
        if self.over.wait(_LOOK_SECONDS):
            return
        import psutil

        with suppress(psutil.Error):  # it has ended
            reader = psutil.Process(self._child.pid)
            last, since = None, 0.0
            while not self.over.wait(_LOOK_SECONDS):
                reads = reader.io_counters().read_count if hasattr(reader, "io_counters") else 0
                progress, spent = (self._beats, reads, reader.memory_info().rss), reader.cpu_times().user
                if progress != last:
                    last, since = progress, spent
                elif spent - since > STALLED_CPU_SECONDS:
                    self.stalled = True
                    self._child.end()
