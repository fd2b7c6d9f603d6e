"""Where in a wide prior the chirps that fit the data lie, by the cheapest likelihood that can tell.

That has aligned spins, the dominant harmonic and only the band that holds the power. It leaves the peak broad, for
better likelihoods to narrow.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.fast.marginal import MarginalLikelihood
from gwaudit.analysis.evidence.fast.resolution import resolve
from gwaudit.analysis.evidence.merger_times import merger_times
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.sampling.history import Draws
from gwaudit.analysis.evidence.sampling.integrand import Emphasis
from gwaudit.analysis.evidence.sampling.mixture import Mixture, fit, single_gaussian
from gwaudit.analysis.evidence.sampling.sampler import Sampler
from gwaudit.analysis.evidence.sampling.weights import relative, tempering
from gwaudit.analysis.evidence.space import Space
from gwaudit.analysis.evidence.target import Target, partly_matching
from gwaudit.analysis.evidence.waveforms import chirp_track
from gwaudit.analysis.priors.binary import Range

_DRAWS_PER_RADIAN = 12  # of dephasing across the prior's chirp masses; a peak is about one radian wide
_CLEAR, _HEAVY = 20.0, 3.0  # in ln L, an SNR of about 8; and times the least chirp mass, a peak 6 times as wide
_POWER = 0.96  # of the lightest signal, in the band searched
_SNR, _REFINEMENT = 4.0, 1.6  # more nodes than one chirp needs, so that a reference serves many
_EFFORT = 70.0
# The search ends when so many binaries are this near the best, in ln L and as a share of it.
_NEAR_COUNT, _NEAR, _NEAR_SHARE = 150, 5.0, 0.2
_MOST_ROUNDS = 12
_COMPONENTS = 5


class Located(NamedTuple):
    near: Mixture  # covers the binaries that come near the best
    around: Mixture  # and all that a better model might put ahead of them
    times: Range
    evaluations: int


def locate(
    problem: Problem,
    space: Space,
    rng: np.random.Generator,
    budget: int,
    report: Callable[[int, Draws], object],
    emphasis: Emphasis | None,
) -> Located:
    frequencies = np.geomspace(problem.minimum_frequency, problem.maximum_frequency, 200)
    amplitude, time_to_merger = (values[0] for values in chirp_track(space.lightest_binary(), frequencies))
    power = np.interp(frequencies, problem.frequencies, problem.inner_product_weights.sum(axis=0))
    power *= frequencies * amplitude**2
    highest = frequencies[np.searchsorted(np.cumsum(power), _POWER * power.sum())] if power.any() else np.inf
    aligned = replace(problem.below(highest), waveform="IMRPhenomXAS")
    likelihood = MarginalLikelihood(aligned, resolve(aligned, space.lightest_binary(), _SNR, _REFINEMENT), _EFFORT)
    sampler = Sampler(Target(space, likelihood).integrand(emphasis), rng)
    first_round = min(_first_round_size(space, frequencies, power, time_to_merger), budget // 3)
    sampler.seed(first_round // 4)
    if not _heavy_signal_in(sampler.history.draws().rows, space):
        sampler.seed(first_round - first_round // 4)
    if not np.isfinite(sampler.history.draws().ln_weights).any():
        raise UsageError(f"{problem.waveform} gives no signal in the band for the masses that the prior allows")
    for done, beta in enumerate(sampler.rounds(budget)):
        report(sampler.evaluations, draws := sampler.history.draws())
        if done >= _MOST_ROUNDS or (done and _peak_is_covered(draws.rows["ln_marginal"], beta)):
            break
    draws = sampler.history.draws()
    times = merger_times(problem, draws.rows, sampler.integrand.emphasised(draws))
    near = sampler.as_hint()
    return Located(near, _surroundings(draws, space, rng) or near, times, sampler.evaluations)


def _surroundings(draws: Draws, space: Space, rng: np.random.Generator) -> Mixture | None:
    """A fit to the prior, wherever ln L reaches a share of the best. None if the draws are too few to tell."""
    rows = np.flatnonzero(partly_matching(draws))
    if len(rows) < _NEAR_COUNT or not space.chirp_axes:
        return None
    ln_weights = draws.ln_weights[rows] - draws.rows["ln_marginal"][rows]
    points, weights = draws.points[rows], relative(tempering(ln_weights, _NEAR_COUNT) * ln_weights)
    chirps = fit(points[:, space.chirp_axes], weights, _COMPONENTS, rng)
    return chirps.beside(space.chirp_axes, single_gaussian(points, weights))


def _peak_is_covered(ln_likelihoods: Floats, beta: float) -> bool:
    """A faint signal must also be weighed against the noise's peaks, which is far cheaper here than later."""
    best = ln_likelihoods.max()
    if best < _CLEAR:
        return beta == 1
    return bool((ln_likelihoods > best - max(_NEAR, _NEAR_SHARE * best)).sum() >= _NEAR_COUNT)


def _heavy_signal_in(rows: Binaries, space: Space) -> bool:
    """Whether the best is clear and too heavy to need the dense draws that the lightest binaries do."""
    best = rows[rows["ln_marginal"].argmax()]
    return bool(best["ln_marginal"] > _CLEAR and best["chirp_mass"] > _HEAVY * space.ranges["chirp_mass"][0])


def _first_round_size(space: Space, frequencies: Floats, power: Floats, time_to_merger: Floats) -> int:
    """Enough prior draws that several land on any peak, however narrow in chirp mass; doubled for each freed axis."""
    if not power.any():
        return 2000
    scale = np.sqrt(power / power.sum())
    phase = 2 * np.pi * np.cumsum(time_to_merger * np.gradient(frequencies))
    free = np.column_stack([scale, scale * frequencies])  # a constant phase and a time shift cost nothing
    radians = np.linalg.norm(scale * phase - free @ np.linalg.lstsq(free, scale * phase)[0])
    lightest, heaviest = space.ranges["chirp_mass"]
    radians *= 5 / 3 * (1 - lightest / heaviest)  # the phase goes as chirp mass^(-5/3)
    return int(max(2000, _DRAWS_PER_RADIAN * radians) * 2 ** len(space.freed))
