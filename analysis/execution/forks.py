"""Short steps on data that is already in memory, shared with forks of this process.

A worker would take longer to start and be sent the data than the steps do, and threads would wait for the interpreter.
"""

import os
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.execution.child import Child, may_fork
from gwaudit.analysis.execution.jobs import Failed
from gwaudit.analysis.execution.workers import available_cores

_TICKET = struct.Struct("H")
_MOST_TICKETS = 2048  # what the smallest pipe holds
_MOST_PROCESSES = 4  # each repeats what the steps share, such as drawing a bootstrap or loading fonts


def processes_for(jobs: int | None) -> int:
    return min(jobs or available_cores(), _MOST_PROCESSES)


def side_by_side[Result](steps: Sequence[Callable[[], Result]], processes: int) -> Iterator[tuple[int, Result]]:
    """Each step's index and result, in any order. Steps start in the order given, so the longest should come first.

    The first runs in this process; what another changes may be lost. One that fails in a fork is run again here,
    where its fault shows.
    """
    left = dict.fromkeys(range(len(steps)))
    if processes > 1 and len(steps) > 1 and may_fork():
        for index, result in _shared_out(steps[:_MOST_TICKETS], min(processes, len(steps)) - 1):
            del left[index]
            yield index, result
    yield from ((index, steps[index]()) for index in left)


def _shared_out[Result](steps: Sequence[Callable[[], Result]], forks: int) -> Iterator[tuple[int, Result]]:
    tickets, inlet = os.pipe()

    def work() -> Iterator[tuple[int, Result]]:
        while ticket := os.read(tickets, _TICKET.size):
            index: int = _TICKET.unpack(ticket)[0]
            yield index, steps[index]()

    with ExitStack() as ending:
        ending.callback(os.close, tickets)
        with os.fdopen(inlet, "wb") as pipe:
            pipe.write(b"".join(map(_TICKET.pack, range(1, len(steps)))))
        children: list[Child] = []
        ending.callback(lambda: [child.end() for child in children])
        with suppress(AuditError):  # no more processes are to be had
            for _ in range(forks):
                children.append(Child(lambda report: list(work())))
        yield 0, steps[0]()
        yield from work()
        while children:
            done = children[-1].result(lambda report: None)
            children.pop().dismiss()
            yield from () if isinstance(done, Failed) else done
