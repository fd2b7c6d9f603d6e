"""Stored columns against their recomputation from the other stored columns."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gwaudit.analysis.arrays import Floats, Integers
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.parameters.catalogue import PARAMETERS
from gwaudit.analysis.parameters.relations import Relation, relations
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.records.audit import Identity
from gwaudit.analysis.stages.checks.cosmology import Fit, infer
from gwaudit.analysis.stages.checks.rounding import Rounding
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stages.tolerances import tolerances
from gwaudit.analysis.stats.intervals import central
from gwaudit.analysis.stats.marginal import Marginal
from gwaudit.analysis.stats.precision import Precision

# With fewer digits than this, rounding would hide faults that matter.
_FEWEST_TELLING_DIGITS = 3
# An azimuth that rounding can turn this far (rad) belongs to a spin too short to have one.
_LOST_DIRECTION = 0.2


class Residuals(Struct, frozen=True):
    """For the table's `rows` that have weight and finite values. `allowed` bounds |recomputed - stored|."""

    rows: Integers
    stored: Floats
    recomputed: Floats
    allowed: Floats
    # The coarsest of the columns' precisions, if the plain tolerance was not met and rounding was allowed for.
    precision: Precision | None = None


class _Check(Struct, frozen=True):
    relation: Relation
    others: Table
    columns: frozenset[str]
    rounding: Rounding
    fit: Fit | None

    def recompute(self, table: Table, stored: Floats) -> Floats:
        if self.fit:
            return self.fit.nearest(self.relation, table, stored)
        values, period = table.evaluate(self.relation, None), PARAMETERS[self.relation.target].period
        return values if period is None else values - period * np.round((values - stored) / period)


def check_identities(analysis: Analysis) -> Iterator[Identity]:
    for check in _checks(analysis.posterior):
        yield _judge(analysis, check)


def residuals(analysis: Analysis, parameter: str, identity: str) -> Residuals:
    for check in _checks(analysis.posterior):
        if (check.relation.target, check.relation.text) == (parameter, identity):
            return _residuals(analysis.posterior, check)
    raise UsageError(f"{analysis.label} has no identity {identity} for {parameter}")


def _checks(table: Table) -> list[_Check]:
    """Every identity that the stored columns allow, once for each set of columns that it ties together."""
    checks: dict[tuple[str, frozenset[str]], _Check] = {}
    rounding, without = Rounding(table), cache(table.without)
    for relation in relations():
        if not relation.tolerance or relation.target not in table.stored:
            continue
        others = without(relation.target)
        if not all(name in others for name in relation.inputs):
            continue
        fit = infer(table, relation.target) if relation.needs_cosmology else None
        if relation.needs_cosmology and fit is None:
            continue
        columns = others.roots(*relation.inputs) | {relation.target}
        if fit and fit.earlier:
            columns |= {"luminosity_distance"}
        checks.setdefault((relation.target, columns), _Check(relation, others, columns, rounding, fit))
    return sorted(checks.values(), key=lambda check: (check.relation.target, check.relation.text))


def _residuals(table: Table, check: _Check) -> Residuals:
    tolerance, stored = tolerances()[check.relation.tolerance], table[check.relation.target]
    with np.errstate(all="ignore"):
        recomputed = check.recompute(check.others, stored)
        difference = np.abs(recomputed - stored)
        usable = np.isfinite(difference) & table.weighted_rows & ~table.undefined(check.relation.target)
        rows = slice(None) if usable.all() else usable
        allowed, precision = tolerance.absolute + tolerance.relative * np.abs(stored), None
        if (difference > allowed)[rows].any():
            allowed = allowed + _rounding_allowance(table, check, recomputed)
            precisions = [check.rounding.stored(name)[1] for name in sorted(check.columns)]
            precision = min(precisions, key=lambda each: each.telling_digits)
    return Residuals(np.flatnonzero(usable), stored[rows], recomputed[rows], allowed[rows], precision)


def _rounding_allowance(table: Table, check: _Check, recomputed: Floats) -> Floats:
    """The stored column's own rounding, plus the most that each input's rounding moves the recomputed value."""
    target = check.relation.target
    allowance = check.rounding.error(target)
    for name in sorted(check.columns - {target}):
        error, parameter = check.rounding.error(name), PARAMETERS[name]
        nudged = (np.clip(table[name] + sign * error, parameter.low, parameter.high) for sign in (-1, 1))
        moved = [check.recompute(Table({**check.others.stored, name: each}), recomputed) for each in nudged]
        allowance += np.nan_to_num(np.fmax(*(np.abs(each - recomputed) for each in moved)))
    period = PARAMETERS[target].period
    return allowance if period is None else np.where(allowance > _LOST_DIRECTION, period / 2, allowance)


def _judge(analysis: Analysis, check: _Check) -> Identity:
    table, tolerance = analysis.posterior, tolerances()[check.relation.tolerance]
    found = _residuals(table, check)
    record = Identity(
        **analysis.identity,
        parameter=check.relation.target,
        identity=check.relation.text,
        columns=tuple(sorted(check.columns)),
        absolute_tolerance=tolerance.absolute,
        relative_tolerance=tolerance.relative,
        rows=len(found.rows),
        status="skip",
        message="no row has usable values in all of these columns",
    )
    if not len(found.rows):
        along_axis = table.undefined(check.relation.target).all()
        return (
            replace(record, message="a spin with no part in the orbital plane has no azimuth") if along_axis else record
        )
    return _with_verdict(_with_errors(record, found, table), found.precision, check.fit)


def _with_errors(record: Identity, found: Residuals, table: Table) -> Identity:
    error, size = np.abs(found.recomputed - found.stored), np.abs(found.stored)
    weights, largest = None if table.weights is None else table.weights[found.rows], float(error.max())
    is_whole = len(found.rows) == table.rows
    stored = central(table.marginal(record.parameter) if is_whole else Marginal(found.stored, weights))
    recomputed = central(Marginal(found.recomputed, weights)) if largest else stored
    with np.errstate(over="ignore"):
        nonzero = slice(None) if size.all() else size > 0
        relative = float((error[nonzero] / size[nonzero]).max()) if size.any() else np.inf
    return replace(
        record,
        max_abs_error=largest,
        max_rel_error=relative if np.isfinite(relative) else None if largest else 0.0,
        rms_error=largest and largest * float(np.sqrt(np.mean(np.square(error / largest)))),
        median_difference=recomputed.median - stored.median,
        lower_difference=recomputed.lower - stored.lower,
        upper_difference=recomputed.upper - stored.upper,
        fraction_outside=np.count_nonzero(error > found.allowed) / len(error),
    )


def _with_verdict(record: Identity, precision: Precision | None, fit: Fit | None) -> Identity:
    under = f"under {fit}" if fit else ""
    if record.fraction_outside:
        rows = f"{round(record.fraction_outside * record.rows)} of {record.rows} rows"
        cause = f"{record.parameter} differs from {record.identity} in {rows}, by up to {record.max_abs_error:.3g}"
        return replace(record, status="fail", message=f"{cause} {under}".strip())
    if precision is None:
        return replace(record, status="pass", message=under)
    if precision.digits < _FEWEST_TELLING_DIGITS:
        return replace(record, status="warn", message=f"holds, but a column is stored to only {precision}")
    return replace(record, status="pass", message=f"holds to the precision stored ({precision}) {under}".strip())
