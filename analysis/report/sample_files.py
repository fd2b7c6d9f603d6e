"""`gwaudit samples`: which analysis goes to which file. All the files appear whole, or none does."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.presentation.models import Models
from gwaudit.analysis.presentation.text import counted, listed
from gwaudit.analysis.queries.rows import Rows, standard_rows
from gwaudit.analysis.report.destination import PARTIAL, file_name
from gwaudit.analysis.report.sample_formats import HOLDS_SEVERAL, WRITERS
from gwaudit.analysis.sources.faults import listing
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stages.preflight import Inventory
from gwaudit.analysis.stats.weights import effective_size

_EVENT, _LABEL = "{event}", "{label}"
_MOST_NAMES = 12


def analyses_called(inventory: Inventory, labels: Sequence[str]) -> dict[str, Analysis]:
    """By the name that the tables show: those with one of these names or labels, or else all."""
    models = Models(inventory.results.analyses)
    named = {models.name(each.source, each.label): each for each in inventory.event.analyses}
    return {name: each for name, each in named.items() if not labels or name in labels or each.label in labels}


def cautions(rows: Rows) -> Iterator[str]:
    if rows.weights is not None:
        yield (
            f"WEIGHTED rows, worth {effective_size(rows.weights):,.0f} equal ones: apply the column `weights`, "
            "or resample them"
        )
    if rows.in_doubt:
        yield f"verification puts these columns in doubt: {listing(rows.in_doubt, _MOST_NAMES)}"


def check_sample_file(out: Path, events: int = 1) -> None:
    """What can be refused before any source is read."""
    if out.suffix.lower() not in WRITERS:
        raise UsageError(f"{out}: the name must end in .csv, .parquet, .h5 (for PESummary) or .json (for Bilby)")
    if events > 1 and _EVENT not in str(out):
        raise UsageError(f"there are {events} events, and a file holds one; put {_EVENT} in its name")
    _require_new(out)


def write_samples(
    inventories: Iterable[Inventory], out: Path, labels: Sequence[str] = (), *, resample: bool = False
) -> list[str]:
    """`out` may hold {event} and {label}. Returns what to tell the user about each file."""
    told: list[str] = []
    offered: set[str] = set()
    try:
        with _NewFiles() as files:
            for inventory in inventories:
                offered |= {
                    text for name, each in analyses_called(inventory, ()).items() for text in (name, each.label)
                }
                told += _write_event(inventory, files, out, analyses_called(inventory, labels), resample)
            if not offered:
                raise UsageError("the study has no posterior samples")
            if missing := [label for label in labels if label not in offered]:
                there = listing(sorted(offered), _MOST_NAMES)
                raise UsageError(f"no analysis is called {listing(missing)}; there are {there}")
    except OSError as error:
        raise UsageError(f"cannot write {out}: {error.strerror or error}") from error
    return told


def _write_event(
    inventory: Inventory, files: _NewFiles, out: Path, chosen: dict[str, Analysis], resample: bool
) -> Iterator[str]:
    event, kind = inventory.event.name, out.suffix.lower()
    if len(chosen) > 1 and kind not in HOLDS_SEVERAL and _LABEL not in str(out):
        raise UsageError(
            f"{event} has {len(chosen)} analyses ({listing(chosen, _MOST_NAMES)}), and a {kind} file holds one; "
            f"choose it with --label, put {_LABEL} in the file's name, or write .h5"
        )
    by_path: dict[Path, dict[str, tuple[Rows, str]]] = {}
    for name, rows in zip(chosen, standard_rows(inventory, list(chosen.values()), resample=resample), strict=True):
        if not rows.columns:
            raise UsageError(f"{name} has none of the chosen parameters")
        path = Path(str(out).replace(_EVENT, _safe(event)).replace(_LABEL, _safe(name)))
        if by_path.setdefault(path, {}) and _LABEL in str(out):
            raise UsageError(f"two analyses would share {path}; give one an alias in a study file")
        by_path[path][name] = rows, _description(inventory, rows)
    for path, analyses in by_path.items():
        WRITERS[kind](files.add(path), analyses)
        for name, (rows, _) in analyses.items():
            size = f"{counted(len(rows), 'row')} of {counted(len(rows.columns), 'column')}"
            yield f"{path}: {name}, {size}{', equally weighted' if rows.weights is None else ''}"
            yield from (f"  {line}" for line in (*_selection(inventory, rows.analysis), *cautions(rows)))
    for finding in inventory.results.findings:
        if finding.check in ("left_out", "few_rows_left", "common_prior_reach"):
            yield f"{event} {finding.label}: {finding.message}"


def _safe(name: str) -> str:
    """Labels such as C01:Mixed are common, and read better without the hash that `file_name` would add."""
    return file_name(re.sub("[:. ]", "_", name))


def _selection(inventory: Inventory, analysis: Analysis) -> Iterator[str]:
    for kept in inventory.results.rows_kept:
        if (kept.source, kept.label) == (analysis.source, analysis.label):
            yield from [f"cut to {kept.where}"] if kept.where else []
            yield from [f"reweighted to a common prior ({kept.common_prior})"] if kept.common_prior else []
            yield f"{kept.effective_rows:.0f} effective rows left"


def _description(inventory: Inventory, rows: Rows) -> str:
    analysis = rows.analysis
    file = inventory.snapshots.get(analysis.source)
    origin = f"{analysis.label} of {analysis.source} (SHA-256 {file.sha256})" if file else f"its run `{analysis.label}`"
    return listed(f"Written by gwaudit from {origin}", *_selection(inventory, analysis), *cautions(rows), by="; ")


def _require_new(path: Path) -> None:
    if os.path.lexists(path):
        raise UsageError(f"{path} exists, and is never overwritten")


class _NewFiles:
    """Each is written under a hidden name beside its place, and takes its own when the block ends well."""

    def __init__(self) -> None:
        self._hidden: dict[Path, Path] = {}
        self._undo, self._folders = ExitStack(), ExitStack()

    def __enter__(self) -> _NewFiles:
        return self

    def add(self, path: Path) -> Path:
        _require_new(path)
        if path in self._hidden:
            raise UsageError(f"two events would share {path}")
        for parent in reversed([parent for parent in path.parents if not parent.exists()]):
            parent.mkdir()
            self._undo.callback(_remove_if_empty, parent)
        folder = self._folders.enter_context(tempfile.TemporaryDirectory(prefix=PARTIAL, dir=path.parent))
        return self._hidden.setdefault(path, Path(folder, "rows"))

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._undo, self._folders:
            if failure is None:
                for path, hidden in self._hidden.items():
                    path.touch(exist_ok=False)  # a rename alone would replace a file that has appeared meanwhile
                    self._undo.callback(path.unlink)
                    hidden.replace(path)
                self._undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
