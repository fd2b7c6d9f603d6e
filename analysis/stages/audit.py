"""One event through its stages, behind the preflight gate."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gwaudit.analysis.execution.child import may_fork
from gwaudit.analysis.execution.forks import side_by_side
from gwaudit.analysis.execution.workers import Workers
from gwaudit.analysis.records.audit import StageRun
from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.records.messages import EventFinished, Message, Progress, StageFinished
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.sources.model import EventPlan
from gwaudit.analysis.stages.added import audit_free_run
from gwaudit.analysis.stages.densities import densities
from gwaudit.analysis.stages.differences import difference_steps
from gwaudit.analysis.stages.divergence import divergence_steps
from gwaudit.analysis.stages.followup.stage import follow_up, warm_up
from gwaudit.analysis.stages.information import information_steps
from gwaudit.analysis.stages.noise import draw_ahead
from gwaudit.analysis.stages.preflight import Inventory, InventoryTaker, take_inventory
from gwaudit.analysis.stages.release_check.stage import check_release
from gwaudit.analysis.stages.resolved import resolved_information
from gwaudit.analysis.stages.verify import verify
from gwaudit.analysis.study.model import Study

_PROGRESS_REPORTS = 20


@dataclass(frozen=True)
class EventTask:
    plan: EventPlan
    study: Study
    stages: tuple[Stage, ...]
    processes: int = 1
    take: InventoryTaker = take_inventory
    # Work of the caller's that only this process can do, such as an import. It is done while forks compare.
    meanwhile: Callable[[], object] | None = None

    @property
    def needs_engine(self) -> bool:
        return "followup" in self.stages and self.study.asks_the_strain(self.plan.name)


def audit_event(task: EventTask, workers: Workers) -> Iterator[Message]:
    """`workers` carry a follow-up's evidence calculations."""
    name = task.plan.name
    await_engine = workers.meanwhile(warm_up) if task.needs_engine else lambda: None
    yield Progress(name, "preflight", 0.0, "reading sources")
    inventory = task.take(task.plan, task.study)
    blocked = bool(inventory.obstacles)
    inventory.results.stages.append(StageRun(event=name, stage="preflight", state="blocked" if blocked else "done"))
    yield StageFinished(name, "preflight", inventory.results)

    verified = Results()
    stages = [stage for stage in task.stages[1:] if stage != "followup" or task.needs_engine]
    for stage in () if blocked else stages:
        yield Progress(name, stage, 0.0)
        if stage == "followup":
            await_engine()
        results = Results()
        for piece in _run_stage(stage, inventory, verified, task, workers):
            if isinstance(piece, Progress):
                yield piece
            else:
                results.extend(piece)
        if stage == "verify":
            verified = results
        results.findings += inventory.changes(stage)
        results.stages.append(StageRun(event=name, stage=stage, state="done"))
        yield StageFinished(name, stage, results)
    paths: dict[str, Path] = {source: taken.path for source, taken in inventory.snapshots.items()}
    yield EventFinished(name, paths)


def _run_stage(
    stage: Stage, inventory: Inventory, verified: Results, task: EventTask, workers: Workers
) -> Iterator[Progress | Results]:
    event, processes = inventory.event, task.processes
    if stage == "verify":
        ahead = partial(draw_ahead, event, task.stages if processes > 1 and may_fork() else ())
        yield verify(inventory.as_stored or event, event, processes, partial(_without_results, ahead))
    elif stage == "information":
        resolved: list[Callable[[], Results]] = [
            partial(resolved_information, event, analysis, verified) for analysis in event.analyses
        ]
        has_priors = any(analysis.prior or analysis.known_prior.factors for analysis in event.analyses)
        steps = [*resolved, *information_steps(event, verified)]
        yield from _run_steps(event.name, stage, steps, processes if has_priors else 1)
    elif stage == "divergence":
        steps = [*difference_steps(event, verified), *divergence_steps(event, verified)]
        if task.meanwhile and len(event.individuals) > 1:
            steps.insert(0, partial(_without_results, task.meanwhile))
        yield from _run_steps(event.name, stage, steps, processes)
    else:
        if event.study.strain:
            yield from check_release(inventory.as_stored or event, event, verified, workers)
        if spec := inventory.followup:
            yield Results(densities=densities(event, "mass_ratio", "chi_eff"))  # the plane in which points are chosen
            for piece in follow_up(spec, event.analyses, event.study.seed, workers, inventory.prepared):
                yield piece
                if spec.free and isinstance(piece, Results):
                    yield audit_free_run(event, spec, piece, verified)


def _without_results(chore: Callable[[], object]) -> Results:
    with suppress(Exception):  # whatever needs its work meets the same fault, and is the one to report it
        chore()
    return Results()


def _run_steps(
    event: str, stage: Stage, steps: list[Callable[[], Results]], processes: int
) -> Iterator[Progress | Results]:
    found = {}
    for index, results in side_by_side(steps, processes):
        found[index] = results
        if len(found) % max(len(steps) // _PROGRESS_REPORTS, 1) == 0:
            yield Progress(event, stage, len(found) / len(steps))
    yield from (found[index] for index in sorted(found))
