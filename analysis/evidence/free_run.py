"""What a run over the whole prior tells the others: where to start, how wide a point is, and which place is best."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.posterior import posterior_samples
from gwaudit.analysis.evidence.problem import Point, Problem
from gwaudit.analysis.evidence.restriction import Restriction
from gwaudit.analysis.evidence.results import EvidenceRun
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend, fit
from gwaudit.analysis.evidence.sampling.weights import effective_size, resample, tail_allowance
from gwaudit.analysis.evidence.shares import mean_shares
from gwaudit.analysis.evidence.space import DISTANCE, Space
from gwaudit.analysis.parameters.conditions import Bound
from gwaudit.analysis.parameters.cosmology import PLANCK15
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.priors.binary import Prior

_NEAR = 2.0  # standard deviations from the nearest sample; further out, another mode may matter more
_SIDE_SAMPLES = 128
_FITS, _ROWS_PER_COMPONENT = 4, 120
PEAK_ERROR = 0.25  # in ln of the highest density


def table_of(run: EvidenceRun) -> Table:
    return Table(run.samples, None, PLANCK15)


def widths(table: Table, names: Collection[str]) -> dict[str, float]:
    """The posterior's standard deviation in each parameter: for a pair, at a given value of the other.

    That comes from rows which are neighbours in the other, so it is as thin as a curved ridge is.
    """
    rows = np.unique(np.array([table[name] for name in names]), axis=1)
    found = rows.std(axis=1)
    if len(rows) == 2:
        steps = [np.diff(own[np.argsort(other)]) for own, other in zip(rows, rows[::-1], strict=True)]
        found = np.median(np.abs(steps), axis=1) / 0.954
    return {name: float(width) or 1.0 for name, width in zip(names, found, strict=True)}


def hints(free: EvidenceRun, prior: Prior, point: Point, restriction: Restriction) -> tuple[Mixture, ...]:
    """The free run's proposal on the axes of a part of the prior; nothing if that part needs a search of its own."""
    whole, space, table = Space.at(prior, {}), Space.at(prior, point), table_of(free)
    moved = "chirp_mass" not in point and space.ranges["chirp_mass"] != whole.ranges["chirp_mass"]
    if not free.proposal or moved or restriction.bounds_azimuth or _gap(table, point, restriction) > _NEAR:
        return ()
    mixture = Mixture(**free.proposal)
    if pinned := [name for name in whole.axes if name in point]:
        values = np.concatenate([whole.coordinate(name, np.array([point[name]])) for name in pinned])
        mixture = mixture.given([whole.axes.index(name) for name in pinned], values)
    if DISTANCE in restriction.roots and DISTANCE not in point:
        space = Space(prior, {**space.ranges, DISTANCE: prior.luminosity_distance})
        along = space.coordinate(DISTANCE, table[DISTANCE])
        mixture = mixture.with_axis(space.axes.index(DISTANCE), float(along.mean()), 1.5 * float(along.std()))
    return (mixture,)


def _gap(table: Table, point: Point, restriction: Restriction) -> float:
    pins = (Bound(name, comparison, value) for name, value in point.items() for comparison in "<>")
    part = Restriction((*restriction.bounds, *pins), restriction.outside)
    return float(part.distance_from(table, widths(table, sorted({bound.parameter for bound in part.bounds}))).min())


def peak(free: EvidenceRun, names: Sequence[str]) -> tuple[float, tuple[float, ...]]:
    """ln of the highest marginal posterior density in these parameters, and where it is, from Gaussian mixtures."""
    table, rng = table_of(free), np.random.default_rng(0)
    rows = np.column_stack([table[name] for name in names])
    scale = rows.std(axis=0)
    points = (rows - rows.mean(axis=0)) / scale
    components = int(np.clip(len(rows) // _ROWS_PER_COMPONENT, 3, 4 * len(names)))
    with threadpool_limits(1):
        mixture = blend([(1.0, fit(points, np.ones(len(rows)), components, rng)) for _ in range(_FITS)])
        ln_density = mixture.ln_density(points) - np.log(scale).sum()
    return float(ln_density.max()), tuple(rows[ln_density.argmax()].tolist())


@dataclass(frozen=True, eq=False)
class SplitTask:
    problem: Problem
    free: EvidenceRun
    bounds: tuple[Bound, ...]
    seed: int


@dataclass(frozen=True, eq=False)
class Split:
    """The free run's draws that meet a condition, and those that fail it. Arrays are indexed by those two sides."""

    probabilities: Floats
    effective_samples: Floats
    ln_odds_error: float
    shares: Floats  # the `mean_shares` of each side; zero for an empty one


def run_split(task: SplitTask) -> Split:
    """The odds W_in / W_out have a relative variance of 1 / n_in + 1 / n_out, in effective samples."""
    rng, free, problem = np.random.default_rng(task.seed), task.free, task.problem
    draws, weights = free.weighted_posterior
    samples = posterior_samples(draws, problem, rng)
    met = Restriction(task.bounds).admits(Table(samples, None, PLANCK15))
    sides = np.array([weights * met, weights * ~met])
    sizes, shares = np.array([effective_size(side) for side in sides]), np.zeros((2, *free.shares.shape))
    for index in np.flatnonzero(sizes):
        rows = resample(sides[index], _SIDE_SAMPLES, rng)
        shares[index] = mean_shares({name: values[rows] for name, values in samples.items()}, problem)
    error = np.sqrt((1 / sizes).sum()) * tail_allowance(free.tail_shape) if sizes.all() else np.inf
    return Split(sides.sum(axis=1) / sides.sum(), sizes, float(error), shares)
