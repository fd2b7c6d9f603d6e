"""Jensen-Shannon divergence between histograms, in bits, with no pseudo-count.

It lies in [0, 1]. Sampling noise biases it upward by about (bins - 1)(1/N_a + 1/N_b) / (8 ln 2).
"""

from itertools import pairwise
from math import log, log1p, sqrt

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.arrays import Floats, Integers, RealSingles
from gwaudit.analysis.records.base import BIN_COUNTS
from gwaudit.analysis.stats.marginal import linear_quantiles

_NEGLIGIBLE_MASS = 1e-300  # keeps ratios finite; far too small to change a sum
_NEGLIGIBLE_SINGLE = 1e-20
_ROUND_OFF_BITS, _REPLICATE_ROUND_OFF = 1e-15, 1e-13

_LEVELS = sorted(BIN_COUNTS, reverse=True)
_STARTS = np.cumsum(_LEVELS) - _LEVELS
_SPANS = [slice(start, start + bins) for start, bins in zip(_STARTS, _LEVELS, strict=True)]
# g(u) = constant + sum of residue / (pole - u), to 2.5e-4 of itself for every u in [0, 1].
_FIT_CONSTANT, _FIT_POLES = 0.2272671, ((0.3044671, 2.36599), (5.341523e-3, 1.116542), (2.410983e-5, 1.006059))
# More than twice the error of a rough value: relative from the fit, and absolute from single precision.
_DOUBT, _DOUBT_BITS = 6e-4, 1e-6


def js_bits(masses_a: Floats, masses_b: Floats) -> float:
    """The reported estimator: the square of `scipy.spatial.distance.jensenshannon(p, q, base=2)`.

    These are its operations in its order, and a test holds them to every bit. Importing it takes a fifth of an audit.
    """
    first, second = (each / each.sum() for each in (masses_a + _NEGLIGIBLE_MASS, masses_b + _NEGLIGIBLE_MASS))
    mean = (first + second) / 2
    nats = _relative_entropy(first, mean) + _relative_entropy(second, mean)
    bits = sqrt(max(nats / log(2) / 2, 0)) ** 2  # round-off can make the divergence of equal masses negative
    return min(bits, 1.0) if bits > _ROUND_OFF_BITS else 0.0


def _relative_entropy(masses: Floats, reference: Floats) -> float:
    """sum p ln(p / m), with the C library's logarithms: NumPy's own can differ in the last bit."""
    pairs = zip(masses.tolist(), reference.tolist(), strict=True)
    return float(np.array([p * (log1p((p - m) / m) if 0.5 < p / m < 2 else log(p / m)) for p, m in pairs]).sum())


def js_contributions(masses_a: Floats, masses_b: Floats) -> Floats:
    """Each bin's share of the divergence: (p log2(p / m) + q log2(q / m)) / 2, with m = (p + q) / 2."""
    first, second = masses_a + _NEGLIGIBLE_MASS, masses_b + _NEGLIGIBLE_MASS
    mean = (first + second) / 2
    return np.asarray(np.maximum(first * np.log2(first / mean) + second * np.log2(second / mean), 0) / 2)


class Replicates:
    """Resampled histograms, from (replicates, 80) counts or sums of weights. An empty one has NaN masses."""

    def __init__(self, counts: Floats | Integers) -> None:
        self._counts = counts.T
        self._totals: Floats | Integers = np.einsum("rb->r", counts)
        with np.errstate(invalid="ignore"):
            self.rough = _at_every_bin_count(self._counts, self._totals, np.float32)

    def exact(self, chosen: Integers) -> Floats:
        with np.errstate(invalid="ignore"):
            return _at_every_bin_count(self._counts.take(chosen, axis=1), self._totals[chosen], np.float64)


def _at_every_bin_count[Real: np.floating](
    counts: Floats | Integers, totals: Floats | Integers, kind: type[Real]
) -> NDArray[Real]:
    """Masses by bin and replicate: those of 80 bins, with those of 40 and of 20 below them."""
    masses = np.empty((sum(_LEVELS), len(totals)), kind)
    # Weights may be too small for `kind` until they are divided.
    np.divide(counts, totals, out=masses[_SPANS[0]], dtype=kind if counts.dtype.kind == "i" else None)
    for finer, coarser in pairwise(_SPANS):
        np.add(masses[finer][::2], masses[finer][1::2], out=masses[coarser])
    return masses


def js_percentiles(first: Replicates, second: Replicates, *levels: float) -> dict[int, list[float]]:
    """Of JS between the two, replicate by replicate, at each bin count. An empty histogram is 1 bit from any other.

    Logarithms are dear, so the replicates are ranked roughly, and only those that the rough values' error could put
    beside a percentile are computed exactly. The result is that of computing them all.
    """
    bits = _rough_bits(first.rough, second.rough)
    ranked, needed = np.sort(bits), np.zeros(bits.shape, dtype=bool)
    for level in levels:
        rank = int(level * (bits.shape[1] - 1))
        beside = ranked[:, rank : rank + 2]
        low, high = beside[:, :1] * (1 - _DOUBT) - _DOUBT_BITS, beside[:, -1:] * (1 + _DOUBT) + _DOUBT_BITS
        needed |= (low <= bits) & (bits <= high)
    chosen = np.flatnonzero(needed.any(axis=0))
    exact = np.add.reduceat(js_contributions(first.exact(chosen), second.exact(chosen)), _STARTS)
    bits[:, chosen] = np.where(exact <= _REPLICATE_ROUND_OFF, 0.0, np.fmin(exact, 1.0))
    bits.sort()
    return {bins: linear_quantiles(ascending, levels) for bins, ascending in zip(_LEVELS, bits, strict=True)}


def _rough_bits(first: RealSingles, second: RealSingles) -> Floats:
    """By bin count and replicate. A bin adds (p + q) u g(u), where u = (p - q)^2 / (p + q)^2."""
    total, squared = first + second, first - second
    total += _NEGLIGIBLE_SINGLE
    squared /= total
    squared *= squared
    total *= squared
    factor, term = np.full_like(total, _FIT_CONSTANT), np.empty_like(total)
    for residue, pole in _FIT_POLES:
        factor += np.divide(residue, np.subtract(pole, squared, out=term), out=term)
    return np.fmin([np.einsum("br,br->r", total[span], factor[span]) for span in _SPANS], 1.0, dtype=np.float64)
