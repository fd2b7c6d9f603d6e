"""Proposals that follow a thin, curved ridge, which would take many Gaussians to cover.

On a few axes, y = x - c . features(other axes) straightens the ridge. Such a shear keeps volumes, so a density in y is
also one in x, and it carries a Gaussian along the ridge beyond the points that it was fitted to.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.sampling.mixture import Mixture

_REWEIGHTINGS = 3


@dataclass(frozen=True, eq=False)
class Ridge:
    """It runs `along` one axis. The `features` [point, feature] of each axis `across` use no later one of those."""

    along: int
    across: tuple[int, ...]
    features: Callable[[Floats, int], Floats]


@dataclass(frozen=True, eq=False)
class Shear:
    ridge: Ridge
    coefficients: tuple[Floats, ...]

    @classmethod
    def fitted(cls, ridge: Ridge, points: Floats, weights: Floats) -> Self:
        """By least squares, reweighted with Cauchy's loss, since a faint signal also has weight far from the ridge."""
        found = []
        for axis in ridge.across:
            features, roots = ridge.features(points, axis), np.sqrt(weights)
            residuals = points[:, axis] - np.quantile(points[:, axis], 0.5, weights=weights, method="inverted_cdf")
            for _ in range(_REWEIGHTINGS):
                scale = 4 * np.quantile(np.abs(residuals), 0.5, weights=weights, method="inverted_cdf") + 1e-12
                factors = roots / np.hypot(1, residuals / scale)
                coefficients = np.linalg.lstsq(features * factors[:, None], points[:, axis] * factors, rcond=1e-5)[0]
                residuals = points[:, axis] - features @ coefficients
            found.append(coefficients)
        return cls(ridge, tuple(found))

    def straighten(self, points: Floats) -> Floats:
        straight = points.copy()
        for axis, coefficients in zip(self.ridge.across, self.coefficients, strict=True):
            straight[:, axis] -= self.ridge.features(points, axis) @ coefficients
        return straight

    def bend(self, straight: Floats) -> Floats:
        points = straight.copy()
        for axis, coefficients in zip(self.ridge.across, self.coefficients, strict=True):
            points[:, axis] += self.ridge.features(points, axis) @ coefficients
        return points


@dataclass(frozen=True, eq=False)
class Curved:
    """A mixture in straightened coordinates for a `share` of the draws, and a `plain` one for the rest."""

    shear: Shear
    straight: Mixture
    share: float
    plain: Mixture

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        curved = rng.binomial(count, self.share)
        parts = self.shear.bend(self.straight.draw(curved, rng)), self.plain.draw(count - curved, rng)
        return rng.permutation(np.concatenate(parts))

    def ln_density(self, points: Floats) -> Floats:
        ln_curved = self.straight.ln_density(self.shear.straighten(points)) + np.log(self.share)
        return np.asarray(np.logaddexp(ln_curved, self.plain.ln_density(points) + np.log1p(-self.share)))
