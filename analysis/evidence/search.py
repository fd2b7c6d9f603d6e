"""Finding the signal in a wide prior, and making the fast likelihood accurate where it lies."""

from collections.abc import Callable, Sequence

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.closure import ln_exact_over_fast
from gwaudit.analysis.evidence.fast.marginal import MarginalLikelihood
from gwaudit.analysis.evidence.fast.resolution import resolve
from gwaudit.analysis.evidence.posterior import COLUMNS, binaries_of, extrinsic_of, matched_snr
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.sampling.mixture import Mixture
from gwaudit.analysis.evidence.sampling.pool import Draws
from gwaudit.analysis.evidence.sampling.sampler import Emphasis, Sampler, Target
from gwaudit.analysis.evidence.sampling.weights import relative, resample
from gwaudit.analysis.evidence.space import Space, other_orientations
from gwaudit.analysis.evidence.waveforms import chirp_track

_SEARCH_SNR = 15.0
_DRAWS_PER_RADIAN = 12
TYPICAL = 96
_MOST_SEARCH_EFFORT, MOST_EFFORT = 1000, 10_000  # on the extrinsic average of one binary
_ROUNDS_BETWEEN_TUNINGS = 5
_CHECKED = 10
_ACCURACY = 0.12  # root mean square of ln(exact / fast)
_REFINEMENTS = (1.0, 1.4, 2.0, 3.0, 4.5)


class Integrand:
    """Prior weight times the averaged likelihood, at the sampler's coordinates."""

    def __init__(self, problem: Problem, space: Space) -> None:
        self._space = space
        self.likelihood = MarginalLikelihood(problem, resolve(problem, space.lightest_binary(), _SEARCH_SNR))

    def __call__(self, points: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        binaries, ln_values = self._space.binaries(points)
        allowed, rows = np.isfinite(ln_values), np.zeros((len(points), len(COLUMNS)))
        if allowed.any():
            rows[allowed] = evaluate(self.likelihood, binaries[allowed], rng)
        return ln_values + rows[:, COLUMNS.index("ln_marginal")], rows

    def learn(self, rows: Floats) -> None:
        self.likelihood.learn(extrinsic_of(rows))


def evaluate(likelihood: MarginalLikelihood, binaries: Floats, rng: np.random.Generator) -> Floats:
    """Rows of `COLUMNS`."""
    return np.column_stack([binaries, *likelihood(binaries, rng)])


def find_signal(
    problem: Problem,
    space: Space,
    rng: np.random.Generator,
    budget: int,
    report: Callable[[int, Draws], object],
    hints: Sequence[Mixture] = (),
    emphasis: Emphasis | None = None,
) -> Sampler:
    """A sampler that is ready to integrate."""
    integrand = Integrand(problem, space)
    sampler = Sampler(Target(space.dimensions, integrand, emphasis, other_orientations, integrand.learn), rng)
    first_round = min(_first_round_size(problem, space) // (4 if hints else 1), budget // 3)
    sampler.seed(first_round, hints)
    if not np.isfinite(sampler.pool.draws().ln_weights).any():
        raise UsageError(f"{problem.waveform} gives no signal in the band for the masses that the prior allows")
    sharpened_at, rounds = _SEARCH_SNR, 0

    def typical(draws: Draws) -> Floats:
        return draws.columns[resample(relative(draws.ln_weights), TYPICAL, rng)]

    def on_round(draws: Draws) -> None:
        nonlocal sharpened_at, rounds
        report(sampler.evaluations, draws)
        rows = typical(draws)
        if (snr := float(np.median(matched_snr(rows)))) > 1.2 * sharpened_at:
            # A loud signal needs a finer likelihood, and the coarse one may have passed over its best mode.
            integrand.likelihood, sharpened_at = sharpen(problem, rows, rng), snr
            integrand.likelihood.tune(binaries_of(rows), _MOST_SEARCH_EFFORT, rng)
            sampler.seed(min(first_round, max(budget - sampler.evaluations, 100)))
        elif rounds >= _ROUNDS_BETWEEN_TUNINGS:
            integrand.likelihood.tune(binaries_of(rows), _MOST_SEARCH_EFFORT, rng)
            rounds = 0
        rounds += 1

    sampler.search(budget, on_round)
    rows = typical(sampler.pool.draws())
    integrand.likelihood = sharpen(problem, rows, rng, integrand.likelihood)
    integrand.likelihood.tune(binaries_of(rows), MOST_EFFORT, rng)
    return sampler


def sharpen(
    problem: Problem, rows: Floats, rng: np.random.Generator, likelihood: MarginalLikelihood | None = None
) -> MarginalLikelihood:
    """A fast likelihood that matches the exact one at these posterior rows: the given one, if that does."""
    binaries, snr = binaries_of(rows), max(float(np.median(matched_snr(rows))), _SEARCH_SNR)
    best: tuple[float, MarginalLikelihood] | None = None
    for refinement in _REFINEMENTS:
        if best or not likelihood:
            likelihood = MarginalLikelihood(problem, resolve(problem, np.median(binaries, axis=0), snr, refinement))
        likelihood.focus(binaries[:32])
        likelihood.learn(extrinsic_of(rows))
        checked = evaluate(likelihood, binaries[:_CHECKED], rng)
        checked = checked[np.isfinite(checked).all(axis=1)]
        error = float(np.sqrt(np.mean(ln_exact_over_fast(checked, problem) ** 2))) if len(checked) else 0.0
        stalled = best is not None and refinement >= 2 and error > 0.7 * best[0]  # what is left is not the nodes'
        if best is None or error < best[0]:
            best = error, likelihood
        if error < _ACCURACY or stalled:
            break
    assert best
    return best[1]


def _first_round_size(problem: Problem, space: Space) -> int:
    """Enough prior draws that several land on any peak, however narrow in chirp mass."""
    binary = space.lightest_binary()
    frequencies = np.geomspace(problem.minimum_frequency, problem.maximum_frequency, 200)
    amplitude, time_to_merger = (values[0] for values in chirp_track(binary[None], frequencies))
    power = np.interp(frequencies, problem.frequencies, problem.inner_product_weights.sum(axis=0))
    scale = np.sqrt(power * frequencies) * amplitude
    if not scale.any():
        return 2000
    scale /= np.linalg.norm(scale)
    phase = 2 * np.pi * np.cumsum(time_to_merger * np.gradient(frequencies))
    free = np.column_stack([scale, scale * frequencies])  # a constant phase and a time shift cost nothing
    radians = np.linalg.norm(scale * phase - free @ np.linalg.lstsq(free, scale * phase)[0])
    radians *= 5 / 3 * (1 - space.chirp_mass[0] / space.chirp_mass[1])
    return int(max(2000, _DRAWS_PER_RADIAN * radians) * 2 ** (space.dimensions - 7))
