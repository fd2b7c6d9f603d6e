"""The binaries to integrate over, as a function of standard normal coordinates.

The coordinates are chirp mass, s2z, a pair for each in-plane spin and the inclination, then chi_eff and the mass ratio
where those are free. A pair's radius sets the spin's magnitude and its angle the azimuth, so nothing wraps around.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.priors import Prior, Range
from gwaudit.analysis.evidence.problem import Point
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend
from gwaudit.analysis.evidence.spins import primary_aligned
from gwaudit.analysis.parameters import formulas

_FIXED_DIMENSIONS = 7
_ORIENTATION = (2, 3, 4, 5, 6)


@dataclass(frozen=True)
class Space:
    """A range with equal ends fixes its parameter.

    With the mass ratio free the prior is the joint one. Otherwise it is conditioned on (q, chi_eff), and a free chi_eff
    is spread evenly over its range.
    """

    prior: Prior
    mass_ratio: Range
    chi_eff: Range
    chirp_mass: Range

    @classmethod
    def at(cls, prior: Prior, point: Point | None) -> "Space":
        """One point, or the whole prior."""
        if point is None:
            limit = prior.spin_magnitude
            return cls(prior, prior.mass_ratio, (-limit, limit), chirp_mass_span(prior, prior.mass_ratio))
        mass_ratio = (point.mass_ratio, point.mass_ratio)
        return cls(prior, mass_ratio, (point.chi_eff, point.chi_eff), chirp_mass_span(prior, mass_ratio))

    @property
    def frees_mass_ratio(self) -> bool:
        return self.mass_ratio[0] < self.mass_ratio[1]

    @property
    def dimensions(self) -> int:
        return _FIXED_DIMENSIONS + (self.chi_eff[0] < self.chi_eff[1]) + self.frees_mass_ratio

    def chi_eff_at(self, points: Floats) -> Floats:
        low, high = self.chi_eff
        return low + (high - low) * ndtr(points[:, _FIXED_DIMENSIONS]) if low < high else np.full(len(points), low)

    def binaries(self, points: Floats) -> tuple[Floats, Floats]:
        """Rows of `INTRINSIC`, and the ln weights that turn the standard normal into the prior."""
        uniform = np.clip(ndtr(points), 1e-15, 1 - 1e-15)
        chi_eff, (low, high) = self.chi_eff_at(points), self.mass_ratio
        mass_ratio = low * (high / low) ** uniform[:, -1]
        lightest, heaviest = self.chirp_mass
        span = 1 / lightest - 1 / heaviest  # even in 1 / chirp mass, since light binaries have the narrow peaks
        chirp_mass = 1 / (1 / lightest - span * uniform[:, 0])
        weights = self.prior.chirp_mass_density(chirp_mass, mass_ratio) * span * chirp_mass**2
        if self.frees_mass_ratio:
            area = mass_ratio * np.log(high / low) * (self.chi_eff[1] - self.chi_eff[0])
            weights *= self.prior.density(mass_ratio, chi_eff) * area
        spins, limit = self.prior.spin_prior, self.prior.spin_magnitude
        secondary, spin_weights = spins.draw_secondary(mass_ratio, chi_eff / limit, uniform[:, 1])
        aligned = np.column_stack([primary_aligned(mass_ratio, chi_eff / limit, secondary), secondary])
        x, y = points[:, 2:6:2], points[:, 3:6:2]
        magnitudes = np.maximum(spins.magnitude(aligned, -np.expm1(-(x**2 + y**2) / 2)), 1e-12)
        phi_jl, phi_2 = np.arctan2(y, x).T
        theta_jn = np.arccos(2 * uniform[:, 6] - 1)
        tilts = np.arccos(np.clip(aligned / magnitudes, -1, 1))
        azimuths = np.column_stack([phi_2 - phi_jl, phi_jl]) % (2 * np.pi)
        with np.errstate(divide="ignore"):
            ln_weights = np.log(weights * spin_weights)
        return np.column_stack([chirp_mass, mass_ratio, limit * magnitudes, tilts, azimuths, theta_jn]), ln_weights

    def lightest_binary(self) -> Floats:
        """The longest signal in the space, at a middling mass ratio and chi_eff."""
        points = np.zeros((1, self.dimensions))
        points[0, 0] = -8.0
        return np.asarray(self.binaries(points)[0][0])


def other_orientations(found: Mixture) -> Mixture:
    """Where modes like these may also be: in their mirror image, or with any in-plane spins and inclination.

    The mirror image through the orbital plane has the same waveform but for the sign of its cross polarisation, which
    two nearly aligned detectors can hardly tell.
    """
    oriented = np.isin(np.arange(found.means.shape[1]), _ORIENTATION)
    signs = np.where(oriented, -1.0, 1.0)
    mirrored = Mixture(found.shares, found.means * signs, found.covariances * np.outer(signs, signs))
    loosened = found.covariances * np.outer(~oriented, ~oriented) * 1.5 + np.diag(oriented)
    return blend([(0.5, mirrored), (0.5, Mixture(found.shares, found.means * ~oriented, loosened))])


def chirp_mass_span(prior: Prior, mass_ratio: Range) -> Range:
    """The smallest range that holds every chirp mass allowed at these mass ratios."""
    low, high = prior.chirp_mass_range(np.geomspace(*mass_ratio, 2001))
    return float(low[low < high].min()), float(high[low < high].max())


def binary_density(prior: Prior, binaries: Floats, joint: bool) -> Floats:
    """The prior density of rows of `INTRINSIC` given their (q, chi_eff), or with them if `joint`.

    The angles are left out, since every prior treats them alike.
    """
    spins, limit = prior.spin_prior, prior.spin_magnitude
    chirp_mass, mass_ratio, magnitudes = binaries[:, 0], binaries[:, 1], binaries[:, 2:4] / limit
    aligned = np.clip(magnitudes * np.cos(binaries[:, 4:6]), -1, 1)
    chi_eff = formulas.chi_eff(mass_ratio, aligned[:, 0], aligned[:, 1])
    density = prior.chirp_mass_density(chirp_mass, mass_ratio) * (
        prior.density(mass_ratio, limit * chi_eff) if joint else 1
    )
    with np.errstate(over="ignore", invalid="ignore"):  # beyond the spin limit, where the result is zero anyway
        density *= spins.secondary_density(mass_ratio, chi_eff, aligned[:, 1]) / limit**3
        density *= spins.magnitude_density(aligned, magnitudes).prod(axis=1)
    return np.where((magnitudes <= 1).all(axis=1), density, 0.0)
