"""One row of the map: the evidence against chi_eff at one mass ratio, from a single set of importance samples."""

from dataclasses import asdict, dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.checks import setup_faults
from gwaudit.analysis.evidence.correction import CORRECTION_SHARE, exact_correction
from gwaudit.analysis.evidence.posterior import posterior_samples
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.results import NOT_CONVERGED
from gwaudit.analysis.evidence.sampling.history import Draws
from gwaudit.analysis.evidence.sampling.mixture import Mixture
from gwaudit.analysis.evidence.sampling.weights import relative, spread_over, tail_allowance, tail_shape
from gwaudit.analysis.evidence.search import Search
from gwaudit.analysis.evidence.space import Space
from gwaudit.analysis.priors.binary import Range

RELEVANT_DEPTH = 6.0  # in ln Z below the map's best; deeper strips are held to a looser error
_RIDGE_DEPTH = 1.0  # in ln Z below the strip's best; the target error holds down to here
_EFFORT_BINS, _EFFORT_FLOOR = 40, 0.04
_MAX_EVALUATIONS, _CHECKED_SAMPLES = 300_000, 1000
_MARGIN = 0.04  # sampled beyond each end of the map, and the widest kernel
_BINS = 2048  # in chi_eff: far finer than any kernel
_KERNELS_PER_SIGMA = 2.5  # widens a Gaussian ridge by 1.3%


@dataclass(frozen=True, eq=False)
class Profile:
    """Z(chi_eff): weights and their squares in narrow bins, read through a triangular kernel of half-width `width`."""

    chi_eff: Floats
    sums: Floats
    squares: Floats
    ln_scale: float
    width: float
    allowance: float  # on the standard error, for the weights' tail
    ridge_centre: float  # the median chi_eff of the evidence within the map's range
    ridge_width: float  # half its central 68%

    def at(self, chi_eff: Floats) -> tuple[Floats, Floats]:
        """ln Z and its error; -inf and inf where nothing was drawn, and beyond the bins."""
        kernel = np.maximum(1 - np.abs(chi_eff[:, None] - self.chi_eff) / self.width, 0)
        kernel *= kernel.max(axis=1, keepdims=True) > 1 - 2 * (self.chi_eff[1] - self.chi_eff[0]) / self.width
        total, square = kernel @ self.sums, kernel**2 @ self.squares
        with np.errstate(divide="ignore", invalid="ignore"):
            ln_evidence = np.log(total / kernel.sum(axis=1)) + self.ln_scale
            error = self.allowance * np.where(square > 0, np.sqrt(square) / total, 1.0)
        return np.where(total > 0, ln_evidence, -np.inf), np.where(total > 0, error, np.inf)


def profile_of(chi_eff: Floats, ln_weights: Floats, span: Range, wanted: Range, limit: float = 1.0) -> Profile:
    """Bins beyond the `limit` that the spins set on |chi_eff| are dropped, or they would count as zero likelihood."""
    weights = relative(ln_weights)
    bins = np.clip(((chi_eff - span[0]) / (span[1] - span[0]) * _BINS).astype(np.int64), 0, _BINS - 1)
    step = (span[1] - span[0]) / _BINS
    centres = span[0] + step * (np.arange(_BINS, dtype=np.float64) + 0.5)
    sums, squares = (np.bincount(bins, values, _BINS).astype(np.float64) for values in (weights, weights**2))
    cumulative = np.cumsum(sums * ((wanted[0] <= centres) & (centres <= wanted[1])))
    low, middle, high = centres[np.searchsorted(cumulative, cumulative[-1] * np.array([0.16, 0.5, 0.84]))]
    ridge_width = float(max(high - low, centres[1] - centres[0]) / 2)
    width = float(np.clip(ridge_width / _KERNELS_PER_SIGMA, 3 * step, _MARGIN))
    ln_scale = float(ln_weights.max() + np.log(_BINS / len(weights)))
    kept, allowance = np.abs(centres) < limit, tail_allowance(tail_shape(weights))
    return Profile(centres[kept], sums[kept], squares[kept], ln_scale, width, allowance, middle, ridge_width)


@dataclass(frozen=True, eq=False)
class Strip(Profile):
    mass_ratio: float
    exact_error: float
    error: float  # of the sum over chi_eff
    evaluations: int
    flags: dict[str, str]
    proposal: dict[str, Floats]  # the fields of the `Mixture` that its neighbours start from


@dataclass(frozen=True, eq=False)
class StripTask:
    problem: Problem
    mass_ratio: float
    chi_eff: Range
    chirp_mass: Range  # the same for every strip, so that proposals carry over
    seed: tuple[int, ...]
    target_error: float
    hints: tuple[Mixture, ...] = ()
    best_ln_evidence: float = -np.inf


def run_strip(task: StripTask) -> Strip:
    rng, problem, limit = np.random.default_rng(task.seed), task.problem, max(task.problem.prior.spin_limits)
    span = (max(task.chi_eff[0] - _MARGIN, -limit), min(task.chi_eff[1] + _MARGIN, limit))
    ranges = {"mass_ratio": (task.mass_ratio, task.mass_ratio), "chi_eff": span, "chirp_mass": task.chirp_mass}
    own_limit = float(problem.prior.largest_chi_eff(np.array(task.mass_ratio)))

    def profile(draws: Draws) -> Profile:
        return profile_of(draws.rows["chi_eff"], draws.ln_weights, span, task.chi_eff, own_limit)

    def emphasis(draws: Draws) -> Floats:
        edges = np.linspace(*span, _EFFORT_BINS + 1)
        inside = (edges[1:] > task.chi_eff[0]) & (edges[:-1] < task.chi_eff[1])
        return spread_over(draws.rows["chi_eff"], draws.ln_weights, edges, inside, _EFFORT_FLOOR)

    with threadpool_limits(1):
        space = Space(problem.prior, ranges, reference_frequency=problem.reference_frequency)
        sampler = Search(problem, space, rng, _MAX_EVALUATIONS, hints=task.hints, emphasis=emphasis).thoroughly()
        draws = sampler.integrate(lambda draws: _shortfall(profile(draws), task), _MAX_EVALUATIONS)
        correction, exact_error, _ = exact_correction(
            draws.rows, relative(draws.ln_weights), problem, task.target_error, rng
        )
        flags = setup_faults(posterior_samples(draws.resampled(_CHECKED_SAMPLES, rng), problem, rng), problem)
    found = profile(draws)
    if _shortfall(found, task) > 1:
        flags[NOT_CONVERGED] = f"not converged after {sampler.evaluations:,} evaluations"
    return Strip(
        **vars(replace(found, ln_scale=found.ln_scale + correction)),
        mass_ratio=task.mass_ratio,
        exact_error=exact_error,
        error=float(np.hypot(sampler.result(draws).error, exact_error)),
        evaluations=sampler.evaluations,
        flags=flags,
        proposal=asdict(sampler.as_hint()),
    )


def _shortfall(profile: Profile, task: StripTask) -> float:
    ln_evidence, error = profile.at(np.linspace(*task.chi_eff, 400))
    peak = ln_evidence.max()
    slack = np.clip((task.best_ln_evidence - peak) / RELEVANT_DEPTH, 1, 3) if np.isfinite(peak) else 1
    on_ridge = error[ln_evidence >= peak - _RIDGE_DEPTH]
    return float(np.mean(on_ridge**2) / (slack * task.target_error) ** 2 / (1 - CORRECTION_SHARE**2))
