"""Relative binning (Zackay et al., arXiv:1806.08792), harmonic by harmonic (Leslie et al., arXiv:2109.09872).

Harmonic m is h_m(f) = r_m(f) h0_m(f): a slow ratio times a reference waveform of unit amplitude. A spline in ln f gives
r_m(f) = sum_b r_mb S_b(f) from the ratio at nodes b. With w = 4 df / PSD, in each detector,

    <d|h_m>(t) = sum_b r_mb        sum_f w d* h0_m S_b exp(-2 pi i f t)
    <h_n|h_m>  = sum_b r_mb r_nb*  sum_f w h0_m h0_n* S_b

and the sums over f are done once for each reference. More are added as the sampler reaches new chirps, so no part of
the prior is out of range. S_b exp(-2 pi i f t) is smooth for the short times t in the window, so the first sum is
gathered onto a sparse grid.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline, CubicSpline, PPoly, make_interp_spline
from scipy.spatial.distance import cdist

from gwaudit.analysis.arrays import Complexes, Floats, Integers
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.detectors import EARTH_RADIUS
from gwaudit.analysis.evidence.fast.resolution import Resolution
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.sparse_grid import SparseGrid
from gwaudit.analysis.evidence.waveforms import chirp_track

Singles = NDArray[np.complex64]
DEGREE = 5  # the error then falls as the sixth power of the node spacing
STRAIN_UNIT = 1e-21  # keeps single precision in range
_CACHE_BYTES = 150e6  # of summary data in each worker; what is dropped is rebuilt on demand


class SummaryData(NamedTuple):
    """The sums over frequency for one reference waveform."""

    over_reference: Singles  # [harmonic, node]: 1 / h0
    d_h: Singles  # [harmonic, detector, time, node]: B-spline coefficients of <d|h>(t)
    h_h: Singles  # [detector, m, n, node], for harmonics m <= n


class References:
    def __init__(self, problem: Problem, orders: tuple[int, ...], resolution: Resolution) -> None:
        self._orders, self._resolution, self._frequencies = np.array(orders), resolution, problem.frequencies
        middle, reach = np.mean(resolution.times), np.ptp(resolution.times) / 2 + EARTH_RADIUS
        half = int(reach * resolution.rate) + 5  # and room to interpolate
        self.trigger_sample = half - middle * resolution.rate
        self._times = np.arange(-half, half + 1) / resolution.rate
        self._prepare_spline()
        order = list(resolution.detector_order)
        self._noise = problem.inner_product_weights[order] * STRAIN_UNIT**2
        strain = np.array([problem.detectors[index].strain for index in order]) / STRAIN_UNIT
        to_middle = np.exp(-2j * np.pi * self._frequencies * (problem.trigger_time - problem.segment_start + middle))
        # Dividing by the B-spline's transform turns samples of the series into its spline coefficients.
        spline_response = np.sinc(np.minimum(self._frequencies / resolution.rate, 0.5)) ** 4
        self._data = strain.conj() * self._noise * to_middle / spline_response
        self._phases: list[PPoly] = []
        self._tracks = np.empty((0, len(resolution.probes)))
        size = 8 * len(orders) * len(order) * len(self._times) * len(resolution.nodes)
        self._summaries, self._room = dict[int, SummaryData](), max(int(_CACHE_BYTES / size), 2)

    def summary(self, index: int) -> SummaryData:
        # An `lru_cache` on a method would keep all of this alive until Python next looks for cycles.
        self._summaries[index] = self._summaries.pop(index) if index in self._summaries else self._build(index)
        if len(self._summaries) > self._room:
            del self._summaries[next(iter(self._summaries))]
        return self._summaries[index]

    def assign(self, binaries: Binaries, tolerance: float) -> Integers:
        """The nearest reference to each binary, adding references until all are within `tolerance` radians per node."""
        tracks = chirp_track(binaries, self._resolution.probes)[1] * self._resolution.probe_scale
        gaps = cdist(tracks, self._tracks, "chebyshev").min(axis=1, initial=np.inf)
        uncovered, new = np.flatnonzero(gaps > tolerance), []
        while uncovered.size:
            new.append(uncovered[0])
            uncovered = uncovered[np.abs(tracks[uncovered] - tracks[new[-1]]).max(axis=1) > tolerance]
        if new:
            phases = reference_phase(binaries[new], self._frequencies, self._orders)
            self._phases += (PPoly.construct_fast(phases.c[..., row].copy(), phases.x) for row in range(len(new)))
            self._tracks = np.vstack([self._tracks, tracks[new]])
        return np.asarray(cdist(tracks, self._tracks, "chebyshev").argmin(axis=1))

    def _prepare_spline(self) -> None:
        nodes = np.log(self._resolution.nodes)
        cardinal = make_interp_spline(nodes, np.eye(len(nodes)), k=DEGREE)
        self._coefficients = cardinal.c
        self._basis = BSpline.design_matrix(np.log(self._frequencies), cardinal.t, DEGREE, extrapolate=True)
        gaps = np.interp(self._frequencies, self._resolution.nodes, np.gradient(self._resolution.nodes))
        steps = np.minimum(gaps / 2, 1 / (self._resolution.points_per_turn * self._times[-1]))
        self._grid = SparseGrid(self._frequencies, steps)
        on_grid = BSpline.design_matrix(np.log(self._grid.nodes), cardinal.t, DEGREE, extrapolate=True)
        # Between two knots, the same few splines are not zero.
        self._splines = on_grid.data.reshape(-1, DEGREE + 1).T[:, None].astype(np.float32, order="C")
        firsts, starts = np.unique(on_grid.indices[:: DEGREE + 1], return_index=True)
        self._pieces = list(zip(firsts, map(slice, starts, [*starts[1:], None], strict=True), strict=True))
        shifts = phasors(np.outer(2 * np.pi * self._grid.nodes, self._times[len(self._times) // 2 :]))
        self._shifts = np.hstack([shifts.real, shifts.imag])

    def _build(self, index: int) -> SummaryData:
        reference, at_nodes = (
            phasors(self._orders[:, None] / 2 * self._phases[index](2 * frequencies / self._orders[:, None]))
            for frequencies in (self._frequencies, self._resolution.nodes)
        )
        m, n = np.triu_indices(len(reference))
        products = (self._noise[:, None] * (reference[m] * reference[n].conj())).reshape(-1, len(self._frequencies))
        h_h = np.zeros((len(self._noise), len(reference), *at_nodes.shape), dtype=np.complex64)
        h_h[:, m, n] = (products @ self._basis @ self._coefficients).reshape(len(self._noise), len(m), -1)
        return SummaryData(at_nodes.conj() / STRAIN_UNIT, self._time_series(reference[:, None] * self._data), h_h)

    def _time_series(self, terms: Complexes) -> Singles:
        """sum_f terms S_b exp(-2 pi i f t), for terms [harmonic, detector, frequency], as `SummaryData.d_h`.

        The same sums of cosines and of sines serve t and -t, which halves the work.
        """
        rows = self._grid.gather(terms.reshape(-1, len(self._frequencies)))
        shaped = (self._splines * np.vstack([rows.real, rows.imag], dtype=np.float32)).reshape(-1, rows.shape[1])
        nodes = len(self._coefficients)
        by_spline = np.zeros((nodes, 2 * len(rows) * self._shifts.shape[1]), dtype=np.float32)
        for first, span in self._pieces:
            by_spline[first : first + DEGREE + 1] += (shaped[:, span] @ self._shifts[span]).reshape(DEGREE + 1, -1)
        by_node = (by_spline.T @ self._coefficients.astype(np.float32)).reshape(2, len(rows), 2, -1, nodes)
        (real_cos, real_sin), (imaginary_cos, imaginary_sin) = by_node.swapaxes(1, 2)
        series, middle = np.empty((len(rows), len(self._times), nodes), dtype=np.complex64), len(self._times) // 2
        later, earlier = series[:, middle:], series[:, middle::-1]
        later.real, later.imag = real_cos + imaginary_sin, imaginary_cos - real_sin
        earlier.real, earlier.imag = real_cos - imaginary_sin, imaginary_cos + real_sin
        return series.reshape(*terms.shape[:2], -1, nodes)


def phasors(angles: Floats) -> Singles:
    """exp(i angles). Only single precision has a vectorised sine, so whole turns are taken off first."""
    rest = (angles - 2 * np.pi * np.rint(angles / (2 * np.pi))).astype(np.float32)
    result = np.empty(rest.shape, dtype=np.complex64)
    result.real, result.imag = np.cos(rest), np.sin(rest)
    return result


def reference_phase(binaries: Binaries, frequencies: Floats, orders: Integers) -> CubicSpline:
    """By binary, for m = 2: the integral of 2 pi x time to merger. Other harmonics have (m / 2) phase(2f / m)."""
    grid = np.geomspace(2 * frequencies[0] / orders.max(), 2 * frequencies[-1] / orders.min(), 128)
    amplitudes, times_to_merger = chirp_track(binaries, grid)
    for amplitude, times in zip(amplitudes, times_to_merger, strict=True):
        times[amplitude == 0] = times[np.flatnonzero(amplitude).max(initial=0)]
    return CubicSpline(grid, 2 * np.pi * times_to_merger, axis=1).antiderivative()
