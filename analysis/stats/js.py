"""Jensen-Shannon divergence between histograms, in bits, with no pseudo-count.

It lies in [0, 1]. Sampling noise biases it upward by about (bins - 1)(1/N_a + 1/N_b) / (8 ln 2).
"""

from math import log, log1p, sqrt

import numpy as np

from gwaudit.analysis.arrays import Floats

_NEGLIGIBLE_MASS = 1e-300  # keeps ratios finite; far too small to change a sum
_ROUND_OFF_BITS, _ENTROPY_ROUND_OFF = 1e-15, 1e-13


def js_bits(masses_a: Floats, masses_b: Floats) -> float:
    """The reported estimator: the square of `scipy.spatial.distance.jensenshannon(p, q, base=2)`.

    These are its operations in its order, and a test holds them to every bit. Importing it takes a fifth of an audit.
    """
    first, second = (each / each.sum() for each in (masses_a + _NEGLIGIBLE_MASS, masses_b + _NEGLIGIBLE_MASS))
    mean = (first + second) / 2
    nats = _relative_entropy(first, mean) + _relative_entropy(second, mean)
    bits = sqrt(max(nats / log(2) / 2, 0)) ** 2  # round-off can make the divergence of equal masses negative
    return min(bits, 1.0) if bits > _ROUND_OFF_BITS else 0.0


def _relative_entropy(masses: Floats, reference: Floats) -> float:
    """sum p ln(p / m), with the C library's logarithms: NumPy's own can differ in the last bit."""
    pairs = zip(masses.tolist(), reference.tolist(), strict=True)
    return float(np.array([p * (log1p((p - m) / m) if 0.5 < p / m < 2 else log(p / m)) for p, m in pairs]).sum())


def js_contributions(masses_a: Floats, masses_b: Floats) -> Floats:
    """Each bin's share of the divergence: (p log2(p / m) + q log2(q / m)) / 2, with m = (p + q) / 2."""
    first, second = masses_a + _NEGLIGIBLE_MASS, masses_b + _NEGLIGIBLE_MASS
    mean = (first + second) / 2
    return np.asarray(np.maximum(first * np.log2(first / mean) + second * np.log2(second / mean), 0) / 2)


def entropies(masses: Floats) -> Floats:
    """-sum p log2 p, of each row of a (replicates, bins) array."""
    logarithms = masses + _NEGLIGIBLE_MASS
    return np.asarray(-np.einsum("...b,...b->...", masses, np.log2(logarithms, out=logarithms)))


def js_replicates(masses_a: Floats, masses_b: Floats, own: Floats | None = None) -> Floats:
    """H(m) - (H(a) + H(b)) / 2 for each row of two (replicates, bins) arrays. `own` is H(a) + H(b), if it is known."""
    own = entropies(masses_a) + entropies(masses_b) if own is None else own
    bits = (entropies(masses_a + masses_b) - own) / 2 + 1  # H(a + b) = 2 H(m) - 2
    return np.where(bits <= _ENTROPY_ROUND_OFF, 0.0, np.minimum(bits, 1.0))
