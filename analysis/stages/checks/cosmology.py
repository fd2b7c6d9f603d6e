"""The cosmology that an analysis really used, read from its distances and redshifts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gwaudit.analysis.arrays import Floats, Integers
from gwaudit.analysis.parameters.cosmology import COSMOLOGIES, Cosmology
from gwaudit.analysis.parameters.relations import COSMOLOGY
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.records.audit import Finding
from gwaudit.analysis.sources.model import StoredAnalysis
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stages.tolerances import tolerances
from gwaudit.analysis.stats.marginal import Marginal
from gwaudit.analysis.stats.precision import is_constant, stored_precision

_PROBE_ROWS = 200
_PLAUSIBLE_HUBBLE = (55.0, 85.0)
_PLAUSIBLE_MATTER = np.linspace(0.2, 0.4, 41)
_REFERENCE_HUBBLE = 70.0


@dataclass(frozen=True)
class Fit:
    """`misfit` is the relative error in distance that nine rows in ten stay within."""

    cosmology: Cosmology
    misfit: float
    # Every listed cosmology that the rows allow, given their stored precision.
    allowed: tuple[str, ...] = ()


def infer(table: Table, distance: str = "luminosity_distance") -> Fit | None:
    """The best cosmology for a stored distance column. None without an independent, varying redshift."""
    if distance not in table.stored or "redshift" not in (others := table.without(distance)):
        return None
    rows = np.flatnonzero((others["redshift"] > 0) & (others["redshift"] < 100) & (table[distance] > 0))
    rows = rows[np.argsort(table[distance][rows])[:: max(len(rows) // _PROBE_ROWS, 1)]]
    redshift, stored = others["redshift"][rows], table[distance][rows]
    if len(rows) < 2 or is_constant(Marginal(1 + redshift)):
        return None
    comoving = stored / (1 + redshift) if distance == "luminosity_distance" else stored
    misfits = {name: _misfit(known, redshift, comoving) for name, known in COSMOLOGIES.items()}
    best = min(misfits, key=misfits.__getitem__)
    tolerance = tolerances()[COSMOLOGY].relative
    if misfits[best] > tolerance:
        tolerance += _rounding(others, rows, redshift) + float(np.max(stored_precision(stored).error(stored) / stored))
    if misfits[best] > tolerance and (custom := _fit_flat(redshift, comoving)).misfit <= tolerance:
        return custom
    return Fit(COSMOLOGIES[best], misfits[best], tuple(name for name in misfits if misfits[name] <= tolerance))


def _rounding(table: Table, rows: Integers, redshift: Floats) -> float:
    """The relative error of the redshifts that comes from how they, or the masses behind them, were stored."""
    roots = [table[name][rows] for name in table.roots("redshift")]
    relative = sum(stored_precision(column).error(column) / np.abs(column) for column in roots)
    return float(np.max(relative * (1 if "redshift" in table.stored else (1 + redshift) / redshift)))


def _misfit(cosmology: Cosmology, redshift: Floats, comoving: Floats) -> float:
    return Marginal(np.abs(cosmology.comoving_distance(redshift) / comoving - 1)).quantiles(0.9)[0]


def _fit_flat(redshift: Floats, comoving: Floats) -> Fit:
    fits = []
    for matter in _PLAUSIBLE_MATTER.tolist():
        scale = np.median(Cosmology("", _REFERENCE_HUBBLE, matter).comoving_distance(redshift) / comoving)
        hubble = float(np.clip(_REFERENCE_HUBBLE * scale, *_PLAUSIBLE_HUBBLE))
        flat = Cosmology(f"flat LCDM with H0 = {hubble:.1f}, Om = {matter:.3f}", hubble, matter)
        fits.append(Fit(flat, _misfit(flat, redshift, comoving), (flat.name,)))
    return min(fits, key=lambda fit: fit.misfit)


def _declared(stored: StoredAnalysis) -> Cosmology | None:
    """Names are matched whole: Planck15 is not Planck15_lal."""
    return next((each for name, each in COSMOLOGIES.items() if name.lower() == stored.declared_cosmology.lower()), None)


def for_deriving(posterior: Table, stored: StoredAnalysis, chosen: str | None) -> Cosmology:
    """The one that the stored redshifts follow; else the study's, the declared or the format's usual one."""
    fit, named = infer(posterior), COSMOLOGIES[chosen] if chosen else _declared(stored)
    if fit and fit.allowed and not (named and named.name in fit.allowed):
        return fit.cosmology
    return named or COSMOLOGIES[stored.usual_cosmology]


def check_cosmology(analysis: Analysis) -> Iterator[Finding]:
    table, declared = analysis.posterior, analysis.stored.declared_cosmology
    fit, comoving = infer(table), infer(table, "comoving_distance")
    beside = f"the file declares {declared}" if declared else "the file declares none"
    if fit is None:
        for name in ("redshift", "luminosity_distance"):
            if table.cosmology and table.assumes_cosmology(name):
                message = f"{name} is not stored, and is derived under {table.cosmology.name}; {beside}"
                yield analysis.finding("verify", "cosmology", "pass", message, name)
        return
    if not fit.allowed:
        message = f"distance against redshift fits no cosmology: {fit.cosmology.name} misses by {fit.misfit:.1e}"
        yield analysis.finding("verify", "cosmology", "warn", f"{message}; {beside}", "redshift")
        return
    named = _declared(analysis.stored)
    contradicts = named is not None and named.name not in fit.allowed
    message = f"redshifts follow {' or '.join(fit.allowed)} (to {fit.misfit:.0e}); {beside}"
    yield analysis.finding("verify", "cosmology", "warn" if contradicts else "pass", message, "redshift")
    if comoving and comoving.allowed and not set(comoving.allowed) & set(fit.allowed):
        message = f"comoving distances follow {comoving.cosmology.name}, but redshifts follow {fit.cosmology.name}"
        yield analysis.finding("verify", "cosmology", "warn", message, "comoving_distance")
