"""What the child process is asked to do. The app imports this to name a task, so each imports what it needs itself."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from gwaudit.analysis.errors import SourceError, UsageError
from gwaudit.analysis.fetch.records import Fetched, FetchProgress
from gwaudit.analysis.presentation.charts import Plot
from gwaudit.analysis.records.audit import AnalysisRecord
from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.records.followup import PointSamples
from gwaudit.analysis.records.messages import EventFinished, Planned, Progress, StageFinished
from gwaudit.analysis.records.queries import Answer, Request
from gwaudit.analysis.records.replay import ReplicaSamples
from gwaudit.analysis.service.packed import PackedStage, pack, pack_all, sample_hashes, unpack
from gwaudit.analysis.study.followup import FollowupSpec
from gwaudit.analysis.study.model import Study

if TYPE_CHECKING:
    from gwaudit.analysis.sources.browse import Entry
    from gwaudit.analysis.stages.preflight import Inventory

RunUpdate = Planned | Progress | PackedStage | EventFinished
PackedEvent = tuple[list[PackedStage], dict[str, Path]]  # with where its inputs were read from
_loaded: list[tuple[object, Inventory]] = []  # the last event that was asked about


class Cores(NamedTuple):
    jobs: int | None = None
    scheduler: str | None = None


class Shown(NamedTuple):
    """What the results on screen rest on. Samples from other bytes than these `hashes` are never drawn beside them."""

    study: Study
    hashes: dict[str, str]
    free_run: list[PointSamples]
    replicas: Sequence[ReplicaSamples] = ()


def demo() -> Study:
    from gwaudit.analysis.demo import demo_study

    return demo_study()


def demo_run() -> Path:
    from gwaudit.analysis.demo_run import demo_run_study

    return demo_run_study()


def run(
    study: Study,
    stages: Sequence[Stage],
    events: Collection[str] | None,
    cores: Cores,
    report: Callable[[RunUpdate], None],
) -> None:
    from gwaudit.analysis import pipeline
    from gwaudit.analysis.service.held import held_inventory

    analyses: dict[str, list[AnalysisRecord]] = {}
    jobs, scheduler = cores
    for message in pipeline.run(study, stages, events=events, jobs=jobs, scheduler=scheduler, take=held_inventory):
        if isinstance(message, StageFinished):
            named = analyses.setdefault(message.event, message.results.analyses)
            report(pack(message.event, message.stage, message.results, named))
        else:
            report(message)


def reopen(path: Path, report: Callable[[RunUpdate], None]) -> Study | None:
    from gwaudit.analysis.report.reopen import open_report

    opened = open_report(path)
    report(Planned(tuple(opened.results.events()), ()))
    for packed in pack_all(opened.results):
        report(packed)
    for event, paths in opened.paths.items():
        report(EventFinished(event, paths))
    return opened.study


def _samples(shown: Shown, event: str) -> Inventory:
    from gwaudit.analysis.queries.samples import load_event, with_added
    from gwaudit.analysis.service.held import held_inventory

    key = (shown, event)
    if not _loaded or _loaded[0][0] != key:
        _loaded.clear()
        inventory = load_event(shown.study, event, held_inventory)
        if sample_hashes(inventory.results) != shown.hashes:
            raise SourceError("the sources have changed since these results were computed")
        _loaded.append((key, with_added(inventory, shown.study, shown.free_run, shown.replicas)))
    return _loaded[0][1]


def answer(shown: Shown, request: Request) -> Answer:
    from gwaudit.analysis.queries import requests

    return requests.answer(_samples(shown, request.event).event, request)


def write_samples(shown: Shown, event: str, out: Path, labels: Sequence[str], resample: bool) -> list[str]:
    from gwaudit.analysis.report import sample_files

    sample_files.check_sample_file(out)
    return sample_files.write_samples([_samples(shown, event)], out, labels, resample=resample)


def check_rows(study: Study, event: str) -> None:
    """Raise the reason why the study's cut or common prior would leave nothing of this event to measure."""
    from gwaudit.analysis.service.held import held_inventory
    from gwaudit.analysis.sources.discovery import plan_events

    if (plan := next((plan for plan in plan_events(study) if plan.name == event), None)) is None:
        raise UsageError(f"the files of {event} are gone")
    if obstacles := held_inventory(plan, replace(study, followup=None)).obstacles:
        raise UsageError(obstacles[0])


def browse(path: Path, node: tuple[str, ...]) -> list[Entry]:
    from gwaudit.analysis.sources.browse import list_node

    return list_node(path, node)


def check_followup(spec: FollowupSpec) -> None:
    """Raise the first reason why preflight would refuse it."""
    from gwaudit.analysis.stages.followup.prepare import prepare

    if refusals := prepare(spec).refusals:
        raise UsageError(refusals[0])


def check_strain(paths: Sequence[Path], merger: float | None) -> dict[str, Path]:
    """Each detector's best-sampled file of a merger at this GPS time. Raises the reason why there is none."""
    from gwaudit.analysis.sources.strain_files import find_strain

    found = find_strain(paths)
    if found.refused:
        raise UsageError(found.refused[0])
    holding = [file for file in found.files if merger is None or file.extent.start < merger < file.extent.end]
    if not holding:
        lacking = "no file there holds the time of this merger" if found.files else "there is no strain file there"
        raise UsageError(f"{'; '.join([lacking, *found.passed_over[:1]])}; leave the field empty to fetch the strain")
    return {file.extent.detector: file.path for file in sorted(holding, key=lambda file: file.extent.rate)}


def export(
    events: Sequence[PackedEvent],
    folder: Path,
    study: Study | None,
    formats: frozenset[str],
    cores: Cores,
    report: Callable[[float | None], None],
) -> None:
    from gwaudit.analysis.execution.workers import Workers
    from gwaudit.analysis.report.writer import ReportWriter

    with Workers(cores.jobs) as workers, ReportWriter(folder, study=study, formats=formats, workers=workers) as writer:
        for done, (stages, paths) in enumerate(events):
            report(done / len(events) if len(events) > 1 else None)
            writer.add(unpack(stages), paths)


def export_plot(stages: Sequence[PackedStage], plot: Plot, folder: Path, formats: frozenset[str]) -> None:
    from gwaudit.analysis.report.plot import export_plot

    export_plot(unpack(stages), plot, folder, formats)


def fetch(
    event: str, folder: Path, posterior: bool, strain: bool, catalogue: str, report: Callable[[FetchProgress], None]
) -> Fetched:
    from gwaudit.analysis.fetch.release import fetch_event

    return fetch_event(event, folder, posterior=posterior, strain=strain, catalogue=catalogue or None, progress=report)
