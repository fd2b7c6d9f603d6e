"""The spectrum of a tapered segment, a PSD from the strain beside it, and tests of any PSD against the segment."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d
from scipy.special import gammainc, gammaincc

from gwaudit.analysis.arrays import Complexes, Flags, Floats

_SMOOTHING = 4.0  # Hz
_LINE_SIGMAS = 4.0
_OUTLIER_SIGMAS = 3.5  # a stretch with this much more power than the typical one is left out of a band
_STRONG_LINE, _LEAKAGE = 30.0, 2.5  # times the PSD around it, and the Hz on each side into which a taper spreads it
_OCTAVES = 20.0 * 2.0 ** np.arange(-1, 7)
HALF_OCTAVES = np.sort(np.r_[_OCTAVES, 1.5 * _OCTAVES])


class Band(NamedTuple):
    low: float
    high: float
    members: Flags


class BandPower(NamedTuple):
    """The mean power over the PSD, its standard error in noise, and the chance that noise is so far from 1."""

    ratio: float
    error: float
    chance: float


def bands(frequencies: Floats, used: Flags, edges: Floats = _OCTAVES) -> list[Band]:
    """The used frequencies, split at the edges. A sliver at either end joins its neighbour."""
    low, high = frequencies[used][[0, -1]].tolist()
    inner = [edge for edge in edges.tolist() if 1.15 * low < edge < high / 1.15]
    index = np.digitize(frequencies, inner)
    found = [Band(*ends, used & (index == number)) for number, ends in enumerate(pairwise([low, *inner, high]))]
    return [band for band in found if band.members.any()]


def _taper(length: int, roll_off: float) -> Floats:
    """The Tukey window that rises over `roll_off` samples at each end. SciPy's takes 0.2 s to import."""
    window, rise = np.ones(length), min(roll_off / length, 0.5) * (length - 1)
    edge = np.sin(np.pi / 2 * np.arange(np.ceil(rise)) / (rise or 1)) ** 2
    window[: len(edge)], window[length - len(edge) :] = edge, edge[::-1]
    return window


def independent_share(duration: float, roll_off: float) -> float:
    """The taper w correlates neighbouring frequencies, so that only <w^2>^2 / <w^4> of them count."""
    return (1 - 5 / 4 * roll_off / duration) ** 2 / (1 - 93 / 64 * roll_off / duration)


def spectrum(segment: Floats, rate: float, frequencies: Floats, roll_off: float, start: float) -> Complexes:
    """The Fourier transform of the tapered segment, whose first sample is at time `start`."""
    transform = np.fft.rfft(segment * _taper(len(segment), roll_off * rate)) / rate
    indices = np.rint(frequencies * len(segment) / rate).astype(int)
    return np.asarray(transform[indices] * np.exp(-2j * np.pi * frequencies * start))


def periodogram(strain: Complexes, duration: float, roll_off: float) -> Floats:
    """2 |d|^2 / (T <w^2>) of a `spectrum`, whose mean in noise is the PSD."""
    return np.asarray(2 * np.abs(strain) ** 2 / (duration - 5 / 4 * roll_off))


def estimate_psd(stretches: Floats, rate: float, frequencies: Floats, roll_off: float) -> Floats:
    """Welch's mean over half-overlapping stretches, without each band's outliers, and smoothed between the lines.

    The stretches get the segment's own taper, so that lines leak as they do in the segment. A likelihood divides by
    the PSD, which turns the scatter of a plain Welch estimate into a bias; hence the smoothing.
    """
    length = stretches.shape[1]
    known = np.asarray(np.fft.rfftfreq(length, 1 / rate), dtype=np.float64)
    transforms = np.fft.rfft(stretches * _taper(length, roll_off * rate)) / rate
    powers = periodogram(transforms, length / rate, roll_off)
    width = 2 * round(_SMOOTHING / known[1] / 2) + 1
    excess = powers / _smoothed(np.median(powers, axis=0), len(powers) / 4, width)
    welch = np.empty(len(known))
    # Scattered light fills a few hertz and would pass a test of the whole band, which a blip would fail.
    for band in bands(known, known >= 0, HALF_OCTAVES):
        level = excess[:, band.members].mean(axis=1)
        quiet = level <= np.median(level) * (1 + _OUTLIER_SIGMAS / np.sqrt(band.members.sum()))
        welch[band.members] = powers[:, band.members][quiet].mean(axis=0)
    return np.asarray(np.interp(frequencies, known, _smoothed(welch, len(powers) / 2, width)))


def _smoothed(welch: Floats, averages: float, width: int) -> Floats:
    trend = median_filter(welch, width, mode="mirror")
    is_line = maximum_filter1d(welch > trend * (1 + _LINE_SIGMAS / np.sqrt(averages)), 3)
    # The running median finds the shape but lies low; the mean ratio between the lines puts that right.
    ratio, share = (uniform_filter1d(np.where(is_line, 0.0, values), 2 * width) for values in (welch / trend, 1.0))
    continuum = trend * np.where(share > 0.1, ratio / np.maximum(share, 0.1), 1.0)
    return np.asarray(np.where(is_line, np.maximum(welch, continuum), continuum))


def whitened_power(strain: Complexes, psd: Floats, duration: float, roll_off: float) -> tuple[float, float, float]:
    """The median and mean of the segment's power over the PSD, and the standard error of ln median.

    Both are 1 for noise that the PSD describes; a signal raises only the mean.
    """
    used = np.isfinite(psd)
    power = periodogram(strain[used], duration, roll_off) / psd[used]
    return (float(np.median(power) / np.log(2)), float(power.mean()), float(1.6 / np.sqrt(used.sum())))


def clear_of_lines(psd: Floats, duration: float) -> Flags:
    """Beside a strong line the power is that line's leakage: it depends on the taper, and is not independent."""
    width = 2 * round(_LEAKAGE * duration) + 1
    is_line = psd > _STRONG_LINE * median_filter(psd, 3 * width, mode="nearest")
    return np.asarray(np.isfinite(psd) & ~maximum_filter1d(is_line, width))


def band_power(ratios: Floats, independent: float) -> BandPower:
    """In noise the mean of n independent powers over the PSD has a gamma distribution of shape n and mean 1."""
    count, mean = independent * len(ratios), float(ratios.mean())
    tail = min(gammainc(count, count * mean), gammaincc(count, count * mean))
    return BandPower(mean, float(count**-0.5), float(2 * tail))
