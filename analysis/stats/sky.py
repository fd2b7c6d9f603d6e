"""A density on the sphere as a mixture of elliptical blobs, and the areas of its credible regions.

Blob k has the density w max(c.x, 0) exp(-[(a.x)^2 / s^2 + (b.x)^2 / t^2] / 2) / (2 pi s t) per steradian at the unit
vector x: a Gaussian in the plane that touches the sphere at c, with the axes a and b. Blobs take the shape of the
samples near them, so thin arcs, separate modes and the poles need no grid and no bandwidth.
"""

from typing import NamedTuple, Self

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats, Integers
from gwaudit.analysis.stats.weights import effective_size

SQUARE_DEGREES = (180 / np.pi) ** 2
_MOST_BLOBS = 40
_ROWS_PER_BLOB = (60, 25, 10)
# The share by which areas miss closed forms however many rows there are.
_MISFIT = 0.02
_MOST_FITTED_ROWS = 4000
_EM_STEPS = 12
_NODES = 12_000
_LEAST_VARIANCE = 1e-13
_BLOCK = 2048
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def unit_vectors(ra: Floats, dec: Floats) -> Floats:
    return np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=-1)


def angles(vectors: Floats) -> tuple[Floats, Floats]:
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.arctan2(y, x) % (2 * np.pi), np.arctan2(z, np.hypot(x, y))


def east_and_north(ra: Floats, dec: Floats) -> tuple[Floats, Floats]:
    return unit_vectors(ra + np.pi / 2, 0 * dec), unit_vectors(ra, dec + np.pi / 2)


class Blobs(NamedTuple):
    """In radians. `angle` turns the major axis from east to north."""

    weight: Floats
    ra: Floats
    dec: Floats
    major: Floats
    minor: Floats
    angle: Floats

    @classmethod
    def unpacked(cls, numbers: tuple[float, ...]) -> Self:
        return cls(*np.reshape(numbers, (-1, 6)).T)

    def packed(self) -> tuple[float, ...]:
        return tuple(np.round(np.transpose(self), 8).ravel().tolist())

    def blurred(self, radians: float) -> Self:
        return self._replace(major=np.hypot(self.major, radians), minor=np.hypot(self.minor, radians))

    def _axes(self) -> tuple[Floats, Floats, Floats]:
        east, north = east_and_north(self.ra, self.dec)
        cosine, sine = np.cos(self.angle)[:, None], np.sin(self.angle)[:, None]
        return unit_vectors(self.ra, self.dec), cosine * east + sine * north, cosine * north - sine * east

    def shapes(self, points: Floats) -> Floats:
        """Each blob's density over its `peaks`, indexed [blob, point]. Single precision halves the time."""
        centre, along, across = self._axes()
        scaled = np.array([centre, along / self.major[:, None], across / self.minor[:, None]], dtype=np.float32)
        height, u, v = scaled @ np.ascontiguousarray(points.T, dtype=np.float32)
        u *= u
        u += np.square(v, out=v)
        u *= -0.5
        np.exp(np.clip(u, -60, 0, out=u), out=u)
        return np.asarray(np.multiply(u, np.clip(height, 0, 2, out=height), out=u))

    @property
    def peaks(self) -> Floats:
        return self.weight / (2 * np.pi * self.major * self.minor)

    def density(self, points: Floats) -> Floats:
        """Per steradian."""
        peaks, starts = self.peaks.astype(np.float32), range(0, len(points) + 1, _BLOCK)
        return np.concatenate([peaks @ self.shapes(points[at : at + _BLOCK]) for at in starts]).astype(np.float64)

    def nodes(self) -> tuple[Floats, Floats]:
        """Points spread as the density is, on a spiral in each blob, and the probability that each stands for."""
        counts = np.ceil(self.weight * _NODES).astype(int)
        blob = np.repeat(np.arange(len(counts)), counts)
        turn = np.arange(len(blob)) - (np.cumsum(counts) - counts)[blob]
        radius = np.sqrt(-2 * np.log1p(-(turn + 0.5) / counts[blob]))
        u = radius * np.cos(_GOLDEN_ANGLE * turn) * self.major[blob]
        v = radius * np.sin(_GOLDEN_ANGLE * turn) * self.minor[blob]
        heights = np.sqrt(np.maximum(1 - u**2 - v**2, 0))
        points = np.einsum("ip,ipj->pj", np.array([heights, u, v]), np.array(self._axes())[:, blob])
        return points[heights > 0], (self.weight / counts)[blob][heights > 0]


