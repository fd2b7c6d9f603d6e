"""The part of a prior that meets a condition, or fails it, and where it lies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.binaries import columns_of
from gwaudit.analysis.evidence.problem import Point
from gwaudit.analysis.evidence.results import Parameters
from gwaudit.analysis.evidence.sampling.integrand import Support
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend, fit, standard_normal
from gwaudit.analysis.evidence.sampling.weights import relative, tempering
from gwaudit.analysis.evidence.space import ANGLES, DISTANCE, MARGINALISED, Space
from gwaudit.analysis.parameters.conditions import Bound, meets
from gwaudit.analysis.parameters.cosmology import PLANCK15
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.priors.binary import Prior

_DRAWS, _ELITE, _MOST_LEVELS, _COMPONENTS = 4000, 300, 40, 6
_ARRIVED = 0.9999  # if the best draws are all this equally far, as between contradictory bounds, nowhere is nearer
_STALLED = 0.9  # a level above this share of the last is no progress
DERIVED = (
    *("mass_1", "mass_2", "spin_1z", "spin_2z", "chi_eff", "chi_p"),
    *("redshift", "mass_1_source", "mass_2_source", "chirp_mass_source"),
)  # given with the sampled parameters
_NOTHING_THERE = "no binary that the prior and waveform allow is there"


class ForbiddenError(UsageError):
    """The prior gives this part no weight."""


@cache
def known_parameters() -> Table:
    """A table with no rows, of every parameter that a condition may name."""
    intrinsic = Space.at(Prior(chirp_mass=(5, 50)), {})
    names = *intrinsic.columns(np.empty((0, len(intrinsic.axes)))), DISTANCE, *MARGINALISED
    return Table(dict.fromkeys(names, np.empty(0)), None, PLANCK15)


@dataclass(frozen=True)
class Restriction:
    """Where every bound holds or, if `outside`, where any fails. With no bounds it is the whole prior."""

    bounds: tuple[Bound, ...] = ()
    outside: bool = False

    @property
    def roots(self) -> frozenset[str]:
        """The sampled parameters that it depends on."""
        return known_parameters().roots(*(bound.parameter for bound in self.bounds))

    @property
    def bounds_azimuth(self) -> bool:
        """Then it needs coordinates of its own: those that suit the likelihood wind its range into a spiral."""
        return bool(self.roots & {"phi_jl", "phi_12"})

    def admits(self, table: Table) -> Flags:
        return np.asarray(meets(table, self.bounds) != self.outside)

    def distance_from(self, table: Table, scales: Mapping[str, float]) -> Floats:
        """How far each row lies from it, with each parameter in units of its scale."""
        beyond = np.array(
            [
                (table[name] - limit) / scales[name] * (1 if "<" in comparison else -1)
                for name, comparison, limit in self.bounds
            ]
        )
        distance = np.maximum(-beyond.max(axis=0), 0) if self.outside else np.linalg.norm(np.maximum(beyond, 0), axis=0)
        return np.where(self.admits(table), 0.0, np.nan_to_num(distance, nan=np.inf) + 1e-300)


UNRESTRICTED = Restriction()


@dataclass(frozen=True)
class Sources:
    """What a problem assumes of its sources before any data."""

    prior: Prior
    precessing: bool
    trigger_time: float
    reference_frequency: float | None = None

    def table(self, columns: Parameters) -> Table:
        return Table(columns if self.precessing else without_precession(columns), None, PLANCK15)


def without_precession(columns: Parameters) -> Parameters:
    """The binaries as a model sees them that takes only the spins along the orbital axis."""
    seen = dict.fromkeys(("phi_12", "phi_jl"), np.zeros(len(columns["a_1"])))
    for body in "12":
        aligned = columns[f"a_{body}"] * np.cos(columns[f"tilt_{body}"])
        seen |= {f"a_{body}": np.abs(aligned), f"tilt_{body}": np.where(aligned < 0, np.pi, 0.0)}
    return columns | seen


def restricted_space(sources: Sources, point: Point, restriction: Restriction, rng: np.random.Generator) -> Space:
    """It has an axis for each extrinsic parameter that the restriction depends on. Raises ForbiddenError."""
    space = Space.at(sources.prior, point, None if restriction.bounds_azimuth else sources.reference_frequency)
    if not restriction.bounds:
        return space
    reach, trigger = sources.prior.time_window / 2, sources.trigger_time
    ranges = ANGLES | {DISTANCE: sources.prior.luminosity_distance, "geocent_time": (trigger - reach, trigger + reach)}
    space = replace(
        space, ranges={name: ranges[name] for name in restriction.roots & ranges.keys()} | dict(space.ranges)
    )

    def admits(points: Floats) -> Flags:
        return restriction.admits(sources.table(space.columns(points)))

    return replace(space, support=Support(admits, _cover(sources, space, restriction, rng)))


def check_allowed(sources: Sources, point: Point, restriction: Restriction, rng: np.random.Generator) -> None:
    """Raises UsageError if the prior gives this part no weight."""
    with threadpool_limits(1):
        space = restricted_space(sources, point, restriction, rng)
    if not (space.support or np.isfinite(space.binaries(rng.standard_normal((_DRAWS, len(space.axes))))[1]).any()):
        raise ForbiddenError(_NOTHING_THERE)


def _cover(sources: Sources, space: Space, restriction: Restriction, rng: np.random.Generator) -> Mixture:
    """A mixture like the restricted prior, by the cross-entropy method: refit to the nearest draws until inside."""
    mixture = normal = standard_normal(len(space.axes))
    scales, level, stalls, inside = dict[str, float](), np.inf, 0, False
    for _ in range(_MOST_LEVELS):
        points = mixture.draw(_DRAWS, rng)
        binaries, ln_weights = space.binaries(points)
        allowed, table = np.isfinite(ln_weights), sources.table(columns_of(binaries))
        scales = scales or _scales(table, (bound.parameter for bound in restriction.bounds))
        distance = np.where(allowed, restriction.distance_from(table, scales), np.inf)
        if np.isfinite(distance).sum() < 4 * len(space.axes):
            break
        last, level = level, np.sort(distance[np.isfinite(distance)])[:_ELITE][-1]
        near, inside = distance <= level, bool((distance == 0).any())
        if distance.min() > _ARRIVED * level:
            break
        ln_weights = ln_weights[near] + normal.ln_density(points[near]) - mixture.ln_density(points[near])
        weights = relative(tempering(ln_weights, near.sum() / 3) * ln_weights)
        fitted = fit(points[near], weights, _COMPONENTS, rng)
        mixture = blend([(0.7, fitted.widened(1.1)), (0.3, fitted.widened(1.6))])
        stalls += level > _STALLED * last  # as on a thin, curved shell, which no Gaussian fits into
        if level == 0 or (inside and stalls >= 2):
            break
    if not inside:
        raise ForbiddenError(_NOTHING_THERE)
    # Where the part is wide, the standard normal has the heavier tails.
    return blend([(0.9, mixture), (0.1, normal)])


def _scales(table: Table, names: Iterable[str]) -> dict[str, float]:
    return {name: float(np.nan_to_num(np.std(table[name]))) or 1.0 for name in names}
