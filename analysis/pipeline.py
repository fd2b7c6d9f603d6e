"""A study through the stages, as a stream of messages. The app, the command line and Python callers all use this."""

import gc
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from threadpoolctl import threadpool_limits

from gwaudit.analysis.execution.forks import processes_for
from gwaudit.analysis.execution.jobs import Failed, Report, Update, failure
from gwaudit.analysis.execution.workers import Workers
from gwaudit.analysis.records.audit import Finding, StageRun
from gwaudit.analysis.records.base import STAGES, Stage
from gwaudit.analysis.records.messages import EventFinished, Message, Planned, Progress, StageFinished
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.sources.discovery import plan_events
from gwaudit.analysis.sources.model import EventPlan
from gwaudit.analysis.stages.audit import EventTask, audit_event
from gwaudit.analysis.stages.followup.stage import import_engine, warm_up
from gwaudit.analysis.stages.preflight import InventoryTaker, take_inventory
from gwaudit.analysis.stages.published import catalogue
from gwaudit.analysis.study.model import Study

_NEEDS: dict[Stage, tuple[Stage, ...]] = {"information": ("verify",), "divergence": ("verify",)}
_AHEAD = 32  # events whose records may wait for a slow one; a follow-up can take ten times as long as the next


def with_prerequisites(stages: Iterable[Stage]) -> tuple[Stage, ...]:
    wanted = {needed for stage in stages for needed in (stage, *_NEEDS.get(stage, ()))}
    return tuple(stage for stage in STAGES if stage in wanted or stage == "preflight")


def run(
    study: Study,
    stages: Iterable[Stage] = STAGES,
    *,
    events: Collection[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    take: InventoryTaker = take_inventory,
) -> Iterator[Message]:
    """Run these stages, and those they need. Events' messages may interleave, but they finish in the planned order."""
    with Workers(jobs, scheduler) as workers:
        yield from run_on(workers, study, stages, events=events, jobs=jobs, take=take)


def run_on(
    workers: Workers,
    study: Study,
    stages: Iterable[Stage],
    *,
    events: Collection[str] | None = None,
    jobs: int | None,
    take: InventoryTaker = take_inventory,
    meanwhile: Callable[[], object] | None = None,
) -> Generator[Message]:
    """`run`, on workers that the caller also has other uses for."""
    ordered = with_prerequisites(stages)
    for path in study.catalogues:
        catalogue(path)  # a bad one is the user's to mend before any work starts
    plans = [plan for plan in plan_events(study) if events is None or plan.name in events]
    yield Planned(tuple(plan.name for plan in plans), ordered)
    tasks = [EventTask(plan, study, ordered) for plan in plans]
    if any(task.needs_engine for task in tasks):
        workers.preload(import_engine)
    elif len(tasks) > 1:
        workers.preload(lambda: None)
    for here, group in groupby(tasks, lambda task: _leads_its_own_work(study, task.plan.name, plans, workers)):
        if here:
            for task in group:
                yield from _audit(replace(task, processes=processes_for(jobs), take=take, meanwhile=meanwhile), workers)
        else:
            yield from _run_elsewhere(list(group), workers)


def _leads_its_own_work(study: Study, event: str, plans: list[EventPlan], workers: Workers) -> bool:
    """Whether it runs here and hands out its tasks, which pays if they keep more workers busy than whole events do.

    A lone event is done before a worker has started, and a lone follow-up then needs no shared file system.
    """
    if not (spec := study.followup_of(event)):
        return len(plans) == 1
    followed = sum(study.followup_of(plan.name) is not None for plan in plans)
    return followed == 1 or min(spec.side_by_side, workers.capacity()) > followed


def finished_events(messages: Iterable[Message]) -> Iterator[tuple[Results, dict[str, Path]]]:
    """Each event's records and input paths, as soon as it is finished."""
    unfinished: dict[str, Results] = {}
    for message in messages:
        if isinstance(message, StageFinished):
            unfinished.setdefault(message.event, Results()).extend(message.results)
        elif isinstance(message, EventFinished):
            yield unfinished.pop(message.event), message.paths


def _audit(task: EventTask, workers: Workers) -> Iterator[Message]:
    stage: Stage = "preflight"
    try:
        with threadpool_limits(1):
            for message in audit_event(task, workers):
                stage = message.stage if isinstance(message, Progress) else stage
                yield message
    except Exception as error:
        yield from _crashed(task.plan.name, stage, failure(error))


def _run_elsewhere(tasks: list[EventTask], workers: Workers) -> Iterator[Message]:
    reached: dict[int, Stage] = {}
    if followed := any(task.needs_engine for task in tasks):
        workers.meanwhile(warm_up)()  # or, in a first run, every worker would compile the same code
    for news in workers.stream(_audit_in_worker, tasks, ahead=_AHEAD if followed else 0):
        if isinstance(news, Update):
            if isinstance(news.value, Progress):
                reached[news.index] = news.value.stage
            yield news.value
        elif isinstance(news.result, Failed):
            yield from _crashed(tasks[news.index].plan.name, reached.get(news.index, "preflight"), news.result)
        else:
            yield from news.result


def _audit_in_worker(task: EventTask, report: Report) -> list[Message]:
    """Progress goes out at once. Records go back together, so that a retried task cannot deliver them twice."""
    kept: list[Message] = []
    with Workers(1) as here:
        for message in _audit(task, here):
            if isinstance(message, Progress):
                report(message)
            else:
                kept.append(message)
    gc.collect(1)  # Python counts objects and not bytes, so a cycle could keep this event's arrays through many more
    return kept


def _crashed(event: str, stage: Stage, failed: Failed) -> Iterator[Message]:
    finding = Finding(event=event, stage=stage, check="crash", status="fail", message=f"stopped: {failed.message}")
    state = StageRun(event=event, stage=stage, state="blocked" if stage == "preflight" else "crashed")
    yield StageFinished(event, stage, Results(stages=[state], findings=[finding]))
    yield EventFinished(event)
