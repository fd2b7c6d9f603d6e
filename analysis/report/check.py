"""`gwaudit check`: hash an exported report again and compare it with its manifest."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gwaudit.analysis.report.formats import MANIFEST
from gwaudit.analysis.report.manifest import Artifact, Manifest, file_state, read_manifest
from gwaudit.analysis.report.reopen import report_folder
from gwaudit.analysis.views.text import counted, plain


class Check(NamedTuple):
    """`lines` name each problem, and end with the verdict."""

    ok: bool
    lines: list[str]


def check_report(path: Path) -> Check:
    """A changed or missing artifact fails, and so does a changed input. An input that has gone is only counted."""
    folder = report_folder(path)
    manifest = read_manifest(folder)
    artifacts = {artifact.path: _artifact_state(folder, artifact) for artifact in manifest.artifacts}
    inputs = {
        (item.path or item.source, item.sha256): file_state(item.path, item.size, item.sha256)
        if item.path
        else "missing"
        for item in manifest.inputs
    }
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


def _artifact_state(folder: Path, artifact: Artifact) -> str:
    name = PurePosixPath(artifact.path)
    if name.is_absolute() or ".." in name.parts:
        return "outside the report"
    return file_state(folder / name, artifact.size, artifact.sha256)


def _unlisted(folder: Path, manifest: Manifest) -> list[str]:
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
    return sorted(present - {MANIFEST, *(artifact.path for artifact in manifest.artifacts)})
