"""Faults in the rows themselves: gaps, dead columns, repeats and lopsided weights."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.records.audit import Finding
from gwaudit.analysis.records.base import Status
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stats.precision import is_constant
from gwaudit.analysis.stats.rows import distinct_count, fingerprints
from gwaudit.analysis.stats.weights import effective_size

# Sound samplers repeat fewer than one row in 10,000.
NOTABLE_REPEATS = 0.01
_DOMINANT_WEIGHT = 0.05
_INTRINSIC = ("mass_1", "mass_2", "chirp_mass", "mass_ratio", "a_1", "a_2", "spin_1z", "spin_2z", "chi_eff")


def check_contents(analysis: Analysis) -> Iterator[Finding]:
    yield from _check_gaps(analysis, analysis.posterior, "rows")
    if analysis.prior:
        yield from _check_gaps(analysis, analysis.prior, "prior rows")
    yield from _check_constants(analysis)
    yield _check_repeats(analysis)
    yield from _check_weights(analysis)


def intrinsic_fingerprints(table: Table) -> NDArray[np.uint64]:
    """Equal for rows with the same masses and spins, which samplers repeat with fresh distances and times."""
    varying = [table[name] for name in _INTRINSIC if name in table.stored and (table[name] != table[name][0]).any()]
    return fingerprints(varying if len(varying) > 1 else [table[name] for name in sorted(table.stored)])


def _check_gaps(analysis: Analysis, table: Table, rows: str) -> Iterator[Finding]:
    for name in sorted(filter(describe, table.stored)):
        if gaps := table.rows - np.count_nonzero(np.isfinite(table[name])):
            message = f"{gaps} of {table.rows} {rows} are not finite and are left out for this parameter"
            yield analysis.finding("preflight", "non_finite", "warn", message, name)


def _check_constants(analysis: Analysis) -> Iterator[Finding]:
    table = analysis.posterior
    for name in [*analysis.physical_columns, *({"log_likelihood"} & table.stored.keys())]:
        marginal = table.marginal(name)
        if len(marginal) < 2 or not is_constant(marginal):
            continue
        if marginal.low == marginal.high == 0:
            yield analysis.finding("preflight", "zeroed_column", "warn", "every row is 0", name)
            continue
        # A counterpart in light fixes these, and nothing else, by observation.
        status: Status = "pass" if name in ("ra", "dec", "redshift") else "warn"
        yield analysis.finding("preflight", "constant_column", status, f"fixed at {marginal.low:.10g}", name)


def _check_repeats(analysis: Analysis) -> Finding:
    table = analysis.posterior
    intrinsic = 1 - distinct_count(intrinsic_fingerprints(table)) / table.rows
    if not intrinsic:
        return analysis.finding("preflight", "duplicate_rows", "pass", "no row repeats")
    whole = 1 - distinct_count(fingerprints(list(table.stored.values()))) / table.rows
    message = f"{whole:.1%} of rows repeat an earlier row, and {intrinsic:.1%} repeat its masses and spins"
    return analysis.finding("preflight", "duplicate_rows", "warn" if intrinsic > NOTABLE_REPEATS else "pass", message)


def _check_weights(analysis: Analysis) -> Iterator[Finding]:
    weights = analysis.posterior.weights
    if weights is None:
        return
    facts = [f"{effective_size(weights):.1f} effective rows of {len(weights)}"]
    facts.append(f"the heaviest row carries {weights.max():.2%} of the weight")
    if unused := np.count_nonzero(weights == 0):
        facts.append(f"{unused} rows of zero weight are left out")
    dominant = weights.max() > max(_DOMINANT_WEIGHT, 2 / len(weights))
    yield analysis.finding(
        "preflight", "dominant_weight" if dominant else "weights", "warn" if dominant else "pass", "; ".join(facts)
    )
