"""Conditions on parameters, such as `q < 0.3 and chi_eff > 0`. The text is parsed, never evaluated."""

import operator
import re
from collections.abc import Callable, Iterable
from math import isfinite
from typing import TYPE_CHECKING, Any, NamedTuple

from gwaudit.analysis.errors import UsageError

if TYPE_CHECKING:  # a study is checked before NumPy is loaded
    from gwaudit.analysis.arrays import Flags
    from gwaudit.analysis.parameters.table import Table

_COMPARISONS: dict[str, Callable[[Any, float], Flags]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MIRRORED = str.maketrans("<>", "><")


class Bound(NamedTuple):
    parameter: str
    comparison: str
    limit: float

    def __str__(self) -> str:
        return f"{self.parameter} {self.comparison} {self.limit:.15g}"


def parse_condition(text: str) -> list[Bound]:
    """Bounds that must all hold. `P(...)` around them is allowed."""
    bare = re.sub(r"^\s*[Pp]\s*\((.*)\)\s*$", r"\1", text).replace("≤", "<=").replace("≥", ">=")
    bounds: list[Bound] = []
    for clause in re.split(r"\s+and\s+|&+", bare, flags=re.IGNORECASE):
        parts = [part.strip() for part in re.split(r"([<>]=?)", clause)]
        found = [_bound(*parts[start : start + 3]) for start in range(0, len(parts) - 2, 2)]
        if not found or None in found:
            raise UsageError(
                f"cannot read {text!r}; write it like q < 0.3, or 0.2 < q < 0.5, or q < 0.3 and chi_eff > 0"
            )
        bounds += filter(None, found)
    return bounds


def _bound(left: str, comparison: str, right: str) -> Bound | None:
    for name, symbol, limit in ((left, comparison, right), (right, comparison.translate(_MIRRORED), left)):
        if re.fullmatch(r"[A-Za-z_]\w*", name) and (value := _finite(limit)) is not None:
            return Bound(name, symbol, value)
    return None


def _finite(text: str) -> float | None:
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return value if isfinite(value) else None


def written(bounds: Iterable[Bound]) -> str:
    return " and ".join(map(str, bounds))


def meets(table: Table, bounds: Iterable[Bound]) -> Flags:
    """Rows of some weight that meet every bound. A row with no value meets none."""
    met = table.weighted_rows
    for name, comparison, limit in bounds:
        met = met & _COMPARISONS[comparison](table[name], limit)
    return met
