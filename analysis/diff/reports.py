"""Two reports by their records. A release that stands against a report is audited as that report was."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from math import isclose
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from gwaudit.analysis import pipeline
from gwaudit.analysis.diff.releases import MOST_NAMES
from gwaudit.analysis.diff.shifts import Estimate, shift_between
from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.presentation.text import listed, number
from gwaudit.analysis.records.audit import CENTRAL, AnalysisRecord
from gwaudit.analysis.records.base import STAGES, Stage
from gwaudit.analysis.records.changes import Change, ReleaseDiff, Shift, Topic
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.report.reopen import ReopenedReport, open_report
from gwaudit.analysis.report.results_json import canonical
from gwaudit.analysis.report.writer import by_event
from gwaudit.analysis.sources.exports import is_report
from gwaudit.analysis.sources.faults import listing
from gwaudit.analysis.study.files import load_study

Key = tuple[str, str]
# The fields that say which row a record is, besides its analyses. The others are its values.
_NAMING = (
    *("parameter", "parameter_x", "parameter_y", "identity", "convention", "kind", "bins", "check", "part", "name"),
    *("variant", "point", "point_a", "point_b", "hypothesis", "region", "detector", "quantity", "step"),
)
_WHOSE = (("source", "label"), ("source_a", "label_a"), ("source_b", "label_b"))
_JUDGEMENTS = ("status", "verdict", "differs", "value")
# Compared in a way of their own, or there only to be drawn.
_APART = (
    *("stages", "inputs", "analyses", "rows_kept", "summaries", "histograms", "densities"),
    *("point_samples", "replica_samples"),
)
_ROUND_OFF = 1e-9


def diff_reports(old: Path, new: Path) -> ReleaseDiff:
    """One path or both are reports."""
    reports = [open_report(path) if is_report(path) else None for path in (old, new)]
    model, *others = filter(None, reports)
    before, after = (
        by_event(report.results if report else _audited_like(model, path))
        for report, path in zip(reports, (old, new), strict=True)
    )
    if len(before) == len(after) == 1:
        before = dict(zip(after, before.values(), strict=True))
    found: list[Change | Shift] = []
    for event in sorted(before.keys() | after.keys()):
        if event not in before or event not in after:
            found.append(Change(source=event, topic="event", message="added" if event in after else "removed"))
            continue
        for item in _compare_events(before[event], after[event], both_reports=bool(others)):
            named = event in item.source or (len(after) == 1 and item.source)
            found.append(item if named else replace(item, source=listed(event, item.source, by="/")))
    hashes = [{item.sha256 for event in side.values() for item in event.inputs} for side in (before, after)]
    return ReleaseDiff(
        old=str(old),
        new=str(new),
        same_bytes=hashes[0] == hashes[1]
        or (not others and hashes[reports[0] is not None] <= hashes[reports[0] is None]),
        changes=tuple(item for item in found if isinstance(item, Change)),
        shifts=tuple(item for item in found if isinstance(item, Shift)),
        of_records=True,
    )


def _audited_like(report: ReopenedReport, path: Path) -> Results:
    """Under the report's cuts and choice of parameters, as far as verification."""
    study = load_study([path])
    if made := report.study:
        study = replace(study, **{key: getattr(made, key) for key in ("where", "common_prior", "parameters", "seed")})
    results = Results()
    for event, _ in pipeline.finished_events(pipeline.run(replace(study, followup=None), ["verify"])):
        if any(run.state != "done" for run in event.stages):
            raise SourceError(next(finding.message for finding in event.findings if finding.status == "fail"))
        results.extend(canonical(event))
    return results


def _compare_events(old: Results, new: Results, *, both_reports: bool) -> Iterator[Change | Shift]:
    ran = [{run.stage for run in side.stages if run.state == "done"} for side in (old, new)]
    for stage in (stage for stage in STAGES if both_reports and stage in ran[0] ^ ran[1]):
        yield Change(
            source="",
            topic="stage",
            message=f"{stage} finished only in the {'new' if stage in ran[1] else 'old'} report",
        )
    partners = _paired(old.analyses, new.analyses)
    was, now = ({_key(record): record for record in side.analyses} for side in (old, new))
    for key in was.keys() - partners.keys():
        yield _change(key, "label", f"removed ({was[key].rows:,} rows)")
    for key in now.keys() - partners.values():
        yield _change(key, "label", f"added ({now[key].rows:,} rows)")
    for first, second in partners.items():
        for topic, message in _compare_analyses(old, new, was[first], now[second]):
            yield _change(second, topic, message)
        if "verify" in ran[0] & ran[1]:
            yield from _compare_summaries(old, new, first, second)
    if both_reports:
        shared: list[Stage] = [stage for stage in STAGES if stage in ran[0] & ran[1]] or ["preflight"]
        for stage in shared:
            tables = old.select(stage=stage).tables(), new.select(stage=stage).tables()
            for name in (name for name in tables[1] if name not in _APART):
                kept = {key: key for key in partners.values()}
                yield from _compare_table(name, _rows(tables[0][name], partners), _rows(tables[1][name], kept))


def _key(record: Any) -> Key:
    return record.source, record.label


def _change(key: Key, topic: Topic, message: str) -> Change:
    return Change(source=key[0], label=key[1], topic=topic, message=message)


def _paired(old: list[AnalysisRecord], new: list[AnalysisRecord]) -> dict[Key, Key]:
    """The new analysis for each old one: in the same file, else of the same label, else the only one."""
    if len(old) == len(new) == 1:
        return {_key(old[0]): _key(new[0])}
    partners = {key: key for key in map(_key, old) if key in map(_key, new)}
    for label in sorted({record.label for record in old}):
        left = [key for key in map(_key, old) if key[1] == label and key not in partners]
        right = [key for key in map(_key, new) if key[1] == label and key not in partners.values()]
        if len(left) == len(right) == 1:
            partners[left[0]] = right[0]
    return partners


