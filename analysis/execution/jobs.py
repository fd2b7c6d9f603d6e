"""One task on its way through a backend, and what comes back from it."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, Protocol

from gwaudit.analysis.errors import AuditError

Report = Callable[[Any], None]
Function = Callable[..., Any]


@dataclass(frozen=True)
class Failed:
    """Takes the place of a result where the task raised, or kept killing its worker."""

    message: str
    traceback: str = field(default="", compare=False)


@dataclass(frozen=True)
class Update:
    """Something that the task at `index` reported while running. A retried task reports again from its start."""

    index: int
    value: Any


@dataclass(frozen=True)
class Done[Result]:
    index: int
    result: Result | Failed


class Cancelled(BaseException):
    """Unwinds a task in this process when nobody waits for it any more."""


@dataclass(eq=False)
class Job:
    index: int
    function: Function
    item: Any
    reports: bool
    inbox: SimpleQueue[Update | Done[Any]]
    cancelled: bool = False

    def report(self, value: Any) -> None:
        self.inbox.put(Update(self.index, value))

    def finish(self, result: Any) -> None:
        self.inbox.put(Done(self.index, result))


class Backend(Protocol):
    def capacity(self) -> int:
        """How many jobs to keep in flight."""

    def submit(self, job: Job) -> None:
        """Start the job, whose `finish` is then called once unless it is cancelled."""

    def cancel(self, job: Job) -> None: ...

    def close(self) -> None: ...


def failure(error: BaseException) -> Failed:
    message = str(error) if isinstance(error, AuditError) else f"{type(error).__name__}: {error}"
    return Failed(message, "".join(traceback.format_exception(error)))


def call(function: Function, item: Any, report: Report | None = None) -> Any:
    """Run a task, wherever that is. One BLAS thread keeps sums, and so results, the same on every backend."""
    from threadpoolctl import threadpool_limits

    try:
        with threadpool_limits(1):
            return function(item) if report is None else function(item, report)
    except Exception as error:
        return failure(error)
