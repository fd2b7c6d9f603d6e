"""The cosmology that an analysis really used, read from its distances and redshifts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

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
# Fewer stray rows than this are a fault, not a second cosmology.
_MINORITY = 0.02
_PLAUSIBLE_HUBBLE = (55.0, 85.0)
_PLAUSIBLE_MATTER = np.linspace(0.2, 0.4, 41)
_REFERENCE_HUBBLE = 70.0


@dataclass(frozen=True)
class Fit:
    """`misfit` is the relative error in distance that nine rows in ten stay within."""

    # Several, where the rows follow different ones, as a mixture's can.
    cosmologies: tuple[Cosmology, ...]
    misfit: float
    # Every listed cosmology that the rows allow, given their stored precision.
    allowed: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " and ".join(cosmology.name for cosmology in self.cosmologies)


def infer(table: Table, distance: str = "luminosity_distance") -> Fit | None:
    """The best cosmology for a stored distance column. None without an independent, varying redshift."""
    if distance not in table.stored or "redshift" not in (others := table.without(distance)):
        return None
    rows = np.flatnonzero((others["redshift"] > 0) & (others["redshift"] < 100) & (table[distance] > 0))
    rows = rows[np.isfinite(table[distance][rows]) & table.weighted_rows[rows]]
    rows = rows[np.argsort(table[distance][rows])[:: max(len(rows) // _PROBE_ROWS, 1)]]
    redshift, stored = others["redshift"][rows], table[distance][rows]
    if len(rows) < 2 or is_constant(Marginal(1 + redshift)):
        return None
    comoving = {"luminosity_distance": stored / (1 + redshift), "comoving_volume": np.cbrt(stored * 3 / (4 * np.pi))}
    with np.errstate(all="ignore"):  # a row that no cosmology can give has an infinite error
        return _best_fit(redshift, comoving.get(distance, stored), lambda: _rounding(others, rows, redshift, stored))


def _best_fit(redshift: Floats, comoving: Floats, rounding: Callable[[], float]) -> Fit:
    errors = {each: _errors(each, redshift, comoving) for each in COSMOLOGIES.values()}
    misfits = {each: _misfit(error) for each, error in errors.items()}
    best, tolerance = min(misfits, key=misfits.__getitem__), tolerances()[COSMOLOGY].relative
    if errors[best].max() > tolerance:
        tolerance += rounding()
        for pair in combinations(errors, 2) if np.mean(errors[best] > tolerance) > _MINORITY else ():
            if (nearer := np.minimum(*(errors[each] for each in pair))).max() <= tolerance:
                return Fit(pair, _misfit(nearer), tuple(each.name for each in pair))
    if misfits[best] > tolerance and (custom := _fit_flat(redshift, comoving)).misfit <= tolerance:
        return custom
    return Fit((best,), misfits[best], tuple(each.name for each in misfits if misfits[each] <= tolerance))


def _rounding(table: Table, rows: Integers, redshift: Floats, distance: Floats) -> float:
    """The relative error that comes from how the distances and redshifts, or the masses behind them, were stored."""
    roots = [table[name][rows] for name in table.roots("redshift")]
    of_distance, *of_roots = (stored_precision(column).error(column) / np.abs(column) for column in [distance, *roots])
    return float(np.max(of_distance + sum(of_roots) * (1 if "redshift" in table.stored else (1 + redshift) / redshift)))


def _errors(cosmology: Cosmology, redshift: Floats, comoving: Floats) -> Floats:
    return np.abs(cosmology.comoving_distance(redshift) / comoving - 1)


def _misfit(errors: Floats) -> float:
    return Marginal(errors).quantiles(0.9)[0]


def _fit_flat(redshift: Floats, comoving: Floats) -> Fit:
    fits = []
    for matter in _PLAUSIBLE_MATTER.tolist():
        scale = np.median(Cosmology("", _REFERENCE_HUBBLE, matter).comoving_distance(redshift) / comoving)
        hubble = float(np.clip(_REFERENCE_HUBBLE * scale, *_PLAUSIBLE_HUBBLE))
        flat = Cosmology(f"flat LCDM with H0 = {hubble:.1f}, Om = {matter:.3f}", hubble, matter)
        fits.append(Fit((flat,), _misfit(_errors(flat, redshift, comoving)), (flat.name,)))
    return min(fits, key=lambda fit: fit.misfit)


def _declared(stored: StoredAnalysis) -> Cosmology | None:
    """Names are matched whole: Planck15 is not Planck15_lal."""
    return next((each for name, each in COSMOLOGIES.items() if name.lower() == stored.declared_cosmology.lower()), None)


def for_deriving(posterior: Table, stored: StoredAnalysis, chosen: str | None) -> Cosmology:
    """The one that the stored redshifts follow; else the study's, the declared or the format's usual one."""
    fit, named = infer(posterior), COSMOLOGIES[chosen] if chosen else _declared(stored)
    if fit and fit.allowed and not (named and named.name in fit.allowed):
        return fit.cosmologies[0]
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
        message = f"distance against redshift fits no cosmology: {fit} misses by {fit.misfit:.1e}"
        yield analysis.finding("verify", "cosmology", "warn", f"{message}; {beside}", "redshift")
        return
    if len(fit.cosmologies) > 1:
        yield analysis.finding("verify", "cosmology", "warn", f"its rows follow {fit} by turns; {beside}", "redshift")
        return
    named = _declared(analysis.stored)
    contradicts = named is not None and named.name not in fit.allowed
    message = f"redshifts follow {' or '.join(fit.allowed)} (to {fit.misfit:.0e}); {beside}"
    yield analysis.finding("verify", "cosmology", "warn" if contradicts else "pass", message, "redshift")
    if comoving and comoving.allowed and not set(comoving.allowed) & set(fit.allowed):
        message = f"comoving distances follow {comoving}, but redshifts follow {fit}"
        yield analysis.finding("verify", "cosmology", "warn", message, "comoving_distance")
