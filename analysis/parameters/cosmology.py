"""Distance against redshift in the flat cosmologies that gravitational-wave releases use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gwaudit.analysis.arrays import Floats

SPEED_OF_LIGHT = 299_792.458  # km/s
MAXIMUM_REDSHIFT = 200.0
_NODES = 8192
_PHOTON_DENSITY = 4.481620089e-7  # Omega_gamma h^2 per kelvin^4
_NEUTRINO_SHARE = 7 / 8 * (4 / 11) ** (4 / 3)  # of the photon density, per species
_NEUTRINO_ENERGY = 8.617333262e-5 * (4 / 11) ** (1 / 3)  # eV per kelvin of the photons


@dataclass(frozen=True)
class Cosmology:
    """Flat Lambda-CDM. Distances are in Mpc and good to 1e-7; outside 0 <= z <= 200 they are NaN."""

    name: str
    hubble: float
    matter: float
    photon_temperature: float = 0.0
    neutrino_species: float = 0.0
    neutrino_masses: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def _radiation(self, redshift: Floats) -> Floats:
        """Photons and neutrinos, with the fit of Komatsu et al. 2011 (eq. 26) for massive neutrinos."""
        if not self.photon_temperature:
            return np.zeros_like(redshift)
        photons = _PHOTON_DENSITY * self.photon_temperature**4 / (self.hubble / 100) ** 2
        coldness = np.divide.outer(self.neutrino_masses, _NEUTRINO_ENERGY * self.photon_temperature * (1 + redshift))
        per_species = ((1 + (0.3173 * coldness) ** 1.83) ** (1 / 1.83)).mean(axis=0)
        return np.asarray(photons * (1 + _NEUTRINO_SHARE * self.neutrino_species * per_species))

    def expansion_rate(self, redshift: Floats) -> Floats:
        """H(z) / H(0)."""
        dark_energy = 1 - self.matter - self._radiation(np.zeros(1))[0]
        stretch = 1 + redshift
        return np.asarray(np.sqrt((self.matter + self._radiation(redshift) * stretch) * stretch**3 + dark_energy))

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """x = ln(1 + z) and comoving distance / x, which is smooth enough to interpolate linearly down to z = 0."""
        x = np.linspace(0, np.sqrt(np.log1p(MAXIMUM_REDSHIFT)), _NODES) ** 2
        middle = (x[1:] + x[:-1]) / 2
        at_nodes, at_middle = (np.exp(at) / self.expansion_rate(np.expm1(at)) for at in (x, middle))
        simpson = np.diff(x) * (at_nodes[1:] + 4 * at_middle + at_nodes[:-1]) / 6
        slope = np.concatenate([[1.0], np.cumsum(simpson) / x[1:]])
        return x, slope * SPEED_OF_LIGHT / self.hubble

    def comoving_distance(self, redshift: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            x = np.log1p(redshift)
        return np.asarray(x * np.interp(x, *self._table, left=np.nan, right=np.nan))

    def comoving_volume(self, redshift: Floats) -> Floats:
        return 4 / 3 * np.pi * self.comoving_distance(redshift) ** 3

    def luminosity_distance(self, redshift: Floats) -> Floats:
        return (1 + redshift) * self.comoving_distance(redshift)

    def redshift(self, luminosity_distance: Floats) -> Floats:
        x, slope = self._table
        per_x = np.exp(x) * slope
        # Both axes are close to linear in x, near z = 0 and far from it.
        scaled = np.log1p(x * per_x / slope[0])
        with np.errstate(invalid="ignore", divide="ignore"):
            wanted = np.log1p(luminosity_distance / slope[0])
        ratio = np.concatenate([[1.0], x[1:] / scaled[1:]])
        return np.asarray(np.expm1(wanted * np.interp(wanted, scaled, ratio, left=np.nan, right=np.nan)))


PLANCK15 = Cosmology("Planck15", 67.74, 0.3075, 2.7255, 3.046, (0.0, 0.0, 0.06))
PLANCK15_LAL = Cosmology("Planck15_lal", 67.90, 0.3065)
COSMOLOGIES = {
    cosmology.name: cosmology
    for cosmology in (
        PLANCK15,
        PLANCK15_LAL,
        Cosmology("Planck18", 67.66, 0.30966, 2.7255, 3.046, (0.0, 0.0, 0.06)),
        Cosmology("Planck13", 67.77, 0.30712, 2.7255, 3.046, (0.0, 0.0, 0.06)),
        Cosmology("WMAP9", 69.32, 0.2865, 2.725, 3.04),
    )
}
