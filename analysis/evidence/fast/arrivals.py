"""Importance sampling of arrival time and sky position, led by each detector's SNR series.

Detector d's arrival is drawn with probability proportional to exp(beta ln L_d(t)), and a sky point from those with the
delays drawn. Times are counted in samples of the series. A `cumulative` array is a running sum from zero.
"""

import numpy as np

from gwaudit.analysis.arrays import Complexes, Floats, RealSingles
from gwaudit.analysis.evidence.fast.binning import Singles
from gwaudit.analysis.evidence.fast.compiling import inlined
from gwaudit.analysis.evidence.fast.sky import Sky, SkyProposal

_TEMPERING = 0.8  # the series ignores coherence between detectors, so follow it loosely
_DEPTH = np.float32(12.4)  # no time is drawn under a millionth as often as the best, so weights stay finite
_MARGIN = 3  # samples at each end that the interpolation needs
_ONE, _FOUR, _SIXTY_FOURTH = map(np.float32, (1, 4, 1 / 64))  # a plain number would double a loop's precision and time


@inlined
def _best_ln_likelihood(plus: Singles, cross: Singles, h_h: Complexes, result: RealSingles) -> None:
    """Fill in one detector's ln L by time, at the best amplitude, phase and mix of polarisations.

    Let (a + ib, c + id) be the SNRs of plus and of the part of cross orthogonal to it. With all four halved, ln L
    is twice the larger eigenvalue of [[a^2 + c^2, ab + cd], [ab + cd, b^2 + d^2]].
    """
    if h_h[0].real == 0:  # a detector that is left out has no favourite time
        for t in range(len(result)):
            result[t] = 0
        return
    of_plus, mixed, of_cross = h_h[0].real, h_h[1].real, max(h_h[2].real, 0.0)
    shared = np.float32(mixed / (2 * of_plus))
    rest = max(of_cross - mixed * mixed / (4 * of_plus), 0.0) + 1e-4 * of_cross + 1e-10 * of_plus  # never quite zero
    plus_scale, cross_scale = np.float32(1 / (12 * np.sqrt(of_plus))), np.float32(1 / (12 * np.sqrt(rest)))
    for before in range(len(plus) - 2 * _MARGIN):
        t = before + _MARGIN
        a, b = _at_knot(plus, t)
        c, d = _at_knot(cross, t)
        a, b, c, d = a * plus_scale, b * plus_scale, (c - shared * a) * cross_scale, (d - shared * b) * cross_scale
        real, imaginary, both = a * a + c * c, b * b + d * d, a * b + c * d
        result[t] = real + imaginary + np.sqrt((real - imaginary) * (real - imaginary) + _FOUR * both * both)


@inlined
def _at_knot(row: Singles, t: int) -> tuple[float, float]:
    """Six times the cubic B-spline there."""
    before, here, after = row[t - 1], row[t], row[t + 1]
    return before.real + _FOUR * here.real + after.real, before.imag + _FOUR * here.imag + after.imag


@inlined
def _to_chances(values: RealSingles, scale: float) -> None:
    """From ln L to (1 - x / 64)^64, a cheap exp(-x), with x = scale (peak - ln L). The ends become the least."""
    peak, factor = values[_MARGIN], np.float32(scale)
    for t in range(_MARGIN, len(values) - _MARGIN):
        peak = max(peak, values[t])
    for t in range(_MARGIN):
        values[t] = values[len(values) - 1 - t] = 0
    for t in range(len(values)):
        chance = _ONE - min((peak - values[t]) * factor, _DEPTH) * _SIXTY_FOURTH
        for _ in range(6):
            chance *= chance
        values[t] = chance


@inlined
def arrival_probabilities(
    series: Singles, h_h: Complexes, sky: Sky, beta: float, chances: RealSingles, cumulative: Floats
) -> None:
    """Fill `cumulative[detector]` with the running sum of the relative probability of arriving in each sample.

    `series` is the dominant harmonic's [polarisation, detector, time], and `h_h[detector, 0, 0]` its <h|h> as the
    coefficients of F+^2, F+ Fx and Fx^2. `chances` is scratch.
    """
    detectors, times = min(series.shape[1], 3), series.shape[2]
    for d in range(detectors - 1, -1, -1):
        _best_ln_likelihood(series[0, d], series[1, d], h_h[d, 0, 0], chances)
        _to_chances(chances, beta * _TEMPERING)
        for other in range(1, detectors if d == 0 else 0):  # favour times that the other detectors can match
            reach, sums = sky.reach[other - 1], cumulative[other]
            for t in range(times):
                chances[t] *= sums[min(t + reach + 1, times)] - sums[max(t - reach, 0)]
        total = cumulative[d, 0] = 0.0
        for t in range(times):
            total += chances[t]
            cumulative[d, t + 1] = total


