"""The rows of an analysis that are replayed, and what the file stores about them."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.evidence.detectors import EXTRINSIC
from gwaudit.analysis.evidence.replay import ANGLES, Replayer, Rows
from gwaudit.analysis.evidence.replay_data import RunData
from gwaudit.analysis.evidence.replay_waveforms import SOURCE, TIDES
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.sources.faults import listing
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stages.release_check.calibration import node_columns
from gwaudit.analysis.stats.precision import stored_precision
from gwaudit.analysis.stats.seeds import generator

_COLUMN_OF = {"distance": "luminosity_distance", "phase": "phase", "polarization": "psi", "time": "geocent_time"}
_POSITIVE = ("luminosity_distance", "mass_1", "mass_2")
_ABSOLUTE = ("matched_filter_snr_abs", "matched_filter_abs_snr")


@dataclass(frozen=True, eq=False)
class StoredRows:
    """`index` gives the places of `rows` in `table`."""

    table: Table
    index: NDArray[np.intp]
    rows: Rows

    def column(self, *names: str) -> Floats | None:
        """The first of these that is stored. A constant column stands where a converter had no value."""
        for name in names:
            if name in self.table.stored and np.ptp(values := self.table[name][self.index]) > 0:
                return values
        return None

    def optimal_snr(self, detector: str) -> Floats | None:
        return self.column(f"{detector or 'network'}_optimal_snr")

    def absolute_snr(self, detector: str) -> Floats | None:
        return self.column(*(f"{detector}_{name}" for name in _ABSOLUTE))

    def take(self, count: int) -> StoredRows:
        chosen = evenly(len(self.index), count)
        return StoredRows(self.table, self.index[chosen], self.rows.take(chosen))


def evenly(total: int, count: int) -> NDArray[np.intp]:
    return np.arange(min(count, total)) * total // min(count, total)


def stored_rows(analysis: Analysis, data: RunData, marginalised: tuple[str, ...]) -> StoredRows:
    """Every row that has a weight and all that a signal needs. Raises SourceError if there is none."""
    table = analysis.posterior
    columns = _spins(analysis)
    needed = ["mass_1", "mass_2", "phase", *EXTRINSIC]
    if missing := [name for name in needed if name not in table] + ([] if columns else ["spins or their angles"]):
        raise SourceError(f"its rows have no {listing(missing)}")
    if re.search("Tidal|NSBH", data.waveform.approximant) and "lambda_2" not in table:
        raise SourceError("its rows have no lambda_2, which its model needs")
    columns |= {name: table[name] for name in needed}
    columns |= {name: table[name] if name in table else np.zeros(table.rows) for name in TIDES}
    calibration = {
        name: np.array([node_columns(analysis, name, kind) for kind in ("amplitude", "phase")]).transpose(0, 2, 1)
        for name in data.calibration
        if node_columns(analysis, name, "amplitude")
    }
    usable = np.isfinite(list(columns.values())).all(axis=0) & np.all([columns[name] > 0 for name in _POSITIVE], axis=0)
    for values in calibration.values():
        usable &= np.isfinite(values).all(axis=(0, 2))
    if not len(index := np.flatnonzero(usable if table.weights is None else usable & (table.weights > 0))):
        raise SourceError("no row has a value of every parameter")
    for name in marginalised:
        if name in _COLUMN_OF and not np.ptp(columns[_COLUMN_OF[name]][index]):
            raise SourceError(f"the run marginalised over {name}, and its rows hold no draws of it")
    return StoredRows(table, index, Rows(columns, calibration).take(index))


def rounding_slack(replayer: Replayer, stored: StoredRows) -> tuple[float, float]:
    """The share by which the digits that the file keeps can move an optimal SNR, and a complex matched-filter SNR."""
    some = stored.take(4 if replayer.is_slow else 16)
    errors = {
        name: stored_precision(stored.rows.columns[name]).error(values)
        for name, values in some.rows.columns.items()
        if np.ptp(values) > 0 or name == "geocent_time"
    }
    is_whole = all(error.max() <= 1e-12 * np.abs(some.rows.columns[name]).max() for name, error in errors.items())
    if is_whole and errors["geocent_time"].max() < 1e-6:
        return 0.0, 0.0
    random = generator(0, "rounding")
    moved = {
        name: some.rows.columns[name] + error * random.choice([-1, 1], len(error)) for name, error in errors.items()
    }
    before = replayer.products(some.rows)
    after = replayer.products(Rows({**some.rows.columns, **moved}, some.rows.calibration))
    changes = after.power**0.5 - before.power**0.5, after.matched_filter_snr - before.matched_filter_snr
    first, second = (float(np.sqrt(np.nanmean(np.abs(each) ** 2) / np.nanmean(before.power))) for each in changes)
    return 2 * first, 2 * second


def _spins(analysis: Analysis) -> dict[str, Floats]:
    """Bilby's angles where the file has them, since the run derived the components from those."""
    table, zero = analysis.posterior, np.zeros(analysis.posterior.rows)
    components = SOURCE[2:9]
    if all(name in table.stored for name in ("phi_jl", "phi_12")) and all(name in table for name in ANGLES):
        # A spin of zero has no direction.
        return {name: np.nan_to_num(table[name]) if "tilt" in name else table[name] for name in ANGLES}
    if len(given := {name: table[name] for name in components if name in table}) == len(components):
        return given
    precesses = any(name in table.stored for name in ("chi_p", "tilt_1", "cos_tilt_1")) and not analysis.is_aligned
    inclination = next((name for name in ("iota", "theta_jn") if name in table), None)
    if inclination is None or precesses:
        return {}
    return dict.fromkeys(components, zero) | given | {"iota": table[inclination]}
