"""Whether the best-fitting signal describes the data, by the frequency-binned chi-squared of Allen (2005).

A glitch, or a signal far outside the prior, can have a large evidence. Unlike a fitting signal's, its overlap with the
data does not build up across the band as the waveform's own power does.
"""

import numpy as np

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.evidence.likelihood import PARAMETERS, ExactLikelihood
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.results import Samples

_BANDS = 16
# Gaussian noise exceeds this chi-squared of 30 degrees of freedom once in 100,000 times.
_NOISE_LIMIT = 75.0
# The share of a signal's power that errors of waveform and calibration may leave behind.
_MISMATCH = 0.05


def chi_squared(strain: Complexes, signal: Complexes, weights: Floats) -> tuple[float, float]:
    """In one detector: the statistic over bands of equal signal power, and the matched-filter SNR squared."""
    power = np.abs(signal) ** 2 * weights
    if not power.any():
        return 0.0, 0.0
    band = (_BANDS * (np.cumsum(power) - power / 2) / power.sum()).astype(int).clip(0, _BANDS - 1)
    overlap = strain * signal.conj() * weights / np.sqrt(power.sum())
    shares = np.bincount(band, power) / power.sum()
    parts = np.bincount(band, overlap.real) + 1j * np.bincount(band, overlap.imag)
    surplus = np.abs(parts - shares * parts.sum()) ** 2
    return float(np.sum(surplus[shares > 0] / shares[shares > 0])), float(np.abs(parts.sum()) ** 2)


def poor_fit(samples: Samples, problem: Problem) -> str:
    """Why the sample of highest likelihood does not describe the data; empty if it does."""
    best = np.argmax(samples["log_likelihood"])
    try:
        signals = ExactLikelihood(problem).signal({name: samples[name][best] for name in PARAMETERS})
    except RuntimeError:
        return "the waveform model cannot generate the best fit"
    for detector, signal, weights in zip(problem.detectors, signals, problem.inner_product_weights, strict=True):
        value, snr_squared = chi_squared(detector.strain, signal, weights)
        if value > _NOISE_LIMIT + _MISMATCH * snr_squared:
            return (
                f"the best fit does not describe the {detector.name} data (chi-squared {value:.0f} for "
                f"{2 * _BANDS - 2} degrees of freedom at SNR {snr_squared**0.5:.1f}); look for a glitch, or for a "
                "signal outside the prior"
            )
    return ""
