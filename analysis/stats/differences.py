"""Whether two sets of rows differ, and by how much: Jensen-Shannon divergence in bits with its bias removed.

Noise is measured from blocks of rows, so weights, repeated rows and slow chains all count as what they are worth. A
block's residual is its own histogram less its share of the whole one. Summed with random signs, residuals imitate the
noise of the histogram (a wild bootstrap), and so give any statistic's distribution where nothing differs.
"""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.arrays import Flags, Floats, Integers
from gwaudit.analysis.stats.blocks import Blocks
from gwaudit.analysis.stats.js import js_contributions
from gwaudit.analysis.stats.marginal import Marginal
from gwaudit.analysis.stats.weights import effective_size, normalise

BINS, GRID = 40, 6
_ROWS_PER_BIN = 10
_MERGED_BINS = 5  # a second, coarser test finds a plain shift with half the rows
_FINE = 6  # slices of each cell of the grid, from which the copula's slope at its borders is read
_SLICES = GRID * _FINE
_EMPTY_CELL_ROWS = 3.0  # keeps a cell that has a row or two from dominating a test
_SIGMAS = 1.645  # of a 90% interval
_TINY = 1e-300
_ROUNDING = 1e-15  # JS between copies; dividing their gradient's rounding by less would open the interval
# Running sums along both axes of a flattened grid, and their inverse.
_SUMMING, _DIFFERENCING = (np.kron(each, each) for each in (np.tri(GRID).T, np.eye(GRID) - np.eye(GRID, k=1)))
_NODES = np.arange(1, GRID + 1) * _FINE
_BESIDE_NODES = np.eye(_SLICES)[_NODES - 1] + np.eye(_SLICES)[np.minimum(_NODES, _SLICES - 1)]
_UP_TO_NODES = np.tri(_SLICES).T[:, _NODES - 1]


class Separation(NamedTuple):
    """JS in bits with a 90% interval. `score` is in standard deviations; `null_scores` has one for each replicate."""

    bits: float
    lower: float
    upper: float
    score: float
    null_scores: Floats


class _Histogram:
    """`residuals` is (blocks, bins)."""

    def __init__(self, masses: Floats, residuals: Floats, blocks: Blocks) -> None:
        self.masses, self.residuals, self._signs = masses, residuals * blocks.inflation**0.5, blocks.signs
        self.squares = self.residuals**2

    @cached_property
    def noise(self) -> Floats:
        """(replicates, bins)."""
        return np.asarray(self._signs @ self.residuals.astype(np.float32))


class BlockedMarginal:
    """One parameter's sorted values, with the block and the weight of each."""

    def __init__(self, marginal: Marginal, blocks: Blocks, weights: Floats | None = None) -> None:
        self.marginal, self.blocks = marginal, blocks
        self.block = blocks.of_row[marginal.rows]
        self.weights = marginal.weights if weights is None else weights  # None where all are equal
        self.cumulative = _even_levels(len(marginal)) if self.weights is None else _levels(self.weights)
        self.rows = float(len(marginal)) if self.weights is None else effective_size(self.weights)

    def reweighted(self, factors: Floats) -> BlockedMarginal | None:
        """With each row of the table counting that many times as much. None if no weight is left."""
        weights = factors[self.marginal.rows] * (1.0 if self.weights is None else self.weights)
        return BlockedMarginal(self.marginal, self.blocks, normalise(weights)) if weights.any() else None

    @property
    def repeats(self) -> float:
        """How many times noisier a histogram is than that of independent rows with these weights; at least 1."""
        residuals = self._residuals(np.searchsorted(self.cumulative[:-1], np.arange(1, BINS) / BINS))[1]
        return max(float(np.sum(residuals**2)) * self.blocks.inflation * self.rows / (1 - 1 / BINS), 1.0)

    @cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.marginal.values[1:] != self.marginal.values[:-1])) + 1

    @cached_property
    def ranks(self) -> _Ranks:
        middles = (self.cumulative[1:] + self.cumulative[:-1]) / 2
        slices, weights = np.full(len(self.blocks.of_row), -1), np.zeros(len(self.blocks.of_row))
        slices[self.marginal.rows] = np.minimum((middles * _SLICES).astype(np.int64), _SLICES - 1)
        weights[self.marginal.rows] = 1.0 if self.weights is None else self.weights
        valued = slices >= 0
        slices, cells = slices[valued], slices[valued] // _FINE
        in_blocks = (self.blocks.of_row[valued] * GRID + cells) * GRID
        return _Ranks(
            valued, None if self.weights is None else weights[valued], slices, cells, slices * _SLICES, in_blocks
        )

    def histogram(self, cuts: Floats) -> _Histogram:
        return _Histogram(*self._residuals(self.marginal.values.searchsorted(cuts)), self.blocks)

    def _residuals(self, starts: Integers) -> tuple[Floats, Floats]:
        """Of bins that start at these sorted values, after a first that starts at the lowest."""
        ends, count = np.concatenate([[0], starts, [len(self.block)]]), self.blocks.count
        cells = np.repeat(np.arange(len(starts) + 1) * count, ends[1:] - ends[:-1])
        cells += self.block
        return _block_residuals(_masses(cells, self.weights, (len(starts) + 1, count)).T)


