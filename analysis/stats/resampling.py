"""Row resampling, aggregated exactly at the level of bins."""

from functools import lru_cache
from math import exp, factorial

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.arrays import Floats, Integers
from gwaudit.analysis.stats.marginal import Marginal, linear_quantiles

BOOTSTRAPS = 500
SPLITS = 200
Bytes = NDArray[np.uint8]
# Running totals over this many ranks fit in a byte.
_RUN = 16
_HAND, _TURNS = 64, 8
_SLAB = 512  # ranks drawn at a time, so that the work stays in the processor's cache
_MOST_COPIES = 20  # a Poisson count of mean 1 passes this less than once in 1e19 times
_SHORTFALL_SIGMAS = 4
_UNSETTLED = 255


def bootstrap_counts(masses: Floats, effective_size: float, random: np.random.Generator) -> Integers:
    """Bin counts of 500 resamplings of round(N_eff) rows; shape (500, bins)."""
    occupied = np.flatnonzero(masses)
    counts = np.zeros((BOOTSTRAPS, len(masses)), dtype=np.int64)
    # Round-off leftovers go to the last bin drawn, which must therefore not be an empty one.
    counts[:, occupied] = random.multinomial(round(effective_size), masses[occupied], BOOTSTRAPS)
    return counts


def percentile(replicates: Floats, *levels: float) -> list[float]:
    return linear_quantiles(np.sort(replicates), levels)


