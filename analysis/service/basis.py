"""What each event's results rest on, in a form that is cheap to take again and compare."""

import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.hashing import FileStamp, snapshot
from gwaudit.analysis.study.lineup import ShownSpec
from gwaudit.analysis.study.model import Study

# A file system's clock may tick this slowly, so a file can change again within it and keep its times.
_CLOCK_STEP_NS = 2_000_000_000


class Basis(NamedTuple):
    """Other `settings`, `catalogues` or `followup` make results stale. Other `files` only might: preflight decides.

    `catalogues` holds the hashes of the files that the study names for every event.
    """

    settings: object
    catalogues: dict[Path, str]
    followup: object
    files: object
    lineup: tuple[ShownSpec, ...] = ()


def take_bases(study: Study, inputs: Mapping[str, Collection[Path]]) -> dict[str, Basis]:
    """`inputs` are the files that each event was last read from, since only reading finds the linked ones."""
    from gwaudit.analysis.sources.discovery import plan_events
    from gwaudit.analysis.sources.strain_files import files_under

    common = replace(study, source=(), followup=None, strain=(), settings=(), show=())
    catalogues = {path: _sha256(path) for path in _paths_in(common)}
    bases, strain = {}, [path for given in study.strain for path in files_under(given)]
    for plan in plan_events(study):
        followup = study.followup_of(plan.name), strain, study.settings
        # An archive's member moves whenever any other member changes, so its name stands for its path.
        specs = [replace(file.spec, path=Path(file.name)) for file in plan.files]
        stamps = {path: _stamp(path) for path in (*_paths_in((plan, followup)), *inputs.get(plan.name, ()))}
        lineup = tuple(entry for entry in study.show if entry.event in (None, plan.name))
        bases[plan.name] = Basis((common, specs), catalogues, followup, (plan, stamps), lineup)
    return bases


def _paths_in(value: object) -> list[Path]:
    paths: list[Path] = []
    msgspec.to_builtins(value, enc_hook=paths.append)
    return paths


def _sha256(path: Path) -> str:
    try:
        return snapshot(path).sha256
    except OSError, SourceError:
        return ""


def _stamp(path: Path) -> tuple[int, ...]:
    """No program can set the inode's change time back. A stamp that is too young to trust equals no other."""
    try:
        state, now = path.stat(), time.time_ns()
    except OSError:
        return ()
    if abs(now - state.st_ctime_ns) < _CLOCK_STEP_NS:
        return (now,)
    return FileStamp.of(state)
