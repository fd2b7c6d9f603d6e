"""Marginal information gain: KL(posterior || prior) between smoothed histograms, in bits.

Sampling noise biases it upward, by about (bins - 1)(1/N_posterior + 1/N_prior) / (2 ln 2) for equal distributions;
wide bins bias it downward.
"""

import numpy as np

from gwaudit.analysis.arrays import Floats, Integers

JEFFREYS_COUNT = 0.5


def smoothed(counts: Floats | Integers) -> Floats:
    """Normalised masses after adding half a count to each bin. Counts are masses times the effective size."""
    padded = counts + JEFFREYS_COUNT
    return np.asarray(padded / padded.sum(axis=-1, keepdims=True))


def kl_contributions(posterior_counts: Floats | Integers, prior_counts: Floats | Integers) -> Floats:
    """p log2(p / q) for each bin (last axis). A single bin's term can be negative."""
    posterior = smoothed(posterior_counts)
    return np.asarray(posterior * np.log2(posterior / smoothed(prior_counts)))


def kl_bits(posterior_counts: Floats | Integers, prior_counts: Floats | Integers) -> Floats:
    return np.asarray(np.maximum(kl_contributions(posterior_counts, prior_counts).sum(axis=-1), 0))
