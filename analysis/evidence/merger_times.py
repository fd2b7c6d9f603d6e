"""The part of the prior's time window that holds the evidence. A shorter SNR series costs much less."""

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.detectors import EARTH_RADIUS, delay
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.priors.binary import Range

_FAR_ABOVE_NOISE = 28.0  # in ln L, an SNR of about 9; the noise at other times then has under 1e-3 of the evidence
# A binary counts if it is this near the best in ln L, or as a share of it, or this near the heaviest in ln weight.
_LIKELY, _LIKELY_SHARE, _WEIGHTY = 12.0, 0.2, 9.0
_MARGIN = 0.016  # seconds, for binaries not yet drawn


def merger_times(problem: Problem, rows: Binaries, ln_weights: Floats, margin: float = _MARGIN) -> Range:
    """Seconds after the trigger, at the Earth's centre. A faint signal keeps the whole window.

    The data fix the arrival at the loudest detector, and any sky position may yet prove to fit.
    """
    ln_likelihoods, reach = rows["ln_marginal"], problem.prior.time_window / 2
    best = rows[ln_likelihoods.argmax()]
    if best["ln_marginal"] < _FAR_ABOVE_NOISE:
        return -reach, reach
    likely = ln_likelihoods > best["ln_marginal"] - max(_LIKELY, _LIKELY_SHARE * best["ln_marginal"])
    rows = rows[likely | (ln_weights > ln_weights.max() - _WEIGHTY)]
    loudest = max((detector.name for detector in problem.detectors), key=lambda name: best[f"{name}_d_inner_h"])
    arrivals = rows["time"] + delay(loudest, rows["longitude"], rows["dec"])
    ends = np.array([arrivals.min() - EARTH_RADIUS - margin, arrivals.max() + EARTH_RADIUS + margin])
    start, end = np.clip(ends, -reach, reach).tolist()
    return start, end
