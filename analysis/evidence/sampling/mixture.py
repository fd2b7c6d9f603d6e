"""Mixtures of Gaussians, fitted to weighted points."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from gwaudit.analysis.arrays import Floats, Integers, RealSingles

_ITERATIONS = 14
_PROBE_WIDTHS = ((0.001, 0.1), (0.004, 0.3), (0.02, 0.2), (0.06, 0.4))
_CHUNK = 2048
_FADED = 1e-3
_pairs = cache(np.triu_indices)


@dataclass(frozen=True, eq=False)
class Mixture:
    shares: Floats
    means: Floats
    covariances: Floats

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        component = rng.choice(len(self.shares), count, p=self.shares)
        points = rng.standard_normal((count, self.means.shape[1]))
        ends = np.cumsum(np.bincount(component, minlength=len(self.shares)))
        members = np.split(np.argsort(component.astype(np.int16), kind="stable"), ends[:-1])
        for rows, mean, root in zip(members, self.means, np.linalg.cholesky(self.covariances), strict=True):
            points[rows] = mean + points[rows] @ root.T
        return points

    def ln_density(self, points: Floats) -> Floats:
        result = np.empty(len(points))
        for start in range(0, len(points), _CHUNK):
            terms = self._coefficients @ _monomials(points[start : start + _CHUNK])
            peak = terms.max(axis=0)
            result[start : start + _CHUNK] = peak + np.log(_decayed(terms - peak).sum(axis=0, dtype=np.float64))
        return result

    def widened(self, factor: float) -> Mixture:
        return Mixture(self.shares, self.means, self.covariances * factor**2)

    def smeared(self, axis: int, deviation: float) -> Mixture:
        covariances = self.covariances.copy()
        covariances[:, axis, axis] += deviation**2
        return Mixture(self.shares, self.means, covariances)

    def leading(self, count: int) -> Mixture:
        """With only so many of its heaviest components."""
        return self.only(np.argsort(-self.shares, kind="stable")[:count])

    def only(self, kept: Integers) -> Mixture:
        return Mixture(self.shares[kept] / self.shares[kept].sum(), self.means[kept], self.covariances[kept])

    def given(self, axes: Sequence[int], values: Floats) -> Mixture:
        """The distribution of the other axes where these have these values, without the components that fade."""
        fixed, rest = np.array(axes), np.delete(np.arange(self.means.shape[1]), axes)
        own, across = self.covariances[:, fixed[:, None], fixed], self.covariances[:, rest[:, None], fixed]
        offsets, precision = (values - self.means[:, fixed])[..., None], np.linalg.inv(own)
        distances = (offsets * (precision @ offsets)).sum(axis=(1, 2))
        shares = softmax(np.log(self.shares) - (distances + np.linalg.slogdet(own)[1]) / 2)
        means = self.means[:, rest] + (across @ precision @ offsets)[..., 0]
        covariances = self.covariances[:, rest[:, None], rest] - across @ precision @ across.transpose(0, 2, 1)
        kept = shares > _FADED
        return Mixture(shares[kept] / shares[kept].sum(), means[kept], covariances[kept])

    def with_axis(self, axis: int, mean: float, deviation: float) -> Mixture:
        """With a further, independent axis at this position."""
        covariances = np.insert(np.insert(self.covariances, axis, 0, axis=1), axis, 0, axis=2)
        covariances[:, axis, axis] = deviation**2
        return Mixture(self.shares, np.insert(self.means, axis, mean, axis=1), covariances)

    def beside(self, axes: Sequence[int], whole: Mixture) -> Mixture:
        """As these axes of a larger space. The others are independent of them, and as in the one Gaussian `whole`."""
        means, covariances = (part.repeat(len(self.shares), axis=0) for part in (whole.means, whole.covariances))
        own = np.array(axes)
        covariances[:, own] = covariances[:, :, own] = 0
        means[:, own], covariances[:, own[:, None], own] = self.means, self.covariances
        return Mixture(self.shares, means, covariances)

    @cached_property
    def _coefficients(self) -> Floats:
        """Each component's ln(share x density) as a linear form in `_monomials`."""
        size = self.means.shape[1]
        precision = np.linalg.inv(self.covariances)
        linear = (precision @ self.means[..., None])[..., 0]
        ln_volume = np.linalg.slogdet(2 * np.pi * self.covariances)[1]
        constant = np.log(self.shares) - (ln_volume + (linear * self.means).sum(axis=1)) / 2
        rows, columns = _pairs(size)
        return np.column_stack([constant, linear, precision[:, rows, columns] * np.where(rows == columns, -0.5, -1)])