class _Ranks(NamedTuple):
    """Of the table's rows that are `valued`, in its order: which 36th and which sixth of the weight each is in.

    Adding another parameter's `slices` to `slice_starts` gives a place on the fine grid, and adding its `cells` to
    `cell_starts` a place on the coarse grid of the row's block.
    """

    valued: Flags
    weights: Floats | None
    slices: Integers
    cells: Integers
    slice_starts: Integers
    cell_starts: Integers


def _levels(weights: Floats) -> Floats:
    return np.concatenate([[0.0], np.cumsum(weights)])


@lru_cache(maxsize=8)
def _even_levels(rows: int) -> Floats:
    return np.arange(rows + 1) / max(rows, 1)


def marginal_separation(first: BlockedMarginal, second: BlockedMarginal) -> Separation:
    """On 40 bins at the quantiles of the two together, which no stray row can move; fewer where rows are few."""
    a, b = _histograms(first, second)
    pooled, difference, noise = (a.masses + b.masses) / 2, a.masses - b.masses, a.noise - b.noise
    merging = _merging(len(pooled))
    blocks = _effective_blocks(a, b)
    fine = _scores(pooled, difference, noise, blocks)
    coarse = _scores(pooled @ merging, difference @ merging, noise @ merging, blocks)
    return Separation(*_debiased(a, b, fine[2]), max(fine[0], coarse[0]), np.maximum(fine[1], coarse[1]))


def marginal_bits(first: BlockedMarginal, second: BlockedMarginal) -> float:
    """The `bits` of their separation alone, for which no replicate is needed."""
    return _debiased(*_histograms(first, second), 0.0)[0]


