"""Records in, a report folder out: an event at a time, so that memory does not grow with their number."""

from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.presentation.highlights import Digest
from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.report import latex
from gwaudit.analysis.report.catalogue import Catalogue
from gwaudit.analysis.report.csv_tables import COLUMNS, lines
from gwaudit.analysis.report.formats import DEFAULT_FORMATS, LATEX, PICTURE_FORMATS, checked_formats
from gwaudit.analysis.report.html.pages import Pages
from gwaudit.analysis.report.manifest import Input, Manifest, manifest_text, now, software_versions
from gwaudit.analysis.report.rendering import Rendered, render_event
from gwaudit.analysis.report.results_json import ResultsFile
from gwaudit.analysis.report.staging import Staging
from gwaudit.analysis.sources.exports import MANIFEST
from gwaudit.analysis.study.model import Study

if TYPE_CHECKING:
    from gwaudit.analysis.execution.workers import Workers

# Events wait until this many can be rendered side by side.
_BATCH = 16


class ReportWriter:
    """A context manager that checks and claims `folder` at once, so make it before the work starts.

    `add` each event in the order of their names. Leaving the block finishes the report; an exception leaves nothing.
    With `workers`, several events are rendered at a time; a lone one shares its figures and formats among `processes`.
    Afterwards `digests` has a line for each event.
    """

    def __init__(
        self,
        folder: Path,
        *,
        study: Study | None = None,
        formats: Iterable[str] = DEFAULT_FORMATS,
        workers: Workers | None = None,
        processes: int = 1,
    ) -> None:
        self.digests: list[Digest] = []
        self._formats = checked_formats(formats)
        self._study, self._workers, self._started = study, workers, now()
        self._processes = processes
        self._inputs: list[Input] = []
        self._waiting: list[Results] = []
        self._followed_up, self._latex_header = False, latex.HEADER
        self._staging = Staging(folder)
        self._json, self._pages = ResultsFile(self._staging), Pages(self._staging)
        self._catalogue = Catalogue(self._staging, self._formats, self._pages.add_figure)
        try:
            for name, columns in COLUMNS.items() if "csv" in self._formats else ():
                self._staging.append(f"{name}.csv", lines([columns]))
        except BaseException:
            self._staging.discard()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._finish()
        finally:
            self._staging.discard()

    def add(self, results: Results, paths: Mapping[str, Path] | None = None) -> None:
        """All records of one event. `paths` says where each of its inputs was read from."""
        if next(results.records(), None) is None:
            return
        self._inputs += input_entries(results, paths or {})
        self._followed_up |= bool(results.followup_setup)
        self._waiting.append(results)
        if self._workers is None or len(self._waiting) >= _BATCH:
            self._render_waiting()

    def _render_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        render = partial(render_event, formats=self._formats, processes=self._processes if len(waiting) == 1 else 1)
        side_by_side = self._workers.map if self._workers and len(waiting) > 1 else map
        for results, rendered in zip(waiting, side_by_side(render, waiting), strict=True):
            # An event whose worker failed gets its turn here, where a real fault shows its cause.
            self._store(rendered if isinstance(rendered, Rendered) else render(results))

    def _store(self, event: Rendered) -> None:
        self.digests.append(event.digest)
        if LATEX in event.files:
            self._staging.append(LATEX, self._latex_header)
            self._latex_header = b""
        for name, content in event.files.items():
            self._staging.append(name, content)
        with self._staging.explaining():
            self._json.add(event.json)
            if event.digest.entry:
                self._catalogue.add(event.digest.entry, event.violins)
            if event.html:
                self._pages.add(event.digest, event.html)

    def _finish(self) -> None:
        self._render_waiting()
        versions = software_versions(figures=bool(self._formats & PICTURE_FORMATS), followup=self._followed_up)
        with self._staging.explaining():
            self._catalogue.finish()
            if "json" in self._formats:
                self._json.finish()
            if "html" in self._formats:
                self._pages.finish(versions, self._study.seed if self._study else None)
        seal(self._staging, self._started, versions, self._inputs, self._study)


def import_ahead(formats: frozenset[str]) -> None:
    """What an export would otherwise load with every other core waiting."""
    if formats & PICTURE_FORMATS:
        import_module("gwaudit.analysis.report.figures.drawing")
        import_module("matplotlib.backends.backend_pdf")
    software_versions(figures=False, followup=False)


def export(
    results: Results,
    folder: Path,
    *,
    study: Study | None = None,
    paths: Mapping[str, Mapping[str, Path]] | None = None,
    stage: Stage | None = None,
    formats: Iterable[str] = DEFAULT_FORMATS,
    processes: int = 1,
) -> Path:
    """Export any number of events, or one `stage` of them with the preflight that it rests on.

    `paths` is by event and source.
    """
    events = by_event(results)
    if stage:
        events = {name: _one_stage(records, stage) for name, records in events.items()}
    if not events:
        raise UsageError("nothing to export: no stage has run")
    if stage and not results.select(stage=stage).events():
        raise UsageError(f"nothing to export: the {stage} stage has not run")
    with ReportWriter(folder, study=study, formats=formats, processes=processes) as writer:
        for name, records in events.items():
            writer.add(records, (paths or {}).get(name))
    return folder


def by_event(results: Results) -> dict[str, Results]:
    return dict(sorted(results.grouped(lambda record: record.event).items()))


def _one_stage(results: Results, stage: Stage) -> Results:
    chosen = results.select(stage="preflight")
    if stage != "preflight":
        chosen.extend(results.select(stage=stage))
    return chosen


def input_entries(results: Results, paths: Mapping[str, Path]) -> list[Input]:
    return [
        Input(
            event=item.event,
            source=item.source,
            content=item.content,
            size=item.size,
            sha256=item.sha256,
            path=paths.get(item.source),
        )
        for item in results.inputs
    ]


def seal(staging: Staging, started: str, versions: dict[str, str], inputs: list[Input], study: Study | None) -> None:
    """Write the manifest, and give the export its real name."""
    manifest = Manifest(
        started=started, finished=now(), versions=versions, inputs=inputs, artifacts=staging.artifacts(), study=study
    )
    staging.append(MANIFEST, manifest_text(manifest))
    staging.publish()
