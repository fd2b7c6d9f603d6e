"""Resampling an analysis's rows on fixed bins: bootstraps, and the noise floor of JS between two random halves."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from gwaudit.analysis.arrays import Floats, Integers
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.records.audit import Kind
from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.stages.checks.contents import NOTABLE_REPEATS, intrinsic_fingerprints, repeated_share
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stages.independence import blocks_of
from gwaudit.analysis.stats import resampling
from gwaudit.analysis.stats.js import Replicates, js_percentiles
from gwaudit.analysis.stats.marginal import Marginal
from gwaudit.analysis.stats.resampling import RankDraws, split_units

Floors = dict[int, float]
# One resampling of all rows takes 900 bytes a row. Beyond this, each parameter's own draws on its bins are cheaper.
_MOST_SHARED_ROWS = 100_000


def resampler_of(event: Event, analysis: Analysis, kind: Kind, table: Table) -> Resampler:
    """`table` is the analysis's posterior or prior. Information gain and divergence share the draws."""
    return event.once(("resampler", table), lambda: Resampler(event, analysis, kind, table))


def draw_ahead(event: Event, stages: Collection[Stage]) -> None:
    """The resamplings that these stages will use. Each of their forks would otherwise make the same ones again."""
    compared = event.individuals if "divergence" in stages and len(event.individuals) > 1 else []
    for analysis in event.analyses:
        if analysis in compared or (analysis.prior and "information" in stages):
            blocks_of(event, analysis)
            resampler_of(event, analysis, "posterior", analysis.posterior).draw_ahead()
            if analysis.prior:
                resampler_of(event, analysis, "prior", analysis.prior).draw_ahead()


class Resampler:
    def __init__(self, event: Event, analysis: Analysis, kind: Kind, table: Table) -> None:
        self._table, self._rows = table, int(table.weighted_rows.sum())
        self._kind, self._stream = kind, event.streams(analysis)
        self._drawn_sides: dict[int, resampling.Bytes] = {}

    def draw_ahead(self) -> None:
        if self._table.weights is None and self._rows <= _MOST_SHARED_ROWS:
            _ = self._bootstraps

    def bootstrap(self, name: str, marginal: Marginal, edges: Floats) -> Integers:
        """Bin counts; shape (500, bins)."""
        if self._shares_draws(marginal):
            return self._bootstraps.counts(marginal.counts(edges))
        random = self._random(name, f"bootstrap on {len(edges) - 1} bins")
        return resampling.bootstrap_counts(marginal.masses(edges), marginal.effective_size, random)

    def floors(self, name: str, marginal: Marginal, edges: Floats) -> tuple[Floors, Floors]:
        """95th percentiles by bin count: from halves of the rows, and with repeated rows kept on one side."""
        counts = marginal.counts(edges)
        if self._shares_draws(marginal):
            plain = _floors(self._halves.counts(counts), counts)
        elif marginal.weights is None:
            plain = _floors(resampling.split_equal_rows(counts, self._random(name, "halves")), counts)
        else:
            plain = _floors(*split_units(marginal, edges, self._sides(len(marginal)), np.arange(len(marginal))))
        if self._groups is None:
            return plain, plain
        count, of_row = self._groups
        return plain, _floors(*split_units(marginal, edges, self._sides(count), of_row[marginal.rows]))

    def _random(self, name: str, purpose: str) -> np.random.Generator:
        return self._stream(name, f"{self._kind} {purpose}")

    def _sides(self, units: int) -> resampling.Bytes:
        if units not in self._drawn_sides:
            self._drawn_sides[units] = resampling.random_sides(units, self._random("", "halves"))
        return self._drawn_sides[units]

    def _shares_draws(self, marginal: Marginal) -> bool:
        return marginal.weights is None and len(marginal) == self._rows <= _MOST_SHARED_ROWS

    @cached_property
    def _bootstraps(self) -> RankDraws:
        return RankDraws(resampling.bootstrap_draws(self._rows, self._random("", "bootstrap")))

    @cached_property
    def _halves(self) -> RankDraws:
        return RankDraws(self._sides(self._rows))

    @cached_property
    def _groups(self) -> tuple[int, Integers] | None:
        """How many distinct rows there are, and which each row is. None if few are repeated."""
        hashes = intrinsic_fingerprints(self._table)
        if repeated_share(hashes, self._table) <= NOTABLE_REPEATS:
            return None
        distinct, of_row = np.unique(hashes, return_inverse=True)
        return len(distinct), of_row


def _floors(first: Floats | Integers, whole: Floats | Integers) -> Floors:
    """From one side's bins in each halving, and those of both sides together."""
    # A side with no rows tells nothing apart from noise, and counts as the largest divergence there is.
    found = js_percentiles(Replicates(first), Replicates(np.maximum(whole.astype(first.dtype) - first, 0)), 0.95)
    return {bins: floor for bins, (floor,) in found.items()}
