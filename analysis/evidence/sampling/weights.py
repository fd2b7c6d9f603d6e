"""What a set of importance weights says: their mean, its error, and how far to trust that error."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from gwaudit.analysis.arrays import Flags, Floats, Integers
from gwaudit.analysis.stats import weights as kish

_EFFORT_POWER = 0.4


@dataclass(frozen=True)
class MeanWeight:
    ln_mean: float
    error: float
    effective_samples: float
    tail_shape: float


def relative(ln_weights: Floats) -> Floats:
    """The weights over the largest of them; all zero if there is none."""
    return np.exp(ln_weights - float(ln_weights.max(initial=-1e300)))


def effective_size(weights: Floats) -> float:
    """Kish's effective number of samples, for weights of any scale."""
    return kish.effective_size(weights / weights.sum()) if weights.any() else 0.0


def spread_over(
    values: Floats, ln_weights: Floats, edges: Floats, wanted: Flags | None = None, floor: float = 0.0
) -> Floats:
    """ln weights under which a bin's total goes as its own to the power 0.4, so that the flanks get draws too.

    The heaviest of the `wanted` bins has a total of one, no other has more, and none has less than `floor`.
    """
    bins = np.clip(np.digitize(values, edges) - 1, 0, len(edges) - 2)
    ln_sums = np.full(len(edges) - 1, -1e300)
    np.logaddexp.at(ln_sums, bins, ln_weights)
    heaviest = ln_sums.max() if wanted is None else ln_sums[wanted].max()
    ln_effort = np.clip(_EFFORT_POWER * (ln_sums - heaviest), np.log(floor) if floor else None, 0)
    return np.asarray(ln_weights + (ln_effort - ln_sums)[bins])


def tempering(ln_weights: Floats, size: float) -> float:
    """The largest inverse temperature, up to one, at which weight^beta has this effective size."""
    if effective_size(relative(ln_weights)) >= size:
        return 1.0
    low, high = 1e-9, 1.0
    for _ in range(12):
        middle = float(np.sqrt(low * high))
        low, high = (middle, high) if effective_size(relative(middle * ln_weights)) >= size else (low, middle)
    return low


def estimate(ln_weights: Floats, fixed: float = 1.0) -> MeanWeight:
    """ln of the mean weight, whose relative standard error is sqrt(1 / effective size - fixed / count).

    `fixed` is 1 for plain draws, and 0 for those sifted from so many that their count is a matter of chance.
    """
    weights = relative(ln_weights)
    if not weights.any():
        return MeanWeight(-np.inf, np.inf, 0.0, 0.0)
    size, shape = effective_size(weights), tail_shape(weights)
    error = np.sqrt(max(1 / size - fixed / len(weights), 0.0)) * tail_allowance(shape)
    return MeanWeight(float(ln_weights.max() + np.log(weights.mean())), float(error), size, shape)


def fixed_share(ln_weights: Floats, chances: Floats, candidates: int) -> float:
    """`estimate`'s `fixed` for n of N candidates, chosen with chances p: n (1 / N + (sum (1 - p) w)^2 / sum(1 - p)).

    The weights w sum to one. This is Hajek's variance for a sample of fixed size, plus the candidates' own.
    """
    weights = relative(ln_weights)
    spared = ((1 - chances) @ weights / (weights.sum() + 1e-300)) ** 2 / ((1 - chances).sum() + 1e-300)
    return min(float(len(chances) * (1 / candidates + spared)), 1.0)


def tail_allowance(shape: float) -> float:
    """The factor on a standard error. Beyond a shape of 1/2 the sample variance runs low more often than not."""
    return float(1 + 2 * np.clip(shape - 0.5, 0, 0.5))


def tail_shape(weights: Floats) -> float:
    """The shape k of a generalised Pareto fit to the largest weights; moments of order 1/k and above diverge.

    The estimator is Zhang and Stephens' (2009), on the tail that Pareto-smoothed importance sampling uses.
    """
    count = int(min(len(weights) / 5, 3 * np.sqrt(len(weights))))
    tail = np.sort(weights)[-count - 1 :]
    excess = tail[1:] - tail[0]
    if count < 5 or not excess[count // 4] > 1e-12 * tail[-1]:
        return 0.0 if effective_size(weights) > count else 1.0
    size = 30 + int(np.sqrt(count))
    slopes = 1 / excess[-1] + (1 - np.sqrt(size / (np.arange(size) + 0.5))) / (3 * excess[count // 4])
    shapes = np.log1p(-slopes[:, None] * excess).mean(axis=1)
    slope = softmax(count * (np.log(-slopes / shapes) - shapes - 1)) @ slopes
    return float(np.log1p(-slope * excess).mean())


def resample(weights: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Systematic resampling, in random order."""
    cumulative = np.cumsum(weights)
    levels = (np.arange(count) + rng.random()) / count * cumulative[-1]
    return rng.permutation(np.minimum(np.searchsorted(cumulative, levels, side="right"), len(weights) - 1))


def thin(weights: Floats, count: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """At most `count` distinct rows, with new weights that keep every weighted sum unbiased.

    Heavy rows are kept as they are; light ones are kept by lot and given a common weight.
    """
    if np.count_nonzero(weights) <= count:
        return np.flatnonzero(weights), weights[weights > 0]
    chances = inclusion(weights, count)
    rows = np.unique(resample(chances, count, rng))
    return rows, weights[rows] / chances[rows]


def inclusion(weights: Floats, count: int) -> Floats:
    """Chances min(weight / level, 1), at the level where they sum to `count`."""
    if np.count_nonzero(weights) <= count:
        return (weights > 0).astype(np.float64)
    ascending = np.sort(weights)
    levels = np.cumsum(ascending)[-count:] / np.arange(1, count + 1)
    return np.asarray(np.minimum(weights / levels[np.flatnonzero(ascending[-count:] <= levels)[-1]], 1))
