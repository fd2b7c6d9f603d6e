"""Which of the files in a folder or archive are posteriors."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.containers.opening import container_of, open_tree
from gwaudit.analysis.sources.faults import ForeignFileError, NestedArchiveError, UnnamedColumnsError, blaming
from gwaudit.analysis.sources.layouts import plain
from gwaudit.analysis.sources.limits import check_limit
from gwaudit.analysis.sources.names import is_physical
from gwaudit.analysis.sources.naming import extension_of, is_named_as_prior
from gwaudit.analysis.sources.reading import layout_of
from gwaudit.analysis.sources.tables import column_names
from gwaudit.analysis.sources.tree import Node
from gwaudit.analysis.study.model import SourceSpec

NOT_DATA = "scripts, notebooks, documents or figures"
UNNAMED = "tables with unnamed columns, which a study file can name"
_FOREIGN = "files of other kinds"
# A file that claims one of these formats and is not readable as any is a damaged posterior, not a bystander.
_BINARY_DATA = {".h5", ".hdf", ".hdf5", ".npy", ".npz", ".feather", ".parquet"}
_DATA = _BINARY_DATA | {".json", ".csv", ".tsv", ".dat"}
_NEVER_DATA = {
    *(".py", ".pyc", ".ipynb", ".sh", ".c", ".r", ".jl", ".md", ".rst", ".tex", ".bib", ".html", ".css", ".js"),
    *(".png", ".jpg", ".jpeg", ".pdf", ".svg", ".toml", ".yml", ".yaml", ".ini", ".cfg", ".log", ".prior", ".mplstyle"),
}
UNFINISHED = ".part"
_COLUMNS_OF_A_CURVE = 2  # a PSD, say


@dataclass
class Survey:
    """Paths under one folder: the posteriors, damaged ones included, and the rest by the reason to pass them over."""

    posteriors: list[Path] = field(default_factory=list)
    passed_over: dict[str, list[Path]] = field(default_factory=dict)

    def pass_over(self, path: Path, reason: str) -> None:
        self.passed_over.setdefault(reason, []).append(path)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def is_never_data(name: str) -> bool:
    return extension_of(name) in _NEVER_DATA or name.upper().startswith(("README", "LICENSE"))


def survey_folder(folder: Path, spec: SourceSpec) -> Survey:
    survey = Survey()
    linked: set[Path] = set()
    for path in _files(folder, survey, set(), 0):
        if reason := _reason_to_pass_over(path, spec, linked):
            survey.pass_over(path, reason)
        else:
            survey.posteriors.append(path)
    for path in sorted(linked.intersection(survey.posteriors)):
        survey.posteriors.remove(path)
        survey.pass_over(path, "read through the links of a metafile")
    return survey


def _files(folder: Path, survey: Survey, seen: set[Path], depth: int) -> Iterator[Path]:
    check_limit("levels of nesting", depth)
    seen.add(folder.resolve())
    entries = sorted(path for path in folder.iterdir() if not is_hidden(path.name))
    if {"results.json", "manifest.json"} <= {path.name for path in entries}:
        survey.pass_over(folder, "exported reports")
        return
    for path in entries:
        if not path.is_dir():
            yield path
        elif not os.access(path, os.R_OK | os.X_OK):
            survey.posteriors.append(path)  # it may hold some, so it must not pass unnoticed
        elif path.resolve() not in seen:
            yield from _files(path, survey, seen, depth + 1)


def _reason_to_pass_over(path: Path, spec: SourceSpec, linked: set[Path]) -> str:
    if is_never_data(path.name):
        return NOT_DATA
    if path.is_dir():
        return ""
    if path.suffix == UNFINISHED:
        return "unfinished downloads"
    if path == spec.prior or is_named_as_prior(path.name):
        return "prior samples, which a study file can assign"
    extension, container, root = extension_of(path.name), "", Node()
    try:
        with blaming(path.name), open_tree(path) as (container, root):
            if root.get("strain/Strain"):
                return "detector strain"
            holds_posterior = _holds_posterior(root, spec)
            linked.update(_linked_from(root))
            return "" if holds_posterior else _FOREIGN
    except UnnamedColumnsError:
        return _FOREIGN if container == "text" and root.shape[1] <= _COLUMNS_OF_A_CURVE else UNNAMED
    except NestedArchiveError:
        return "archives, which are opened only when given by name"
    except ForeignFileError:
        return "" if extension in _BINARY_DATA and container in ("", "text") else _FOREIGN
    except SourceError:
        return "" if extension in _DATA or container or _may_be_data(path) else _FOREIGN


def _holds_posterior(root: Node, spec: SourceSpec) -> bool:
    if layout_of(root) is not plain:
        return True
    tables = plain.find_tables(root, spec)
    # One familiar name, such as `time` or `z`, does not make a posterior.
    return bool(spec.columns) or any(sum(map(is_physical, column_names(table))) > 1 for table in tables)


def _linked_from(root: Node) -> tuple[Path, ...]:
    for name in root.names():
        root.child(name)
    return root.linked


def _may_be_data(path: Path) -> bool:
    """A file that cannot be opened or decompressed at all could be anything."""
    try:
        return container_of(path) != "text"
    except Exception as error:
        return not isinstance(error, SourceError)