class RankDraws:
    """How often each rank of equally weighted rows is drawn, in each replicate.

    Such rows are exchangeable, so one resampling of ranks serves every parameter: a bin is a run of ranks, and its
    count is a difference of two running totals.
    """

    def __init__(self, drawn: Bytes) -> None:
        """`drawn` is (ranks, replicates)."""
        totals = np.zeros((len(drawn) // _RUN + 1, _RUN, drawn.shape[1]), np.uint8)
        self._within = totals.reshape(-1, drawn.shape[1])
        self._within[1 : len(drawn) + 1] = drawn
        for rank in range(1, _RUN):
            totals[:, rank] += totals[:, rank - 1]
        self._before = np.cumsum(totals[:, -1], axis=0, dtype=np.int32) - totals[:, -1]

    def counts(self, rows: Integers) -> Integers:
        """Of bins that hold these numbers of rows, lowest first; shape (replicates, bins)."""
        ranks = np.concatenate([[0], np.cumsum(rows)])
        return np.asarray(np.diff(self._before[ranks // _RUN] + self._within[ranks], axis=0).T)


def bootstrap_draws(rows: int, random: np.random.Generator) -> Bytes:
    """How often each row comes up in 500 resamplings with replacement; shape (rows, 500).

    Independent Poisson counts, given their total, are those of that many uniform draws. They are made to fall a little
    short, and uniform draws bring each total to `rows`.
    """
    rate, drawn = max(1 - _SHORTFALL_SIGMAS / rows**0.5, 0), np.empty((rows, BOOTSTRAPS), np.uint8)
    while True:
        short = np.full(BOOTSTRAPS, rows)
        for slab in np.split(drawn, range(_SLAB, rows, _SLAB)):
            slab[:] = _poisson(rate, slab.size, random).reshape(slab.shape)
            short -= slab.sum(axis=0, dtype=np.uint16)
        if short.min() >= 0:
            replicates = np.repeat(np.arange(BOOTSTRAPS), short)
            np.add.at(drawn.ravel(), random.integers(rows, size=len(replicates)) * BOOTSTRAPS + replicates, np.uint8(1))
            return drawn


def _poisson(rate: float, size: int, random: np.random.Generator) -> Bytes:
    """By inverting a uniform number. Its first byte settles the count, but for the few that a step falls within."""
    (steps, by_byte), leading = _poisson_table(rate), _random_bytes(size, random)
    counts = np.frombuffer(bytearray(leading.data).translate(by_byte), np.uint8)  # far faster than indexing an array
    which = np.flatnonzero(counts == _UNSETTLED)
    counts[which] = steps.searchsorted(leading[which] + random.random(len(which)), "right")
    return counts


@lru_cache(maxsize=1)
def _poisson_table(rate: float) -> tuple[Floats, bytes]:
    """256 times the cumulative distribution, and the count that each first byte gives."""
    steps = 256 * np.cumsum([exp(-rate) * rate**count / factorial(count) for count in range(_MOST_COPIES)])
    within = np.minimum(steps, 255).astype(np.uint8)
    counts = within.searchsorted(np.arange(256)).astype(np.uint8)
    counts[within] = _UNSETTLED
    return steps, counts.tobytes()


def _random_bytes(size: int, random: np.random.Generator) -> Bytes:
    return random.bit_generator.random_raw(-(-size // 8)).astype("<u8", copy=False).view(np.uint8)[:size]


def split_equal_rows(counts: Integers, random: np.random.Generator) -> Integers:
    """Bin counts of one side of 200 random halvings of equally weighted rows; shape (200, bins)."""
    return random.multivariate_hypergeometric(counts, int(counts.sum()) // 2, SPLITS)


def random_sides(units: int, random: np.random.Generator) -> Bytes:
    """200 random halvings of that many units, as zeros and ones of shape (units, 200).

    A coin is tossed for each, and then units of the larger side change over at random until the sides are level.
    No step favours a unit, so every halving is equally likely.
    """
    flat = np.unpackbits(_random_bytes(units * SPLITS // 8, random))
    sides = flat.reshape(units, SPLITS)
    surplus = sides.sum(axis=0, dtype=np.int32) - units // 2
    while surplus.any():
        splits = np.repeat(np.arange(SPLITS), np.abs(surplus))
        tried = np.sort(random.integers(units, size=len(splits)) * SPLITS + splits)
        moved = tried[(np.diff(tried, prepend=-1) > 0) & (flat[tried] == (surplus > 0)[tried % SPLITS])]
        flat[moved] ^= 1
        surplus -= np.sign(surplus) * np.bincount(moved % SPLITS, minlength=SPLITS)
    return sides


def split_units(
    marginal: Marginal, edges: Floats, sides: Bytes, units: Integers
) -> tuple[Floats, Floats] | tuple[Integers, Integers]:
    """One side's weight in each halving and bin, and each bin's whole. A sorted value goes to the side of its unit."""
    counts = marginal.counts(edges)
    if marginal.weights is None:
        return _side_counts(counts, sides, units).T, counts
    stops = np.cumsum(counts)
    first, totals = np.zeros((len(counts), SPLITS)), np.zeros(len(counts))
    for index in np.flatnonzero(counts):
        rows = slice(stops[index] - counts[index], stops[index])
        # Not a matrix product: its sums would depend on the number of BLAS threads.
        first[index] = np.einsum("r,rs->s", marginal.weights[rows], sides.take(units[rows], axis=0))
        totals[index] = marginal.weights[rows].sum()
    return first.T, totals


def _side_counts(counts: Integers, sides: Bytes, units: Integers) -> Integers:
    """Each bin's rows are dealt into hands of 64, so that all hands are summed at once, and as bytes."""
    hands = -(-counts // _HAND)
    places = np.arange(len(units)) + np.repeat(
        _HAND * (np.cumsum(hands) - hands) - (np.cumsum(counts) - counts), counts
    )
    dealt = np.zeros(hands.sum() * _HAND, np.intp)
    dealt[places] = units
    sums = np.zeros((hands.sum() + 1, SPLITS), np.uint8)
    for turn in np.split(dealt.reshape(-1, _HAND).T, _TURNS):
        sums[1:] += sides.take(turn, axis=0).sum(axis=0, dtype=np.uint8)
    first = np.diff(np.cumsum(sums, axis=0, dtype=np.int32)[np.concatenate([[0], np.cumsum(hands)])], axis=0)
    # Short hands were filled with unit 0.
    return np.asarray(first - np.outer(_HAND * hands - counts, sides[0]))
