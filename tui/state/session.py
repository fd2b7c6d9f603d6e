"""The open workspace with the jobs that fill it: opening, running stages, and asking for views that need rows."""

import asyncio
import math
from collections.abc import Callable
from functools import partial

from gwaudit.analysis.errors import AuditError, UsageError
from gwaudit.analysis.records.base import STAGES, Stage
from gwaudit.analysis.records.messages import EventFinished, Planned, Progress
from gwaudit.analysis.records.views import Answer, Request
from gwaudit.analysis.service import tasks
from gwaudit.analysis.service.client import Service
from gwaudit.analysis.service.tasks import Cores, RunUpdate
from gwaudit.analysis.study.files import load_study
from gwaudit.analysis.views.text import counted
from gwaudit.tui.state.jobs import Job, Jobs
from gwaudit.tui.state.origin import Origin
from gwaudit.tui.state.recent import remember
from gwaudit.tui.state.workspace import Workspace
from gwaudit.tui.widgets.styles import Line, badge

LONG_RUN_SECONDS = 3.0
_DOING: dict[Stage, str] = {
    "preflight": "Preflight",
    "verify": "Verify",
    "information": "KL",
    "divergence": "JS",
    "followup": "Follow-up",
}


class Session:
    def __init__(self, cores: Cores, on_change: Callable[[], None]) -> None:
        self.cores, self.changed = cores, on_change
        self.work = Workspace()
        self.jobs = Jobs(self._jobs_changed, self._failed)
        self.notice: tuple[Line, ...] = ()
        self._wanted: Request | None = None

    def say(self, *lines: Line) -> None:
        self.notice = lines
        self.changed()

    def open(self, origin: Origin) -> None:
        """Start on its preflight. A bad study raises, and leaves the earlier work open."""
        study = origin.read_study()
        work = Workspace(origin, study, as_read=study, reopened=origin.is_report)
        self.jobs.abandon("main", "rows")
        self.work, self.notice = work, ()
        self.jobs.start(Job("Opening", "main", math.inf), partial(self._open, work))

    async def _open(self, work: Workspace, job: Job, service: Service) -> None:
        origin = work.origin
        if work.reopened:
            work.study = await service.stream(partial(tasks.reopen, origin.paths[0]), partial(self._apply, work, job))
        else:
            await self._stream(work, ("preflight",), None, job, service)
        if work.events:
            remember(origin)
        if len(work.events) > 1 and not self.notice and len(self.jobs.in_sight) == 1:
            self.say(f"{len(work.events)} events: l lists them, [ and ] step through them.")

    def run(self, stages: tuple[Stage, ...]) -> None:
        """For every event that lacks one of them, the one on screen first; if none does, for that one again."""
        title = _DOING[stages[0]] if len(stages) == 1 else "All stages"
        if not any(job.title == title for job in self.jobs.active):
            self.notice = ()
            long_after = 0 if "followup" in stages and self.work.followup else LONG_RUN_SECONDS
            self.jobs.start(Job(title, "main", long_after), partial(self._run, self.work, stages))

    async def _run(self, work: Workspace, stages: tuple[Stage, ...], job: Job, service: Service) -> None:
        study = work.study
        work.reread_study()
        if not work.events or work.study is not study:
            await self._stream(work, ("preflight",), None, job, service)
        followed = work.study.followup.event if work.study and work.study.followup else None
        audit = tuple(stage for stage in stages if stage != "followup")
        follow = "followup" in stages and followed in work.events
        here, lacking = work.event.name, work.lacking(stages)
        again = not lacking or work.event.blocked
        first = [here] if again or here in work.lacking(audit) else []
        # The audit of every event comes before the follow-up, which takes far longer.
        for events in (first, [name for name in work.lacking(audit) if name != here]) if audit else ():
            if events:
                await self._stream(work, audit, events, job, service)
        if follow and followed and ((again and here == followed) or followed in work.lacking(("followup",))):
            await self._stream(work, ("followup",), [followed], job, service)
        work.reopened = False
        if stages == STAGES and len(self.jobs.in_sight) == 1 and not all(e.blocked for e in work.events.values()):
            self.say("Done. o gives the overview" + ", l the list of events" * (len(work.events) > 1) + "; e exports.")

    async def _stream(
        self, work: Workspace, stages: tuple[Stage, ...], events: list[str] | None, job: Job, service: Service
    ) -> None:
        origin = work.origin
        unplanned = set(work.events if events is None else events)

        def apply(update: RunUpdate) -> None:
            if isinstance(update, Planned):
                unplanned.difference_update(update.events)
                work.drop(unplanned)  # their files are gone, or now belong to another event
            self._apply(work, job, update)

        try:
            if work.study is None and origin.demo:
                parts = [await service.call(tasks.demo)]
                work.study = load_study(
                    parts, published=origin.published, parameters=origin.parameters, seed=origin.seed
                )
            if work.study is None:
                raise UsageError("there are no sources to run on; O opens some")
            task = partial(tasks.run, work.study, stages, events, self.cores)
            await service.stream(task, apply)
        finally:
            work.stop_progress()
        if events and unplanned:
            await self._stream(work, ("preflight",), None, job, service)

    def _apply(self, work: Workspace, job: Job, update: RunUpdate) -> None:
        work.apply(update)
        if isinstance(update, Planned):
            job.steps, job.steps_done, job.fraction = len(update.events), 0, None
        elif job.steps > 1 and isinstance(update, EventFinished):
            job.steps_done += 1
            job.fraction, job.detail = job.steps_done / job.steps, f"{job.steps_done} of {counted(job.steps, 'event')}"
        elif job.steps == 1 and isinstance(update, Progress):
            doing = _DOING[update.stage] * (_DOING[update.stage] != job.title)
            job.fraction, job.detail = update.fraction, ", ".join(filter(None, (doing, update.detail)))
        self.changed()

    async def answer(self, request: Request) -> Answer:
        work = self.work
        if work.study is None:
            raise UsageError("this needs the rows, and the report does not say where its sources are")
        task = partial(tasks.answer, work.study, work.event.hashes, request)
        # Nobody may be waiting by the end, but the child has the rows loaded and is worth keeping.
        asking = asyncio.ensure_future(self.jobs.services["rows"].call(task))
        asking.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(asking)

    def want(self, request: Request) -> None:
        """Have `work.answers` hold its answer soon, unless another is wanted before its turn comes."""
        self._wanted = request
        if not any(job.lane == "rows" and job.started is None for job in self.jobs.active):
            self.jobs.start(Job("Reading rows", "rows", math.inf), self._answer_wanted)

    async def _answer_wanted(self, job: Job, service: Service) -> None:
        request, answers = self._wanted, self.work.answers
        if request and request not in answers:
            try:
                answers[request] = await self.answer(request)
            except AuditError as error:
                answers[request] = str(error)

    async def cancel(self) -> None:
        titles = list(dict.fromkeys(job.title for job in self.jobs.in_sight))
        await self.jobs.cancel("main", "side")
        self.say(f"Cancelled: {', '.join(titles)}. What had finished is kept." if titles else "Nothing is running.")

    def _jobs_changed(self) -> None:
        self.work.busy = any(job.lane == "main" for job in self.jobs.active)
        self.changed()

    def _failed(self, job: Job, error: Exception) -> None:
        self.say([badge("fail"), f" {job.title}: {error}"])
