"""An exported report back into records, with or without its sources."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.presentation.text import plain
from gwaudit.analysis.records.base import FINEST_BINS
from gwaudit.analysis.records.codec import decode
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.report.manifest import (
    Manifest,
    Versioned,
    read_manifest,
    read_report_file,
    require_known_schema,
)
from gwaudit.analysis.sources.exports import MANIFEST, RESULTS, report_folder
from gwaudit.analysis.study.model import Study


class ReopenedReport(Struct, frozen=True):
    """`paths` gives, by event and source, where each input was when the report was made."""

    folder: Path
    results: Results
    study: Study | None
    paths: dict[str, dict[str, Path]]


def open_report(path: Path) -> ReopenedReport:
    """Raises UsageError for a report that is unfinished, damaged, or from a newer gwaudit."""
    folder = report_folder(path)
    results_path = folder if folder.is_file() else folder / RESULTS
    # results.json stands alone, so it opens when it was sent on by itself.
    manifest = read_manifest(folder) if (folder / MANIFEST).exists() else None
    text = read_report_file(results_path)
    results = _parse(text, results_path)
    if manifest is None:
        return ReopenedReport(results_path.parent, results, None, {})
    _require_unchanged(text, manifest, results_path)
    paths: dict[str, dict[str, Path]] = {}
    for item in manifest.inputs:
        if item.path:
            paths.setdefault(item.event, {})[item.source] = item.path
    return ReopenedReport(folder, results, manifest.study, paths)


def _parse(text: bytes, path: Path) -> Results:
    try:
        require_known_schema(decode(text, Versioned), path)
        results: Results = decode(text, Results)
        _require_drawable(results)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise UsageError(f"{plain(str(path))} is damaged, or is not gwaudit's: {plain(str(error))}") from error
    return results


def _require_drawable(results: Results) -> None:
    if any(len(histogram.masses) != FINEST_BINS for histogram in results.histograms):
        raise ValueError(f"a histogram does not have {FINEST_BINS} bins")
    if any(len(density.values) != density.size**2 or density.size < 2 for density in results.densities):
        raise ValueError("a density does not fill its grid")


def _require_unchanged(text: bytes, manifest: Manifest, path: Path) -> None:
    if hashlib.sha256(text).hexdigest() not in (item.sha256 for item in manifest.artifacts if item.path == RESULTS):
        raise UsageError(
            f"{plain(str(path))} does not match its manifest, so it changed after the export; "
            "`gwaudit check` lists every changed file"
        )
