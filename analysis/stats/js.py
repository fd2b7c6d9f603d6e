"""Jensen-Shannon divergence between histograms, in bits, with no pseudo-count.

It lies in [0, 1]. Sampling noise biases it upward by about (bins - 1)(1/N_a + 1/N_b) / (8 ln 2).
"""

import numpy as np

from gwaudit.analysis.arrays import Floats

_NEGLIGIBLE_MASS = 1e-300  # keeps ratios finite; far too small to change a sum
_ROUND_OFF_BITS = 1e-15


def js_bits(masses_a: Floats, masses_b: Floats) -> float:
    """The reported estimator: the square of SciPy's Jensen-Shannon distance in base 2."""
    from scipy.spatial.distance import jensenshannon  # slow to import, and no other stage needs it

    # Round-off can make the divergence of equal masses negative, and its root NaN.
    with np.errstate(invalid="ignore"):
        bits = float(jensenshannon(masses_a + _NEGLIGIBLE_MASS, masses_b + _NEGLIGIBLE_MASS, base=2.0)) ** 2
    return min(bits, 1.0) if bits > _ROUND_OFF_BITS else 0.0


def js_contributions(masses_a: Floats, masses_b: Floats) -> Floats:
    """Each bin's share of the divergence: (p log2(p / m) + q log2(q / m)) / 2, with m = (p + q) / 2."""
    first, second = masses_a + _NEGLIGIBLE_MASS, masses_b + _NEGLIGIBLE_MASS
    mean = (first + second) / 2
    return np.asarray(np.maximum(first * np.log2(first / mean) + second * np.log2(second / mean), 0) / 2)


def js_replicates(masses_a: Floats, masses_b: Floats) -> Floats:
    """The divergence of each row of two (replicates, bins) arrays."""
    bits = js_contributions(masses_a, masses_b).sum(axis=-1)
    return np.where(bits <= _ROUND_OFF_BITS, 0.0, np.minimum(bits, 1.0))
