"""Precession at leading order (Apostolatos et al. 1994), in units of the total mass.

It only chooses coordinates in which the posterior is simple, and enters no likelihood.
"""

from collections.abc import Mapping

import lal
import numpy as np

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.evidence.binaries import Binaries

_BEST_HEARD, _FASTEST = 70.0, 0.45  # Hz, or the orbital speed at which a heavier binary merges


class Precession:
    """Each spin turns about J = L + S at its own rate, and the orbit's L = eta / v leans against their sum.

    `azimuths` are the two spins' where the signal is best heard.
    """

    def __init__(self, binaries: Mapping[str, Floats] | Binaries, azimuths: Floats) -> None:
        q = self._mass_ratio = binaries["mass_ratio"]
        self._chi_eff, self._eta, self._azimuths = binaries["chi_eff"], q / (1 + q) ** 2, azimuths
        self._seconds = binaries["chirp_mass"] * self._eta**-0.6 * lal.MTSUN_SI
        sizes = np.array([binaries["a_1"], binaries["a_2"] * q**2]) / (1 + q) ** 2
        tilts = np.array([binaries["tilt_1"], binaries["tilt_2"]])
        self._along, self._across = (sizes * np.cos(tilts)).sum(axis=0), sizes * np.sin(tilts)

    def lean(self) -> Complexes:
        """The sine of the angle from J to L, where the signal is best heard, with its azimuth as the phase."""
        across = (self._across * np.exp(1j * self._azimuths)).sum(axis=0)
        return np.asarray(across / np.hypot(np.abs(across), self._eta / self._speed(_BEST_HEARD) + self._along))

    def angles_at(self, frequency: float) -> dict[str, Floats]:
        """phi_jl and phi_12, which are uniform and independent if the azimuths are.

        With u = 1 / v, the first spin turns by the integral of (2 + 3q / 2) J 5u du / (32 eta). The second gains on it
        by that of (3 / 2) (1 / q - q) L in place of (2 + 3q / 2) J.
        """
        q, start, end = self._mass_ratio, 1 / self._speed(frequency), 1 / self._speed(_BEST_HEARD)
        u = (start + end) / 2 + np.array([[-1.0], [1.0]]) * (start - end) / np.sqrt(12)  # Gauss's two points
        steps = 5 / (64 * self._eta) * (u - 0.8 * self._chi_eff) * (start - end)  # aligned spins slow the turning
        orbital = self._eta * (u + 1.5 / u)
        total = np.hypot(orbital + self._along, np.hypot(*self._across))
        first = self._azimuths[0] - (2 + 1.5 * q) * (total * steps).sum(axis=0)
        apart = self._azimuths[1] - self._azimuths[0] - 1.5 * (1 / q - q) * (orbital * steps).sum(axis=0)
        phi_jl = first + np.angle(self._across[0] + self._across[1] * np.exp(1j * apart))
        return {"phi_jl": phi_jl % (2 * np.pi), "phi_12": apart % (2 * np.pi)}

    def _speed(self, frequency: float) -> Floats:
        return np.asarray(np.minimum(np.cbrt(np.pi * self._seconds * frequency), _FASTEST))
