"""Each row's <h|d> and <h|h> in each detector, with <a|b> = 4 df sum(a* b / S). Rows follow Bilby's conventions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.calibration import calibration_factor
from gwaudit.analysis.evidence.detectors import projections
from gwaudit.analysis.evidence.replay_data import RunData
from gwaudit.analysis.evidence.replay_grid import Quadrature, sparse_grid
from gwaudit.analysis.evidence.replay_waveforms import SOURCE, TIDES, WholeWaveform, orbital_frame
from gwaudit.analysis.evidence.sparse_grid import chirp_time

ANGLES = ("theta_jn", "phi_jl", "tilt_1", "tilt_2", "phi_12", "a_1", "a_2")
_LONGEST_LAG = 0.1  # s
_SECONDS, _FEWEST_ROWS, _MOST_ROWS = 4.0, 4, 5000
_SPARSE_ERROR = 5e-5
_SOLVES_DYNAMICS, _INTEGRATES_SPINS = re.compile("EOB"), re.compile("O4a|PNR|Pv3")
_HIGHER_MODES = re.compile("HM|O4a|PNR")


@dataclass(frozen=True, eq=False)
class Rows:
    """`columns` has `EXTRINSIC`, `TIDES` and `SOURCE`, in which `ANGLES` may stand for the spins and `iota`.

    `calibration` has each detector's values at its nodes, by (dA, dphi), row and node.
    """

    columns: Mapping[str, Floats]
    calibration: Mapping[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns["phase"])

    def take(self, index: NDArray[np.intp]) -> Rows:
        columns = {name: values[index] for name, values in self.columns.items()}
        return Rows(columns, {name: values[:, index] for name, values in self.calibration.items()})

    def with_column(self, name: str, values: Floats) -> Rows:
        return replace(self, columns={**self.columns, name: values})


@dataclass(frozen=True, eq=False)
class Products:
    """By detector and row, and NaN where the model fails. `power` is <h|h>, and `overlap` is <h|d>.

    `unheard` is the part of `power` above the strain at hand, where the data are taken to equal the signal.
    """

    detectors: tuple[str, ...]
    power: Floats
    overlap: Complexes
    unheard: Floats

    def optimal_snr_in(self, detector: str) -> Floats:
        """In the whole network, if no detector is named."""
        power: Floats = self.power[self.detectors.index(detector)] if detector else self.power.sum(axis=0)
        return np.sqrt(power)

    @property
    def matched_filter_snr(self) -> Complexes:
        return np.asarray(self.overlap * self.power**-0.5)

    def ln_likelihood(self, strain_scale: float = 1.0, psd_scale: float = 1.0) -> Floats:
        """Against Gaussian noise: (Re <h|d> - <h|h> / 2), summed over the detectors."""
        return np.asarray((strain_scale * self.overlap.real - self.power / 2).sum(axis=0) / psd_scale)


class Replayer:
    """Raises UsageError if the model cannot run on this machine."""

    def __init__(self, data: RunData) -> None:
        self.data, self._frequencies = data, data.frequencies
        self.whole = WholeWaveform(data.waveform, self._frequencies, data.duration)
        self._in_use = self._everywhere = Quadrature(data, self.whole)

    @property
    def is_slow(self) -> bool:
        return self.whole.in_time_domain

    def prepare(self, rows: Rows) -> int:
        """Takes the sparse grid if it gives what the whole one does, and says how many rows a few seconds allow.

        The count follows from the model and the grid, never from a clock, so that results repeat.
        """
        name, frequencies = self.data.waveform.approximant, self._frequencies
        mass_1, mass_2 = rows.columns["mass_1"], rows.columns["mass_2"]
        lightest = float(np.min((mass_1 * mass_2) ** 0.6 / (mass_1 + mass_2) ** 0.2))
        if self.is_slow:
            length = float(chirp_time(lightest, np.array(self.data.waveform.starting_frequency)))
            if length > 4 * self.data.duration:
                raise UsageError(f"its lightest binary lasts {length:.0f} s, far longer than its segment")
            each = 0.15 if name.startswith("SEOBNRv5") else 1.0 if _SOLVES_DYNAMICS.search(name) else 0.02
            cost = each * max(length / 2, 1) * max((self.data.waveform.final_frequency or frequencies[-1]) / 1024, 1)
            return int(max(_SECONDS / cost, _FEWEST_ROWS))
        has_harmonics = bool(_HIGHER_MODES.search(name))
        grid = sparse_grid(self.data, lightest, 4 if has_harmonics else 2)
        trial = rows.take(np.arange(_FEWEST_ROWS) * len(rows) // _FEWEST_ROWS)
        whole, self._in_use = self.products(trial), Quadrature(self.data, self.whole, grid)
        quick = self.products(trial)
        errors = np.abs([quick.power - whole.power, quick.overlap - whole.overlap]) / whole.power.sum(axis=0)
        if not np.all(errors < _SPARSE_ERROR):
            self._in_use = self._everywhere
        points = len(self._in_use.nodes)
        cost = points * (1.2e-6 if has_harmonics else 2e-7) + len(frequencies) * 2e-8 * (1 + len(self.data.detectors))
        cost += 3e-3 if self.data.waveform.options or _INTEGRATES_SPINS.search(name) else 1e-4
        return int(np.clip(_SECONDS / cost, _FEWEST_ROWS, _MOST_ROWS))

    def products(self, rows: Rows) -> Products:
        shape = (len(self.data.detectors), len(rows))
        power, unheard, overlap = np.full(shape, np.nan), np.full(shape, np.nan), np.full(shape, np.nan + 0j)
        for row, signals, times in self._signals(rows, self._in_use):
            power[:, row], unheard[:, row] = self._in_use.powers(signals)
            overlap[:, row] = self._in_use.overlaps(signals, times) + unheard[:, row]
        power[~(power > 0)] = np.nan
        return Products(tuple(each.name for each in self.data.detectors), power, overlap, unheard)

    def best_lags(self, rows: Rows) -> tuple[Floats, Floats]:
        """The largest matched-filter SNR over nearby times, and how much later it is, by detector and row."""
        snr, lag = np.full((2, len(self.data.detectors), len(rows)), np.nan)
        length = 4 * 2 ** int(np.ceil(np.log2(len(self._frequencies))))
        lags = np.fft.fftfreq(length) * self.data.duration
        near = np.abs(lags) < _LONGEST_LAG
        for row, signals, times in self._signals(rows, self._everywhere):
            powers = self._everywhere.powers(signals)[0]
            for index, (signal, time) in enumerate(zip(signals, times, strict=True)):
                series = np.abs(np.fft.ifft(signal.conj() * self._everywhere.data(index, time), length)[near]) * length
                snr[index, row] = series.max() / np.sqrt(powers[index])
                lag[index, row] = lags[near][series.argmax()]
        return snr, lag

    def _signals(self, rows: Rows, on: Quadrature) -> Iterator[tuple[int, Complexes, list[float]]]:
        """Each row that the model can give, the strain that it leaves in each detector, and the time zero of each."""
        names = [each.name for each in self.data.detectors]
        patterns, arrivals = projections(names, rows.columns, self.data.segment_start)
        zeros = on.zeros(arrivals)
        for row, source in enumerate(sources(self.data, rows)):
            try:
                polarisations = on.polarisations(source)
            except RuntimeError:
                continue
            signals = patterns[:, row] @ polarisations * on.delayed(arrivals[:, row] - zeros[:, row])
            for signal, name in zip(signals, names, strict=True):
                if name in rows.calibration:
                    signal *= calibration_factor(rows.calibration[name][:, row], on.bases[name])
            yield row, signals, zeros[:, row].tolist()


def sources(data: RunData, rows: Rows) -> Floats:
    """By row, what the model is given."""
    columns = dict(rows.columns)
    if "theta_jn" in columns:
        columns |= orbital_frame(columns, data.waveform.reference_frequency)
    return np.column_stack([columns[name] for name in (*SOURCE, *TIDES)])
