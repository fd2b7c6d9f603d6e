"""How finely frequency, time and the sky must be sampled for a given signal."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.waveforms import chirp_track
from gwaudit.analysis.priors.binary import Range

_GRID = 200  # even in ln f; all that is planned on it is smooth
_PROBES = 6  # more than the two masses and two aligned spins that shape a chirp
_RINGDOWN_DENSITY = 12.0  # nodes per unit ln f; a spline through fewer overshoots where each harmonic dies away
_ALIASING = 0.04  # largest error in ln L from interpolating in time


@dataclass(frozen=True, eq=False)
class Resolution:
    nodes: Floats  # frequencies at which waveforms are evaluated
    times: Range  # of merger, in seconds after the trigger: the prior's window, or the part of it that counts
    rate: float  # samples per second of the SNR series
    points_per_turn: float  # of the time shifts' sparse grid; their error counts in ln L as snr^2
    sky_points: int
    detector_order: tuple[int, ...]  # most sensitive first
    probes: Floats  # frequencies at which two chirps are compared
    probe_scale: Floats  # radians per node, weighted by signal power, for each second that they differ there


def resolve(
    problem: Problem, binary: Binaries, snr: float, refinement: float = 1.0, times: Range | None = None
) -> Resolution:
    """A resolution that suits signals like `binary`; `refinement` multiplies the number of frequency nodes.

    Nodes per unit ln f follow the phase that precession adds, less where the signal has little power: the error
    goes as the spacing^6, and counts in ln L by power, so as snr^2. The sky area shrinks as 1 / snr^2. These scalings
    are only a start, for `tuning.refined` tests the result against the exact likelihood.
    """
    frequencies, (chirp_mass, mass_ratio) = problem.frequencies, binary[["chirp_mass", "mass_ratio"]][0]
    ln_f = np.linspace(np.log(frequencies[0]), np.log(frequencies[-1]), _GRID)
    grid = np.exp(ln_f)
    amplitude = np.maximum(chirp_track(binary, grid)[0][0], 1e-40)
    # The higher harmonics reach 1.5 and 2 times the frequency, and grow with the difference in mass.
    asymmetry = ((1 - mass_ratio) / (1 + mass_ratio)) ** 2
    harmonics = ((1.0, 1.0), (1.5, 0.1 * asymmetry), (2.0, 0.005 + 0.01 * asymmetry))
    spectrum = sum(
        part / order ** (7 / 3) * np.interp(frequencies / order, grid, amplitude) ** 2 for order, part in harmonics
    )
    by_detector = problem.inner_product_weights * spectrum
    power = by_detector.sum(axis=0) / by_detector.sum()
    share = gaussian_filter1d(np.interp(grid, frequencies, power) * grid, 5, mode="nearest")
    importance = np.maximum((share / share.max()) ** (1 / 7), 0.25)
    precession = 3500 / (chirp_mass * grid) * (0.3 / mass_ratio) ** 0.3  # radians per unit ln f, at leading order
    density = refinement * (snr / 15) ** (1 / 3) * (importance * precession + _RINGDOWN_DENSITY)
    count = (np.cumsum(density) - (density + density[0]) / 2) * (ln_f[1] - ln_f[0])  # by the trapezoid rule
    nodes = np.exp(np.interp(np.linspace(0, count[-1], max(int(count[-1]), 16)), count, ln_f))
    nodes[[0, -1]] = frequencies[[0, -1]]
    probed = np.linspace(0, np.flatnonzero(share > 0.03 * share.max())[-1], _PROBES).astype(int)
    return Resolution(
        nodes=nodes,
        times=times or (-problem.prior.time_window / 2, problem.prior.time_window / 2),
        rate=_sample_rate(frequencies, power, snr),
        points_per_turn=8 * (snr / 15) ** (1 / 4),
        sky_points=int(min((200 if len(problem.detectors) < 3 else 800) * problem.sky_refinement * snr**2, 2e6)),
        detector_order=tuple(np.argsort(-by_detector.sum(axis=1), kind="stable").tolist()),
        probes=grid[probed],
        probe_scale=(2 * np.pi * grid / density * importance)[probed],
    )


def _sample_rate(frequencies: Floats, power: Floats, snr: float) -> float:
    """Fast enough to resolve the arrival time, and for cubic B-splines to interpolate the SNR series.

    The arrival time is known to 1 / (2 pi snr bandwidth), and the spline aliases a share (f / (rate - f))^4 of f.
    """
    bandwidth = np.sqrt(power @ (frequencies - power @ frequencies) ** 2)
    rate = max(float(1.5 * snr * bandwidth), 256.0)
    while snr**2 * power @ np.minimum(frequencies / np.maximum(rate - frequencies, 1), 1) ** 4 > _ALIASING:
        rate *= 1.1
    return float(128 * np.ceil(rate / 128))
