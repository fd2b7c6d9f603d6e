"""Finding the signal, by ever better likelihoods: aligned spins, then precession, then the whole model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.fast.marginal import MarginalLikelihood
from gwaudit.analysis.evidence.fast.resolution import resolve
from gwaudit.analysis.evidence.locating import locate
from gwaudit.analysis.evidence.merger_times import merger_times
from gwaudit.analysis.evidence.posterior import matched_snr
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.sampling.history import Draws
from gwaudit.analysis.evidence.sampling.integrand import Emphasis
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend
from gwaudit.analysis.evidence.sampling.sampler import Sampler
from gwaudit.analysis.evidence.sampling.weights import spread_over
from gwaudit.analysis.evidence.space import Space
from gwaudit.analysis.evidence.target import Target
from gwaudit.analysis.evidence.tuning import LEAST_SNR, MOST_EFFORT, TUNING_SAMPLES, refined, typical_binary
from gwaudit.analysis.evidence.waveforms import model

_QUICK_SNR, _QUICK_REFINEMENT = 5.0, 1.0  # a resolution that errs by about 0.3 in ln L
_NEARLY_THERE = 0.5  # an inverse temperature
_MOST_QUICK_ROUNDS = 6  # what takes longer is better learnt from the whole model
_AROUND_SHARE = 0.4
_UNLIKE = 1.2  # the scatter in ln L between the dominant harmonic and the whole model, beyond which it misleads
_IN_PLANE_EDGES = np.geomspace(0.04, 1, 9)  # of the first spin
_MOST_SEARCH_EFFORT = 1000  # extrinsic draws for one binary; the search can bear more noise
_ROUNDS_BETWEEN_TUNINGS = 5
# A rough search ends when the ln L of the binary of this rank has gained less than so much in so many rounds.
_PEAK_RANK, _ROUGH_GAIN, _ROUGH_ROUNDS = 10, 0.5, 3


def quick_model(name: str, harmonics: bool) -> str:
    """The model to search with. The dominant harmonic alone costs a fifth, and holds most of a signal's power."""
    described = model(name)
    if described.slow or (described.harmonics and not harmonics):
        return ("IMRPhenomXPHM" if harmonics else "IMRPhenomXP") if described.precessing else "IMRPhenomXAS"
    return name


def _along_in_plane_spin(emphasis: Emphasis, draws: Draws) -> Floats:
    """A model unlike the one searched with may raise a peak on a flank that the search left nearly empty."""
    return spread_over(draws.rows["a_1"] * np.sin(draws.rows["tilt_1"]), emphasis(draws), _IN_PLANE_EDGES)


class Search:
    """It starts from `hints`, or else from the whole space, and stops once half of `max_evaluations` is spent.

    The dominant harmonic leads until the signal proves loud or the proposal has settled.
    """

    def __init__(
        self,
        problem: Problem,
        space: Space,
        rng: np.random.Generator,
        max_evaluations: int,
        report: Callable[[int, Draws], object] = lambda *_: None,
        hints: Sequence[Mixture] = (),
        emphasis: Emphasis | None = None,
    ) -> None:
        self._problem, self._rng, self._report = problem, rng, report
        self._budget, self._refined_at, self._untuned_rounds = max_evaluations // 2, LEAST_SNR, 0
        self._restart, spent, times = (hints, 1), 0, None  # where a loud signal's search begins again, and its rounds
        if not hints:
            near, around, times, spent = locate(problem, space, rng, self._budget, report, emphasis)
            hints, self._restart = [blend([(1.0, near), (_AROUND_SHARE, around)])], ([around], 2)
        quick = replace(problem, waveform=quick_model(problem.waveform, harmonics=False))
        typical = typical_binary(space.binaries(blend([(1.0, hint) for hint in hints]).draw(TUNING_SAMPLES, rng))[0])
        resolution = resolve(quick, typical, _QUICK_SNR, _QUICK_REFINEMENT, times)
        self._target = Target(space, MarginalLikelihood(quick, resolution))
        self._sampler = Sampler(self._target.integrand(emphasis), rng, spent)
        self._sampler.follow(hints)

    def roughly(self) -> Sampler:
        """A sampler that has only found the peak: it stops once the best binaries no longer improve."""
        peaks: list[float] = []
        for beta in self._sampler.rounds(self._budget, self._between_rounds):
            peaks.append(float(np.sort(self._sampler.history.draws().rows["ln_marginal"])[-_PEAK_RANK:][0]))
            patience = 1 if beta > _NEARLY_THERE else _ROUGH_ROUNDS
            if beta == 1 or (len(peaks) > patience and peaks[-1] < peaks[-1 - patience] + _ROUGH_GAIN):
                break
        return self._sampler

    def thoroughly(self) -> Sampler:
        """A sampler that is ready to integrate the whole model's likelihood over the space."""
        sampler = self._sampler
        for done, beta in enumerate(sampler.rounds(self._budget, self._between_rounds), 1):
            if beta == 1 or (done >= _MOST_QUICK_ROUNDS and beta > _NEARLY_THERE):
                break
        rows, loud = self._samples(), self._refined_at > LEAST_SNR
        self._refine(rows, _MOST_SEARCH_EFFORT, keep=loud)
        change = self._target.likelihood(rows, self._rng)["ln_marginal"] - rows["ln_marginal"]
        if not np.isfinite(change).any():
            raise UsageError(f"{self._problem.waveform} cannot generate any of the binaries that fit the data")
        unlike = np.std(np.maximum(change - np.median(change[np.isfinite(change)]), -10)) > _UNLIKE
        if unlike and self._target.likelihood.precessing:
            sampler.integrand = self._target.integrand(partial(_along_in_plane_spin, sampler.integrand.emphasised))
        (sampler.start_afresh if unlike else sampler.pilot)()
        before = sampler.evaluations
        sampler.settle(self._budget, self._between_rounds)
        if unlike or sampler.evaluations > before or self._refined_at > LEAST_SNR:  # it has moved, or is sharp
            self._refine(self._samples(), MOST_EFFORT, keep=True)
        return sampler

    def _between_rounds(self) -> None:
        self._report(self._sampler.evaluations, self._sampler.history.draws())
        rows = self._samples()
        if (snr := float(np.median(matched_snr(rows)))) > 1.2 * self._refined_at:
            # A loud signal needs a finer likelihood, and the coarse one may have passed over its best mode.
            self._refined_at = snr
            self._refine(rows, _MOST_SEARCH_EFFORT, keep=False)
            self._sampler.follow(*self._restart)
        elif self._untuned_rounds >= _ROUNDS_BETWEEN_TUNINGS:
            self._target.likelihood.tune(rows, _MOST_SEARCH_EFFORT, self._rng)
            self._untuned_rounds = 0
        self._untuned_rounds += 1

    def _samples(self) -> Binaries:
        return self._sampler.history.draws().resampled(TUNING_SAMPLES, self._rng)

    def _refine(self, rows: Binaries, effort: int, keep: bool) -> None:
        """With `keep`, the present likelihood stays if it is accurate and its times hold all that was found."""
        draws, present = self._sampler.history.draws(), self._target.likelihood
        found = partial(merger_times, self._problem, draws.rows, self._sampler.integrand.emphasised(draws))
        (first, last), (start, end) = found(margin=0), present.times
        kept = present if keep and start <= first and last <= end else None
        self._target.likelihood = refined(self._problem, rows, effort, self._rng, kept, found())
