"""Faults in the rows themselves: gaps, dead columns, repeats and lopsided weights."""

import re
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
_PRECESSION = r"spin_\d[xy]|phi_(1|2|12|jl)|chi_p|chi_\d_in_plane|beta"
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
    counted = table.weighted_rows
    for name in sorted(filter(describe, table.stored)):
        if gaps := np.count_nonzero(counted & ~np.isfinite(table[name])):
            message = f"{gaps} of {table.rows} {rows} are not finite and are left out for this parameter"
            yield analysis.finding("preflight", "non_finite", "warn", message, name)


def _is_zero(table: Table, name: str) -> bool:
    return name in table and not table[name][table.weighted_rows].any()


def _fixed_on_purpose(analysis: Analysis) -> set[str]:
    """Columns that are constant because of the kind of run, or because the declared prior fixes them."""
    table, declared = analysis.posterior, analysis.stored.analytic_priors
    fixed = {name for name, prior in declared.items() if re.match(r"[\w.]*DeltaFunction\(|[-\d]", prior)}
    if _is_zero(table, "a_1") and _is_zero(table, "a_2"):
        return fixed | {name for name in table.stored if re.match(rf"{_PRECESSION}|a_\d|spin|chi|(cos_)?tilt", name)}
    if analysis.is_aligned:
        fixed |= {name for name in table.stored if re.match(_PRECESSION, name)}
    return fixed | {"lambda_1"}  # a black hole beside a neutron star


def zeroed_columns(analysis: Analysis) -> list[str]:
    zeroed = [name for name in analysis.physical_columns if _is_zero(analysis.posterior, name)]
    return sorted(set(zeroed) - _fixed_on_purpose(analysis)) if zeroed else []


def _check_constants(analysis: Analysis) -> Iterator[Finding]:
    table, on_purpose = analysis.posterior, _fixed_on_purpose(analysis)
    if _is_zero(table, "a_1") and _is_zero(table, "a_2"):
        declared = {"a_1", "a_2"} <= analysis.stored.analytic_priors.keys()
        yield analysis.finding(
            "preflight", "zeroed_column", "pass" if declared else "warn", "both spins are 0 in every row"
        )
    elif analysis.is_aligned:
        yield analysis.finding("preflight", "aligned_spins", "pass", "no spin has a component in the orbital plane")
    for name in sorted({*analysis.physical_columns, *({"log_likelihood"} & table.stored.keys())} - on_purpose):
        marginal = table.marginal(name)
        if len(marginal) < 2 or not is_constant(marginal):
            continue
        if marginal.low == marginal.high == 0:
            yield analysis.finding("preflight", "zeroed_column", "warn", "every row is 0", name)
            continue
        # A counterpart in light fixes these, and nothing else, by observation.
        status: Status = "pass" if name in ("ra", "dec", "redshift") else "warn"
        yield analysis.finding("preflight", "constant_column", status, f"fixed at {marginal.low:.10g}", name)


def repeated_share(hashes: NDArray[np.uint64], table: Table) -> float:
    counted = hashes[table.weighted_rows]
    return 1 - distinct_count(counted) / len(counted)


def _check_repeats(analysis: Analysis) -> Finding:
    table = analysis.posterior
    intrinsic = repeated_share(intrinsic_fingerprints(table), table)
    if not intrinsic:
        return analysis.finding("preflight", "duplicate_rows", "pass", "no row repeats")
    whole = repeated_share(fingerprints(list(table.stored.values())), table)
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
