"""From a study's paths to its events and their files."""

import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from msgspec import structs

from gwaudit.analysis.errors import SourceError, UsageError
from gwaudit.analysis.sources.archives import is_archive, unpack
from gwaudit.analysis.sources.faults import cause_of, listing
from gwaudit.analysis.sources.model import EventPlan, Note, SourceFile
from gwaudit.analysis.sources.naming import event_in, printable, unique_tails
from gwaudit.analysis.sources.reading import read_release
from gwaudit.analysis.sources.survey import UNNAMED, Survey, survey_folder
from gwaudit.analysis.study.model import SourceSpec, Study

UNNAMED_EVENT = "unnamed"
_EARLIEST_GPS = 5e8  # smaller times are offsets from a trigger
_SAME_MERGER = 1.0  # seconds


@dataclass(frozen=True)
class _Found:
    """A file before it has its name. `location` is where the user sees it, which may be inside an archive."""

    location: Path
    path: Path
    spec: SourceSpec
    listed: bool = True
    cause: str = ""
    archive: Path | None = None

    @property
    def event(self) -> str | None:
        return self.spec.event or event_in(self.location) or (UNNAMED_EVENT if self.listed else None)


@dataclass
class _Source:
    """What one path of the study led to."""

    files: list[_Found]
    passed_over: dict[str, list[Path]] = field(default_factory=dict)


def plan_events(study: Study) -> list[EventPlan]:
    """The study's events by name, each with its files by name. The order of the paths makes no difference."""
    sources = [_expand(spec) for spec in study.source]
    found = [file for source in sources for file in source.files]
    listed = {file.location for file in found if file.listed}
    found = [file for file in found if file.listed or file.location not in listed]
    events: dict[str, list[_Found]] = defaultdict(list)
    for file in found:
        if file.event:
            events[file.event].append(file)
    for name, files in _group_nameless([file for file in found if not file.event]).items():
        events[name] += files
    if study.followup:
        events.setdefault(study.followup.event, [])
    notes = _notes_by_event(sources, events)
    return [EventPlan(name, _named(events[name]), notes.get(name, ())) for name in sorted(events)]


def _expand(spec: SourceSpec) -> _Source:
    path = Path(os.path.abspath(spec.path))  # noqa: PTH100 - resolving links would lose the name that the user chose
    try:
        if path.is_dir():
            if spec.sha256:
                raise SourceError("is a folder, which has no sha256; list its files one by one to pin them")
            return _members(path, path, survey_folder(path, spec), spec)
        if is_archive(path):
            folder, left_packed = unpack(path, spec.sha256)
            survey = survey_folder(folder, spec)
            for member, reason in left_packed.items():
                survey.pass_over(folder / member, reason)
            return _members(path, folder, survey, spec)
    except (SourceError, OSError) as error:
        return _Source([_Found(path, path, spec, cause=cause_of(error))])
    return _Source([_Found(path, path, spec)])


def _members(location: Path, folder: Path, survey: Survey, spec: SourceSpec) -> _Source:
    passed_over = {
        reason: [Path(location.name if path == folder else path.relative_to(folder)) for path in paths]
        for reason, paths in survey.passed_over.items()
    }
    if not survey.posteriors:
        rest = "; ".join(f"{reason}: {_listed(paths)}" for reason, paths in sorted(passed_over.items()))
        raise SourceError("holds no posterior samples" + (f" (passed over: {rest})" if rest else ""))
    archive = None if location == folder else location
    files = []
    for path in survey.posteriors:
        member = structs.replace(spec, path=path, sha256=None)
        files.append(_Found(location / path.relative_to(folder), path, member, listed=False, archive=archive))
    return _Source(files, passed_over)


def _listed(paths: list[Path]) -> str:
    return listing(sorted({printable(path.as_posix()) for path in paths}))


def _group_nameless(files: list[_Found]) -> dict[str, list[_Found]]:
    """Files whose GPS times agree form an event; each of the others is its own."""
    times = {file.location: _gps_time(file) for file in files}
    groups: dict[str, list[_Found]] = defaultdict(list)
    timed = sorted((time, location) for location, time in times.items() if time is not None)
    names: dict[Path, str] = {}
    first = -np.inf
    for time, location in timed:
        first = time if time - first > _SAME_MERGER else first
        names[location] = f"GPS{int(first)}"
    untimed = [location for location in times if location not in names]
    names |= dict(zip(untimed, unique_tails(untimed), strict=True))
    for file in files:
        groups[names[file.location]].append(file)
    return groups


def _gps_time(file: _Found) -> float | None:
    try:
        release = read_release(SourceFile(file.path.name, file.path, structs.replace(file.spec, prior=None)))
    except SourceError:
        return None
    for analysis in release.analyses:
        times = analysis.posterior.columns.get("geocent_time", np.empty(0))
        times = times[np.isfinite(times)]
        if times.size and (median := float(np.median(times))) > _EARLIEST_GPS:
            return median
    return None


def _named(files: list[_Found]) -> tuple[SourceFile, ...]:
    distinct: dict[Path, _Found] = {}
    for file in files:
        file = replace(file, spec=structs.replace(file.spec, path=file.path))
        first = distinct.setdefault(file.location, file)
        if structs.replace(first.spec, event=None) != structs.replace(file.spec, event=None):
            raise UsageError(f"{file.location.name} is listed twice with different settings; keep one entry")
    named = [
        SourceFile(name, file.path, file.spec, f"{name}: {file.cause}" if file.cause else "", file.archive)
        for name, file in zip(unique_tails(list(distinct)), distinct.values(), strict=True)
    ]
    return tuple(sorted(named, key=lambda file: file.name))


def _notes_by_event(sources: list[_Source], events: dict[str, list[_Found]]) -> dict[str, tuple[Note, ...]]:
    """A file that was passed over is noted under the event that it names, else under its folder's first event."""
    event_of = {file.location: name for name, files in events.items() for file in files}
    passed_over: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for source in sources:
        own = {event_of[file.location] for file in source.files}
        for reason, paths in source.passed_over.items():
            for path in paths:
                named = event_in(path)
                passed_over[named if named and named in own else min(own), reason].append(path)
    notes: dict[str, tuple[Note, ...]] = defaultdict(tuple)
    for (event, reason), paths in sorted(passed_over.items()):
        notes[event] += (Note("passed over", f"{reason}: {_listed(paths)}", "warn" if reason == UNNAMED else "pass"),)
    return notes
