"""Row resampling, aggregated exactly at the level of bins."""

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.arrays import Floats, Integers
from gwaudit.analysis.stats.marginal import Marginal

BOOTSTRAPS = 500
SPLITS = 200
Sides = NDArray[np.uint8]


def bootstrap_counts(masses: Floats, effective_size: float, random: np.random.Generator) -> Integers:
    """Bin counts of 500 resamplings of round(N_eff) rows; shape (500, bins)."""
    occupied = np.flatnonzero(masses)
    counts = np.zeros((BOOTSTRAPS, len(masses)), dtype=np.int64)
    # Round-off leftovers go to the last bin drawn, which must therefore not be an empty one.
    counts[:, occupied] = random.multinomial(round(effective_size), masses[occupied], BOOTSTRAPS)
    return counts


def percentile(replicates: Floats, *levels: float) -> list[float]:
    return Marginal(replicates).quantiles(*levels)


def split_equal_rows(counts: Integers, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Bin masses of both sides of 200 random halvings of equally weighted rows; each (200, bins)."""
    total = int(counts.sum())
    first = random.multivariate_hypergeometric(counts, total // 2, SPLITS)
    return first / (total // 2), (counts - first) / (total - total // 2)


def random_sides(units: int, random: np.random.Generator) -> Sides:
    """200 random halvings of that many units, as zeros and ones of shape (units, 200)."""
    sides = np.zeros((units, SPLITS), dtype=np.uint8)
    for split in range(SPLITS):
        sides[random.choice(units, units // 2, replace=False, shuffle=False), split] = 1
    return sides


def split_units(marginal: Marginal, edges: Floats, sides: Sides, units: Integers) -> tuple[Floats, Floats]:
    """Like `split_equal_rows`, for any weights, where each sorted value goes to the side of its unit.

    A halving that leaves one side empty has NaN masses.
    """
    counts = marginal.counts(edges)
    stops = np.cumsum(counts)
    first, totals = np.zeros((len(counts), SPLITS)), np.zeros((len(counts), 1))
    for index in np.flatnonzero(counts):
        rows = slice(stops[index] - counts[index], stops[index])
        chosen = sides.take(units[rows], axis=0)
        if marginal.weights is None:
            first[index], totals[index] = chosen.sum(axis=0, dtype=np.uint32), counts[index]
        else:
            # Not a matrix product: its sums would depend on the number of BLAS threads.
            first[index] = np.einsum("r,rs->s", marginal.weights[rows], chosen)
            totals[index] = marginal.weights[rows].sum()
    second = np.maximum(totals - first, 0)
    with np.errstate(invalid="ignore"):
        return (first / first.sum(axis=0)).T, (second / second.sum(axis=0)).T
