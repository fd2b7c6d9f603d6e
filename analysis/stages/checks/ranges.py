"""Ordering and physical ranges of the stored columns."""

from collections.abc import Iterator

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.parameters.catalogue import PARAMETERS, Parameter
from gwaudit.analysis.records.audit import Finding
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stats.precision import stored_precision

_ROUND_OFF = 1e-12


def beyond(column: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """How far each value is outside [low, high]; 0 where it is inside, or outside by no more than its rounding."""
    with np.errstate(invalid="ignore"):
        excess = np.maximum(low - column, column - high)
    outside = np.isfinite(column) & (excess > _ROUND_OFF)
    if outside.any():
        outside &= excess > stored_precision(column).error(column)
    return np.where(outside, excess, 0.0)


def check_ranges(analysis: Analysis) -> Iterator[Finding]:
    table = analysis.posterior
    for frame in ("", "_source"):
        heavier, lighter = f"mass_1{frame}", f"mass_2{frame}"
        if heavier in table.stored and lighter in table.stored:
            wrong = beyond(table[heavier], table[lighter], np.inf) > 0
            yield _judge(analysis, "ordering", heavier, f"{heavier} >= {lighter}", wrong)
    names = [name for name in analysis.physical_columns if name in PARAMETERS]
    if "mass_ratio" in table and "mass_ratio" not in names:
        names.append("mass_ratio")
    findings = [_check_range(analysis, PARAMETERS[name]) for name in names]
    yield from (finding for finding in findings if finding.status == "fail" or finding.parameter == "mass_ratio")
    if findings and all(finding.status == "pass" for finding in findings):
        yield analysis.finding(
            "verify", "range", "pass", f"all {len(findings)} parameters are in their physical ranges"
        )


def _check_range(analysis: Analysis, parameter: Parameter) -> Finding:
    column = analysis.posterior[parameter.name]
    wrong = beyond(column, parameter.low, parameter.high) > 0
    positive = parameter.family == "mass"
    if positive:
        wrong |= column == 0
    rule = f"{parameter.low:g} {'<' if positive else '<='} {parameter.name}"
    rule += f" <= {parameter.high:g}" if parameter.high < np.inf else ""
    return _judge(analysis, "range", parameter.name, rule, wrong)


def _judge(analysis: Analysis, check: str, name: str, rule: str, wrong: Flags) -> Finding:
    rows = np.flatnonzero(wrong & analysis.posterior.weighted_rows)
    if not len(rows):
        return analysis.finding("verify", check, "pass", f"{rule} in every row", name)
    first = f"the first is row {rows[0] + 1}, at {analysis.posterior[name][rows[0]]:.8g}"
    return analysis.finding("verify", check, "fail", f"{len(rows)} of {len(wrong)} rows break {rule}; {first}", name)
