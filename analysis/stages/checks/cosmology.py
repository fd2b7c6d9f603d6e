"""The cosmology that an analysis really used, read from its distances and redshifts."""

from collections.abc import Callable, Iterator
from itertools import combinations
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gwaudit.analysis.arrays import Floats, Integers
from gwaudit.analysis.parameters.cosmology import COSMOLOGIES, Cosmology
from gwaudit.analysis.parameters.relations import COSMOLOGY, Relation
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
# Relative errors up to this come from interpolating a redshift. More, in enough rows, is another recipe.
_INTERPOLATION, _ENOUGH_ROWS = 1e-5, 20
_DISTANCE = "luminosity_distance"


class Fit(Struct, frozen=True):
    """`misfit` is the relative error in distance that nine rows in ten stay within."""

    # Several, where the rows follow different ones, as a mixture's can.
    cosmologies: tuple[Cosmology, ...]
    misfit: float
    # Every listed cosmology that the rows allow, given their stored precision.
    allowed: tuple[str, ...] = ()
    # The cosmology in which some or all rows' comoving distances were computed from luminosity distance, before the
    # redshifts were made anew in another. GWTC-2.1 and GWTC-3 were written so.
    earlier: Cosmology | None = None

    @property
    def names(self) -> str:
        return " and ".join(cosmology.name for cosmology in self.cosmologies)

    def __str__(self) -> str:
        return f"{self.names}, or {self.earlier.name} from luminosity distance" if self.earlier else self.names

    def nearest(self, relation: Relation, table: Table, stored: Floats) -> Floats:
        """Row by row, the recomputed value that comes closest to the stored one."""
        candidates = [table.evaluate(relation, each) for each in self.cosmologies]
        if self.earlier:
            candidates.append(relation.function(self.earlier, self.earlier.redshift(table[_DISTANCE])))
        if len(candidates) == 1:
            return candidates[0]
        misses = np.nan_to_num(np.abs(np.array(candidates) - stored), nan=np.inf)
        return np.asarray(np.choose(misses.argmin(axis=0), candidates))


# Several checks ask for the same fit.
_FITS: WeakKeyDictionary[Table, dict[str, Fit | None]] = WeakKeyDictionary()


def infer(table: Table, distance: str = _DISTANCE) -> Fit | None:
    """The best cosmology for a stored distance column. None without an independent, varying redshift."""
    fits = _FITS.setdefault(table, {})
    if distance not in fits:
        fits[distance] = _inferred(table, distance)
    return fits[distance]


def _inferred(table: Table, distance: str) -> Fit | None:
    if distance not in table.stored or "redshift" not in (others := table.without(distance)):
        return None
    usable = np.flatnonzero((others["redshift"] > 0) & (others["redshift"] < 100) & (table[distance] > 0))
    usable = usable[np.isfinite(table[distance][usable]) & table.weighted_rows[usable]]
    usable = usable[np.argsort(table[distance][usable])]
    rows = _probe(usable)
    redshift, stored = others["redshift"][rows], table[distance][rows]
    if len(rows) < 2 or is_constant(Marginal(1 + redshift)):
        return None
    with np.errstate(all="ignore"):  # a row that no cosmology can give has an infinite error
        own = None if distance == _DISTANCE else infer(table)
        if own and own.allowed and (earlier := _earlier_cosmology(table, distance, usable, own)):
            return replace(own, earlier=earlier)
        comoving = _comoving(table, distance, rows)
        return _best_fit(redshift, comoving, lambda: _rounding(others, rows, redshift, stored))


def _probe(rows: Integers) -> Integers:
    return rows[:: max(len(rows) // _PROBE_ROWS, 1)]


def _comoving(table: Table, distance: str, rows: Integers) -> Floats:
    """The comoving distance that a stored distance or volume stands for."""
    stored = table[distance][rows]
    if distance == _DISTANCE:
        return stored / (1 + table.without(distance)["redshift"][rows])
    return np.cbrt(stored * 3 / (4 * np.pi)) if distance == "comoving_volume" else stored


def _earlier_cosmology(table: Table, distance: str, rows: Integers, own: Fit) -> Cosmology | None:
    """The one that gives dC = dL / (1 + z(dL)) for most of the rows that the redshifts' own cosmology misses."""

    def from_distance(cosmology: Cosmology, rows: Integers) -> Floats:
        return _errors(cosmology, cosmology.redshift(table[_DISTANCE][rows]), _comoving(table, distance, rows))

    def from_redshift(rows: Integers) -> Floats:
        redshift, comoving = table["redshift"][rows], _comoving(table, distance, rows)
        return np.asarray(np.min([_errors(each, redshift, comoving) for each in own.cosmologies], axis=0))

    enough = min(_ENOUGH_ROWS, len(rows) / 4)
    rows = rows[from_redshift(rows) > _INTERPOLATION]
    if len(rows) < enough:
        return None
    allowed = _INTERPOLATION + _relative_rounding(table[distance][rows]) + _relative_rounding(table[_DISTANCE][rows])
    # A redshift stored to few digits misses too, but then the same cosmology fits from distance.
    own_errors = np.min([from_redshift(rows), *(from_distance(each, rows) for each in own.cosmologies)], axis=0)
    missed = np.flatnonzero(own_errors > allowed)
    if len(missed) < enough:
        return None
    missed = _probe(missed)
    errors = {each: from_distance(each, rows[missed]) for each in COSMOLOGIES.values()}
    best = min(errors, key=lambda each: np.median(errors[each]))
    return best if np.mean(errors[best] <= allowed[missed]) > 0.5 else None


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
    of_distance, *of_roots = map(_relative_rounding, [distance, *roots])
    return float(np.max(of_distance + sum(of_roots) * (1 if "redshift" in table.stored else (1 + redshift) / redshift)))


def _relative_rounding(column: Floats) -> Floats:
    return np.asarray(stored_precision(column).error(column) / np.abs(column))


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
        for name in ("redshift", _DISTANCE):
            if table.cosmology and table.assumes_cosmology(name) and np.isfinite(table[name]).any():
                message = f"{name} is not stored, and is derived under {table.cosmology.name}; {beside}"
                yield analysis.finding("verify", "cosmology", "pass", message, name)
        return
    if not fit.allowed:
        message = f"distance against redshift fits no cosmology: {fit} misses by {fit.misfit:.1e}"
        yield analysis.finding("verify", "unknown_cosmology", "warn", f"{message}; {beside}", "redshift")
        return
    if len(fit.cosmologies) > 1:
        yield analysis.finding(
            "verify", "mixed_cosmologies", "warn", f"its rows follow {fit} by turns; {beside}", "redshift"
        )
        return
    named = _declared(analysis.stored)
    contradicts = named is not None and named.name not in fit.allowed
    message = f"redshifts follow {' or '.join(fit.allowed)} (to {fit.misfit:.0e}); {beside}"
    yield analysis.finding("verify", "cosmology", "warn" if contradicts else "pass", message, "redshift")
    if comoving and comoving.earlier:
        message = (
            f"comoving distances were computed from luminosity distance under {comoving.earlier.name}, in some or all "
            f"rows, and redshifts under {fit}, as in GWTC-2.1 and GWTC-3; source-frame masses are not affected"
        )
        yield analysis.finding("verify", "two_cosmologies", "pass", message, "comoving_distance")
    elif comoving and comoving.allowed and not set(comoving.allowed) & set(fit.allowed):
        message = f"comoving distances follow {comoving}, but redshifts follow {fit}"
        yield analysis.finding("verify", "comoving_cosmology", "warn", message, "comoving_distance")
