"""One search of the whole prior, which the segment's length, the noise fit, the glitch test and later runs share."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.evidence.posterior import posterior_samples
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.results import Parameters
from gwaudit.analysis.evidence.sampling.mixture import Mixture
from gwaudit.analysis.evidence.sampling.weights import relative, resample
from gwaudit.analysis.evidence.search import Search
from gwaudit.analysis.evidence.shares import signals
from gwaudit.analysis.evidence.space import Space

_SAMPLES, _BEST = 1500, 64


@dataclass(frozen=True, eq=False)
class Scout:
    """A rough posterior with every parameter free, equally weighted."""

    waveform: str
    samples: Parameters
    proposal: dict[str, Floats]  # the fields of the `Mixture` that its search ended with

    @property
    def snr(self) -> float:
        return float(np.median(self.samples["network_matched_filter_snr"]))

    @property
    def hint(self) -> Mixture:
        """For a `Search`, over the whole prior."""
        return Mixture(**self.proposal)


@dataclass(frozen=True, eq=False)
class ScoutTask:
    problem: Problem
    seed: int
    max_evaluations: int
    earlier: Scout | None = None  # of similar data, to start from


def run_scout(task: ScoutTask, progress: Callable[[int], None] = lambda _: None) -> Scout:
    """Equal tasks give equal results. `progress` is told the number of binaries tried, and may raise to cancel."""
    rng, problem = np.random.default_rng(task.seed), task.problem
    with threadpool_limits(1):
        space = Space.at(problem.prior, {}, problem.reference_frequency)
        hints = [task.earlier.hint] if task.earlier else []
        sampler = Search(problem, space, rng, task.max_evaluations, lambda tried, _: progress(tried), hints).roughly()
        draws = sampler.history.draws()
        chosen = resample(relative(draws.ln_weights), _SAMPLES, rng)
        samples = posterior_samples(draws.rows[chosen], problem, rng)
    return Scout(problem.waveform, samples, asdict(sampler.as_hint()))


def mean_signals(scout: Scout, problem: Problem) -> Complexes:
    """By detector and frequency: the mean signal of the scout's best samples, or none if that fits these data worse.

    The one best sample fits more of the noise, and differently for each seed.
    """
    best = np.unique(scout.samples["log_likelihood"], return_index=True)[1][-_BEST:]
    samples = {name: values[best] for name, values in scout.samples.items()}
    strain, weights = np.array([detector.strain for detector in problem.detectors]), problem.inner_product_weights
    nothing = np.zeros_like(strain)
    mean = sum(signals(samples, replace(problem, waveform=scout.waveform), len(best)), nothing) / len(best)
    return min(nothing, mean, key=lambda signal: float((np.abs(strain - signal) ** 2 * weights).sum()))
