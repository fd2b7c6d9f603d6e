"""The intrinsic parameters to integrate over, as a function of standard normal coordinates.

The space is a list of blocks. Each turns its own coordinates into named columns, and gives its prior density over the
density with which it draws. Further physics, such as tides, is a further block.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.binaries import Binaries, as_binaries
from gwaudit.analysis.evidence.precession import Precession
from gwaudit.analysis.evidence.problem import Point
from gwaudit.analysis.evidence.results import Parameters
from gwaudit.analysis.evidence.sampling.integrand import Support
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend
from gwaudit.analysis.evidence.sampling.ridge import Ridge
from gwaudit.analysis.parameters import formulas
from gwaudit.analysis.priors.binary import Prior, Range
from gwaudit.analysis.priors.spins import primary_aligned

PLANE = ("mass_ratio", "chi_eff")
DISTANCE = "luminosity_distance"
PINNABLE = (*PLANE, "chirp_mass", "theta_jn", DISTANCE)  # each has a coordinate of its own
# The likelihood always marginalises over these, so they have coordinates only where the prior alone is integrated.
ANGLES = {"ra": (0.0, 2 * np.pi), "dec": (-np.pi / 2, np.pi / 2), "psi": (0.0, np.pi), "phase": (0.0, 2 * np.pi)}
MARGINALISED = (*ANGLES, "geocent_time")
_INCLINATIONS = (np.pi, 0.0)


def in_plane(point: Point) -> bool:
    return point.keys() == set(PLANE)


@dataclass(frozen=True)
class Space:
    """`ranges` holds those of the masses and chi_eff, and of any optional axis. Equal ends pin a parameter.

    With `joint`, the weights give the joint prior's density at the pinned values. Otherwise the prior is conditioned
    on (q, chi_eff), and a free chi_eff is spread evenly over its range.
    """

    prior: Prior
    ranges: Mapping[str, Range]
    joint: bool = False
    support: Support | None = None
    reference_frequency: float | None = None  # of the spins; given it, a likelihood is simpler in the coordinates

    @classmethod
    def at(cls, prior: Prior, point: Point, reference_frequency: float | None = None) -> Self:
        if in_plane(point) and (cause := prior.forbids(**point)):
            raise UsageError(f"the prior forbids this point: {cause}")
        limit = max(prior.spin_limits)
        ranges = {"mass_ratio": prior.mass_ratio, "chi_eff": (-limit, limit)}
        ranges |= {name: (value, value) for name, value in point.items()}
        ranges = {"chirp_mass": chirp_mass_span(prior, ranges["mass_ratio"])} | ranges
        return cls(prior, ranges, not in_plane(point), None, reference_frequency)

    def pins(self, name: str) -> bool:
        return name in self.ranges and self.ranges[name][0] == self.ranges[name][1]

    @property
    def freed(self) -> list[str]:
        """The optional axes that vary here."""
        optional = (name for block in BLOCKS for name in block.optional)
        return sorted(name for name in optional if name in self.ranges and not self.pins(name))

    @property
    def axes(self) -> list[str]:
        return [*(name for block in BLOCKS for name in block.axes if not self.pins(name)), *self.freed]

    def columns(self, points: Floats) -> Parameters:
        """The parameters at each of [point, axis]."""
        normal, columns = self._named(points), Parameters()
        for block in BLOCKS:
            columns |= block.transform(self, normal, columns)
        return columns

    def binaries(self, points: Floats) -> tuple[Binaries, Floats]:
        """The binary at each of [point, axis], and the ln weights that turn the standard normal into the prior."""
        normal, columns = self._named(points), self.columns(points)
        with np.errstate(divide="ignore"):
            ln_weights = sum((np.log(block.weight(self, normal, columns)) for block in BLOCKS), np.zeros(len(points)))
        return as_binaries(columns), ln_weights

    def coordinate(self, name: str, values: Floats) -> Floats:
        """Where these values of a `PINNABLE` parameter lie on its axis."""
        even = _EVEN_IN.get(name, _AS_IT_IS).forward
        low, high = even(np.array(self.ranges.get(name, _INCLINATIONS), dtype=float))
        return np.asarray(ndtri(np.clip((even(values) - low) / (high - low), 1e-3, 1 - 1e-3)))

    def azimuths(self, points: Floats) -> Floats:
        """Of the two in-plane spins, by body and point."""
        return _azimuths(self._named(points))

    def _named(self, points: Floats) -> Parameters:
        return {name: np.zeros(len(points)) for name in self.ranges} | dict(zip(self.axes, points.T, strict=True))

    def lightest_binary(self) -> Binaries:
        """The longest signal in the space, at a middling mass ratio and chi_eff."""
        return self.binaries(np.array([[-8.0 if name == "chirp_mass" else 0.0 for name in self.axes]]))[0]

    @property
    def chirp_axes(self) -> tuple[int, ...]:
        """The axes that shape the chirp, and so are narrowed first and furthest."""
        return tuple(index for index, name in enumerate(self.axes) if name in ("chirp_mass", *PLANE))

    @property
    def ridge(self) -> Ridge | None:
        """Binaries of one inspiral phase lie on a curve along the mass ratio, if that is free."""
        axes = self.axes
        across = tuple(axes.index(name) for name in ("chi_eff", "chirp_mass") if name in axes)
        return Ridge(axes.index("mass_ratio"), across, self._phase_terms) if "mass_ratio" in axes else None

    def _phase_terms(self, points: Floats, axis: int) -> Floats:
        """Like the post-Newtonian terms at a fixed chirp mass: powers of (4 eta)^(-2/5) - 1, times the spins."""
        normal = self._named(points)
        q, chi_eff = (_spread(self, name, normal) for name in PLANE)
        unequal = ((1 + q) ** 2 / (4 * q)) ** 0.4 - 1
        tilted = -np.expm1(-(normal["spin_1x"] ** 2 + normal["spin_1y"] ** 2) / 2)
        terms = [np.ones(len(q)), unequal, unequal**2, (1 - q) / (1 + q) * normal["spin_2z"]]
        terms += [tilted, unequal * tilted]
        if self.axes[axis] == "chirp_mass":
            terms += [chi_eff, chi_eff**2, chi_eff * unequal]
        return np.column_stack(terms)

    def other_orientations(self, found: Mixture) -> Mixture:
        """Where modes like these may also be: in their mirror image, or with any in-plane spins and inclination.

        The mirror image through the orbital plane has the same waveform but for the sign of its cross polarisation,
        which two nearly aligned detectors can hardly tell.
        """
        oriented = np.isin(self.axes, [name for block in BLOCKS for name in block.mirrored])
        signs = np.where(oriented, -1.0, 1.0)
        mirrored = Mixture(found.shares, found.means * signs, found.covariances * np.outer(signs, signs))
        loosened = found.covariances * np.outer(~oriented, ~oriented) * 1.5 + np.diag(oriented)
        return blend([(0.5, mirrored), (0.5, Mixture(found.shares, found.means * ~oriented, loosened))])


def _uniform(normal: Floats) -> Floats:
    return np.asarray(np.clip(ndtr(normal), 1e-15, 1 - 1e-15))


class _Scale(NamedTuple):
    forward: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]  # the size of d value / d forward(value)


_AS_IT_IS, _LOGARITHM = _Scale(np.asarray, np.asarray, np.ones_like), _Scale(np.log, np.exp, np.asarray)
# Draws are even in 1 / chirp mass, since light binaries have the narrow peaks.
_EVEN_IN = {
    "chirp_mass": _Scale(np.reciprocal, np.reciprocal, np.square),
    "mass_ratio": _LOGARITHM,
    DISTANCE: _LOGARITHM,
    "theta_jn": _Scale(np.cos, np.arccos, lambda angle: 1 / np.sin(angle)),
}


def _spread(space: Space, name: str, normal: Parameters) -> Floats:
    if space.pins(name):
        return np.full_like(normal[name], space.ranges[name][0])
    scale = _EVEN_IN.get(name, _AS_IT_IS)
    low, high = scale.forward(np.array(space.ranges.get(name, _INCLINATIONS), dtype=float))
    return scale.back(low + (high - low) * _uniform(normal[name]))


def _sparseness(space: Space, name: str, columns: Parameters) -> Floats | float:
    """One over the density with which `_spread` draws."""
    if space.pins(name):
        return 1.0
    scale = _EVEN_IN.get(name, _AS_IT_IS)
    return np.ptp(scale.forward(np.array(space.ranges[name], dtype=float))) * scale.slope(columns[name])


def _masses(space: Space, normal: Parameters, known: Parameters) -> Parameters:
    return {name: _spread(space, name, normal) for name in ("chirp_mass", "mass_ratio")}


def _mass_weight(space: Space, normal: Parameters, columns: Parameters) -> Floats:
    density = space.prior.chirp_mass_density(columns["chirp_mass"], columns["mass_ratio"])
    return density * _sparseness(space, "chirp_mass", columns)


def _azimuths(normal: Parameters) -> Floats:
    return np.array([np.arctan2(normal[f"spin_{body}y"], normal[f"spin_{body}x"]) for body in "12"])


def _spins(space: Space, normal: Parameters, known: Parameters) -> Parameters:
    """Even in chi_eff, then s2z given it. The radius of (x, y) sets a magnitude, and its angle an azimuth."""
    prior, columns, azimuths = space.prior, {"chi_eff": _spread(space, "chi_eff", normal)}, _azimuths(normal)
    place = prior.in_spin_units(known["mass_ratio"], columns["chi_eff"])
    secondary = prior.spin_prior.secondary_at(*place, _uniform(normal["spin_2z"]))
    for body, aligned, limit in zip(
        "12", (primary_aligned(*place, secondary), secondary), prior.spin_limits, strict=True
    ):
        x, y = normal[f"spin_{body}x"], normal[f"spin_{body}y"]
        magnitude = np.maximum(prior.spin_prior.magnitude(aligned, -np.expm1(-(x**2 + y**2) / 2)), 1e-12)
        columns |= {f"a_{body}": limit * magnitude, f"tilt_{body}": np.arccos(np.clip(aligned / magnitude, -1, 1))}
    if space.reference_frequency:
        return columns | Precession(known | columns, azimuths).angles_at(space.reference_frequency)
    return columns | {"phi_jl": azimuths[0] % (2 * np.pi), "phi_12": (azimuths[1] - azimuths[0]) % (2 * np.pi)}


def _spin_weight(space: Space, normal: Parameters, columns: Parameters) -> Floats:
    prior, q = space.prior, columns["mass_ratio"]
    mass_ratio, chi_eff = prior.in_spin_units(q, columns["chi_eff"])
    primary = columns["a_1"] * np.cos(columns["tilt_1"]) / prior.spin_limits[0]
    weight = np.where(np.abs(chi_eff) < 1, prior.spin_prior.draw_weight(mass_ratio, chi_eff, primary), 0.0)
    if space.joint:
        weight *= prior.mass_ratio_density(q) * _sparseness(space, "mass_ratio", columns)
        return weight / prior.largest_chi_eff(q) * _sparseness(space, "chi_eff", columns)
    rows = slice(1 if all(map(space.pins, PLANE)) else None)  # this density takes a quadrature
    return np.divide(
        weight, prior.spin_prior.chi_eff_density(mass_ratio[rows], chi_eff[rows]), weight, where=weight > 0
    )


def _inclination(space: Space, normal: Parameters, known: Parameters) -> Parameters:
    return {"theta_jn": _spread(space, "theta_jn", normal)}


def _inclination_weight(space: Space, normal: Parameters, columns: Parameters) -> Floats:
    return np.sin(columns["theta_jn"]) / 2 if space.pins("theta_jn") else np.ones(1)


def _extrinsic(space: Space, normal: Parameters, known: Parameters) -> Parameters:
    return {name: _spread(space, name, normal) for name in (DISTANCE, *MARGINALISED) if name in space.ranges}


def _extrinsic_weight(space: Space, normal: Parameters, columns: Parameters) -> Floats:
    weight = np.cos(columns["dec"]) * np.pi / 2 if "dec" in columns else np.ones(1)
    if DISTANCE in columns:
        weight = weight * space.prior.distance_density(columns[DISTANCE]) * _sparseness(space, DISTANCE, columns)
    return weight


class ParameterBlock(NamedTuple):
    transform: Callable[[Space, Parameters, Parameters], Parameters]  # of the coordinates and earlier blocks' columns
    weight: Callable[[Space, Parameters, Parameters], Floats]  # of the coordinates and every column
    axes: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()  # further axes, where the space gives them a range
    mirrored: tuple[str, ...] = ()  # the axes that change sign in the mirror image through the orbital plane


_IN_PLANE = ("spin_1x", "spin_1y", "spin_2x", "spin_2y")
BLOCKS = (
    ParameterBlock(_masses, _mass_weight, ("chirp_mass",), ("mass_ratio",)),
    ParameterBlock(_spins, _spin_weight, ("spin_2z", *_IN_PLANE), ("chi_eff",), mirrored=_IN_PLANE),
    ParameterBlock(_inclination, _inclination_weight, ("theta_jn",), mirrored=("theta_jn",)),
    ParameterBlock(_extrinsic, _extrinsic_weight, optional=(DISTANCE, *MARGINALISED)),
)


def chirp_mass_span(prior: Prior, mass_ratio: Range) -> Range:
    """The smallest range that holds every chirp mass allowed at these mass ratios."""
    low, high = prior.chirp_mass_range(np.geomspace(*mass_ratio, 2001))
    if not (low < high).any():
        raise UsageError(f"no masses within the prior's bounds have mass ratio {mass_ratio[0]:g}")
    return float(low[low < high].min()), float(high[low < high].max())


def binary_density(prior: Prior, binaries: Binaries, point: Point) -> Floats:
    """The prior density of the binaries, given a point of the plane. Every prior treats the angles alike."""
    spins, limits, mass_ratio = prior.spin_prior, np.array(prior.spin_limits), binaries["mass_ratio"]
    magnitudes = np.array([binaries["a_1"], binaries["a_2"]]) / limits[:, None]
    aligned = np.clip(magnitudes * np.cos([binaries["tilt_1"], binaries["tilt_2"]]), -1, 1)
    chi_eff = formulas.chi_eff(mass_ratio, *(aligned * limits[:, None]))
    density = prior.chirp_mass_density(binaries["chirp_mass"], mass_ratio)
    density *= 1 if in_plane(point) else prior.density(mass_ratio, chi_eff)
    if DISTANCE in (binaries.dtype.names or ()):
        density *= prior.distance_density(binaries[DISTANCE])
    with np.errstate(over="ignore", invalid="ignore"):  # beyond the spin limit, where the result is zero anyway
        density *= spins.secondary_density(*prior.in_spin_units(mass_ratio, chi_eff), aligned[1]) / limits[1]
        density *= spins.magnitude_density(aligned, magnitudes).prod(axis=0) / limits.prod()
    return np.where((magnitudes <= 1).all(axis=0), density, 0.0)
