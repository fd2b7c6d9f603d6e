"""`gwaudit check`: hash an exported report again and compare it with its manifest."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.hashing import snapshot
from gwaudit.analysis.presentation.text import counted, plain
from gwaudit.analysis.report.manifest import Artifact, Manifest, file_state, read_manifest
from gwaudit.analysis.sources.cache import archive_sha256_of
from gwaudit.analysis.sources.exports import MANIFEST, report_folder


class Check(NamedTuple):
    """`lines` name each problem, and end with the verdict."""

    ok: bool
    lines: list[str]


def check_report(path: Path) -> Check:
    """A changed or missing artifact fails, and so does a changed input. An input that has gone is only counted."""
    folder = report_folder(path)
    manifest = read_manifest(folder)
    artifacts = {artifact.path: _artifact_state(folder, artifact) for artifact in manifest.artifacts}
    inputs = _input_states(manifest)
    damaged = [f"{state}: {name}" for name, state in artifacts.items() if state != "intact"]
    changed = [
        f"input changed since the report was made: {name}" for (name, _), state in inputs.items() if state == "changed"
    ]
    strangers = [f"not in the manifest, so not checked: {name}" for name in _unlisted(folder, manifest)]
    ok = bool(artifacts) and not damaged and not changed
    summary = f"{len(artifacts) - len(damaged)} of {counted(len(artifacts), 'file')} match the manifest"
    if inputs:
        intact = list(inputs.values()).count("intact")
        summary += f"; {intact} of {counted(len(inputs), 'input')} unchanged"
        if absent := len(inputs) - intact - len(changed):
            summary += f", {absent} not at hand"
    return Check(ok, [*map(plain, damaged + changed + strangers), f"{'PASS' if ok else 'FAIL'}: {summary}"])


def _input_states(manifest: Manifest) -> dict[tuple[str, str], str]:
    """By path and hash, so that a file which several events share counts once. An archive stands for its members."""
    archives = {item: item.path and archive_sha256_of(item.path) for item in manifest.inputs}
    files = {(str(item.path or item.source), item.sha256): item for item, archive in archives.items() if not archive}
    states = {
        key: file_state(item.path, item.size, item.sha256) if item.path else "missing" for key, item in files.items()
    }
    unlisted = {archive for archive in archives.values() if archive} - {sha256 for _, sha256 in files}
    return states | _unlisted_archive_states(manifest, unlisted) if unlisted else states


def _unlisted_archive_states(manifest: Manifest, hashes: set[str]) -> dict[tuple[str, str], str]:
    """Earlier manifests list only unpacked copies, whose folder is the archive's hash. The study says where it was."""
    sources = {spec.path for spec in manifest.study.source} if manifest.study else set()
    candidates = sorted(path for path in sources - {item.path for item in manifest.inputs} if not os.path.isdir(path))  # noqa: PTH112 - never raises
    found: dict[Path, str] = {}
    for path in candidates:
        with suppress(OSError, SourceError):
            found[path] = snapshot(path).sha256
    states = {(str(path), sha256): "intact" for path, sha256 in found.items() if sha256 in hashes}
    lost = sorted(hashes - set(found.values()))
    suspects = " or ".join(str(path) for path, sha256 in found.items() if sha256 not in hashes)
    unreadable = len(candidates) - len(found) if suspects else len(lost)
    return states | {(suspects, sha256): "missing" if n < unreadable else "changed" for n, sha256 in enumerate(lost)}


def _artifact_state(folder: Path, artifact: Artifact) -> str:
    name = PurePosixPath(artifact.path)
    if name.is_absolute() or ".." in name.parts:
        return "outside the report"
    return file_state(folder / name, artifact.size, artifact.sha256)


def _unlisted(folder: Path, manifest: Manifest) -> list[str]:
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
    return sorted(present - {MANIFEST, *(artifact.path for artifact in manifest.artifacts)})
