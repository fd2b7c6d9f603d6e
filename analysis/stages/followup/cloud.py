"""A posterior's samples in the (q, chi_eff) plane, and their Gaussian KDE."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.parameters.catalogue import EPOCHS
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.stats.weights import effective_size

_NEAR = 2.0  # kernel widths
_NO_SPREAD = 1e-6


class NoPlaneError(ValueError):
    """The posterior says nothing about the plane."""


@dataclass(frozen=True, eq=False)
class Cloud:
    """Distinct places and their normalised weights: a repeated row is one draw, not several."""

    places: Floats
    weights: Floats
    kernel: Floats  # its covariance, by Scott's rule as in scipy.stats.gaussian_kde

    @classmethod
    def of(cls, table: Table) -> Self:
        # Precession conserves chi_eff, so its value at any epoch serves.
        spin = next((name for epoch in ("", *EPOCHS) if (name := f"chi_eff{epoch}") in table), None)
        if spin is None or "mass_ratio" not in table:
            raise NoPlaneError(f"it has no {'mass_ratio' if spin else 'chi_eff'}, stored or derivable")
        rows = np.column_stack([table["mass_ratio"], table[spin]])
        weights = np.ones(len(rows)) if table.weights is None else table.weights
        usable = np.isfinite(rows).all(axis=1) & (weights > 0)
        rows, weights = rows[usable], weights[usable] / weights[usable].sum()
        if len(rows) < 3 or effective_size(weights) < 3:
            raise NoPlaneError("it has too few samples")
        if (rows[:, 0] > 1 + _NO_SPREAD).any():
            raise NoPlaneError("its mass_ratio goes above 1")
        covariance = np.cov(rows.T, aweights=weights)
        if np.linalg.eigvalsh(covariance)[0] < _NO_SPREAD**2:
            raise NoPlaneError("its mass_ratio or chi_eff is fixed")
        places, which = np.unique(rows[:, 0] + 1j * rows[:, 1], return_inverse=True)
        kernel = covariance * effective_size(weights) ** (-1 / 3)
        return cls(np.column_stack([places.real, places.imag]), np.bincount(which, weights).astype(float), kernel)

    def contributions(self, place: tuple[float, float], width: float = 1.0) -> Floats:
        """Each sample's part of the KDE at a place, with the kernel scaled by `width`.

        The kernel is normalised over q <= 1, or the density would halve towards equal masses.
        """
        inside = ndtr((1 - place[0]) / (width * np.sqrt(self.kernel[0, 0])))
        volume = 2 * np.pi * width**2 * np.sqrt(np.linalg.det(self.kernel)) * inside
        return np.asarray(self.weights * np.exp(-self._distances(place) / (2 * width**2)) / volume)

    def nearby(self, place: tuple[float, float]) -> float:
        """The effective number of samples within two kernel widths."""
        weights = self.weights[self._distances(place) < _NEAR**2]
        return effective_size(weights / weights.sum()) if len(weights) else 0.0

    def _distances(self, place: tuple[float, float]) -> Floats:
        offsets = self.places - place
        return np.asarray(((offsets @ np.linalg.inv(self.kernel)) * offsets).sum(axis=1))
