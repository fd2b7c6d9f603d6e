"""A table of samples that derives its missing columns on demand."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.parameters.catalogue import PARAMETERS
from gwaudit.analysis.parameters.cosmology import Cosmology
from gwaudit.analysis.parameters.formulas import NO_DIRECTION
from gwaudit.analysis.parameters.relations import Relation, relations, routes
from gwaudit.analysis.stats.marginal import Marginal

# How far rounded inputs can take a spin, cosine or angle past the end of its range.
_ROUNDING = 1e-3
# With more rows impossible than this, those that are left are no fair sample.
_MOST_IMPOSSIBLE = 0.01
# Sorted copies would triple the memory that a larger table takes.
_MOST_ROWS_KEPT_SORTED = 100_000
# With the bodies' labels swapped these leave their range, and are still the true ratio.
_RATIOS = ("mass_ratio", "inverted_mass_ratio")
# The lengths that each azimuth needs.
_LENGTHS = {
    f"phi_{bodies}": [name for body in bodies for name in (f"a_{body}", f"chi_{body}_in_plane")]
    for bodies in ("1", "2", "12")
}


class FrameRedshift(NamedTuple):
    """m_detector / m_source - 1, and the stored columns behind it."""

    columns: frozenset[str]
    values: Floats


def impossible(name: str, values: Floats) -> Flags:
    """Where no binary can have this value of the parameter."""
    parameter = PARAMETERS[name]
    if parameter.positive:
        return values <= 0
    return (values < parameter.low - _ROUNDING) | (values > parameter.high + _ROUNDING)


def _infinite_as_missing(values: Floats) -> Floats:
    """A formula such as 1/q would turn an infinite cell into a plausible number."""
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


class Table:
    """`weights` is normalised, or None for equal weights. With no cosmology, nothing that needs one is derived.

    Stored columns are never changed. A derived value that is impossible, or rests on one that is, is NaN.
    """

    def __init__(
        self,
        stored: Mapping[str, Floats],
        weights: Floats | None = None,
        cosmology: Cosmology | None = None,
        requested: tuple[Relation, ...] = (),
    ) -> None:
        self.stored = stored
        self.weights = weights
        self.cosmology = cosmology
        self.requested = requested
        self.rows = len(next(iter(stored.values()), ()))
        self._routes = routes(frozenset(stored), with_cosmology=cosmology is not None)
        self._marginals: dict[str, Marginal] = {}
        self._derived: dict[str, Floats] = {}
        self.frame_redshift: FrameRedshift | None = None
        if (route := self._routes.get("redshift")) and route.compares_frames:
            self.frame_redshift = FrameRedshift(self.roots("redshift"), self.unchecked("redshift"))
            # Both frames then hold one mass, or the wrong ones, and only a distance can give the redshift.
            if self._too_many(impossible("redshift", self.frame_redshift.values)):
                self._routes = routes(frozenset(stored), with_cosmology=cosmology is not None, with_frames=False)
        if requested:
            known = self._routes | {relation.target: relation for relation in requested}
            self._routes = known | routes(frozenset({*stored, *known}), with_cosmology=False)

    def __contains__(self, name: str) -> bool:
        return name in self.stored or name in self._routes

    def __getitem__(self, name: str) -> Floats:
        if name in self.stored:
            return self.stored[name]
        if name not in self._derived:
            self._derived[name] = self._derive(name)
        return self._derived[name]

    def _derive(self, name: str) -> Floats:
        relation, parameter = self._routes[name], PARAMETERS[name]
        values = self.unchecked(name)
        wrong = impossible(name, values)
        for source in relation.inputs:
            wrong |= impossible(source, self[source])
        if self._too_many(wrong):
            return np.full(self.rows, np.nan)
        values = values if name in _RATIOS else np.clip(values, parameter.low, parameter.high)
        values[wrong | self.undefined(name)] = np.nan
        return values

    def _too_many(self, rows: Flags) -> bool:
        return bool(rows.any() and np.average(rows, weights=self.weights) > _MOST_IMPOSSIBLE)

    def unchecked(self, name: str) -> Floats:
        """As stored, or as its formula gives it, whether possible or not."""
        return self.stored[name] if name in self.stored else self.evaluate(self._routes[name], self.cosmology)

    def undefined(self, name: str) -> Flags:
        """Rows in which this is the azimuth of a spin with no part in the orbital plane. Writers put anything there."""
        rows = np.zeros(self.rows, dtype=bool)
        for length in _LENGTHS.get(name, ()):
            if length in self:
                rows |= np.abs(self[length]) <= NO_DIRECTION
        return rows

    def evaluate(self, relation: Relation, cosmology: Cosmology | None) -> Floats:
        inputs = [_infinite_as_missing(self[name]) for name in relation.inputs]
        with np.errstate(all="ignore"):
            return relation.function(cosmology, *inputs) if relation.needs_cosmology else relation.function(*inputs)

    @property
    def weighted_rows(self) -> Flags:
        """Rows of zero weight are no part of the distribution, and often hold placeholders."""
        return np.ones(self.rows, dtype=bool) if self.weights is None else self.weights > 0

    def marginal(self, name: str) -> Marginal:
        found = self._marginals.get(name)
        if found is None:
            found = Marginal(self[name], self.weights)
            if self.rows <= _MOST_ROWS_KEPT_SORTED:
                self._marginals[name] = found
        return found

    def is_derived(self, name: str) -> bool:
        return name in self._routes

    def roots(self, *names: str) -> frozenset[str]:
        """The stored columns that these parameters are, or are derived from."""
        return frozenset().union(
            *({name} if name in self.stored else self.roots(*self._routes[name].inputs) for name in names)
        )

    def assumes_cosmology(self, name: str) -> bool:
        relation = self._routes.get(name)
        return relation is not None and (relation.needs_cosmology or any(map(self.assumes_cosmology, relation.inputs)))

    def method(self, name: str) -> str:
        """The requested fit or model that this parameter rests on, if any."""
        relation = self._routes.get(name) if self.requested else None
        return "" if relation is None else relation.method or max(map(self.method, relation.inputs))

    def derivable(self) -> list[str]:
        return sorted(self._routes)

    def downstream(self, columns: Iterable[str]) -> set[str]:
        """These columns and every parameter that is computed from them, here or by whoever wrote the file."""
        reached = set(columns)
        forward = [relation for relation in relations() if relation.tolerance and not relation.needs_cosmology]
        steps = [each for each in forward if each.target in self.stored and all(name in self for name in each.inputs)]
        steps += self._routes.values()
        while more := {step.target for step in steps if not reached.isdisjoint(step.inputs)} - reached:
            reached |= more
        return reached

    def under(self, cosmology: Cosmology) -> Table:
        return Table(self.stored, self.weights, cosmology, self.requested)

    def reweighted(self, weights: Floats) -> Table:
        return Table(self.stored, weights, self.cosmology, self.requested)

    def requesting(self, *relations: Relation) -> Table:
        missing = (relation for relation in relations if relation.target not in self)
        return Table(self.stored, self.weights, self.cosmology, (*self.requested, *missing))

    def without(self, name: str) -> Table:
        """The other stored columns, from which `name` can be recomputed with no circularity or assumed cosmology."""
        return Table({other: column for other, column in self.stored.items() if other != name}, self.weights)
