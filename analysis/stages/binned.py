"""What the binned stages share: which samples can be binned, and their histogram records."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.records.audit import Comparison, Histogram, Kind
from gwaudit.analysis.records.base import Cause, Judged
from gwaudit.analysis.sources.times import EARLIEST_GPS_TIME
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stats.marginal import Marginal
from gwaudit.analysis.stats.precision import is_constant

UNRESOLVED = "unresolved: {} fills only a bin or two, so this measures the bins"
_ROWS_PER_BIN = 10
_PERIOD_ROUNDING = 1e-3


def comparable_marginals(tables: Sequence[Table], name: str) -> tuple[list[Marginal], str]:
    """The tables' marginals in one convention, and a remark if an angle had to be folded for that."""
    marginals, parameter = [table.marginal(name) for table in tables], describe(name)
    period = parameter.period if parameter else None
    filled = [marginal for marginal in marginals if len(marginal)]
    if period is None or not filled:
        return marginals, ""
    if max(each.high for each in filled) - min(each.low for each in filled) <= period + _PERIOD_ROUNDING:
        return marginals, ""
    with np.errstate(invalid="ignore"):
        folded = [Marginal(table[name] % period, table.weights) for table in tables]
    return folded, f"folded into [0, {period / np.pi:g} pi)"


def is_relative_time(name: str, marginal: Marginal) -> bool:
    return name.endswith("_time") and len(marginal) > 0 and marginal.high < EARLIEST_GPS_TIME


def why_unusable(marginal: Marginal, what: str) -> str:
    """Empty if the samples can be binned."""
    if not len(marginal):
        return f"{what} has no finite value"
    if round(marginal.effective_size) < 2:
        return f"{what} has only one effective row"
    return f"{what} is constant" if is_constant(marginal) else ""


def why_not_alike(name: str, marginals: Sequence[tuple[str, Marginal]]) -> str:
    """Empty if these labelled samples of one parameter can be compared."""
    relative = [label for label, marginal in marginals if is_relative_time(name, marginal)]
    if 0 < len(relative) < len(marginals):
        return f"{relative[0]} counts time from the trigger, not from GPS zero"
    return joined(*(why_unusable(marginal, label) for label, marginal in marginals))


def too_few_rows(marginal: Marginal, bins: int, what: str) -> str:
    if marginal.effective_size >= _ROWS_PER_BIN * bins:
        return ""
    return f"{what} has {marginal.effective_size:.0f} effective rows, too few for {bins} bins"


def joined(*remarks: str) -> str:
    return "; ".join(dict.fromkeys(filter(None, remarks)))


def cautioned[Measurement: Judged](record: Measurement, cautions: dict[Cause, str], *remarks: str) -> Measurement:
    """The record, warning of each cause whose text is not empty. Remarks need no action."""
    causes = tuple(dict.fromkeys((*record.causes, *(cause for cause, text in cautions.items() if text))))
    message = joined(*cautions.values(), record.message, *remarks)
    return replace(record, status="warn" if causes else "pass", causes=causes, message=message)


def histogram(
    analysis: Analysis, name: str, kind: Kind, comparison: Comparison, marginal: Marginal, edges: Floats
) -> Histogram:
    return Histogram(
        **analysis.identity,
        parameter=name,
        kind=kind,
        comparison=comparison,
        low=float(edges[0]),
        high=float(edges[-1]),
        effective_rows=marginal.effective_size,
        masses=tuple(marginal.masses(edges).tolist()),
    )


def windowed_histogram(
    analysis: Analysis, name: str, kind: Kind, comparison: Comparison, marginal: Marginal, edges: Floats
) -> Histogram:
    """Of the rows between the edges, which need not enclose them all."""
    low, high = float(edges[0]), float(np.nextafter(edges[-1], -np.inf))
    if low <= marginal.low and marginal.high <= high:
        return histogram(analysis, name, kind, comparison, marginal, edges)
    if not len(inside := marginal.within(low, high)):
        return replace(histogram(analysis, name, kind, comparison, Marginal(edges[:-1]), edges), share=0.0)
    share = 1 - marginal.share_below(low) - marginal.share_above(high)
    return replace(histogram(analysis, name, kind, comparison, inside, edges), share=share)
