"""The evidence at one (q, chi_eff), over the whole prior, or over any part of it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.checks import setup_faults
from gwaudit.analysis.evidence.correction import CORRECTION_SHARE, exact_correction, exact_posterior
from gwaudit.analysis.evidence.posterior import posterior_samples, sources_of
from gwaudit.analysis.evidence.problem import Point, Problem
from gwaudit.analysis.evidence.restriction import UNRESTRICTED, Restriction, restricted_space
from gwaudit.analysis.evidence.results import NOT_CONVERGED, EvidenceRun, Phase, RunningEstimate
from gwaudit.analysis.evidence.sampling.history import Draws
from gwaudit.analysis.evidence.sampling.mixture import Mixture
from gwaudit.analysis.evidence.sampling.weights import MeanWeight, estimate, relative, resample, spread_over, thin
from gwaudit.analysis.evidence.search import Search
from gwaudit.analysis.evidence.shares import mean_shares
from gwaudit.analysis.evidence.space import binary_density, in_plane
from gwaudit.analysis.evidence.waveforms import model
from gwaudit.analysis.priors.spins import SPIN_PRIORS

_OTHER_PRIOR_SHARE = 0.4  # of the proposal, against 1 for the spin prior in use
_FEWEST_EFFECTIVE = 200  # below this the error of the error is too large, whatever the target
# An inefficient proposal may well have missed a mode. It needs this over its efficiency in samples, up to a limit.
_WARINESS, _MOST_WARY = 70, 1200
_HEAVY_TAIL, _INEFFICIENT = 0.75, 0.05  # together the mark of a peak that was touched but never covered
KEPT_DRAWS = 8000
_INTEGRATION_ROUNDS = 2  # at the least
_MASS_RATIO_BINS = 15
# Of ln(exact / fast). Below it the two posteriors differ by under 0.003 nat, all parameters taken together.
_HARMLESS_SPREAD = 0.15
_SLOW_SAMPLES = 1500  # the most that a slow model is evaluated on


@dataclass(frozen=True, eq=False)
class PointTask:
    """At a point of the plane, the result is the mean of L over the prior conditioned on it. Anywhere else it is the
    integral of L times the whole prior over that part: dividing by its `PriorShare` makes it an evidence.

    `max_evaluations` counts binaries, the search included. With `exact`, every sample gets the exact likelihood.
    """

    problem: Problem
    point: Point
    seed: int
    target_error: float = 0.05
    max_evaluations: int = 600_000
    min_effective_samples: float = 0
    restriction: Restriction = UNRESTRICTED
    hints: tuple[Mixture, ...] = ()
    exact: bool = False


def run_point(task: PointTask, progress: Callable[[RunningEstimate], None] = lambda _: None) -> EvidenceRun:
    """Equal tasks give equal results. `progress` is called about once a second, and may raise to cancel."""
    rng = np.random.default_rng(task.seed)
    wanted_size = max(task.min_effective_samples, _FEWEST_EFFECTIVE)

    def report(phase: Phase, evaluations: int, result: MeanWeight) -> MeanWeight:
        progress(RunningEstimate(phase, evaluations, result.ln_mean, result.error))
        return result

    def searching(evaluations: int, draws: Draws) -> None:
        report("search", evaluations, estimate(draws.ln_weights, 0))

    def shortfall(draws: Draws) -> float:
        result = report("integrate", sampler.evaluations, sampler.result(draws))
        variance = (result.error / task.target_error) ** 2 / (1 - CORRECTION_SHARE**2)
        wary_size = min(_WARINESS * len(draws.rows) / max(result.effective_samples, 1), _MOST_WARY)
        return max(variance, max(wanted_size, wary_size) / max(result.effective_samples, 1))

    with threadpool_limits(1):
        space = restricted_space(sources_of(task.problem), task.point, task.restriction, rng)
        emphasis = partial(_with_other_spin_priors if in_plane(task.point) else _along_mass_ratio, task)
        sampler = Search(task.problem, space, rng, task.max_evaluations, searching, task.hints, emphasis).thoroughly()
        proposal = asdict(sampler.as_hint())
        draws = sampler.integrate(shortfall, task.max_evaluations, _INTEGRATION_ROUNDS)
        result = report("correct", sampler.evaluations, sampler.result(draws))
        evidence = conclude(
            task.problem, draws.rows, draws.ln_weights, result, task.target_error, rng, exact=task.exact
        )
    if not evidence.ln_evidence_error <= task.target_error or result.effective_samples < wanted_size:
        evidence.flags[NOT_CONVERGED] = (
            f"not converged after {sampler.evaluations:,} evaluations: the error is {evidence.ln_evidence_error:.2g} "
            f"against a target of {task.target_error:g}, from {result.effective_samples:.0f} effective samples"
        )
    elif result.tail_shape > _HEAVY_TAIL and evidence.efficiency < _INEFFICIENT:
        evidence.flags[NOT_CONVERGED] = (
            f"not converged after {sampler.evaluations:,} evaluations: a few draws carry so much of the weight (tail "
            f"shape {result.tail_shape:.2f}) that the error may be several times too small; lower `target_error`"
        )
    return replace(evidence, evaluations=sampler.evaluations, proposal=proposal)


def _along_mass_ratio(task: PointTask, draws: Draws) -> Floats:
    """The ridge thins towards unequal masses, and a proposal that follows the posterior alone never gets there."""
    edges = np.geomspace(*task.problem.prior.mass_ratio, _MASS_RATIO_BINS + 1)
    return spread_over(draws.rows["mass_ratio"], draws.ln_weights, edges)


def _with_other_spin_priors(task: PointTask, draws: Draws) -> Floats:
    """Weights that also cover the posterior under the other spin priors, so that it can be reweighted to them."""
    prior, weights, boost = task.problem.prior, relative(draws.ln_weights), np.ones(len(draws.rows))
    own = binary_density(prior, draws.rows, task.point)
    for name in SPIN_PRIORS.keys() - {prior.spins}:
        other = binary_density(prior.changed(spins=name), draws.rows, task.point)
        ratio = np.divide(other, own, out=np.zeros_like(own), where=own > 0)
        boost += _OTHER_PRIOR_SHARE * ratio * weights.sum() / (weights @ ratio + 1e-300)
    return np.asarray(draws.ln_weights + np.log(boost))


def conclude(
    problem: Problem,
    rows: Binaries,
    ln_weights: Floats,
    result: MeanWeight,
    target_error: float,
    rng: np.random.Generator,
    *,
    exact: bool = False,
) -> EvidenceRun:
    """Correct an estimate by the exact likelihood, draw its posterior and check the set-up against it."""
    weights = relative(ln_weights)
    correction, error, spread = exact_correction(rows, weights, problem, target_error, rng)
    sample_count = max(int(result.effective_samples), 100)
    exact_draws, exact_weights = rows[:0], weights[:0]
    if exact or problem.is_calibrated or spread > _HARMLESS_SPREAD:
        count = min(sample_count, _SLOW_SAMPLES) if model(problem.waveform).slow and not exact else sample_count
        exact_draws, exact_weights, samples = exact_posterior(rows, weights, count, problem, rng)
    else:
        samples = posterior_samples(rows[resample(weights, sample_count, rng)], problem, rng)
    kept, kept_weights = thin(weights / weights.sum(), KEPT_DRAWS, rng)
    return EvidenceRun(
        ln_evidence=result.ln_mean + correction,
        ln_evidence_error=float(np.hypot(result.error, error)),
        effective_samples=result.effective_samples,
        efficiency=result.effective_samples / len(rows),
        evaluations=len(rows),
        tail_shape=result.tail_shape,
        exact_correction=correction,
        exact_error=error,
        exact_spread=spread,
        flags=setup_faults(samples, problem),
        samples=samples,
        draws=rows[kept],
        weights=kept_weights,
        exact_draws=exact_draws,
        exact_weights=exact_weights,
        shares=mean_shares(samples, problem),
    )
