"""The joint prior, from which both the evidence at a point and the prior odds between points come."""

from functools import lru_cache
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.parameters.cosmology import PLANCK15
from gwaudit.analysis.priors.distance import distance_weight
from gwaudit.analysis.priors.settings import DEFAULT_CHIRP_MASS, MASS_LIMITS, PriorSpec, stated_keys
from gwaudit.analysis.priors.spins import SPIN_PRIORS, SpinPrior, in_spin_units, largest_chi_eff

Range = tuple[float, float]
_UNIFORM_IN_COMPONENTS = ("uniform_components", "uniform_source_components")


class Prior(PriorSpec, frozen=True, kw_only=True):
    """Sky position, orientation and phase are isotropic, and the merger time is uniform around the trigger."""

    time_window: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.chirp_mass is None and self.component_mass is None:
            raise UsageError("the prior needs bounds on chirp_mass, on component_mass, or on both")
        if not _mass_volume(self) > 0:
            raise UsageError("no binary satisfies the bounds on the masses and on mass_ratio together")

    @classmethod
    def of(cls, spec: PriorSpec) -> Self:
        keys = stated_keys(spec)
        if spec.component_mass is None:
            keys.setdefault("chirp_mass", DEFAULT_CHIRP_MASS)
        return cls(**keys)

    def changed(self, **keys: Any) -> Self:
        try:
            return msgspec.convert(stated_keys(self) | keys, type(self))
        except msgspec.ValidationError as error:
            raise UsageError(str(error)) from error

    @property
    def spin_prior(self) -> SpinPrior:
        return SPIN_PRIORS[self.spins]

    @property
    def spin_limits(self) -> tuple[float, float]:
        return self.spin_magnitude_1 or self.spin_magnitude, self.spin_magnitude_2 or self.spin_magnitude

    @property
    def spin_limits_text(self) -> str:
        return " and ".join(f"{limit:g}" for limit in dict.fromkeys(self.spin_limits))

    def largest_chi_eff(self, mass_ratio: Floats) -> Floats:
        return largest_chi_eff(self.spin_limits, mass_ratio)

    def in_spin_units(self, mass_ratio: Floats, chi_eff: Floats) -> tuple[Floats, Floats]:
        return in_spin_units(self.spin_limits, mass_ratio, chi_eff)

    @property
    def chirp_mass_power(self) -> int:
        return 0 if self.masses == "flat_chirp_mass" else 1

    @property
    def mass_limits(self) -> list[tuple[str, str, Range]]:
        """Each key that limits a mass other than the chirp mass, with that mass and its ends."""
        pairs = [("component_mass", "mass_1"), ("component_mass", "mass_2"), *((key, key) for key in MASS_LIMITS)]
        return [(key, name, ends) for key, name in pairs if (ends := getattr(self, key))]

    def chirp_mass_range(self, mass_ratio: Floats) -> tuple[Floats, Floats]:
        """The chirp masses allowed at each mass ratio; there are none where low >= high."""
        low, high = (np.full_like(mass_ratio, end) for end in self.chirp_mass or (0.0, np.inf))
        per_primary = mass_ratio**0.6 / (1 + mass_ratio) ** 0.2
        in_primaries = {"mass_1": np.ones_like(mass_ratio), "mass_2": mass_ratio, "total_mass": 1 + mass_ratio}
        for _, name, ends in self.mass_limits:
            lightest, heaviest = (end * per_primary / in_primaries[name] for end in ends)
            low, high = np.maximum(low, lightest), np.minimum(high, heaviest)
        return low, high

    def chirp_mass_density(self, chirp_mass: Floats, mass_ratio: Floats) -> Floats:
        """pi(chirp mass | q), a power law."""
        low, high = self.chirp_mass_range(mass_ratio)
        inside = (low <= chirp_mass) & (chirp_mass <= high) & (low < high)
        power = self.chirp_mass_power + 1
        return np.where(
            inside, power * chirp_mass ** (power - 1) / np.where(inside, high**power - low**power, 1.0), 0.0
        )

    def density(self, mass_ratio: ArrayLike, chi_eff: ArrayLike) -> Floats:
        """pi(q, chi_eff), normalised over the whole plane and zero where the prior forbids. Arguments broadcast."""
        q, chi = np.broadcast_arrays(np.asarray(mass_ratio, dtype=float), np.asarray(chi_eff, dtype=float))
        weight = self.mass_ratio_density(q)
        q = np.where(weight > 0, q, 1.0)
        spin = self.spin_prior.chi_eff_density(*self.in_spin_units(q, chi)) / self.largest_chi_eff(q)
        return np.where(weight > 0, weight * spin, 0.0)

    def mass_ratio_density(self, mass_ratio: Floats) -> Floats:
        inside = (self.mass_ratio[0] <= mass_ratio) & (mass_ratio <= self.mass_ratio[1])
        return np.where(inside, _mass_ratio_weight(self, np.where(inside, mass_ratio, 1.0)) / _mass_volume(self), 0.0)

    def distance_weight(self, luminosity_distance: Floats) -> Floats:
        """The density in luminosity distance, up to a constant and without its bounds.

        Masses uniform in the source frame are uniform in the detector frame too, with a density of 1 / (1 + z)^2.
        """
        weight = distance_weight(self.distance, luminosity_distance)
        if self.masses == "uniform_source_components":
            return weight / (1 + PLANCK15.redshift(luminosity_distance)) ** 2
        return weight

    def distance_density(self, luminosity_distance: Floats) -> Floats:
        near, far = self.luminosity_distance
        inside = (near <= luminosity_distance) & (luminosity_distance <= far)
        return np.where(inside, self.distance_weight(luminosity_distance) / _distance_volume(self), 0.0)

    def forbids(self, mass_ratio: float, chi_eff: float) -> str | None:
        """Why the prior gives this point no weight, or None if it gives it some."""
        if not self.mass_ratio[0] <= mass_ratio <= self.mass_ratio[1]:
            return f"mass ratio {mass_ratio:g} is outside the prior's {self.mass_ratio[0]:g} to {self.mass_ratio[1]:g}"
        if not abs(chi_eff) < self.largest_chi_eff(np.array(mass_ratio)):
            return f"chi_eff {chi_eff:g} cannot be reached with spin magnitudes below {self.spin_limits_text}"
        if not self.density(mass_ratio, chi_eff) > 0:
            return f"no masses within the prior's bounds have mass ratio {mass_ratio:g}"
        return None


def _mass_ratio_weight(prior: Prior, mass_ratio: Floats) -> Floats:
    low, high = prior.chirp_mass_range(mass_ratio)
    jacobian = (1 + mass_ratio) ** 0.4 / mass_ratio**1.2 if prior.masses in _UNIFORM_IN_COMPONENTS else 1.0
    power = prior.chirp_mass_power + 1
    return np.asarray(np.maximum(high**power - low**power, 0) * jacobian)


@lru_cache(maxsize=64)
def _distance_volume(prior: Prior) -> float:
    distance = np.geomspace(*prior.luminosity_distance, 8001)
    return float(np.trapezoid(prior.distance_weight(distance), distance))


@lru_cache(maxsize=64)
def _mass_volume(prior: Prior) -> float:
    mass_ratio = np.geomspace(*prior.mass_ratio, 8001)
    return float(np.trapezoid(_mass_ratio_weight(prior, mass_ratio), mass_ratio))
