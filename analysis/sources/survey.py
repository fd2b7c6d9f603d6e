"""Which of the files in a folder or archive are posteriors."""

import os
import re
from collections.abc import Iterator
from enum import Enum
from pathlib import Path

from msgspec import Struct

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.parameters.names import is_physical
from gwaudit.analysis.sources.containers.opening import container_of, open_tree
from gwaudit.analysis.sources.exports import exported_entries, is_export, is_results_file
from gwaudit.analysis.sources.faults import ForeignFileError, NestedArchiveError, UnnamedColumnsError, blaming
from gwaudit.analysis.sources.isolation import isolated
from gwaudit.analysis.sources.layouts import plain
from gwaudit.analysis.sources.limits import check_limit
from gwaudit.analysis.sources.naming import event_in, extension_of, is_named_as_prior
from gwaudit.analysis.sources.reading import layout_of
from gwaudit.analysis.sources.tables import column_names
from gwaudit.analysis.sources.tree import Node
from gwaudit.analysis.study.model import SourceSpec

UNFINISHED = ".part"
# A file that claims one of these formats and is not readable as any is a damaged posterior, not a bystander.
_BINARY_DATA = {".h5", ".hdf", ".hdf5", ".npy", ".npz", ".feather", ".parquet"}
_DATA = _BINARY_DATA | {".json", ".csv", ".tsv", ".ecsv", ".dat"}
# These hold many other things too, so they make that claim only with an event or a word for samples in the name.
_SOMETIMES_DATA = {"", ".txt", ".nc", ".tar", ".tgz", ".zip"}
_SAMPLES = re.compile("posterior|samples|result|pedatarelease", re.I)
_NEVER_DATA = {
    *(".py", ".pyc", ".ipynb", ".sh", ".c", ".r", ".jl", ".md", ".rst", ".tex", ".bib", ".html", ".css", ".js"),
    *(".png", ".jpg", ".jpeg", ".pdf", ".svg", ".toml", ".yml", ".yaml", ".ini", ".cfg", ".log", ".prior", ".mplstyle"),
}
_COLUMNS_OF_A_CURVE = 2


class Bystander(Enum):
    """Why a file is passed over."""

    NOT_DATA = "scripts, notebooks, documents or figures"
    REPORT = "exported reports"
    STRAIN = "detector strain"
    CURVE = "curves, such as PSDs"
    PRIOR = "prior samples, which a study file can assign"
    LINKED = "read through the links of a metafile"
    LINK = "links, which are not followed"
    UNNAMED_COLUMNS = "tables with unnamed columns, which a study file can name"
    UNFINISHED = "unfinished downloads"
    ARCHIVE = "archives, which are opened only when given by name"
    FOREIGN = "files of other kinds"


class Survey(Struct):
    """Paths under one folder: the posteriors, damaged ones included, and the rest by the reason to pass them over."""

    posteriors: list[Path] = []
    passed_over: dict[Path, Bystander] = {}


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def survey_folder(folder: Path, spec: SourceSpec) -> Survey:
    survey = Survey()
    linked: set[Path] = set()
    for path in _files(folder, survey, set(), 0):
        reason, siblings = examine(path, spec)
        linked.update(siblings)
        if reason:
            survey.passed_over[path] = reason
        else:
            survey.posteriors.append(path)
    survey.posteriors = [path for path in survey.posteriors if path not in linked]
    survey.passed_over |= dict.fromkeys(sorted(linked), Bystander.LINKED)
    return survey


def _files(folder: Path, survey: Survey, seen: set[Path], depth: int) -> Iterator[Path]:
    check_limit("levels of nesting", depth)
    seen.add(folder.resolve())
    entries = {path for path in folder.iterdir() if not is_hidden(path.name)}
    if is_export(folder):
        survey.passed_over[folder] = Bystander.REPORT
        entries -= exported_entries(folder)
    for path in sorted(entries):
        if not path.is_dir():
            yield path
        elif not os.access(path, os.R_OK | os.X_OK):
            survey.posteriors.append(path)  # it may hold some, so it must not pass unnoticed
        elif path.resolve() not in seen:
            yield from _files(path, survey, seen, depth + 1)


def bystander_by_name(name: str) -> Bystander | None:
    if extension_of(name) in _NEVER_DATA or name.upper().startswith(("README", "LICENSE")):
        return Bystander.NOT_DATA
    if name.endswith((UNFINISHED, ".crdownload")):
        return Bystander.UNFINISHED
    return Bystander.PRIOR if is_named_as_prior(name) else None


def examine(path: Path, spec: SourceSpec) -> tuple[Bystander | None, tuple[Path, ...]]:
    """Why to pass the file over, or None for a posterior, sound or damaged; and the files that it links to."""
    if reason := Bystander.PRIOR if path == spec.prior else bystander_by_name(path.name):
        return reason, ()
    try:
        with blaming(path.name):
            container = container_of(path)
    except SourceError as error:
        # What cannot be opened or decompressed at all could be anything.
        is_unknown = not isinstance(error.__cause__, SourceError)
        return None if is_unknown or _claims_data(path) else Bystander.FOREIGN, ()
    if container == "JSON" and is_results_file(path):
        return Bystander.REPORT, ()
    try:
        with blaming(path.name):
            return _look_inside(path, spec)
    except NestedArchiveError:
        return Bystander.ARCHIVE, ()
    except ForeignFileError:
        return None if container == "text" and extension_of(path.name) in _BINARY_DATA else Bystander.FOREIGN, ()
    except SourceError:
        return None, ()


@isolated
def _look_inside(path: Path, spec: SourceSpec) -> tuple[Bystander | None, tuple[Path, ...]]:
    with open_tree(path) as (container, root):
        if root.get("strain/Strain"):
            return Bystander.STRAIN, ()
        try:
            holds_posterior = _holds_posterior(root, spec)
        except UnnamedColumnsError:
            is_curve = container == "text" and root.shape[1] <= _COLUMNS_OF_A_CURVE
            return Bystander.CURVE if is_curve else Bystander.UNNAMED_COLUMNS, ()
        for name in root.names():
            root.child(name)
        return None if holds_posterior else Bystander.FOREIGN, root.linked


def _holds_posterior(root: Node, spec: SourceSpec) -> bool:
    if layout_of(root) is not plain:
        return True
    tables = plain.find_tables(root, spec)
    # One familiar name, such as `time` or `z`, does not make a posterior.
    return bool(spec.columns) or any(sum(map(is_physical, column_names(table))) > 1 for table in tables)


def _claims_data(path: Path) -> bool:
    extension = extension_of(path.name)
    is_named = event_in(Path(path.name)) or _SAMPLES.search(path.name)
    return extension in _DATA or (extension in _SOMETIMES_DATA and bool(is_named))
