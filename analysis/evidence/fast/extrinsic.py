"""An unbiased estimate of the likelihood marginalised over sky, time, polarisation, phase and distance.

N draws of sky, time and polarisation, with weights w = prior / proposal, get a cheap score s: the dominant harmonic's
likelihood at its best phase, marginalised over distance and tempered. The polarisation is drawn by that score too. K of
the draws, resampled by w s, get the likelihood L of every harmonic, marginalised over phase and distance. The score
then cancels in the mean of

    estimate = (1 / N) sum(w s) x (1 / K) sum(L / s).
"""

from typing import NamedTuple

import numpy as np

from gwaudit.analysis.arrays import Complexes, Floats, Integers, RealSingles
from gwaudit.analysis.evidence.fast.arrivals import arrival_probabilities, draw_arrival
from gwaudit.analysis.evidence.fast.binning import Singles, SummaryData
from gwaudit.analysis.evidence.fast.compiling import compiled, inlined
from gwaudit.analysis.evidence.fast.distance import DistanceTable, look_up
from gwaudit.analysis.evidence.fast.polarisation import POLARISATIONS, draw_polarisation, phasor, scan_polarisation
from gwaudit.analysis.evidence.fast.sky import Sky, SkyProposal

# What is kept of one draw from each binary's conditional posterior. The time is in samples.
EXTRINSIC = ("longitude", "dec", "time", "psi", "phase", "d_inner_h", "h_inner_h")
_POINT, _TIME, _PSI, _SNR, _LN_SCORE, _WEIGHT, _RUNNING = range(7)  # the columns of `draws`
_MOST_PHASES = 2048  # enough for an SNR of 500
NOTHING = -1e30  # ln 0, since fast math assumes that there are no infinities
_LATTICE = 1.1127756842787055 ** -np.arange(1.0, 7.0)  # Roberts' low-discrepancy steps; the base solves x^7 = x + 1


class Marginalisation(NamedTuple):
    sky: Sky
    proposal: SkyProposal
    distance: DistanceTable
    orders: Integers
    window: float  # in samples
    beta: float = 1.0  # the score's inverse temperature; below 1, since the other harmonics move the peak
    draws: int = 0  # N, an even number
    resampled: int = 0  # K


class _Scratch(NamedTuple):
    """Compiled code allocates nothing and uses no array expressions, which would treble the time to compile it."""

    h_h: Complexes  # [detector, m, n, (F+^2, F+ Fx, Fx^2)]
    chances: RealSingles  # by time
    cumulative: Floats  # [detector, time]
    uniform: Floats
    draws: Floats
    polarisations: Floats  # [(snr^2 / 2, <h|h>, chance), step]
    by_order: Complexes  # <d|h>, as Fourier coefficients in the orbital phase
    by_gap: Complexes  # <h|h> likewise, by difference of orders
    phases: Floats  # [phase, (<d|h>, <h|h>, ln L at the best distance)]


