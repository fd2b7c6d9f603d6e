"""One row of the map: the evidence against chi_eff at one mass ratio, from a single set of importance samples."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.checks import setup_faults
from gwaudit.analysis.evidence.closure import close
from gwaudit.analysis.evidence.point import CLOSURE_SHARE
from gwaudit.analysis.evidence.posterior import posterior_samples
from gwaudit.analysis.evidence.priors import Range
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.profile import MARGIN, Profile, profile_of
from gwaudit.analysis.evidence.results import NOT_CONVERGED
from gwaudit.analysis.evidence.sampling.mixture import Mixture
from gwaudit.analysis.evidence.sampling.pool import Draws
from gwaudit.analysis.evidence.sampling.weights import estimate, relative, resample
from gwaudit.analysis.evidence.search import find_signal
from gwaudit.analysis.evidence.space import Space

RELEVANT_DEPTH = 6.0  # in ln Z below the map's best; deeper strips are held to a looser error
_RIDGE_DEPTH = 1.0  # in ln Z below the strip's best; the target error holds down to here
_EFFORT_BINS = 40
_EFFORT_POWER, _EFFORT_FLOOR = 0.4, 0.04
_SAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Strip:
    """A finished strip: a `Profile`, its errors and faults, and the proposal that its neighbours start from."""

    mass_ratio: float
    chi_eff: Floats
    sums: Floats
    squares: Floats
    ln_scale: float
    width: float
    allowance: float
    closure_error: float
    error: float  # of the sum over chi_eff
    evaluations: int
    flags: dict[str, str]
    shares: Floats
    means: Floats
    covariances: Floats

    @property
    def profile(self) -> Profile:
        return Profile(self.chi_eff, self.sums, self.squares, self.ln_scale, self.width, self.allowance)

    @property
    def proposal(self) -> Mixture:
        return Mixture(self.shares, self.means, self.covariances)


@dataclass(frozen=True, eq=False)
class StripTask:
    key: str
    problem: Problem
    mass_ratio: float
    chi_eff: Range
    chirp_mass: Range  # the same for every strip, so that proposals carry over
    seed: tuple[int, ...]
    target_error: float
    hints: tuple[Mixture, ...] = ()
    best_ln_evidence: float = -np.inf
    max_evaluations: int = 300_000


def run_strip(task: StripTask) -> Strip:
    rng, problem, limit = np.random.default_rng(task.seed), task.problem, task.problem.prior.spin_magnitude
    span = (max(task.chi_eff[0] - MARGIN, -limit), min(task.chi_eff[1] + MARGIN, limit))
    space = Space(problem.prior, (task.mass_ratio, task.mass_ratio), span, task.chirp_mass)

    def profile(draws: Draws) -> Profile:
        return profile_of(space.chi_eff_at(draws.points), draws.ln_weights, span, task.chi_eff)

    def emphasis(points: Floats, ln_weights: Floats) -> Floats:
        return _spread_effort(space.chi_eff_at(points), ln_weights, span, task.chi_eff)

    with threadpool_limits(1):
        sampler = find_signal(problem, space, rng, task.max_evaluations // 2, lambda *_: None, task.hints, emphasis)
        draws = sampler.integrate(lambda draws: _shortfall(profile(draws), task), task.max_evaluations)
        weights = relative(draws.ln_weights)
        closure = close(draws.columns, weights, problem, CLOSURE_SHARE * task.target_error, rng)
        flags = setup_faults(posterior_samples(draws.columns[resample(weights, _SAMPLES, rng)], problem, rng), problem)
    found, proposal = profile(draws), sampler.proposal.fitted
    if _shortfall(found, task) > 1:
        flags[NOT_CONVERGED] = f"not converged after {sampler.evaluations:,} evaluations"
    return Strip(
        mass_ratio=task.mass_ratio,
        chi_eff=found.chi_eff,
        sums=found.sums,
        squares=found.squares,
        ln_scale=found.ln_scale + closure.correction,
        width=found.width,
        allowance=found.allowance,
        closure_error=closure.error,
        error=float(np.hypot(estimate(draws.ln_weights).error, closure.error)),
        evaluations=sampler.evaluations,
        flags=flags,
        shares=proposal.shares,
        means=proposal.means,
        covariances=proposal.covariances,
    )


def _shortfall(profile: Profile, task: StripTask) -> float:
    ln_evidence, error = profile.at(np.linspace(*task.chi_eff, 400))
    peak = ln_evidence.max()
    slack = np.clip((task.best_ln_evidence - peak) / RELEVANT_DEPTH, 1, 3) if np.isfinite(peak) else 1
    on_ridge = error[ln_evidence >= peak - _RIDGE_DEPTH]
    return float(np.mean(on_ridge**2) / (slack * task.target_error) ** 2 / (1 - CLOSURE_SHARE**2))


def _spread_effort(chi_eff: Floats, ln_weights: Floats, span: Range, wanted: Range) -> Floats:
    """Weights under which every chi_eff gets some draws, and those with more evidence get more."""
    edges = np.linspace(*span, _EFFORT_BINS + 1)
    bins = np.clip(np.digitize(chi_eff, edges) - 1, 0, _EFFORT_BINS - 1)
    ln_sums = np.full(_EFFORT_BINS, -1e300)
    np.logaddexp.at(ln_sums, bins, ln_weights)
    inside = (edges[1:] > wanted[0]) & (edges[:-1] < wanted[1])
    ln_effort = np.clip(_EFFORT_POWER * (ln_sums - ln_sums[inside].max()), np.log(_EFFORT_FLOOR), 0)
    return np.asarray(ln_weights + (ln_effort - ln_sums)[bins])