@inlined
def _clipped(cumulative: Floats, first: int, last: int) -> tuple[int, int]:
    """The ends of the running sum that enclose the samples from first to last."""
    first = min(max(first, 0), len(cumulative) - 2)
    return first, max(min(last, len(cumulative) - 2), first) + 1


@inlined
def _draw_sample(cumulative: Floats, first: int, last: int, uniform: float) -> int:
    first, end = _clipped(cumulative, first, last)
    wanted, count = cumulative[first] + uniform * (cumulative[end] - cumulative[first]), end - first
    while count > 1:
        half = count // 2
        first += half if cumulative[first + half] <= wanted else 0
        count -= half
    return int(first)


@inlined
def _probability(cumulative: Floats, first: int, last: int, sample: int) -> float:
    """The probability that `_draw_sample` returns this sample."""
    first, end = _clipped(cumulative, first, last)
    if not first <= sample < end:
        return 0.0
    return float((cumulative[sample + 1] - cumulative[sample]) / (cumulative[end] - cumulative[first]))


@inlined
def _point_by_delays(cumulative: Floats, sky: Sky, first: int, uniform: Floats) -> int:
    """A sky point whose delays suit the other detectors' series, or -1 if no point has the delays drawn."""
    row = column = 0
    if len(cumulative) > 1:
        origin = first - sky.reach[0]
        row = _draw_sample(cumulative[1], origin, first + sky.reach[0], uniform[1]) - origin
    if len(cumulative) > 2:
        origin = first - sky.reach[1]
        low, high = origin + sky.third_range[row, 0], origin + sky.third_range[row, 1]
        column = _draw_sample(cumulative[2], low, high, uniform[2]) - origin
    cell = row * (2 * sky.reach[1] + 1) + column
    count = sky.cell_start[cell + 1] - sky.cell_start[cell]
    return int(sky.cell_start[cell] + int(uniform[3] * count)) if count else -1


@inlined
def _probability_by_delays(cumulative: Floats, sky: Sky, first: int, point: int) -> float:
    cell = sky.cell[point]
    row, column = divmod(cell, 2 * sky.reach[1] + 1)
    probability = 1 / (sky.cell_start[cell + 1] - sky.cell_start[cell])
    if len(cumulative) > 1:
        origin = first - sky.reach[0]
        probability *= _probability(cumulative[1], origin, first + sky.reach[0], origin + row)
    if len(cumulative) > 2:
        origin = first - sky.reach[1]
        low, high = origin + sky.third_range[row, 0], origin + sky.third_range[row, 1]
        probability *= _probability(cumulative[2], low, high, origin + column)
    return float(probability)


@inlined
def draw_arrival(
    cumulative: Floats, sky: Sky, learned: SkyProposal, window: float, uniform: Floats, odd: bool
) -> tuple[int, float, float]:
    """A sky point, the geocentre time in samples, and prior over proposal, from five uniform numbers.

    Odd draws follow the learned proposal, if any, and even ones the delays. Each is weighted by the mixture of both.
    """
    times, learned_share = cumulative.shape[1] - 1, 0.5 if len(learned.points) else 0.0
    first = _draw_sample(cumulative[0], 0, times - 1, uniform[0])
    if odd and learned_share:
        point = learned.points[_draw_sample(learned.by_point, 0, len(learned.points) - 1, uniform[1])]
    else:
        point = _point_by_delays(cumulative, sky, first, uniform)
    time = first + uniform[4] - 0.5 - sky.response[point, 0, 2]
    if point < 0 or abs(time - (times - 1) / 2) > window / 2:
        return 0, 0.0, 0.0
    probability, row = (1 - learned_share) * _probability_by_delays(cumulative, sky, first, point), learned.row[point]
    if row >= 0:
        probability += learned_share * (learned.by_point[row + 1] - learned.by_point[row])
    probability *= _probability(cumulative[0], 0, times - 1, first)
    return point, time, 1 / (len(sky.response) * window * probability) if probability > 0 else 0.0
