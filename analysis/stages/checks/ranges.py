"""Ordering and physical ranges of the stored columns."""

from collections.abc import Iterator

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.parameters.catalogue import EPOCHS, PARAMETERS, Parameter
from gwaudit.analysis.records.audit import Finding
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stats.precision import stored_precision

_ROUND_OFF = 1e-12
_ORDERINGS = [
    *((f"mass_1{frame}", f"mass_2{frame}") for frame in ("", "_source")),
    *((name, f"{name}_source") for name in ("mass_1", "mass_2", "chirp_mass", "total_mass")),
    *((f"a_{body}", f"spin_{body}z{epoch}") for body in "12" for epoch in EPOCHS),
]
# Parameters whose range is checked even when derived, with the room left for their inputs' rounding.
_DERIVED_RANGES = {"mass_ratio": 1e-6, "a_1": 1e-3, "a_2": 1e-3}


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
    for larger, smaller in _ORDERINGS:
        if larger in table.stored and smaller in table.stored:
            size = np.abs(table[smaller])
            wrong = (beyond(table[larger], size, np.inf) > 0) & (beyond(size, -np.inf, table[larger]) > 0)
            shown = f"|{smaller}|" if smaller.startswith("spin") else smaller
            finding = _judge(analysis, "ordering", smaller, f"{larger} >= {shown}", wrong)
            if finding.status == "fail" or (larger, smaller) in _ORDERINGS[:2]:
                yield finding
    if "luminosity_distance" in table.stored and table.is_derived("redshift") and not table["redshift"].any():
        message = "the source-frame masses equal the detector-frame ones, as if the distance were 0"
        yield analysis.finding("verify", "range", "fail", message, "redshift")
    names = [name for name in analysis.physical_columns if name in PARAMETERS]
    names += [name for name in _DERIVED_RANGES if table.is_derived(name)]
    findings = [_check_range(analysis, PARAMETERS[name]) for name in names]
    yield from (finding for finding in findings if finding.status == "fail" or finding.parameter == "mass_ratio")
    if findings and all(finding.status == "pass" for finding in findings):
        message = f"all {len(findings)} parameters are in their physical ranges"
        yield analysis.finding("verify", "range", "pass", message)


def columns_of(analysis: Analysis, finding: Finding) -> set[str]:
    """The columns that a failed ordering or range puts in doubt."""
    partners = [
        larger for larger, smaller in _ORDERINGS if finding.check == "ordering" and smaller == finding.parameter
    ]
    return {
        finding.parameter,
        *(name for name in partners if name in analysis.posterior.stored),
        *analysis.posterior.roots(finding.parameter),
    }


def _check_range(analysis: Analysis, parameter: Parameter) -> Finding:
    table, name = analysis.posterior, parameter.name
    # Conventions put periodic angles on either side of 0, but never this far out, as degrees would.
    low, high = (-4 * np.pi, 4 * np.pi) if parameter.period else (parameter.low, parameter.high)
    wrong = beyond(table[name], low, high) > (_DERIVED_RANGES[name] if table.is_derived(name) else 0)
    positive = parameter.family == "mass"
    if positive:
        wrong |= table[name] == 0
    rule = f"{low:.4g} {'<' if positive else '<='} {name}" + (f" <= {high:.4g}" if high < np.inf else "")
    return _judge(analysis, "range", name, f"{rule} (radians)" if parameter.unit == "rad" else rule, wrong)


def _judge(analysis: Analysis, check: str, name: str, rule: str, wrong: Flags) -> Finding:
    rows = np.flatnonzero(wrong & analysis.posterior.weighted_rows)
    if not len(rows):
        return analysis.finding("verify", check, "pass", f"{rule} in every row", name)
    first = f"the first is row {rows[0] + 1}, at {analysis.posterior[name][rows[0]]:.8g}"
    return analysis.finding("verify", check, "fail", f"{len(rows)} of {len(wrong)} rows break {rule}; {first}", name)
