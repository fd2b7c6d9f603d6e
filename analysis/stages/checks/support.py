"""Where an analysis's prior ends: as declared, or as a cliff in its samples shows."""

from collections.abc import Iterator
from math import inf

import numpy as np
from msgspec import Struct

from gwaudit.analysis.parameters.catalogue import PARAMETERS
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.priors.distribution import FIXED, Distribution, declared_distribution
from gwaudit.analysis.records.audit import Finding
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stats.bins import coarsen, shared_edges
from gwaudit.analysis.stats.marginal import Marginal
from gwaudit.analysis.stats.precision import is_constant

# The ends at which analysts cut priors. Elsewhere a cliff is physical, as m1 >= m2 makes one in each mass.
CUT_ENDS = {
    "a_1": ("high",),
    "a_2": ("high",),
    "chirp_mass": ("low", "high"),
    "lambda_1": ("high",),
    "lambda_2": ("high",),
    "luminosity_distance": ("low", "high"),
    "mass_1": ("high",),
    "mass_2": ("low",),
    "mass_ratio": ("low",),
    "total_mass": ("high",),
}
# A cliff has at least a quarter of the mean density, and 20 rows, in the outer 2% of the samples' range.
_RIM, _RIM_SHARE, _RIM_ROWS = 0.02, 0.005, 20
_EXTREMAL_SPIN = 0.985
# Bilby fixes these while its likelihood marginalises over them, and draws them afterwards.
_MARGINALISED = ("luminosity_distance", "geocent_time", "phase")


class Bounds(Struct, frozen=True):
    """Ends seen in samples are uncertain by `margin`; an end that is not known is infinite."""

    low: float = -inf
    high: float = inf
    margin: float = 0.0

    def share_outside(self, marginal: Marginal) -> float:
        return marginal.share_below(self.low - self.margin) + marginal.share_above(self.high + self.margin)


def declared_prior(analysis: Analysis, name: str) -> Distribution | None:
    declared = declared_distribution(analysis.stored.analytic_priors, name)
    placeholder = declared and declared.kind == FIXED and name in _MARGINALISED and name in analysis.posterior
    return None if placeholder and np.ptp(analysis.posterior[name]) > 0 else declared


def declared_bounds(analysis: Analysis, name: str) -> Bounds | None:
    declared = declared_prior(analysis, name)
    return Bounds(declared.low, declared.high) if declared and (declared.low, declared.high) != (-inf, inf) else None


def cliffs(table: Table | None, name: str) -> Bounds:
    """Samples that thin out say nothing of a bound, however far they reach; only an abrupt end does."""
    if table is None or name not in CUT_ENDS or name not in table:
        return Bounds()
    marginal = table.marginal(name).without_strays()
    if len(marginal) < 2 or is_constant(marginal):
        return Bounds()
    rim, enough = _RIM * (marginal.high - marginal.low), max(_RIM_SHARE, _RIM_ROWS / marginal.effective_size)
    low = "low" in CUT_ENDS[name] and marginal.share_below(marginal.low + rim) >= enough
    high = "high" in CUT_ENDS[name] and marginal.share_above(marginal.high - rim) >= enough
    return Bounds(marginal.low if low else -inf, marginal.high if high else inf, rim)


def support(analysis: Analysis, name: str) -> Bounds:
    return declared_bounds(analysis, name) or cliffs(analysis.prior or analysis.posterior, name)


def check_edges(analysis: Analysis) -> Iterator[Finding]:
    """Samples piled against an end that physics does not put there."""
    for name in CUT_ENDS:
        seen = cliffs(analysis.posterior, name)
        if not seen.margin:
            continue
        marginal = analysis.posterior.marginal(name).without_strays()
        masses = coarsen(marginal.masses(shared_edges([marginal])), 20)
        # An unmeasured spin or tide is flat up to its ceiling, and that is no pile.
        needed = 1.5 / len(masses) if PARAMETERS[name].family in ("spin", "tidal") else masses.max() / 2
        for end, value, mass in (("lower", seen.low, masses[0]), ("upper", seen.high, masses[-1])):
            if abs(value) < inf and mass >= needed and not (name.startswith("a_") and value > _EXTREMAL_SPIN):
                message = (
                    f"{mass:.0%} of the samples lie in the last twentieth before an abrupt {end} end at {value:.4g}"
                )
                yield analysis.finding("verify", "prior_edge", "warn", f"{message}: the prior may cut it off", name)