def marginalise(
    ratios: Singles, series: Singles, weights: SummaryData, setting: Marginalisation, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """For each binary: ln(mean L), and `EXTRINSIC` followed by <d|h> and <h|h> in each detector.

    `ratios` is [binary, harmonic, polarisation, node] and `series` is [binary, polarisation, detector, time].
    """
    (binaries, harmonics), (detectors, times) = ratios.shape[:2], series.shape[2:]
    ln_mean, kept = np.full(binaries, NOTHING), np.zeros((binaries, len(EXTRINSIC) + 2 * detectors))
    scratch = _Scratch(
        np.zeros((detectors, harmonics, harmonics, 3), dtype=np.complex128),
        np.empty(times, dtype=np.float32),
        np.empty((detectors, times + 1)),
        np.empty(len(_LATTICE)),
        np.empty((setting.draws, 7)),
        np.empty((3, POLARISATIONS)),
        np.empty(5, dtype=np.complex128),
        np.empty(5, dtype=np.complex128),
        np.empty((_MOST_PHASES, 3)),
    )
    _marginalise(ratios, series, weights, setting, rng, scratch, ln_mean, kept)
    return ln_mean, kept


@compiled(fastmath=True)
def _marginalise(
    ratios: Singles,
    series: Singles,
    weights: SummaryData,
    setting: Marginalisation,
    rng: np.random.Generator,
    scratch: _Scratch,
    ln_mean: Floats,
    kept: Floats,
) -> None:
    h_h = scratch.h_h
    for i in range(len(ratios)):
        if _fill_h_h(ratios[i], weights.h_h, h_h):
            arrival_probabilities(series[i], h_h, setting.sky, setting.beta, scratch.chances, scratch.cumulative)
            peak = _score_draws(series[i], setting, rng, scratch)
            if peak > NOTHING:
                ln_mean[i] = _resample(ratios[i], weights.d_h, peak, setting, rng, scratch, kept[i])


@inlined
def _fill_h_h(ratio: Singles, weights: Singles, h_h: Complexes) -> bool:
    """Fill h_h[detector, m, n] for m <= n with <h_n|h_m>, as the coefficients of F+^2, F+ Fx and Fx^2.

    Where a detector's band starts after the ringdown, only the spline's error is left, of either sign. A detector with
    no positive power gets zeros and is left out. The result is whether any is left in.
    """
    any_hears = False
    for d in range(weights.shape[0]):
        hears = True
        for m in range(len(ratio)):
            for n in range(m, len(ratio)):
                plus = mixed = cross = np.complex64(0)
                for b in range(weights.shape[3]):
                    left_plus, left_cross = weights[d, m, n, b] * ratio[m, 0, b], weights[d, m, n, b] * ratio[m, 1, b]
                    right_plus, right_cross = ratio[n, 0, b].conjugate(), ratio[n, 1, b].conjugate()
                    plus += left_plus * right_plus
                    mixed += left_plus * right_cross + left_cross * right_plus
                    cross += left_cross * right_cross
                if n == 0 and plus.real <= 0:
                    hears = False
                h_h[d, m, n, 0], h_h[d, m, n, 1], h_h[d, m, n, 2] = hears * plus, hears * mixed, hears * cross
        any_hears |= hears
    return any_hears


@inlined
def _antenna(sky: Sky, point: int, d: int, time: float, cos: float, sin: float) -> tuple[float, float, int, float]:
    """F+ and Fx, turned by the cosine and sine of 2 psi, and the sample before the arrival with the fraction beyond."""
    plus, cross, arrival = sky.response[point, d, 0], sky.response[point, d, 1], time + sky.response[point, d, 2]
    return plus * cos + cross * sin, cross * cos - plus * sin, int(arrival), arrival - int(arrival)


@inlined
def _spline(x: float) -> tuple[float, float, float, float]:
    """The cubic B-spline's weights on four samples, a fraction x past the second."""
    y = 1 - x
    return y * y * y / 6, 2 / 3 - x * x * (1 - x / 2), 2 / 3 - y * y * (1 - y / 2), x * x * x / 6


@inlined
def _score_draws(series: Singles, setting: Marginalisation, rng: np.random.Generator, scratch: _Scratch) -> float:
    """Fill `draws`, and return the best ln score. The SNR is |sum_d F+ <d|h+> + Fx <d|hx>| / sqrt(<h|h>), for m = 2."""
    h_h, cumulative, uniform, draws = scratch.h_h, scratch.cumulative, scratch.uniform, scratch.draws
    sky, peak, loudest = setting.sky, NOTHING, 0.0
    for axis in range(6):
        uniform[axis] = rng.random()
    for k in range(len(draws)):
        for axis in range(6):
            uniform[axis] += _LATTICE[axis]
            uniform[axis] -= np.floor(uniform[axis])
        point, time, weight = draw_arrival(cumulative, sky, setting.proposal, setting.window, uniform, k % 2 == 1)
        draws[k, _LN_SCORE], draws[k, _WEIGHT] = NOTHING, weight
        if weight == 0:
            continue
        # <d|h> = straight cos 2 psi + turned sin 2 psi, and <h|h> = of_cos cos^2 + mixed cos sin + of_sin sin^2.
        straight, turned, of_cos, mixed, of_sin = 0j, 0j, 1e-30, 0.0, 1e-30
        for d in range(series.shape[1]):
            plus, cross, sample, fraction = _antenna(sky, point, d, time, 1.0, 0.0)
            taps, z_plus, z_cross = _spline(fraction), 0j, 0j
            for tap in range(4):
                z_plus += _scaled(series[0, d, sample - 1 + tap], taps[tap])
                z_cross += _scaled(series[1, d, sample - 1 + tap], taps[tap])
            straight += _scaled(z_plus, plus) + _scaled(z_cross, cross)
            turned += _scaled(z_plus, cross) - _scaled(z_cross, plus)
            pp, pc, cc = h_h[d, 0, 0, 0].real, h_h[d, 0, 0, 1].real, h_h[d, 0, 0, 2].real
            of_cos += plus * plus * pp + plus * cross * pc + cross * cross * cc
            of_sin += cross * cross * pp - plus * cross * pc + plus * plus * cc
            mixed += 2 * plus * cross * (pp - cc) + (cross * cross - plus * plus) * pc
        offset = rng.random()
        best = scan_polarisation(straight, turned, (of_cos, mixed, of_sin), offset, scratch.polarisations)
        loudest = max(loudest, best)
        step, chance = draw_polarisation(scratch.polarisations, best, loudest, setting.beta, uniform[5])
        snr, amplitude = np.sqrt(2 * scratch.polarisations[0, step]), np.sqrt(scratch.polarisations[1, step])
        psi = ((step + offset) / POLARISATIONS + (rng.random() < 0.5)) * np.pi / 2
        draws[k, _POINT], draws[k, _TIME], draws[k, _PSI], draws[k, _SNR] = point, time, psi, snr
        draws[k, _LN_SCORE] = setting.beta * look_up(setting.distance, snr, amplitude)
        draws[k, _WEIGHT] = weight / (chance * POLARISATIONS)
        peak = max(peak, draws[k, _LN_SCORE])
    return peak


@inlined
def _scaled(value: complex, factor: float) -> complex:
    return complex(value.real * factor, value.imag * factor)


@inlined
def _resample(
    ratio: Singles,
    weights: Singles,
    peak: float,
    setting: Marginalisation,
    rng: np.random.Generator,
    scratch: _Scratch,
    kept: Floats,
) -> float:
    """ln of the estimate, by systematic resampling. One draw, chosen in proportion to L / s, is left in `kept`."""
    draws, detectors, total = scratch.draws, len(scratch.h_h), 0.0
    for k in range(len(draws)):
        total += np.exp(max(draws[k, _LN_SCORE] - peak, -200.0)) * draws[k, _WEIGHT]
        draws[k, _RUNNING] = total
    offset, ln_total, k, chosen, chosen_phase = rng.random(), NOTHING, 0, 0, 0.0
    for rank in range(setting.resampled):
        while k < len(draws) - 1 and draws[k, _RUNNING] <= (rank + offset) / setting.resampled * total:
            k += 1
        _harmonic_products(ratio, weights, draws[k], setting, scratch, range(detectors))
        ln_mean, phase = _marginalise_phase(draws[k, _SNR], setting, rng, scratch)
        ln_share = ln_mean - draws[k, _LN_SCORE]
        ln_total = max(ln_total, ln_share) + np.log(1 + np.exp(-min(abs(ln_total - ln_share), 200.0)))
        if rng.random() <= np.exp(ln_share - ln_total):
            chosen, chosen_phase = k, phase
    draw, position = draws[chosen], setting.sky.position[int(draws[chosen, _POINT])]
    kept[0], kept[1], kept[2], kept[3], kept[4] = position[0], position[1], draw[_TIME], draw[_PSI], chosen_phase
    for d in range(detectors):
        _harmonic_products(ratio, weights, draw, setting, scratch, range(d, d + 1))
        overlap, power = _at_phase(scratch.by_order, scratch.by_gap, phasor(chosen_phase))
        kept[5] += overlap
        kept[6] += power
        kept[7 + 2 * d], kept[8 + 2 * d] = overlap, power
    return float(peak + ln_total + np.log(total / (len(draws) * setting.resampled)))


@inlined
def _harmonic_products(
    ratio: Singles, weights: Singles, draw: Floats, setting: Marginalisation, scratch: _Scratch, detectors: range
) -> None:
    """Fill `by_order` and `by_gap` with the sums over these detectors."""
    h_h, by_order, by_gap, orders = scratch.h_h, scratch.by_order, scratch.by_gap, setting.orders
    for order in range(len(by_order)):
        by_order[order] = by_gap[order] = 0
    cos, sin = np.cos(2 * draw[_PSI]), np.sin(2 * draw[_PSI])
    for d in detectors:
        if h_h[d, 0, 0, 0].real == 0:
            continue
        plus, cross, t, fraction = _antenna(setting.sky, int(draw[_POINT]), d, draw[_TIME], cos, sin)
        for m in range(len(ratio)):
            by_order[orders[m]] += _interpolated_dot(weights[m, d], t, _spline(fraction), ratio[m], plus, cross)
            for n in range(m, len(ratio)):
                value = plus * (plus * h_h[d, m, n, 0] + cross * h_h[d, m, n, 1])
                value += cross * cross * h_h[d, m, n, 2]
                gap = orders[m] - orders[n]
                by_gap[abs(gap)] += value if gap == 0 else 2 * (value if gap > 0 else value.conjugate())


@inlined
def _interpolated_dot(
    rows: Singles, t: int, taps: tuple[float, ...], ratio: Singles, f_plus: float, f_cross: float
) -> complex:
    """sum_b (sum_j taps_j rows[t - 1 + j, b]) (F+ ratio[0, b] + Fx ratio[1, b]), in reals so that it vectorises."""
    w0, w1, w2, w3 = np.float32(taps[0]), np.float32(taps[1]), np.float32(taps[2]), np.float32(taps[3])
    r0, r1, r2, r3, plus, cross = (
        rows[t - 1],
        rows[t],
        rows[t + 1],
        rows[t + 2],
        np.float32(f_plus),
        np.float32(f_cross),
    )
    real = imaginary = np.float32(0)
    for b in range(len(r0)):
        x = w0 * r0[b].real + w1 * r1[b].real + w2 * r2[b].real + w3 * r3[b].real
        y = w0 * r0[b].imag + w1 * r1[b].imag + w2 * r2[b].imag + w3 * r3[b].imag
        u, v = plus * ratio[0, b].real + cross * ratio[1, b].real, plus * ratio[0, b].imag + cross * ratio[1, b].imag
        real += x * u - y * v
        imaginary += x * v + y * u
    return complex(real, imaginary)


@inlined
def _at_phase(by_order: Complexes, by_gap: Complexes, turn: complex) -> tuple[float, float]:
    """<d|h> = Re sum_m by_order[m] turn^m, where turn = exp(i phase), and <h|h> likewise."""
    overlap = turn * (by_order[1] + turn * (by_order[2] + turn * (by_order[3] + turn * by_order[4])))
    power = by_gap[0] + turn * (by_gap[1] + turn * (by_gap[2] + turn * by_gap[3]))
    return overlap.real, max(power.real, 1e-30)


@inlined
def _marginalise_phase(
    snr: float, setting: Marginalisation, rng: np.random.Generator, scratch: _Scratch
) -> tuple[float, float]:
    """ln(mean L) on a randomly shifted grid of phases, and one phase drawn from it.

    The peak is 1 / (2 snr) wide, so 4 snr points are three widths apart; the random shift keeps any spacing unbiased.
    """
    grid, by_order, by_gap, table = scratch.phases, scratch.by_order, scratch.by_gap, setting.distance
    count = min(12 + int(4 * snr), len(grid))
    spacing = 2 * np.pi / count
    start = rng.random() * spacing
    turn, step, best = phasor(start), phasor(spacing), 0
    for k in range(count):
        overlap, power = _at_phase(by_order, by_gap, turn)
        grid[k, 0], grid[k, 1], grid[k, 2] = overlap, power, max(overlap, 0.0) * overlap / (2 * power)
        best = k if grid[k, 2] > grid[best, 2] else best
        turn *= step
    level = look_up(table, grid[best, 0] / np.sqrt(grid[best, 1]), np.sqrt(grid[best, 1]))
    total, chosen = 0.0, best
    for k in range(count):
        if grid[k, 2] > level - 12:  # the likelihood at the best distance bounds its mean; exp(-12) is nothing
            amplitude = np.sqrt(grid[k, 1])
            share = np.exp(min(look_up(table, grid[k, 0] / amplitude, amplitude) - level, 600.0))
            total += share
            chosen = k if rng.random() * total <= share else chosen
    return level + np.log(max(total, 1.0) / count), start + chosen * spacing
