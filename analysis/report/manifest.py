"""manifest.json: everything about an export that depends on when and where it was made, and every hash."""

import json
import platform
import sys
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.hashing import snapshot
from gwaudit.analysis.presentation.text import plain
from gwaudit.analysis.records.results import SCHEMA_VERSION
from gwaudit.analysis.report.formats import LATEX
from gwaudit.analysis.sources.exports import MANIFEST, PAGE, RESULTS
from gwaudit.analysis.study.model import Study


class Artifact(msgspec.Struct, frozen=True):
    """`path` is relative to the report's folder."""

    path: str
    size: int
    sha256: str


class Input(msgspec.Struct, frozen=True, kw_only=True):
    """`path` is where the file was read from, if that is known."""

    event: str
    source: str
    content: str
    size: int
    sha256: str
    path: Path | None = None


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    started: str
    finished: str
    versions: dict[str, str]
    inputs: list[Input]
    artifacts: list[Artifact]
    study: Study | None = None


class Versioned(msgspec.Struct):
    """What every version of results.json and manifest.json has in common."""

    schema_version: int


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def software_versions(*, figures: bool, followup: bool) -> dict[str, str]:
    names = ["gwaudit", "numpy", "scipy", "h5py"] + ["matplotlib"] * figures + ["lalsuite", "numba"] * followup
    loaded = {name: getattr(sys.modules.get(name), "__version__", None) for name in names}
    return {name: known or _installed(name) for name, known in loaded.items()} | {"python": platform.python_version()}


@cache
def _installed(name: str) -> str:
    from importlib.metadata import version  # slow to import, and reopening does not need it

    return version(name)


def manifest_text(manifest: Manifest) -> bytes:
    # The standard library's JSON can hold the paths that are not valid UTF-8.
    document = msgspec.to_builtins(manifest, enc_hook=lambda path: str(path.absolute()))
    return json.dumps(document, indent=2, sort_keys=True, allow_nan=False).encode() + b"\n"


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        document = json.loads(read_report_file(path))
        require_known_schema(msgspec.convert(document, Versioned), path)
        return msgspec.convert(document, Manifest, dec_hook=_as_path)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise UsageError(f"{plain(str(path))} is damaged, or is not a gwaudit manifest: {plain(str(error))}") from error


def holds_figures(folder: Path) -> bool:
    """Whether it is an export of single plots, to which more may be added."""
    try:
        manifest = read_manifest(folder)
    except UsageError:
        return False
    of_reports = {RESULTS, PAGE, LATEX, "stages.csv"}
    return not any(each.path in of_reports or "/" in each.path for each in manifest.artifacts)


def read_report_file(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise UsageError(f"{plain(str(path.parent))} is not a finished gwaudit report: it has no {path.name}")
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {plain(str(path))}: {error.strerror}") from error


def require_known_schema(document: Versioned, path: Path) -> None:
    if document.schema_version > SCHEMA_VERSION:
        raise UsageError(
            f"{plain(str(path))} was written by a newer gwaudit (schema {document.schema_version}; "
            f"this one reads up to {SCHEMA_VERSION}): upgrade gwaudit to open it"
        )


def file_state(path: Path, size: int, sha256: str) -> str:
    """`intact`, `changed`, `missing` or `unreadable`."""
    try:
        if not path.is_file():
            return "missing"
        if path.stat().st_size != size:
            return "changed"
        return "intact" if snapshot(path).sha256 == sha256.lower() else "changed"
    except OSError:
        return "unreadable"


def _as_path(kind: type[Path], value: Any) -> Path:
    return kind(value)
