"""Spin priors, split into chi_eff and the spins given chi_eff = (s1z + q s2z) / (1 + q).

Each spin here is in units of the largest magnitude that the prior allows its body. Where the two limits differ,
`in_spin_units` gives the q and chi_eff for which the same equation holds.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from gwaudit.analysis.arrays import Floats

_TINY = 1e-300
# Tanh-sinh quadrature on (0, 1), which takes logarithmic singularities at both ends in its stride.
_STEPS = np.linspace(-2.75, 2.75, 23)
_NODES = (1 + np.tanh(np.pi / 2 * np.sinh(_STEPS))) / 2
_WEIGHTS = (_STEPS[1] - _STEPS[0]) * np.pi * np.cosh(_STEPS) * _NODES * (1 - _NODES)


def largest_chi_eff(limits: Sequence[float], mass_ratio: Floats) -> Floats:
    primary, secondary = limits
    return primary + (secondary - primary) * mass_ratio / (1 + mass_ratio)


def in_spin_units(limits: Sequence[float], mass_ratio: Floats, chi_eff: Floats) -> tuple[Floats, Floats]:
    """The q' and chi' for which chi' = (s1z + q' s2z) / (1 + q'), with each spin in units of its limit."""
    return mass_ratio * (limits[1] / limits[0]), chi_eff / largest_chi_eff(limits, mass_ratio)


def secondary_range(mass_ratio: Floats, chi_eff: Floats) -> tuple[Floats, Floats]:
    """The values of s2z that leave both aligned spins within the limit."""
    total = (1 + mass_ratio) * chi_eff
    return np.clip((total - 1) / mass_ratio, -1, 1), np.clip((total + 1) / mass_ratio, -1, 1)


def primary_aligned(mass_ratio: Floats, chi_eff: Floats, secondary: Floats) -> Floats:
    return np.clip((1 + mass_ratio) * chi_eff - mass_ratio * secondary, -1, 1)


class SpinPrior(Protocol):
    def chi_eff_density(self, mass_ratio: Floats, chi_eff: Floats) -> Floats:
        """pi(chi_eff | q)."""

    def secondary_density(self, mass_ratio: Floats, chi_eff: Floats, secondary: Floats) -> Floats:
        """pi(s2z | q, chi_eff)."""

    def secondary_at(self, mass_ratio: Floats, chi_eff: Floats, uniform: Floats) -> Floats:
        """s2z, drawn from a uniform number."""

    def draw_weight(self, mass_ratio: Floats, chi_eff: Floats, primary: Floats) -> Floats:
        """pi(chi_eff, s2z | q) over the density with which `secondary_at` draws, given the s1z that results."""

    def magnitude(self, aligned: Floats, uniform: Floats) -> Floats:
        """The quantile function of a spin's magnitude given its aligned component."""

    def magnitude_density(self, aligned: Floats, magnitude: Floats) -> Floats:
        """pi(a | s_z)."""


class Isotropic:
    """Isotropic directions and uniform magnitudes, so that p(s_z) = -ln|s_z| / 2."""

    def chi_eff_density(self, mass_ratio: Floats, chi_eff: Floats) -> Floats:
        q, chi = (values[..., None] for values in np.broadcast_arrays(mass_ratio, chi_eff))
        low, high = secondary_range(q, chi)
        singular = np.clip(np.concatenate([np.zeros_like(q), (1 + q) * chi / q], axis=-1), low, high)
        ends = np.concatenate([low, np.sort(singular, axis=-1), high], axis=-1)
        widths = np.diff(ends, axis=-1)
        secondary = ends[..., :-1, None] + widths[..., None] * _NODES
        joint = self._joint(q[..., None], chi[..., None], secondary)
        return np.asarray((widths * (joint @ _WEIGHTS)).sum(axis=-1))

    def secondary_density(self, mass_ratio: Floats, chi_eff: Floats, secondary: Floats) -> Floats:
        return self._joint(mass_ratio, chi_eff, secondary) / (self.chi_eff_density(mass_ratio, chi_eff) + _TINY)

    def secondary_at(self, mass_ratio: Floats, chi_eff: Floats, uniform: Floats) -> Floats:
        low, high = self._levels(mass_ratio, chi_eff)
        level = low + (high - low) * uniform
        # With t = -ln|s|, t - ln(1 + t) = -ln|level|. Newton's method is ten times faster than Lambert's function.
        wanted = -np.log(np.clip(np.abs(level), 1e-200, 1 - 1e-12))
        t = wanted + np.log1p(wanted + np.sqrt(2 * wanted))
        for _ in range(3):
            t -= (t - np.log1p(t) - wanted) * (1 + t) / t
        return np.asarray(np.sign(level) * np.exp(-t))

    def draw_weight(self, mass_ratio: Floats, chi_eff: Floats, primary: Floats) -> Floats:
        low, high = self._levels(mass_ratio, chi_eff)
        return (1 + mass_ratio) * self._aligned_density(primary) * (high - low) / 2

    def magnitude(self, aligned: Floats, uniform: Floats) -> Floats:
        return np.asarray(np.abs(aligned) ** (1 - uniform))

    def magnitude_density(self, aligned: Floats, magnitude: Floats) -> Floats:
        return 1 / (2 * self._aligned_density(aligned) * magnitude + _TINY)

    def _joint(self, mass_ratio: Floats, chi_eff: Floats, secondary: Floats) -> Floats:
        primary = primary_aligned(mass_ratio, chi_eff, secondary)
        return (1 + mass_ratio) * self._aligned_density(primary) * self._aligned_density(secondary)

    @staticmethod
    def _levels(mass_ratio: Floats, chi_eff: Floats) -> list[Floats]:
        """At each end of the range of s2z, s - s ln|s|: twice the cumulative distribution of p(s), less one."""
        from scipy.special import xlogy

        return [end - xlogy(end, np.abs(end)) for end in secondary_range(mass_ratio, chi_eff)]

    @staticmethod
    def _aligned_density(aligned: Floats) -> Floats:
        return np.asarray(-np.log(np.clip(np.abs(aligned), 1e-17, 1)) / 2)


class UniformChiEff:
    """chi_eff uniform, s2z uniform given chi_eff, and each in-plane spin uniform on the disc that is left."""

    def chi_eff_density(self, mass_ratio: Floats, chi_eff: Floats) -> Floats:
        return np.where(np.abs(chi_eff) < 1, np.full_like(mass_ratio, 0.5), 0.0)

    def secondary_density(self, mass_ratio: Floats, chi_eff: Floats, secondary: Floats) -> Floats:
        low, high = secondary_range(mass_ratio, chi_eff)
        return np.ones_like(secondary) / (high - low + _TINY)

    def secondary_at(self, mass_ratio: Floats, chi_eff: Floats, uniform: Floats) -> Floats:
        low, high = secondary_range(mass_ratio, chi_eff)
        return low + (high - low) * uniform

    def draw_weight(self, mass_ratio: Floats, chi_eff: Floats, primary: Floats) -> Floats:
        return self.chi_eff_density(mass_ratio, chi_eff)

    def magnitude(self, aligned: Floats, uniform: Floats) -> Floats:
        return np.asarray(np.sqrt(aligned**2 + (1 - aligned**2) * uniform))

    def magnitude_density(self, aligned: Floats, magnitude: Floats) -> Floats:
        return np.asarray(2 * magnitude / (1 - aligned**2 + _TINY))


SPIN_PRIORS: dict[str, SpinPrior] = {"isotropic": Isotropic(), "uniform_chi_eff": UniformChiEff()}
