"""What `gwaudit run` does once it has a study or a report: the stages, their progress, the export and the verdict."""

from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.execution.forks import processes_for
from gwaudit.analysis.execution.workers import Workers
from gwaudit.analysis.pipeline import finished_events, run_on
from gwaudit.analysis.presentation.verdict import catalogue_verdict, verdict
from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.records.messages import EventFinished, Message, Planned, Progress, StageFinished
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.report.formats import DEFAULT_FORMATS, NO_PLOTS
from gwaudit.analysis.report.reopen import open_report
from gwaudit.analysis.report.writer import ReportWriter, by_event, import_ahead
from gwaudit.analysis.study.model import Study
from gwaudit.tui.commands.console import BLOCKED, FAILED, PASSED, ProgressLine, complain, say


def audit(study: Study, stages: tuple[Stage, ...], options: Namespace) -> int:
    meanwhile = partial(import_ahead, _formats(options))
    with (
        Workers(options.jobs, options.scheduler) as workers,
        closing(run_on(workers, study, stages, jobs=options.jobs, meanwhile=meanwhile)) as messages,
    ):
        return _export(finished_events(_showing(messages)), options, study, workers)


def export_again(path: Path, options: Namespace) -> int:
    report = open_report(path)
    events = ((results, report.paths.get(name, {})) for name, results in by_event(report.results).items())
    return _export(events, options, report.study, None)


def _formats(options: Namespace) -> frozenset[str]:
    return NO_PLOTS if options.no_plots else DEFAULT_FORMATS


def _export(
    events: Iterable[tuple[Results, Mapping[str, Path]]],
    options: Namespace,
    study: Study | None,
    workers: Workers | None,
) -> int:
    formats, last = _formats(options), Results()
    with ReportWriter(
        options.out, study=study, formats=formats, workers=workers, processes=processes_for(options.jobs)
    ) as writer:
        for last, paths in events:
            writer.add(last, paths)
    digests = writer.digests
    try:
        say([*(verdict(last) if len(digests) == 1 else catalogue_verdict(digests)), f"Report: {options.out}"])
    except UsageError as error:  # the report is whole, so the status stays the audit's
        complain(f"{error}; the verdict is in {options.out}")
    if any(digest.blocked for digest in digests):
        return BLOCKED
    return FAILED if any(digest.failures for digest in digests) else PASSED


def _showing(messages: Iterable[Message]) -> Iterator[Message]:
    line, planned, finished = ProgressLine(), 0, 0
    for message in messages:
        match message:
            case Planned(events):
                planned = len(events)
            case Progress(event, stage, fraction, detail):
                line.update(f"{event} {stage} {fraction:.0%} {detail}".rstrip())
            case StageFinished(event, stage, results):
                blocked = any(run.state == "blocked" for run in results.stages)
                for finding in results.findings if blocked else ():
                    if finding.status == "fail":
                        complain(finding.message)
                if planned == 1:
                    measured = stage not in ("preflight", "verify") and results.status() == "pass"  # pass is for checks
                    line.keep(f"{event} {stage}: {'blocked' if blocked else 'done' if measured else results.status()}")
            case EventFinished(event) if planned > 1:
                finished += 1
                line.keep(f"{event} done ({finished} of {planned})")
        yield message
