"""Each frequency's share of ln L, which says where odds come from and how an error in the PSD moves them."""

from collections.abc import Iterator

import numpy as np

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.evidence.binaries import as_binaries
from gwaudit.analysis.evidence.likelihood import ExactLikelihood
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.results import Parameters
from gwaudit.analysis.evidence.waveforms import model

# A band's share scatters by 1 or 2 over a posterior, so its mean is then known to 0.1 or 0.2.
_SAMPLES, _SLOW_SAMPLES = 128, 32


def signals(samples: Parameters, problem: Problem, count: int) -> Iterator[Complexes]:
    """The strain, by detector and frequency, of at most `count` of the equally weighted samples."""
    rows = as_binaries(samples)
    chosen = np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)
    return (signal for signal in ExactLikelihood(problem).signals(rows[chosen], rough=True) if signal.any())


def mean_shares(samples: Parameters, problem: Problem) -> Floats:
    """The posterior mean of 4 df (Re d* h - |h|^2 / 2) / S, by detector and frequency. It is -d ln Z / d ln S(f)."""
    strain = np.array([detector.strain for detector in problem.detectors])
    total, count = np.zeros(strain.shape), 0
    for signal in signals(samples, problem, _SLOW_SAMPLES if model(problem.waveform).slow else _SAMPLES):
        total += ((strain - 0.5 * signal).conj() * signal).real
        count += 1
    return np.asarray(total * problem.inner_product_weights / max(count, 1))


def noise_error(problem: Problem, difference: Floats) -> float | None:
    """The standard deviation that the PSDs' uncertainty gives ln(Z_a / Z_b), from a's `mean_shares` less b's.

    It is None if every PSD is taken as given.
    """
    shifts = [
        detector.psd_errors @ row
        for detector, row in zip(problem.detectors, difference, strict=True)
        if detector.psd_errors is not None
    ]
    return float(np.linalg.norm(np.concatenate(shifts))) if shifts else None
