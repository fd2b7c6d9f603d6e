"""One event's records as the bytes of every format. It touches no file, so it can run on any worker."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from gwaudit.analysis.execution.forks import side_by_side
from gwaudit.analysis.presentation.charts import Violin
from gwaudit.analysis.presentation.figures.violins import event_violins
from gwaudit.analysis.presentation.highlights import Digest, digest
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.report.csv_tables import csv_rows, lines
from gwaudit.analysis.report.destination import file_name
from gwaudit.analysis.report.formats import LATEX, PICTURE_FORMATS, Picture, figure_formats
from gwaudit.analysis.report.html.event import EventHtml, event_html
from gwaudit.analysis.report.latex import summary_tables
from gwaudit.analysis.report.results_json import canonical, json_rows
from gwaudit.analysis.stages.followup import samples


class Rendered(NamedTuple):
    """`json` is by table. `files` is by path, and is appended to what earlier events put there."""

    digest: Digest
    json: dict[str, bytes]
    files: dict[str, bytes]
    html: EventHtml | None
    violins: dict[str, Violin]


def render_event(results: Results, formats: frozenset[str], processes: int = 1) -> Rendered:
    results = canonical(results)
    pictures = _pictures(results, formats, processes)

    def bulk() -> tuple[dict[str, bytes], dict[str, bytes]]:
        return json_rows(results) if "json" in formats else {}, _files(results, formats, pictures)

    # The first step stays in this process, so its megabytes are not sent back.
    steps: list[Callable[[], Any]] = [bulk, partial(_overview, results, formats, pictures)]
    done = dict(side_by_side(steps, processes))
    (json, files), (summary, html, violins) = done[0], done[1]
    return Rendered(summary, json, files, html, violins)


def _files(results: Results, formats: frozenset[str], pictures: list[Picture]) -> dict[str, bytes]:
    name = next(results.records()).event
    event = file_name(name)
    files = {
        f"plots/{event}/{picture.name}.{kind}": content
        for picture in pictures
        for kind, content in picture.files.items()
        if kind in formats
    }
    if "csv" in formats:
        files |= {f"{table}.csv": rows for table, rows in csv_rows(results).items()}
    if formats & {"json", "csv"}:
        for point in dict.fromkeys(row.point for row in results.point_samples):
            files[f"samples/{event}_{file_name(point)}{samples.SUFFIX}"] = samples.bilby_result(results, name, point)
        for label in dict.fromkeys(row.replica for row in results.replica_samples):
            columns = {row.parameter: row.values for row in results.replica_samples if row.replica == label}
            files[f"samples/{event}_{file_name(label)}.csv"] = lines([columns, *zip(*columns.values(), strict=True)])
    if "latex" in formats and (tables := summary_tables(results)):
        files[LATEX] = tables
    return files


def _overview(
    results: Results, formats: frozenset[str], pictures: list[Picture]
) -> tuple[Digest, EventHtml | None, dict[str, Violin]]:
    summary = digest(results)
    html = event_html(results, summary, pictures) if "html" in formats else None
    violins = event_violins(results, summary.entry) if summary.entry and formats & PICTURE_FORMATS else {}
    return summary, html, violins


def _pictures(results: Results, formats: frozenset[str], processes: int) -> list[Picture]:
    if not formats & PICTURE_FORMATS:
        return []
    from gwaudit.analysis.report.figures.drawing import standard_pictures  # matplotlib is slow to import

    return list(standard_pictures(results, figure_formats(formats), processes))
