"""Tilts at infinite separation, by LALSimulation's spin evolution (Johnson-McDaniel et al. 2022)."""

import warnings
from typing import NamedTuple

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.parameters.orientation import frequency_at
from gwaudit.analysis.parameters.rowwise import each_row

BINARY = ("mass_1", "mass_2", "a_1", "a_2", "tilt_1", "tilt_2", "phi_12")
_ISCO_SPEED = 6**-0.5


class Evolution(NamedTuple):
    method: str
    only_precession_averaged: bool
    # A row costs about 4 ms if only precession-averaged, and else 60 to 300 ms.
    most_rows: int

    def can_start(self, total_mass: Floats, frequency: float) -> Flags:
        """Orbit-averaged equations do not hold inside the innermost stable orbit."""
        return np.asarray(frequency < frequency_at(1 if self.only_precession_averaged else _ISCO_SPEED, total_mass))

    def tilts(self, binary: Floats, frequency: float) -> Floats:
        """Both tilts from the columns of `BINARY` at `frequency`. NaN where LAL cannot evolve a row."""
        from lal import MSUN_SI
        from lalsimulation.tilts_at_infinity import calc_tilts_at_infty_hybrid_evolve as evolve

        def one(*row: float) -> tuple[float | None, float | None]:
            try:
                evolved = evolve(*row, frequency, prec_only=self.only_precession_averaged, version="v2")
            except ArithmeticError, RuntimeError, ValueError:  # equal masses, for one, have no limit
                return None, None
            return evolved["tilt1_inf"], evolved["tilt2_inf"]

        masses = np.where(self.can_start(binary[0] + binary[1], frequency), binary[:2] * MSUN_SI, np.nan)
        with warnings.catch_warnings(action="ignore"):
            return each_row(one, *masses, *binary[2:], outputs=2)


EVOLUTIONS = {
    "_infinity": Evolution("LALSimulation's hybrid orbit- and precession-averaged evolution (v2)", False, 500),
    "_infinity_only_prec_avg": Evolution("LALSimulation's precession-averaged evolution", True, 4000),
}
