"""Draws of arrival time and sky position that follow the SNR series, with the weights that undo that choice."""

import numpy as np
from numba import njit

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.fast.binning import Singles
from gwaudit.analysis.evidence.fast.sky import Sky

_TEMPERING = 0.7  # the series ignores higher harmonics and coherence, so follow it loosely
_DEPTH = 14.0
_FLOOR = float(np.exp(-_DEPTH))
_MARGIN = 3  # samples at each end that the interpolation needs


@njit(cache=True, fastmath=True)
def arrival_odds(series: Singles, power: Floats, sky: Sky, cumulative: Floats) -> None:
    """Fill `cumulative[detector]` with the running sum of the odds of arriving in each sample.

    `series` is the dominant harmonic's [polarisation, detector, time] and `power` its <h|h> by detector.
    """
    detectors, times = min(series.shape[1], 3), series.shape[2]
    odds = np.zeros(times)
    for d in range(detectors - 1, -1, -1):
        odds[:] = 0.0
        for p in range(2):
            z = series[p, d]
            for t in range(_MARGIN, times - _MARGIN):
                value = z[t - 1] + np.float32(4) * z[t] + z[t + 1]
                odds[t] += value.real**2 + value.imag**2
        scale, peak = _TEMPERING / (72 * power[d]), odds.max()
        cumulative[d, 0] = 0.0
        for t in range(times):
            depth = (peak - odds[t]) * scale
            chance = np.exp(-depth) if depth < _DEPTH else _FLOOR
            if d == 0:  # favour times that the other detectors can match
                for other in range(1, detectors):
                    reach = sky.reach[other - 1]
                    chance *= cumulative[other, min(t + reach + 1, times)] - cumulative[other, max(t - reach, 0)]
            cumulative[d, t + 1] = cumulative[d, t] + chance


@njit(cache=True, fastmath=True, inline="always")
def _draw_sample(cumulative: Floats, first: int, last: int, uniform: float) -> tuple[int, float]:
    """A sample between first and last, and its probability."""
    first = min(max(first, 0), len(cumulative) - 2)
    count = max(min(last, len(cumulative) - 2) - first + 1, 1)
    total = cumulative[first + count] - cumulative[first]
    wanted = cumulative[first] + uniform * total
    while count > 1:
        half = count // 2
        first += half if cumulative[first + half] <= wanted else 0
        count -= half
    return first, (cumulative[first + 1] - cumulative[first]) / total


@njit(cache=True, fastmath=True, inline="always")
def draw_arrival(cumulative: Floats, sky: Sky, window: float, uniform: Floats) -> tuple[int, float, float]:
    """A sky point, the geocentre time in samples, and prior over proposal, from five uniform numbers."""
    times, detectors = cumulative.shape[1] - 1, sky.response.shape[1]
    first, chance = _draw_sample(cumulative[0], 0, times - 1, uniform[0])
    row = column = 0
    rows, columns = 2 * sky.reach[0] + 1, 2 * sky.reach[1] + 1
    if detectors > 1:
        origin = first - sky.reach[0]
        second, factor = _draw_sample(cumulative[1], origin, origin + rows - 1, uniform[1])
        row, chance = second - origin, chance * factor
    if detectors > 2:
        origin = first - sky.reach[1]
        low, high = origin + sky.third_range[row, 0], origin + sky.third_range[row, 1]
        third, factor = _draw_sample(cumulative[2], low, high, uniform[2])
        column, chance = third - origin, chance * factor
    start = sky.cell_start[row * columns + column]
    count = sky.cell_start[row * columns + column + 1] - start
    if count == 0 or not chance > 0:
        return 0, 0.0, 0.0
    point = start + int(uniform[3] * count)
    time = first + uniform[4] - 0.5 - sky.response[point, 0, 2]
    if abs(time - (times - 1) / 2) > window / 2:
        return 0, 0.0, 0.0
    return point, time, count / (len(sky.response) * window * chance)