def _histograms(first: BlockedMarginal, second: BlockedMarginal) -> tuple[_Histogram, _Histogram]:
    bins = min(max(int(min(first.rows, second.rows) // _ROWS_PER_BIN), 2), BINS)
    cuts = _pooled_quantiles(first, second, bins)
    return first.histogram(cuts), second.histogram(cuts)


@lru_cache(maxsize=BINS)
def _merging(bins: int) -> NDArray[np.float32]:
    """The matrix that sums neighbouring bins into 8."""
    starts = np.unique(np.linspace(0, bins, BINS // _MERGED_BINS, endpoint=False).astype(np.int64))
    return np.eye(len(starts), dtype=np.float32)[np.searchsorted(starts, np.arange(bins), "right") - 1]


class Copula(NamedTuple):
    """How two parameters' ranks go together, on a 6 x 6 grid. `correlation` is Spearman's."""

    histogram: _Histogram
    correlation: float
    rows: float


def copula(x: BlockedMarginal, y: BlockedMarginal) -> Copula | None:
    """None unless both have values in the same rows.

    Ranks fix both margins, which takes noise out: the cumulative residual at a node (u, v) is
    R(u, v) - dC/du R(u, 1) - dC/dv R(1, v), for the copula C (Remillard and Scaillet 2009).
    """
    across, down, size = x.ranks, y.ranks, _SLICES
    if not np.array_equal(across.valued, down.valued):
        return None
    fine = _masses(across.slice_starts + down.slices, across.weights, (size, size))
    masses, residuals = _block_residuals(
        _masses(across.cell_starts + down.cells, across.weights, (x.blocks.count, GRID**2))
    )
    summed = (residuals @ _SUMMING).reshape(-1, GRID, GRID)
    summed = summed - _slopes(fine) * summed[:, :, -1:] - _slopes(fine.T).T * summed[:, -1:, :]
    summed[:, -1, :] = summed[:, :, -1] = 0
    residuals = summed.reshape(-1, GRID**2) @ _DIFFERENCING
    ranks = np.arange(size) - (size - 1) / 2
    correlation = float(np.clip(ranks @ fine @ ranks / np.mean(ranks**2), -1, 1))
    return Copula(_Histogram(masses, residuals, x.blocks), correlation, x.rows)


def joint_separation(first: Copula, second: Copula) -> Separation:
    a, b = first.histogram, second.histogram
    pooled = (a.masses + b.masses) / 2 + _EMPTY_CELL_ROWS / min(first.rows, second.rows)
    score, null_scores, null_variance = _scores(pooled, a.masses - b.masses, a.noise - b.noise, _effective_blocks(a, b))
    return Separation(*_debiased(a, b, null_variance), score, null_scores)


def threshold(separations: Iterable[Separation], false_alarms: float) -> float:
    """The score that the largest of these passes by chance with that probability, where none differs."""
    nulls = [each.null_scores for each in separations]
    return float(np.quantile(np.max(nulls, axis=0), 1 - false_alarms)) if nulls else np.inf


def _pooled_quantiles(first: BlockedMarginal, second: BlockedMarginal, bins: int) -> Floats:
    levels, chosen = _candidate_levels(bins)
    candidates = [side.marginal.values[side.cumulative[1:-1].searchsorted(levels)] for side in (first, second)]
    cuts = np.sort(np.concatenate(candidates))[chosen]
    rounded = min(first, second, key=lambda side: side.distinct)
    if 2 * rounded.distinct < len(rounded.marginal):  # few digits: cut where rounding does, between two printed values
        values = rounded.marginal.values
        above = np.searchsorted(values, cuts, "right")
        inside = (above > 0) & (above < len(values))
        cuts[inside] = values[above[inside] - 1] / 2 + values[above[inside]] / 2
    return np.unique(cuts)


@lru_cache(maxsize=BINS)
def _candidate_levels(bins: int) -> tuple[Floats, Integers]:
    """Each side offers its quantiles at these levels; then the ranks among all offers that become cuts."""
    levels = np.linspace(0, 1, 8 * bins + 1)[1:-1]
    return levels, np.linspace(0, 2 * len(levels), bins + 1).astype(np.int64)[1:-1]


def _masses(cells: Integers, weights: Floats | None, shape: tuple[int, int]) -> Floats:
    sums = np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
    return np.asarray(sums / len(cells) if weights is None else sums, dtype=np.float64)


def _block_residuals(by_block: Floats) -> tuple[Floats, Floats]:
    """Bin masses, and each block's residual over sqrt(1 - its weight), which undoes fitting the masses to it."""
    masses, shares = by_block.sum(axis=0), by_block.sum(axis=1, keepdims=True)
    return masses, (by_block - shares * masses) / np.sqrt(np.maximum(1 - shares, 0.01))


def _slopes(fine: Floats) -> Floats:
    """dC/du = P(V <= v | U = u) at each node of the grid, from the slices on either side of u."""
    below = _BESIDE_NODES @ fine @ _UP_TO_NODES
    return np.asarray(below / (below[:, -1:] + _TINY))


def _scores(pooled: Floats, difference: Floats, noise: Floats, blocks: float) -> tuple[float, Floats, float]:
    """X = sum (a - b)^2 / 8m, which is JS in nats while that is small, and the same of each replicate's noise.

    Both are returned as standard scores of X^(1/3), which is nearly normal; then the variance of X under the null.
    Each replicate is studentised: had its signs been the data, the mean of X would have come out lower by X / blocks.
    """
    scale = np.where(pooled > 0, 1 / (8 * pooled + _TINY), 0.0)
    null = (noise * noise @ scale.astype(np.float32)).astype(np.float64)
    null *= (blocks - 1) / np.maximum(blocks - null / (null.sum() / len(null) + _TINY), 0.01)
    roots = np.cbrt(null)
    mean, variance = _moments(roots)
    spread = variance**0.5 + 1e-6
    return float((np.cbrt(difference**2 @ scale) - mean) / spread), (roots - mean) / spread, _moments(null)[1]


def _moments(values: Floats) -> tuple[float, float]:
    """Mean and variance. On arrays this short, NumPy's own spend most of their time on their arguments."""
    mean = float(values.sum()) / len(values)
    offsets = values - mean
    return mean, float(offsets @ offsets) / len(values)


def _effective_blocks(*sides: _Histogram) -> float:
    """How many blocks the noise of a difference rests on (Welch and Satterthwaite)."""
    powers = np.concatenate([side.squares.sum(axis=1) for side in sides]) + _TINY
    return max(float(1 / np.square(powers / powers.sum()).sum()), 2.0)


def _debiased(first: _Histogram, second: _Histogram, null_variance: float) -> tuple[float, float, float]:
    """JS less its second-order bias, sum var(a) b / 4a(a + b) and the same with a and b swapped, and its interval.

    The estimate's variance at a true value t is c t + `null_variance`, with c from the gradient of JS. The interval
    holds every t that lies within 1.645 of its own standard deviations of the estimate.
    """
    raw = float(js_contributions(first.masses, second.masses).sum()) * log(2)
    total, bias, linear = first.masses + second.masses + _TINY, 0.0, 0.0
    for one, other in ((first, second), (second, first)):
        # Ranks leave a residual in cells that no row is in.
        filled = one.masses > 0
        masses = np.where(filled, one.masses, total / 2)
        bias += (one.squares @ (filled * (other.masses / total) / (4 * masses))).sum()
        linear += np.square(one.residuals @ np.log(2 * masses / total)).sum() / 4
    estimate, slope = max(raw - bias, 0.0), _SIGMAS**2 * linear / max(raw, _ROUNDING)
    reach = sqrt(slope * estimate + slope**2 / 4 + _SIGMAS**2 * null_variance)
    nats = estimate, estimate + slope / 2 - reach, estimate + slope / 2 + reach
    bits, lower, upper = (min(max(float(each) / log(2), 0.0), 1.0) for each in nats)
    return bits, lower, upper
