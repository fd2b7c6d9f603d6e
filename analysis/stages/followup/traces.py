"""The data as a referee wants to see them: whitened beside the signal, as a spectrum and as a spectrogram."""

from collections.abc import Iterator

import numpy as np
from scipy.fft import irfft, next_fast_len

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.evidence import noise
from gwaudit.analysis.evidence.problem import DetectorData, Problem
from gwaudit.analysis.evidence.results import Parameters
from gwaudit.analysis.evidence.shares import signals
from gwaudit.analysis.evidence.transients import wavelet_snrs, whitened
from gwaudit.analysis.records.followup import BASELINE, FREE
from gwaudit.analysis.records.noise import NoiseSpectrum, Reconstruction, Spectrogram
from gwaudit.analysis.records.results import Results

_SIGNALS = 100
_SHOWN_POWER = 0.97  # of the signal's, below the filter's cut-off; more lets in little but noise
_EARLY_POWER = 0.1  # of the signal's, before the first time shown
_BEFORE, _AFTER = (0.15, 0.6), 0.06  # seconds shown before the merger, at the least and most, and after it
_TIMES = 600
_SPECTRUM_BANDS = 240
_ROWS, _COLUMNS, _QUALITY, _HIGHEST, _SPAN = 40, 200, 8.0, 512.0, 6.0


def best_posterior(results: Results) -> tuple[str, Parameters]:
    """The name and samples of the run with every parameter free, or else of the point of highest evidence."""
    sampled = {row.point for row in results.point_samples}
    runs = [row for row in results.evidence if row.variant == BASELINE and row.point in sampled]
    if not runs:
        return "", {}
    name = max(runs, key=lambda row: (row.point == FREE, row.ln_evidence or -np.inf)).point
    return name, {row.parameter: np.array(row.values) for row in results.point_samples if row.point == name}


def reconstructions(event: str, problem: Problem, point: str, samples: Parameters) -> Iterator[Reconstruction]:
    frequencies, psds = problem.frequencies, np.array([data.psd for data in problem.detectors])
    white = (
        whitened(signal, psds, problem.duration).astype(np.complex64) for signal in signals(samples, problem, _SIGNALS)
    )
    drawn = np.array(list(white))
    if not drawn.any():
        return
    power = np.cumsum(np.square(np.abs(drawn)).mean(axis=0).sum(axis=0))
    high = float(frequencies[np.searchsorted(power, _SHOWN_POWER * power[-1])])
    low_pass = 1 / (1 + (frequencies / high) ** 16)
    merger = float(np.median(samples["geocent_time"])) - problem.segment_start
    lead = np.clip(merger - _start_of(drawn[0], problem), *_BEFORE)
    # Even samples of the whole segment, of which these are kept.
    count = max(2 * int(frequencies[-1] * problem.duration) + 2, int(problem.duration * _TIMES / (lead + _AFTER)))
    count, bins = next_fast_len(count, real=True), np.rint(frequencies * problem.duration).astype(int)
    step = problem.duration / count
    first, last = max(int((merger - lead) / step), 0), int((merger + _AFTER) / step)
    stride = max((last - first) // _TIMES, 1)

    def shown(spectrum: Complexes, scale: float) -> Floats:
        padded = np.zeros(count // 2 + 1, dtype=np.complex64)
        padded[bins] = spectrum * low_pass
        return np.asarray(irfft(padded, count, norm="forward")[first:last:stride] / (2 * scale), dtype=np.float64)

    for index, data in enumerate(problem.detectors):
        scale = float(np.linalg.norm(low_pass[np.isfinite(data.psd)]))
        band = np.quantile([shown(each, scale) for each in drawn[:, index]], [0.05, 0.5, 0.95], axis=0)
        yield Reconstruction(
            event=event,
            detector=data.name,
            point=point,
            snr=float(np.median(np.linalg.norm(drawn[:, index], axis=1))),
            high_hz=high,
            start=first * step + (problem.segment_start - problem.trigger_time),
            step=stride * step,
            data=_rounded(shown(whitened(data.strain, data.psd, problem.duration), scale)),
            **dict(zip(("lower", "median", "upper"), map(_rounded, band), strict=True)),
        )


def _start_of(white: Complexes, problem: Problem) -> float:
    """When a whitened signal, by detector and frequency, has gathered `_EARLY_POWER`, in seconds into the segment."""
    power = np.cumsum(np.square(np.abs(np.fft.ifft(white))).sum(axis=0))
    return float(np.searchsorted(power, _EARLY_POWER * power[-1]) * problem.duration / len(power))


def _rounded(values: Floats, decimals: int = 3) -> tuple[float, ...]:
    return tuple(np.round(values, decimals).tolist())


def noise_spectrum(
    event: str, problem: Problem, data: DetectorData, signal: Complexes, roll_off: float
) -> NoiseSpectrum:
    used = np.isfinite(data.psd)
    frequencies, power = problem.frequencies[used], noise.periodogram(data.strain - signal, problem.duration, roll_off)
    starts = np.unique(
        np.searchsorted(frequencies, np.geomspace(frequencies[0], frequencies[-1], _SPECTRUM_BANDS)[:-1])
    )
    counts = np.diff(starts, append=len(frequencies))
    centres, psd, residual = (
        tuple((np.add.reduceat(values, starts) / counts).tolist())
        for values in (frequencies, data.psd[used], power[used])
    )
    return NoiseSpectrum(event=event, detector=data.name, frequencies=centres, psd=psd, residual=residual)


def spectrogram(event: str, problem: Problem, data: DetectorData) -> Spectrogram:
    """Of the segment, from at most `_SPAN` seconds before the trigger. A column has the loudest of its wavelets."""
    used, trigger = problem.frequencies[np.isfinite(data.psd)], problem.trigger_time - problem.segment_start
    white = whitened(data.strain, data.psd, problem.duration)
    frequencies = np.geomspace(used[0], min(used[-1], max(_HIGHEST, 2 * used[0])), _ROWS)
    edges, step = np.linspace(
        max(trigger - _SPAN, 0), min(trigger + _SPAN, problem.duration), _COLUMNS + 1, retstep=True
    )
    rows = []
    for snrs in wavelet_snrs(white, problem.frequencies, frequencies, _QUALITY):
        times = np.arange(len(snrs)) * problem.duration / len(snrs)
        fine = np.interp(np.linspace(edges[0], edges[-1], 16 * _COLUMNS), times, snrs)
        rows.append(fine.reshape(_COLUMNS, -1).max(axis=1))
    return Spectrogram(
        event=event,
        detector=data.name,
        start=float(edges[0] + step / 2 - trigger),
        step=float(step),
        frequencies=_rounded(frequencies),
        snrs=_rounded(np.ravel(rows), 1),
    )
