"""Work in the background. Each lane has a child process of its own and takes its jobs in turn."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal, get_args

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.service.client import Service

# Stages run in `main`; `side` serves downloads and small exports meanwhile, and `samples` the views of rows.
Lane = Literal["main", "side", "samples"]


@dataclass(eq=False)
class BackgroundJob:
    """Quitting asks first once the job has run for `long_after` seconds."""

    title: str
    lane: Lane
    long_after: float = math.inf
    stages: tuple[Stage, ...] = ()
    stage: Stage | None = None
    started: float | None = None
    fraction: float | None = None
    detail: str = ""
    events: int = 1
    events_done: int = 0
    service: Service = field(init=False)
    task: asyncio.Task[None] = field(init=False)

    @property
    def is_long(self) -> bool:
        return (0 if self.started is None else time.monotonic() - self.started) >= self.long_after


class Jobs:
    """`active` holds those that run and those that wait, oldest first."""

    def __init__(self, on_change: Callable[[], None], on_error: Callable[[str], None]) -> None:
        self.services: dict[Lane, Service] = {lane: Service() for lane in get_args(Lane)}
        self.active: list[BackgroundJob] = []
        self._turns = {lane: asyncio.Lock() for lane in self.services}
        self._on_change, self._on_error = on_change, on_error

    def in_lanes(self, *lanes: Lane) -> list[BackgroundJob]:
        return [job for job in self.active if job.lane in lanes]

    @property
    def in_sight(self) -> list[BackgroundJob]:
        """Those that the user started."""
        return self.in_lanes("main", "side")

    @property
    def with_samples(self) -> Service:
        """The child that ran the stages has them in memory, so it is asked unless it is at work."""
        return self.services["samples" if self.in_lanes("main") else "main"]

    def start(self, job: BackgroundJob, work: Callable[[BackgroundJob], Awaitable[None]]) -> None:
        async def run() -> None:
            async with self._turns[job.lane]:
                job.started = time.monotonic()
                try:
                    await work(job)
                except Exception as error:  # one failed job must not cost the results that are already in
                    self._on_error(f"{job.title}: {error if isinstance(error, AuditError) else repr(error)}")

        # Textual's tasks start at once by default, which would be before the job is listed.
        job.service, job.task = self.services[job.lane], asyncio.create_task(run(), eager_start=False)
        job.task.add_done_callback(lambda _: self._forget(job))
        self.active.append(job)
        self._on_change()

    def cancel(self, *lanes: Lane) -> Awaitable[object]:
        """At once. Await it to know that the processes that were at work have ended."""
        return asyncio.gather(*(job.task for job in self.in_lanes(*lanes) if job.task.cancel()), return_exceptions=True)

    async def close(self) -> None:
        await self.cancel(*self.services)
        await asyncio.gather(*(service.close() for service in self.services.values()))

    def _forget(self, job: BackgroundJob) -> None:
        self.active.remove(job)
        self._on_change()
