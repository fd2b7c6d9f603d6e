"""A replay's sums over frequency: at every one, or on a grid just fine enough for the chirp."""

import lal
import numpy as np

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.evidence.detectors import time_shifts
from gwaudit.analysis.evidence.replay_data import RunData
from gwaudit.analysis.evidence.replay_waveforms import WholeWaveform
from gwaudit.analysis.evidence.sparse_grid import SparseGrid, chirp_steps

_PER_TURN = 10
_TIME_STEP = 2.0**-9  # s
_KEPT_SHIFTS = 256


def sparse_grid(data: RunData, chirp_mass: float, order: int) -> SparseGrid:
    """Serves binaries no lighter than `chirp_mass`, and harmonics up to `order`."""
    steps = chirp_steps(data.frequencies, chirp_mass, order, _PER_TURN)
    return SparseGrid(data.frequencies, steps, data.waveform.starting_frequency)


class Quadrature:
    """Signals are by detector and node. With a `grid`, the data and the noise weights are gathered on to its nodes."""

    def __init__(self, run: RunData, model: WholeWaveform, grid: SparseGrid | None = None) -> None:
        self._frequencies, self._model, self._grid = run.frequencies, model, grid
        self.nodes = grid.nodes if grid else self._frequencies
        self._places = np.searchsorted(self._frequencies, self.nodes) if grid else slice(None)
        self._sequence = lal.CreateREAL8Sequence(len(self.nodes))
        self._sequence.data = self.nodes
        self.bases = {name: each.basis(self.nodes) for name, each in run.calibration.items()}
        weights = np.array([4 / run.duration / each.psd for each in run.detectors])
        unheard = np.array([self._frequencies > run.recorded_up_to[each.name] for each in run.detectors])
        self._weights = np.array([self._gathered(each + 0j).real for each in (weights, weights * unheard)])
        self._weighted = np.array([each.strain for each in run.detectors]) * weights
        self._shifted: dict[tuple[int, float], Complexes] = {}

    def polarisations(self, source: Floats) -> Complexes:
        return self._model.at(source, self._sequence) if self._grid else self._model(source)

    def zeros(self, arrivals: Floats) -> Floats:
        """What each signal counts its time from: near enough to leave it smooth, and shared by many rows."""
        return np.round(arrivals / _TIME_STEP) * _TIME_STEP if self._grid else np.zeros_like(arrivals)

    def delayed(self, times: Floats) -> Complexes:
        return time_shifts(self._frequencies, times)[:, self._places]

    def powers(self, signals: Complexes) -> Floats:
        """<h|h> and its part above the strain at hand, each by detector."""
        return np.asarray(np.vecdot(self._weights, signals.real**2 + signals.imag**2))

    def overlaps(self, signals: Complexes, zeros: list[float]) -> Complexes:
        """<h|d>. `zeros` are in seconds after the segment's start."""
        return np.array([np.vdot(signals[index], self.data(index, zero)) for index, zero in enumerate(zeros)])

    def data(self, detector: int, zero: float) -> Complexes:
        """4 df d / S, with that time as its zero."""
        if (detector, zero) not in self._shifted:
            if len(self._shifted) == _KEPT_SHIFTS:
                self._shifted.clear()
            shifted = self._weighted[detector] * time_shifts(self._frequencies, -np.array([zero]))
            self._shifted[detector, zero] = self._gathered(shifted)[0]
        return self._shifted[detector, zero]

    def _gathered(self, terms: Complexes) -> Complexes:
        return self._grid.gather(terms) if self._grid else terms
