"""From a study's paths to its events and their files."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from msgspec import Struct, structs

from gwaudit.analysis.errors import SourceError, UsageError
from gwaudit.analysis.sources import cache
from gwaudit.analysis.sources.archives import is_archive, unpack
from gwaudit.analysis.sources.faults import cause_of, listing
from gwaudit.analysis.sources.grouping import FileGroup, FoundFile, group_files
from gwaudit.analysis.sources.model import EventPlan, Note, SourceFile
from gwaudit.analysis.sources.naming import event_in, printable, unique_tails
from gwaudit.analysis.sources.survey import Bystander, Survey, survey_folder
from gwaudit.analysis.study.files import absolute
from gwaudit.analysis.study.mergers import Merger
from gwaudit.analysis.study.model import SourceSpec, Study

# One of these that is named for an event with no other samples may be what was meant to be audited.
_MAY_HOLD_SAMPLES = (Bystander.UNFINISHED, Bystander.ARCHIVE, Bystander.LINK, Bystander.FOREIGN)


class _Source(Struct):
    """What one path of the study led to. What was passed over is relative to `location`."""

    location: Path
    files: list[FoundFile]
    passed_over: dict[Path, Bystander] = {}


def plan_events(study: Study) -> list[EventPlan]:
    """The study's events by name, each with its files by name. The order of the paths makes no difference."""
    sources = [_expand(spec) for spec in study.source]
    found = [file for source in sources for file in source.files]
    if unpacked := [file.path for file in found if file.archive]:
        cache.trim(unpacked)
    listed = {file.location for file in found if file.listed}
    groups = group_files([file for file in found if file.listed or file.location not in listed], study)
    _note_passed_over(sources, groups)
    return [
        EventPlan(group.name, _named(group.files), tuple(group.notes), tuple(sorted(group.aliases - {group.name})))
        for group in groups
    ]


def _expand(spec: SourceSpec) -> _Source:
    path = Path(os.path.normpath(absolute(spec.path)))
    try:
        if path.is_dir():
            if spec.sha256:
                raise SourceError("is a folder, which has no sha256; list its files one by one to pin them")
            return _members(path, path, survey_folder(path, spec), spec)
        if is_archive(path):
            return _members(path, *unpack(path, spec), spec)
    except (SourceError, OSError) as error:
        return _Source(path, [FoundFile(path, path, spec, cause=cause_of(error))])
    return _Source(path, [FoundFile(path, path, spec)])


def _members(location: Path, folder: Path, survey: Survey, spec: SourceSpec) -> _Source:
    passed_over = {
        Path(location.name if path == folder else path.relative_to(folder)): reason
        for path, reason in survey.passed_over.items()
    }
    if not survey.posteriors:
        rest = "; ".join(
            f"{reason.value}: {_listed([path for path in passed_over if passed_over[path] is reason])}"
            for reason in Bystander
            if reason in passed_over.values()
        )
        raise SourceError("holds no posterior samples" + (f" (passed over: {rest})" if rest else ""))
    archive = None if location == folder else location
    files = []
    for path in survey.posteriors:
        member = structs.replace(spec, path=path, sha256=None)
        files.append(FoundFile(location / path.relative_to(folder), path, member, listed=False, archive=archive))
    return _Source(location, files, passed_over)


def _listed(paths: list[Path]) -> str:
    return listing(sorted({printable(path.as_posix()) for path in paths}))


def _named(files: list[FoundFile]) -> tuple[SourceFile, ...]:
    distinct: dict[Path, FoundFile] = {}
    for file in files:
        file = replace(file, spec=structs.replace(file.spec, path=file.path))
        first = distinct.setdefault(file.location, file)
        if structs.replace(first.spec, event=None) != structs.replace(file.spec, event=None):
            raise UsageError(f"{printable(file.location.name)} is listed twice with different settings; keep one entry")
    named = [
        SourceFile(name, file.path, file.spec, f"{name}: {file.cause}" if file.cause else "", file.archive)
        for name, file in zip(unique_tails(list(distinct)), distinct.values(), strict=True)
    ]
    return tuple(sorted(named, key=lambda file: file.name))


def _note_passed_over(sources: list[_Source], groups: list[FileGroup]) -> None:
    """A file that was passed over is noted under the event that it names, else under its folder's first event."""
    group_of = {file.location: group for group in groups for file in group.files}
    opened = {source.location for source in sources} | group_of.keys()
    paths: dict[tuple[FileGroup, Bystander, bool], list[Path]] = defaultdict(list)
    for source in sources:
        own = sorted({group_of[file.location] for file in source.files}, key=lambda group: group.name)
        for path, reason in source.passed_over.items():
            if source.location / path in opened:
                continue
            name = event_in(path)
            named = [group for group in groups if name and group.is_called(Merger(name))]
            is_missing = reason in _MAY_HOLD_SAMPLES and name and not named and not source.files[0].spec.event
            paths[(named or own)[0], reason, bool(is_missing)].append(path)
    for group, reason, is_missing in sorted(paths, key=lambda key: (key[1].value, key[2])):
        message = f"{reason.value}: {_listed(paths[group, reason, is_missing])}"
        if is_missing:
            message += "; named for an event of which no samples were found, and which is therefore not audited"
        needs_action = is_missing or reason is Bystander.UNNAMED_COLUMNS
        group.notes.append(Note("passed over", message, "warn" if needs_action else "pass"))