def standard_normal(dimensions: int) -> Mixture:
    return Mixture(np.ones(1), np.zeros((1, dimensions)), np.eye(dimensions)[None])


def single_gaussian(points: Floats, weights: Floats) -> Mixture:
    mean, covariance = np.average(points, axis=0, weights=weights), np.cov(points.T, aweights=weights)
    return Mixture(np.ones(1), mean[None], np.asarray(covariance[None], dtype=np.float64))


def around(centres: Floats) -> Mixture:
    """Gaussians of several sizes on each centre, for a peak of unknown width that is narrowest on the first axis."""
    widths = np.array([[first] + [rest] * (centres.shape[1] - 1) for first, rest in _PROBE_WIDTHS])
    covariances = np.tile(widths[:, :, None] ** 2 * np.eye(centres.shape[1]), (len(centres), 1, 1))
    return Mixture(np.full(len(covariances), 1 / len(covariances)), centres.repeat(len(widths), axis=0), covariances)


def blend(parts: Sequence[tuple[float, Mixture]]) -> Mixture:
    shares = np.concatenate([share * part.shares for share, part in parts])
    means = np.concatenate([part.means for _, part in parts])
    return Mixture(shares / shares.sum(), means, np.concatenate([part.covariances for _, part in parts]))


def fit(points: Floats, weights: Floats, components: int, rng: np.random.Generator) -> Mixture:
    """Expectation-maximisation from random centres. Thin components lean on the covariance of the rest."""
    weights = weights / weights.sum()
    monomials = _monomials(points)
    components = min(components, int(np.count_nonzero(weights)))
    centres = points[rng.choice(len(points), components, replace=False, p=weights)]
    spread = np.sqrt(weights @ (points - weights @ points) ** 2) + 1e-9
    nearest = cdist(centres / spread, points / spread, "sqeuclidean").argmin(axis=0)
    mixture = _maximise(monomials, (nearest == np.arange(len(centres))[:, None]) * weights, points.shape[1])
    for _ in range(_ITERATIONS):
        terms = mixture._coefficients @ monomials
        membership = _decayed(terms - terms.max(axis=0))
        mixture = _maximise(monomials, membership * (weights / membership.sum(axis=0)), points.shape[1])
    return mixture


def _decayed(depths: Floats) -> RealSingles:
    """exp of numbers up to zero. Most processors vectorise it only in single precision."""
    return np.exp(np.maximum(depths, -60, dtype=np.float32))


def _maximise(monomials: Floats, weights: Floats, size: int) -> Mixture:
    weights = weights[weights.sum(axis=1) > 1e-6]
    sums = weights @ monomials.T
    shares, moments = sums[:, 0], sums[:, 1:] / sums[:, :1]
    means, scatter = moments[:, :size], np.empty((len(sums), size, size))
    rows, columns = _pairs(size)
    scatter[:, rows, columns] = scatter[:, columns, rows] = moments[:, size:]
    scatter -= means[:, :, None] * means[:, None]
    counts = (shares**2 / (weights**2).sum(axis=1))[:, None, None]
    pooled = scatter.T @ shares + 1e-10 * np.eye(size)
    # A narrow peak beside a broad one must not inherit its width, so the pooled shape shrinks along such axes.
    narrowing = (10 * scatter.diagonal(axis1=1, axis2=2) / pooled.diagonal()).clip(1e-8, 1)
    scale = narrowing[:, :, None] ** ((counts - 1) / (counts + size) / 2)
    leaning = size / 2 * pooled * scale * scale.transpose(0, 2, 1)
    return Mixture(shares / shares.sum(), means, (counts * scatter + leaning) / (counts + size / 2 - 1))


def _monomials(points: Floats) -> Floats:
    """1, x_i and x_i x_j for i <= j, by point along the last axis."""
    rows, columns = _pairs(points.shape[1])
    axes = np.ascontiguousarray(points.T)
    return np.vstack([np.ones(len(points)), axes, axes[rows] * axes[columns]])
