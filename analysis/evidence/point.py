"""The evidence at one (q, chi_eff), or over the whole prior."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.checks import setup_faults
from gwaudit.analysis.evidence.closure import close
from gwaudit.analysis.evidence.posterior import COLUMNS, posterior_samples
from gwaudit.analysis.evidence.problem import Point, Problem
from gwaudit.analysis.evidence.results import NOT_CONVERGED, Evidence, Progress
from gwaudit.analysis.evidence.sampling.pool import Draws
from gwaudit.analysis.evidence.sampling.weights import Estimate, estimate, relative, resample, thin
from gwaudit.analysis.evidence.search import find_signal
from gwaudit.analysis.evidence.space import Space, binary_density
from gwaudit.analysis.evidence.spins import SPIN_PRIORS

CLOSURE_SHARE = 0.3  # of the target error; the sampler has the rest, in quadrature
_OTHER_PRIOR_SHARE = 0.4
_FEWEST_EFFECTIVE = 200  # below this the error of the error is too large, whatever the target
_BASIS_ROWS = 8000


@dataclass(frozen=True, eq=False)
class PointTask:
    """`point` is None to leave q and chi_eff free. `max_evaluations` counts binaries, the search included."""

    problem: Problem
    point: Point | None
    seed: int
    target_error: float = 0.05
    max_evaluations: int = 600_000
    min_effective_samples: float = 0

    def __post_init__(self) -> None:
        if not self.target_error > 0 or self.max_evaluations < 1000:
            raise UsageError("target_error must be positive and max_evaluations at least 1000")
        if self.point and (cause := self.problem.prior.forbids(self.point.mass_ratio, self.point.chi_eff)):
            raise UsageError(f"the prior forbids this point: {cause}")


def run_point(task: PointTask, progress: Callable[[Progress], None] | None = None) -> Evidence:
    """Equal tasks give equal results. `progress` is called about once a second, and may raise to cancel."""
    rng = np.random.default_rng(task.seed)
    wanted_size = max(task.min_effective_samples, _FEWEST_EFFECTIVE)

    def report(phase: str, evaluations: int, draws: Draws) -> Estimate:
        result = estimate(draws.ln_weights)
        if progress:
            progress(Progress(phase, evaluations, result.ln_mean, result.error))
        return result

    def shortfall(draws: Draws) -> float:
        result = report("integrate", sampler.evaluations, draws)
        variance = (result.error / task.target_error) ** 2 / (1 - CLOSURE_SHARE**2)
        return max(variance, wanted_size / max(result.effective_samples, 1))

    with threadpool_limits(1):
        space = Space.at(task.problem.prior, task.point)
        emphasis = partial(_with_other_spin_priors, space) if task.point else None
        sampler = find_signal(
            task.problem, space, rng, task.max_evaluations // 2, partial(report, "search"), (), emphasis
        )
        draws = sampler.integrate(shortfall, task.max_evaluations)
        result = report("close", sampler.evaluations, draws)
        tolerance = CLOSURE_SHARE * task.target_error
        evidence = conclude(task.problem, draws.columns, draws.ln_weights, result, tolerance, sampler.evaluations, rng)
    if not evidence.ln_evidence_error <= task.target_error or result.effective_samples < wanted_size:
        evidence.flags[NOT_CONVERGED] = (
            f"not converged after {sampler.evaluations:,} evaluations: the error is {evidence.ln_evidence_error:.2g} "
            f"against a target of {task.target_error:g}, from {result.effective_samples:.0f} effective samples"
        )
    return evidence


def _with_other_spin_priors(space: Space, points: Floats, ln_weights: Floats) -> Floats:
    """Weights that also cover the posterior under the other spin priors, so that it can be reweighted to them."""
    binaries = space.binaries(points)[0]
    own, weights = binary_density(space.prior, binaries, False), relative(ln_weights)
    boost = np.ones(len(points))
    for name in SPIN_PRIORS.keys() - {space.prior.spins}:
        other = binary_density(replace(space.prior, spins=name), binaries, False)
        ratio = np.divide(other, own, out=np.zeros_like(own), where=own > 0)
        boost += _OTHER_PRIOR_SHARE * ratio * weights.sum() / (weights @ ratio + 1e-300)
    return np.asarray(ln_weights + np.log(boost))


def conclude(
    problem: Problem,
    rows: Floats,
    ln_weights: Floats,
    result: Estimate,
    tolerance: float,
    evaluations: int,
    rng: np.random.Generator,
) -> Evidence:
    """Close an estimate with the exact likelihood, draw its posterior and check the set-up against it."""
    weights = relative(ln_weights)
    closure = close(rows, weights, problem, tolerance, rng)
    samples = posterior_samples(rows[resample(weights, max(int(result.effective_samples), 100), rng)], problem, rng)
    kept, kept_weights = thin(weights / weights.sum(), _BASIS_ROWS, rng)
    return Evidence(
        ln_evidence=result.ln_mean + closure.correction,
        ln_evidence_error=float(np.hypot(result.error, closure.error)),
        effective_samples=result.effective_samples,
        efficiency=result.effective_samples / len(rows),
        evaluations=evaluations,
        tail_shape=result.tail_shape,
        exact_correction=closure.correction,
        exact_spread=closure.spread,
        flags=setup_faults(samples, problem),
        samples=samples,
        basis=dict(zip(COLUMNS, rows[kept].T.copy(), strict=True)) | {"weight": kept_weights},
    )
