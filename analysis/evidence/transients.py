"""Bursts of power in one detector, found with sine-Gaussian wavelets as in the Q-transform (Chatterji et al. 2004).

A wavelet of quality Q at (t, f0) is g(f) = exp(-(Q (f - f0) / 2 f0)^2) exp(-2 pi i f t) in the whitened data x, and its
SNR is |sum x g*| / sqrt(sum |g|^2), where x has variance 1 in its real and in its imaginary part.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.fft import ifft, next_fast_len

from gwaudit.analysis.arrays import Complexes, Floats

# Gaussian noise reaches this once in a million segments of 4 s, or once in 2,000 of the longest.
LEAST_SNR = 7.0
_QUALITIES = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0)
_REACH = 5.0  # a wavelet is cut off at |f - f0| = reach x f0 / Q, where it is 0.002 of its peak
_SAMPLES_PER_FREQUENCY = 1.5  # with rows 0.7 / Q apart in ln f, at most 3% of an SNR is lost on either axis
_TOGETHER = 4  # rows, which in single precision SciPy transforms as fast as one
_LONGEST = 0.5  # seconds of half-length; what lasts longer is a line, and belongs to the PSD
_GAP = 0.25  # seconds between the ends of wavelets that count as one transient


class Transient(NamedTuple):
    """The loudest wavelet of a burst. Its amplitude falls to 1/e at `half_length` from `time`."""

    time: float
    frequency: float
    quality: float
    snr: float

    @property
    def half_length(self) -> float:
        return self.quality / (2 * np.pi * self.frequency)


def whitened(strain: Complexes, psd: Floats, duration: float) -> Complexes:
    return np.asarray(strain * np.sqrt(4 / duration / psd))


def wavelet_snrs(white: Complexes, frequencies: Floats, centres: Floats, quality: float) -> Iterator[Floats]:
    """For each of the rising centres, at even times from the start of the segment to its end."""
    for start in range(0, len(centres), _TOGETHER):
        some = centres[start : start + _TOGETHER, None]
        firsts, lasts = frequencies.searchsorted(some * (1 + np.array([-_REACH, _REACH]) / quality)).T
        count = next_fast_len(int(_SAMPLES_PER_FREQUENCY * (lasts - firsts).max()) + 1, real=True)
        padded = np.zeros((len(some), count), dtype=np.complex64)
        for row, centre, first, last in zip(padded, some[:, 0], firsts, lasts, strict=True):
            shape = np.exp(-np.square((frequencies[first:last] - centre) * (quality / 2 / centre), dtype=np.float32))
            np.multiply(white[first:last], shape / np.sqrt(shape @ shape), out=row[: len(shape)])
        yield from np.abs(ifft(padded, norm="forward", overwrite_x=True))


def _rows(white: Complexes, frequencies: Floats) -> Iterator[tuple[float, float, float, Floats]]:
    """Each wavelet's frequency and quality, with the seconds between its SNRs and those SNRs."""
    used = np.flatnonzero(white)
    white, frequencies = white[used[0] : used[-1] + 1].astype(np.complex64), frequencies[used[0] : used[-1] + 1]
    duration = 1 / (frequencies[1] - frequencies[0])
    for quality in _QUALITIES:
        centres = np.exp(np.arange(np.log(frequencies[0]), np.log(frequencies[-1]), 0.7 / quality))
        centres = centres[quality / (2 * np.pi * centres) <= min(_LONGEST, duration / 8)]
        for frequency, snrs in zip(centres.tolist(), wavelet_snrs(white, frequencies, centres, quality), strict=True):
            yield frequency, quality, float(duration / len(snrs)), snrs


def find_transients(
    white: Complexes, frequencies: Floats, span: tuple[float, float], least_snr: float = LEAST_SNR
) -> list[Transient]:
    """Those that peak within `span`, in seconds from the start of the segment, loudest first."""
    if np.count_nonzero(white) < 2:
        return []
    peaks = []
    for frequency, quality, step, snrs in _rows(white, frequencies):
        if snrs.max() < least_snr:
            continue
        loud = np.flatnonzero(snrs >= least_snr)
        loud = loud[(snrs[loud] >= snrs[loud - 1]) & (snrs[loud] >= snrs[(loud + 1) % len(snrs)])]
        peaks += [Transient(step * index, frequency, quality, float(snrs[index])) for index in loud.tolist()]
    found: list[Transient] = []
    for peak in sorted(peaks, key=lambda peak: -peak.snr):
        if not any(_is_part_of(peak, louder) for louder in found):
            found.append(peak)
    return [transient for transient in found if span[0] <= transient.time <= span[1]]


def _is_part_of(peak: Transient, louder: Transient) -> bool:
    """Whitening spreads a loud burst in time, and its tails fall about as 1 / time."""
    gap = abs(peak.time - louder.time) - 2 * (peak.half_length + louder.half_length)
    return gap < _GAP * max(1.0, louder.snr / peak.snr / 5)
