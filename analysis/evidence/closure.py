"""Closing with the exact likelihood: Z(exact) = Z(fast) x the mean of exact / fast over the fast posterior."""

from dataclasses import dataclass

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.fast.distance import distance_table, ln_mean_likelihood, look_up
from gwaudit.analysis.evidence.likelihood import ExactLikelihood
from gwaudit.analysis.evidence.posterior import column, matched_snr, parameters_at_unit_distance
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.sampling.weights import relative, resample

_FEWEST, _MOST = 32, 1000


@dataclass(frozen=True)
class Closure:
    correction: float
    error: float
    spread: float


def ln_exact_over_fast(rows: Floats, problem: Problem) -> Floats:
    """At each row's own sky position, time, polarisation and phase, with both sides averaged over distance."""
    exact, parameters = ExactLikelihood(problem), parameters_at_unit_distance(rows, problem)
    overlap, power = np.zeros(len(rows)), np.full(len(rows), 1e-30)
    for index in range(len(rows)):
        try:
            overlap[index], power[index] = exact.inner_products({name: parameters[name][index] for name in parameters})
        except RuntimeError:  # the model has no waveform here
            continue
    table, amplitudes = distance_table(problem.prior), np.sqrt(column(rows, "power"))
    fast = [look_up(table, snr, amplitude) for snr, amplitude in zip(matched_snr(rows), amplitudes, strict=True)]
    return np.asarray(ln_mean_likelihood(overlap, power, problem.prior) - fast)


def close(rows: Floats, weights: Floats, problem: Problem, tolerance: float, rng: np.random.Generator) -> Closure:
    """Add posterior draws until the correction is known to `tolerance`."""
    ln_ratios, wanted = np.empty(0), _FEWEST
    while True:
        fresh = rows[resample(weights, wanted - len(ln_ratios), rng)]
        ln_ratios = np.concatenate([ln_ratios, ln_exact_over_fast(fresh, problem)])
        ratios = relative(ln_ratios)
        error = float(ratios.std(ddof=1) / ratios.mean() / np.sqrt(len(ratios)))
        if error <= tolerance or len(ratios) >= _MOST:
            return Closure(float(ln_ratios.max() + np.log(ratios.mean())), error, float(ln_ratios.std(ddof=1)))
        wanted = min(int(wanted * min(1.2 * (error / tolerance) ** 2, 2)), _MOST)