def _compare_analyses(
    old: Results, new: Results, was: AnalysisRecord, now: AnalysisRecord
) -> Iterator[tuple[Topic, str]]:
    hashes = [
        [item.sha256 for item in side.inputs if item.source == own.source] for side, own in ((old, was), (new, now))
    ]
    if hashes[0] != hashes[1]:
        yield "file", "has other bytes than before (SHA-256)"
    if was.rows != now.rows:
        yield "rows", f"{was.rows:,} -> {now.rows:,}"
    if was.weighting != now.weighting:
        yield "weights", f"{was.weighting} -> {now.weighting}"
    if was.prior_rows != now.prior_rows:
        yield "prior", f"rows {was.prior_rows:,} -> {now.prior_rows:,}"
    for one, other, verb in ((now, was, "added"), (was, now, "removed")):
        if names := sorted(set(one.columns) - set(other.columns)):
            yield "columns", f"{verb}: {listing(names, MOST_NAMES)}"
    if (before := _selection(old, _key(was))) != (after := _selection(new, _key(now))):
        yield "rows", f"counted: {before} -> {after}"


def _selection(results: Results, key: Key) -> str:
    kept = (listed(row.where, row.common_prior, by="; ") for row in results.rows_kept if _key(row) == key)
    return next(kept, "all")


def _compare_summaries(old: Results, new: Results, first: Key, second: Key) -> Iterator[Change | Shift]:
    was, now = _estimates(old, first), _estimates(new, second)
    for one, other, verb in ((now, was, "added"), (was, now, "removed")):
        if names := sorted(one.keys() - other.keys()):
            yield _change(second, "result", f"summaries {verb}: {listing(names, MOST_NAMES)}")
    for name in sorted(was.keys() & now.keys()):
        yield from shift_between(was[name], now[name], *second, name)


def _estimates(results: Results, key: Key) -> dict[str, Estimate]:
    binned = {row.parameter: row for row in results.histograms if row.comparison == "summary" and _key(row) == key}

    def estimate(name: str, values: tuple[float, float, float]) -> Estimate:
        if not (histogram := binned.get(name)) or histogram.effective_rows <= 0:
            return Estimate(values, lambda *_: (0, 0), 1)
        edges = np.linspace(histogram.low, histogram.high, len(histogram.masses) + 1)
        levels = np.r_[0, np.cumsum(histogram.masses)]
        # The summary's own quantiles sharpen the bins, which a long tail can make wider than the interval.
        edges, levels = np.sort(np.r_[edges, values]), np.sort(np.r_[levels, 0.5, 0.05, 0.95])
        return Estimate(values, lambda *ends: np.interp(ends, levels, edges).tolist(), histogram.effective_rows)

    return {
        row.parameter: estimate(row.parameter, (row.median, row.lower, row.upper))
        for row in results.summaries
        if _key(row) == key and row.convention == CENTRAL
        if row.median is not None and row.lower is not None and row.upper is not None
    }


def _rows(table: Iterable[Any], partners: Mapping[Key, Key]) -> dict[tuple[Key, str], list[dict[str, Any]]]:
    """Each record's values, by its analysis as the new report calls it and by what else names the row."""
    files = {old[0]: new[0] for old, new in partners.items()}
    rows = defaultdict(list)
    for record in (record for record in table if getattr(record, "counts", True)):
        values = asdict(record)
        owners = [
            (values.pop(source), values.pop(label)) for source, label in _WHOSE if {source, label} <= values.keys()
        ]
        if all(key in partners for key in owners if key[1]):
            own, *others = [partners.get(key) or (files.get(key[0], key[0]), "") for key in owners] or [("", "")]
            naming = [str(value) for name in _NAMING if (value := values.pop(name, "")) and name != "bins"]
            rows[own, listed(*naming, *(f"vs {label}" for _, label in others), by=" ")].append(values)
    return rows


def _compare_table(
    table: str, old: Mapping[tuple[Key, str], list[dict[str, Any]]], new: Mapping[tuple[Key, str], list[dict[str, Any]]]
) -> Iterator[Change]:
    """A changed judgement, or a new alarm, has a line of its own. Other changes are listed by name."""
    names: dict[tuple[Key, str], list[str]] = defaultdict(list)
    for key, row in sorted(old.keys() | new.keys()):
        was, now = old.get((key, row), []), new.get((key, row), [])
        before, after = _judgement(was), _judgement(now)
        if before != after and ((was and now) or any(each.get("status") in ("warn", "fail") for each in was + now)):
            yield _change(key, "result", f"{table}, {row}: {before} -> {after}")
        elif not (was and now):
            names[key, "added" if now else "removed"].append(row)
        elif len(was) != len(now) or not all(map(_same_numbers, was, now, strict=True)):
            names[key, "with new values"].append(row)
    for (key, how), rows in names.items():
        yield _change(key, "result", listed(f"{table} {how}", listing(filter(None, rows), 4), by=": "))


def _judgement(rows: list[dict[str, Any]]) -> str:
    def worded(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return name if value else ""
        return number(value, 12) if isinstance(value, float) else str(value or "")

    words = {listed(*(worded(name, row.get(name)) for name in _JUDGEMENTS)) for row in rows}
    return listed(*sorted(words), by="; ") if rows else "absent"


def _same_numbers(old: dict[str, Any], new: dict[str, Any]) -> bool:
    pairs = [(old[name], new[name]) for name in new if isinstance(old[name], float) or isinstance(new[name], float)]
    return all(None not in pair and isclose(*pair, rel_tol=_ROUND_OFF, abs_tol=1e-12) for pair in pairs)
