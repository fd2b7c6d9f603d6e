"""Simple precession at leading order (Apostolatos et al. 1994), in units of the total mass.

It only chooses coordinates in which the posterior is simple, and enters no likelihood.
"""

from collections.abc import Mapping

import lal
import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.binaries import Binaries

_BEST_HEARD, _FASTEST = 70.0, 0.45  # Hz, or the orbital speed at which a heavier binary merges


class Precession:
    """The orbit's angular momentum, L = eta / v, circles on a cone about J = L + S."""

    def __init__(self, binaries: Mapping[str, Floats] | Binaries) -> None:
        q = binaries["mass_ratio"]
        self._chi_eff, self._eta = binaries["chi_eff"], q / (1 + q) ** 2
        self._seconds = binaries["chirp_mass"] * self._eta**-0.6 * lal.MTSUN_SI
        sizes = np.array([binaries["a_1"], binaries["a_2"] * q**2]) / (1 + q) ** 2
        tilts = np.array([binaries["tilt_1"], binaries["tilt_2"]])
        first, second = sizes * np.sin(tilts)
        self._along = (sizes * np.cos(tilts)).sum(axis=0)
        self._across = np.sqrt(np.abs(first**2 + second**2 + 2 * first * second * np.cos(binaries["phi_12"])))
        # Each spin turns at its own rate, and the larger one leads.
        self._rate = 2 + 1.5 * (first**2 * q + second**2 / q) / (first**2 + second**2 + 1e-300)

    def cone(self) -> Floats:
        """Its half-angle where the signal is best heard."""
        return np.asarray(np.arctan2(self._across, self._eta / self._speed(_BEST_HEARD) + self._along))

    def turn_since(self, frequency: float) -> Floats:
        """Radians from there to where it is best heard: the integral of 5 rate J u du / (32 eta), for u = 1 / v."""
        start, end = 1 / self._speed(frequency), 1 / self._speed(_BEST_HEARD)
        u = (start + end) / 2 + np.array([[-1.0], [1.0]]) * (start - end) / np.sqrt(12)  # Gauss's two points
        total = np.hypot(self._eta * (u + 1.5 / u) + self._along, self._across)
        slowed = u - 0.8 * self._chi_eff  # by the aligned spins
        return np.asarray(5 * self._rate / (32 * self._eta) * (total * slowed).mean(axis=0) * (start - end))

    def _speed(self, frequency: float) -> Floats:
        return np.asarray(np.minimum(np.cbrt(np.pi * self._seconds * frequency), _FASTEST))
