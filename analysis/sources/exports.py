"""Telling gwaudit's own exports from other programs' files of the same names, by their first and last bytes."""

import json
import os
import re
from pathlib import Path, PurePosixPath

RESULTS, MANIFEST, PAGE = "results.json", "manifest.json", "report.html"
_GLIMPSE_BYTES = 2**16
# Keys are sorted, so every results.json opens with the same table, and every manifest ends with the versions.
_RESULTS_START = re.compile(rb'\{"analyses":\[(?:\{.*?"effective_rows":|\],.*?"divergence":\[)')
_MANIFEST_END = re.compile(rb'"versions":\{[^{}]*"gwaudit":')


def report_folder(path: Path) -> Path:
    return path.parent if path.name in (RESULTS, MANIFEST, PAGE) and not path.is_dir() else path


def is_report(path: Path) -> bool:
    """True for a report's folder or main files, damaged or not, and for a results.json under any name.

    Other programs also write files of these names, so their content decides.
    """
    return is_results_file(path) or is_export(report_folder(path))


def is_results_file(path: Path) -> bool:
    return bool(_RESULTS_START.match(_glimpse(path)))


def is_export(folder: Path) -> bool:
    """True even if one of the two main files is damaged. A stray results.json makes no report of its folder."""
    if _MANIFEST_END.search(_glimpse(folder / MANIFEST, end=True)):
        return True
    if not is_results_file(folder / RESULTS):
        return False
    names = {path.name for path in folder.glob("[!.]*")}
    return names == {RESULTS} or not names.isdisjoint({MANIFEST, PAGE})


def exported_entries(folder: Path) -> set[Path]:
    """The files and folders directly in an export that it wrote: all of them, if its manifest cannot say."""
    try:
        artifacts = json.loads((folder / MANIFEST).read_bytes())["artifacts"]
        return {folder / MANIFEST, *(folder / PurePosixPath(artifact["path"]).parts[0] for artifact in artifacts)}
    except OSError, ValueError, LookupError, TypeError, RecursionError:
        return set(folder.iterdir())


def _glimpse(path: Path, *, end: bool = False) -> bytes:
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            if end:
                file.seek(max(os.fstat(file.fileno()).st_size - _GLIMPSE_BYTES, 0))
            return b"".join(file.read(_GLIMPSE_BYTES).split())
    except OSError:
        return b""
