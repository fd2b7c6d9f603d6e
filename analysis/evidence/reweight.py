"""A finished evidence under another PSD, waveform model or prior, from the binaries that it already drew.

Sky, time, polarisation, phase and distance are marginalised over afresh, so a model with other conventions for time and
phase, or another distance prior, costs no efficiency.
"""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.point import conclude
from gwaudit.analysis.evidence.problem import Point, Problem
from gwaudit.analysis.evidence.restriction import UNRESTRICTED, Restriction
from gwaudit.analysis.evidence.results import NOT_CONVERGED, TOO_FEW_SAMPLES, EvidenceRun
from gwaudit.analysis.evidence.sampling.weights import effective_size, estimate, resample, thin
from gwaudit.analysis.evidence.search import Search
from gwaudit.analysis.evidence.space import DISTANCE, Space, binary_density, in_plane
from gwaudit.analysis.evidence.tuning import MOST_EFFORT, TUNING_SAMPLES, refined
from gwaudit.analysis.evidence.waveforms import model

FEWEST_EFFECTIVE = 100
_UNSEEN_SHARE = 0.01  # of the evidence that may lie where the baseline's prior never went
_PRIOR_DRAWS = 2000
SLOW_ROWS = 1500  # binaries that a slow model is evaluated on


@dataclass(frozen=True, eq=False)
class ReweightTask:
    """`baseline` is the evidence of `problem` at `point`."""

    problem: Problem
    point: Point
    baseline: EvidenceRun
    new_problem: Problem
    seed: int
    restriction: Restriction = UNRESTRICTED
    slow_rows: int = SLOW_ROWS
    exact: bool = False


def _out_of_reach(task: ReweightTask) -> str:
    """Why the baseline's draws cannot serve, as far as the settings alone tell; empty if they may."""
    old, new = task.problem, task.new_problem
    used = {detector.name: np.isfinite(detector.psd) for detector in new.detectors}
    if any((np.isfinite(detector.psd) & ~used.get(detector.name, np.False_)).any() for detector in old.detectors):
        return "less data allow binaries that the baseline never drew"
    if (np.array(new.prior.spin_limits) > old.prior.spin_limits).any():
        return "the new prior admits spins that the baseline's prior excluded"
    general = task.restriction.bounds or (task.point and not in_plane(task.point))
    if general and model(old.waveform).precessing != model(new.waveform).precessing:
        return "only one of the two waveforms precesses"
    (near, far), (old_near, old_far) = new.prior.luminosity_distance, old.prior.luminosity_distance
    if DISTANCE in task.restriction.roots and (near < old_near or far > old_far):
        return "the new prior admits distances that the baseline's prior excluded"
    return ""


def run_reweight(task: ReweightTask) -> EvidenceRun:
    """The result's `efficiency` is the share of the baseline's effective samples that survive."""
    rng, baseline = np.random.default_rng(task.seed), task.baseline
    affordable = task.slow_rows if model(task.new_problem.waveform).slow else len(baseline.draws)
    if cause := _out_of_reach(task):
        return _refused(baseline, cause)
    with threadpool_limits(1):
        rows, ln_weights = _reweighted(task, affordable, rng)
        if not np.isfinite(ln_weights).any():
            return _refused(baseline, "none of the baseline's samples is allowed under the new settings")
        # Draws that the baseline thinned away count as zeros, since the kept ones carry their weight.
        draws = max(round(baseline.effective_samples / baseline.efficiency), len(rows))
        ln_weights += baseline.ln_evidence - baseline.exact_correction + np.log(draws)
        result = estimate(np.pad(ln_weights, (0, draws - len(rows)), constant_values=-np.inf), fixed=0)
        evidence = conclude(task.new_problem, rows, ln_weights, result, max(result.error, 0.05), rng, exact=task.exact)
        if result.effective_samples < FEWEST_EFFECTIVE:
            evidence.flags[TOO_FEW_SAMPLES] = (
                f"only {result.effective_samples:.0f} effective samples remain, and {FEWEST_EFFECTIVE} are needed"
            )
        elif _reaches_beyond_old_prior(task, rng):
            evidence.flags[TOO_FEW_SAMPLES] = (
                "the new prior admits masses that fit the data and that the baseline's prior excluded"
            )
    if NOT_CONVERGED in baseline.flags:
        evidence.flags[NOT_CONVERGED] = f"the baseline was {baseline.flags[NOT_CONVERGED]}"
    available = effective_size(thin(baseline.weights, affordable, rng)[1])
    return replace(evidence, efficiency=min(result.effective_samples / available, 1.0))


def _refused(baseline: EvidenceRun, cause: str) -> EvidenceRun:
    nothing = baseline.draws[:0], baseline.weights[:0]
    return EvidenceRun(np.nan, np.nan, 0.0, 0.0, 0, 0.0, 0.0, 0.0, 0.0, {TOO_FEW_SAMPLES: cause}, {}, *nothing)


def _reweighted(task: ReweightTask, affordable: int, rng: np.random.Generator) -> tuple[Binaries, Floats]:
    """The baseline's rows under the new problem, with ln weights that sum to new evidence over old."""
    rows, weights = task.baseline.draws, task.baseline.weights
    old, new = (binary_density(problem.prior, rows, task.point) for problem in (task.problem, task.new_problem))
    allowed = (old > 0) & (new > 0)
    rows, weights = rows[allowed], weights[allowed] * new[allowed] / old[allowed]
    if not allowed.any() or _same_marginal_likelihood(task.problem, task.new_problem):
        return rows, np.log(weights)
    kept, weights = thin(weights, affordable, rng)
    rows = rows[kept]
    likelihood = refined(task.new_problem, rows[resample(weights, TUNING_SAMPLES, rng)], MOST_EFFORT, rng)
    new_rows = likelihood(rows, rng)
    return new_rows, np.log(weights) + new_rows["ln_marginal"] - rows["ln_marginal"]


def _same_marginal_likelihood(old: Problem, new: Problem) -> bool:
    def settings(problem: Problem) -> tuple[object, ...]:
        prior = problem.prior
        scalars = [value for name, value in vars(problem).items() if name not in ("detectors", "prior")]
        data = [(item.name, item.strain.tobytes(), item.psd.tobytes()) for item in problem.detectors]
        distances = prior.distance_weight(np.array(prior.luminosity_distance, dtype=float)).tolist()
        return scalars, data, distances, prior.luminosity_distance, prior.time_window

    return settings(old) == settings(new)


def _reaches_beyond_old_prior(task: ReweightTask, rng: np.random.Generator) -> bool:
    """Whether the new posterior has weight outside the old prior. If the prior grew, a search finds out."""
    old, space = task.problem.prior, Space.at(task.new_problem.prior, task.point, task.new_problem.reference_frequency)
    binaries, ln_weights = space.binaries(rng.standard_normal((_PRIOR_DRAWS, len(space.axes))))
    if binary_density(old, binaries[np.isfinite(ln_weights)], task.point).all():
        return False
    if task.restriction.bounds:
        return True
    found = Search(task.new_problem, space, rng, 200_000).thoroughly().history.draws().resampled(_PRIOR_DRAWS, rng)
    return bool(np.mean(binary_density(old, found, task.point) == 0) > _UNSEEN_SHARE)
