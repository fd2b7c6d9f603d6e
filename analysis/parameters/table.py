"""A table of samples that derives its missing columns on demand."""

from collections.abc import Iterable, Mapping

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.parameters.cosmology import Cosmology
from gwaudit.analysis.parameters.relations import Relation, relations, routes
from gwaudit.analysis.stats.marginal import Marginal


class Table:
    """`weights` is normalised, or None for equal weights. With no cosmology, nothing that needs one is derived."""

    def __init__(
        self, stored: Mapping[str, Floats], weights: Floats | None = None, cosmology: Cosmology | None = None
    ) -> None:
        self.stored = stored
        self.weights = weights
        self.cosmology = cosmology
        self.rows = len(next(iter(stored.values()), ()))
        self._routes = routes(frozenset(stored), with_cosmology=cosmology is not None)
        self._derived: dict[str, Floats] = {}

    def __contains__(self, name: str) -> bool:
        return name in self.stored or name in self._routes

    def __getitem__(self, name: str) -> Floats:
        if name in self.stored:
            return self.stored[name]
        if name not in self._derived:
            self._derived[name] = self.evaluate(self._routes[name], self.cosmology)
        return self._derived[name]

    def evaluate(self, relation: Relation, cosmology: Cosmology | None) -> Floats:
        inputs = [self[name] for name in relation.inputs]
        # A row that no binary can have becomes NaN here; the range checks report it.
        with np.errstate(all="ignore"):
            return relation.function(cosmology, *inputs) if relation.needs_cosmology else relation.function(*inputs)

    @property
    def weighted_rows(self) -> Flags:
        """Rows of zero weight are no part of the distribution, and often hold placeholders."""
        return np.ones(self.rows, dtype=bool) if self.weights is None else self.weights > 0

    def marginal(self, name: str) -> Marginal:
        return Marginal(self[name], self.weights)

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

    def under(self, cosmology: Cosmology) -> "Table":
        return Table(self.stored, self.weights, cosmology)

    def without(self, name: str) -> "Table":
        """The other stored columns, from which `name` can be recomputed with no circularity or assumed cosmology."""
        return Table({other: column for other, column in self.stored.items() if other != name}, self.weights)
