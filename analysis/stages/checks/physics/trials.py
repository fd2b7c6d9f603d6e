"""What the checks of physics share: the rows to try a law on, and how far it may miss."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats, Integers
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.records.base import Status
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stats.precision import storage_errors

# Stored minus expected, for each row.
Residual = Callable[[Table], Floats]


class Trial(NamedTuple):
    """One law, tried on the stored columns `inputs`. If it does not pass, `blamed` are in doubt."""

    parameter: str
    inputs: frozenset[str]
    blamed: frozenset[str]
    status: Status
    message: str


@dataclass(frozen=True)
class Subject:
    analysis: Analysis
    random: np.random.Generator

    @property
    def table(self) -> Table:
        return self.analysis.posterior

    def has(self, *names: str) -> bool:
        """True if the file settles them all: a law cannot be held to a cosmology or a fit that was assumed here."""
        table = self.table
        return all(name in table and not table.assumes_cosmology(name) and not table.method(name) for name in names)

    def rows(self, names: Iterable[str], most: int | None = None) -> Table:
        """The stored columns behind `names`, in every row that has weight, or in `most` of them at random."""
        everything = most is None and self.table.weights is None
        chosen = slice(None) if everything else self._shuffled[:most]
        columns = {name: self.table[name][chosen] for name in sorted(self.table.roots(*names))}
        finite = {name: np.where(np.isinf(column), np.nan, column) for name, column in columns.items()}
        return Table(finite, cosmology=self.table.cosmology)

    @cached_property
    def _shuffled(self) -> Integers:
        return self.random.permutation(np.flatnonzero(self.table.weighted_rows))

    def trial(self, rows: Table, blamed: list[str], status: Status, message: str) -> Trial:
        """The first of `blamed` names the trial."""
        return Trial(blamed[0], frozenset(rows.stored), self.table.roots(*blamed), status, message)


class Misses(NamedTuple):
    """For each row that could be tried: the size of its residual, and whether that is more than allowed."""

    sizes: Floats
    outside: Flags

    @property
    def share(self) -> float:
        return float(self.outside.mean()) if len(self.outside) else 0.0

    def describe(self, unit: str = "") -> str:
        largest = f"{self.sizes[self.outside].max():.3g} {unit}".strip()
        return f"in {np.count_nonzero(self.outside)} of {len(self.outside)} rows, by up to {largest}"


def rounding_allowance(rows: Table, residual: Residual, found: Floats) -> Floats:
    """The sum over stored columns of the most that each one's rounding moves the residual from `found`."""
    allowed = np.zeros_like(found)
    for name, column in rows.stored.items():
        error = storage_errors(column)[0]
        nudged = (Table({**rows.stored, name: column + sign * error}, cosmology=rows.cosmology) for sign in (-1, 1))
        allowed += np.nan_to_num(np.fmax(*(np.abs(residual(each) - found) for each in nudged)))
    return allowed


def misses(rows: Table, residual: Residual, tolerance: Floats | float) -> Misses:
    """Where codes follow several conventions, `residual` gives a line for each, and every row may meet any."""
    found = residual(rows)
    sizes = np.atleast_2d(np.abs(found))
    tried = np.isfinite(sizes).all(axis=0)
    if (outside := (sizes > tolerance).all(axis=0) & tried).any():
        outside &= (sizes > tolerance + rounding_allowance(rows, residual, found)).all(axis=0)
    return Misses(sizes.min(axis=0)[tried], outside[tried])


class Correlation(NamedTuple):
    """Spearman's, and three standard errors above it."""

    value: float
    at_most: float


def correlation(first: Floats, second: Floats) -> Correlation:
    usable = np.isfinite(first) & np.isfinite(second)
    ranks = [np.unique(column[usable], return_inverse=True)[1] for column in (first, second)]
    distinct = min(int(each.max(initial=0)) + 1 for each in ranks)
    value = float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if distinct > 1 else np.nan
    return Correlation(value, value + 3 / np.sqrt(distinct))


def width(column: Floats) -> float:
    """Of the central 90%."""
    finite = column[np.isfinite(column)]
    return float(np.ptp(np.quantile(finite, [0.05, 0.95]))) if len(finite) else 0.0
