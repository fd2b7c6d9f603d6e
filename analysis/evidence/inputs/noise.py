"""A PSD from the strain on either side of the segment, and a test of any PSD against the segment itself."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.evidence.inputs.strain import Strain, has_gap, taper

_FEWEST_STRETCHES = 7
_SHORTEST_STRETCH = 2.0  # seconds
_SMOOTHING = 4.0  # Hz
_LINE_SIGMAS = 4.0
_GLITCH_EXCESS = 1.15  # a stretch with this much more whitened power than the typical one is left out


def margin_for(duration: float) -> float:
    """The seconds on each side of the segment that an estimate uses, if the file has them."""
    return max(64.0, 8 * duration)


@dataclass(frozen=True, eq=False)
class Estimate:
    psd: Floats
    stretches: int
    seconds: float  # of each stretch


def estimate_psd(strain: Strain, frequencies: Floats, roll_off: float) -> Estimate:
    """Welch's mean over half-overlapping stretches, smoothed between the lines.

    The stretches get the segment's own taper, so that lines leak as they do in the segment. A likelihood divides by
    the PSD, which turns the scatter of a plain Welch estimate into a bias; hence the smoothing.
    """
    stretches = _stretches(strain)
    length = stretches.shape[1]
    window = taper(length, min(roll_off * strain.rate, length / 2))
    known = np.fft.rfftfreq(length, 1 / strain.rate)
    powers = 2 * np.abs(np.fft.rfft(stretches * window)) ** 2 / (strain.rate * np.square(window).sum())
    band = (frequencies[0] <= known) & (known <= frequencies[-1])
    excess = np.mean(powers[:, band] / powers[:, band].mean(axis=0), axis=1)
    quiet = powers[excess <= _GLITCH_EXCESS * np.median(excess)]
    smooth = _smoothed(quiet.mean(axis=0), len(quiet) / 2, 2 * round(_SMOOTHING / known[1] / 2) + 1)
    return Estimate(np.interp(frequencies, known, smooth), len(quiet), length / strain.rate)


def _stretches(strain: Strain) -> Floats:
    """As long as the segment if enough of those fit, else halved until they do."""
    length = len(strain.segment)
    while True:
        found = [
            side[start : start + length]
            for side in (strain.before, strain.after)
            if len(side) >= length
            for start in np.linspace(0, len(side) - length, int(np.ceil(2 * len(side) / length)) - 1).astype(int)
            if not has_gap(side[start : start + length], strain.rate)
        ]
        if len(found) >= _FEWEST_STRETCHES:
            return np.array(found)
        length //= 2
        if length < _SHORTEST_STRETCH * strain.rate:
            raise SourceError(
                "has too little sound data around the segment to estimate a PSD from; give a `psd` or a longer file"
            )


def _smoothed(welch: Floats, averages: float, width: int) -> Floats:
    trend = median_filter(welch, width, mode="mirror")
    is_line = maximum_filter1d(welch > trend * (1 + _LINE_SIGMAS / np.sqrt(averages)), 3)
    # The running median finds the shape but lies low; the mean ratio between the lines puts that right.
    ratio, share = (uniform_filter1d(np.where(is_line, 0.0, values), 2 * width) for values in (welch / trend, 1.0))
    continuum = trend * np.where(share > 0.1, ratio / np.maximum(share, 0.1), 1.0)
    return np.asarray(np.where(is_line, np.maximum(welch, continuum), continuum))


@dataclass(frozen=True)
class Whiteness:
    """The segment's power over the PSD. Both are 1 for noise that the PSD describes; a signal raises only the mean."""

    median: float
    mean: float
    error: float  # of ln median, by chance


def whiteness(strain: Complexes, psd: Floats, duration: float, roll_off: float) -> Whiteness:
    used = np.isfinite(psd)
    window_power = 1 - 5 / 4 * roll_off / duration
    power = 2 * np.abs(strain[used]) ** 2 / (duration * psd[used] * window_power)
    return Whiteness(float(np.median(power) / np.log(2)), float(power.mean()), float(1.6 / np.sqrt(used.sum())))