class SkyDensity:
    """Fitted to distinct unit vectors with normalised weights."""

    def __init__(self, points: Floats, weights: Floats) -> None:
        self.effective_rows, self._fitted = effective_size(weights), _thinned(points, weights)
        self.blobs = Blobs.unpacked(_best_fit(*self._fitted).packed())
        # Akaike: k parameters fitted to m of n rows raise those n rows' mean ln density by k / n - k / 2m over the
        # truth's, and areas shrink as the density grows.
        self._overfit = 6 * len(self.blobs.weight) / self.effective_rows
        shrinkage = np.exp(self._overfit - 3 * len(self.blobs.weight) / min(self.effective_rows, _MOST_FITTED_ROWS))
        densities = self.blobs.density(points)
        order = np.argsort(-densities, kind="stable")
        self._falling, self._held = densities[order], np.cumsum(weights[order]) - weights[order] / 2
        self.nodes, shares = self.blobs.nodes()
        self._at_nodes = self.blobs.density(self.nodes)
        self._node_areas = shrinkage * SQUARE_DEGREES * shares / self._at_nodes

    def level(self, share: float) -> float:
        """The density above which that share of the samples lies. Counting samples keeps smoothing from widening it."""
        return float(np.interp(share, self._held, self._falling))

    def area(self, share: float, within: SkyDensity | None = None) -> float:
        """In square degrees: the sum of probability / density over the region's nodes, or those in another's too."""
        inside = self._at_nodes >= self.level(share)
        areas = self._node_areas[inside]
        if within:
            areas = areas[within.blobs.density(self.nodes[inside]) >= within.level(share)]
        return float(min(areas.sum(), share * 4 * np.pi * SQUARE_DEGREES))

    def area_error(self, share: float) -> float:
        """A region from n rows holds p +- sqrt(p (1 - p) / n): the area that this takes, and the fit's own error."""
        step = np.sqrt(share * (1 - share) / self.effective_rows)
        of_fit = self.area(share) * np.hypot(_MISFIT, self._overfit / 4)
        return float(np.hypot(SQUARE_DEGREES * step / self.level(share), of_fit))

    def share_within(self, other: SkyDensity, share: float) -> float:
        """Of these samples, in the other's region."""
        points, weights = self._fitted
        return float(weights[other.blobs.density(points) >= other.level(share)].sum())


def distinct_places(ra: Floats, dec: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """A repeated row becomes one of more weight, so that it counts once among the effective rows."""
    order = np.argsort(ra)
    if ((ra[order[1:]] == ra[order[:-1]]) & (dec[order[1:]] != dec[order[:-1]])).any():  # seldom, and far slower
        order = np.lexsort((dec, ra))
    ra, dec, which = ra[order], dec[order], np.empty(len(order), np.intp)
    is_new = np.concatenate([[True], (ra[1:] != ra[:-1]) | (dec[1:] != dec[:-1])])
    which[order] = np.cumsum(is_new) - 1
    summed = np.bincount(which, weights)
    return unit_vectors(ra[is_new], dec[is_new]), summed / summed.sum()


def _thinned(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """By systematic resampling."""
    if len(points) <= _MOST_FITTED_ROWS:
        return points, weights
    marks = (np.arange(_MOST_FITTED_ROWS) + 0.5) / _MOST_FITTED_ROWS
    rows, counts = np.unique(np.searchsorted(np.cumsum(weights), marks), return_counts=True)
    return points[rows], counts / _MOST_FITTED_ROWS


def _best_fit(points: Floats, weights: Floats) -> Blobs:
    """Few rows get more blobs each only where these pay for their parameters, as they do along a thin arc."""
    rows = effective_size(weights)
    counts = sorted({int(np.clip(rows / each, 2, _MOST_BLOBS)) for each in _ROWS_PER_BLOB})
    return max(
        (_fitted(points, weights, rows, count) for count in counts),
        key=lambda blobs: rows * weights @ np.log(blobs.density(points) + 1e-30) - 9 * len(blobs.weight),
    )


def _fitted(points: Floats, weights: Floats, rows: float, count: int) -> Blobs:
    """Expectation maximisation, from groups of neighbours."""
    moments = (
        weights[:, None] * np.c_[np.ones(len(points)), points, (points[:, :, None] * points[:, None]).reshape(-1, 9)]
    )
    groups = _groups(points, moments, count)
    blobs = _from_moments(np.array([moments[group].sum(axis=0) for group in groups]), rows)
    # Groups have hard edges. Blobs that start wider overlap, and do not leave an arc as a string of beads.
    blobs = blobs._replace(major=2 * blobs.major, minor=1.5 * blobs.minor)
    for _ in range(_EM_STEPS):
        claims = blobs.shapes(points) * blobs.peaks[:, None]
        blobs = _from_moments(claims @ (moments / (claims.sum(axis=0)[:, None] + 1e-200)), rows)
    return blobs


def _groups(points: Floats, moments: Floats, count: int) -> list[Integers]:
    """Halve the group with the most weight times length across its longest axis, until there are `count`."""

    def described(rows: Integers) -> tuple[float, Integers, Flags]:
        total = moments[rows].sum(axis=0)
        mean = total[1:4] / total[0]
        variances, axes = np.linalg.eigh(total[4:].reshape(3, 3) / total[0] - np.outer(mean, mean))
        beyond = (points[rows] - mean) @ axes[:, -1] > 0
        return total[0] * abs(variances[-1]) ** 0.5 if 0 < beyond.sum() < len(rows) else 0, rows, beyond

    groups = [described(np.arange(len(points)))]
    while len(groups) < count and groups[-1][0]:
        _, rows, beyond = groups.pop()
        groups = sorted([*groups, described(rows[beyond]), described(rows[~beyond])], key=lambda group: group[0])
    return [rows for _, rows, _ in groups]


def _from_moments(sums: Floats, rows: float) -> Blobs:
    """Each blob has one more row of the typical width, so that none collapses on to a few."""
    sums = sums[sums[:, 0] > 1e-6]
    weight, (ra, dec) = sums[:, 0], angles(sums[:, 1:4])
    plane = np.stack(east_and_north(ra, dec), axis=1)
    variances, axes = np.linalg.eigh(plane @ sums[:, 4:].reshape(-1, 3, 3) @ plane.mT / weight[:, None, None])
    own = rows * weight[:, None]
    typical = np.exp(np.average(np.log(np.maximum(variances[:, 0], _LEAST_VARIANCE)), weights=weight))
    minor, major = np.sqrt((own * np.maximum(variances, _LEAST_VARIANCE) + typical) / (own + 1)).T
    return Blobs(weight / weight.sum(), ra, dec, major, minor, np.arctan2(axes[:, 1, 1], axes[:, 0, 1]))
