"""Near-equivalent parameters taken together: the KL or JS values that are named first, and the grid of all pairs."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.presentation.models import Key
from gwaudit.analysis.presentation.order import InBits, group_of, size_key, size_of, subject_of
from gwaudit.analysis.presentation.text import MISSING
from gwaudit.analysis.records.audit import Divergence
from gwaudit.analysis.records.base import PRIMARY_BINS, OfPair
from gwaudit.analysis.records.results import Results

_NEARLY_AS_LARGE = 0.9
_MOST_OF_A_FAMILY = 2
AnalysisPair = tuple[Key, Key]


def is_physical(record: InBits) -> bool:
    """A primary value, for a parameter that is neither an SNR nor set by a model's conventions."""
    known = describe(record.parameter)
    meaningful = known is not None and not known.conventional and known.tier < 2
    return meaningful and getattr(record, "bins", PRIMARY_BINS) == PRIMARY_BINS and size_of(record) is not None


def representative[Ranked: InBits](members: Sequence[Ranked]) -> Ranked:
    """Of near-equivalent values, largest first: the group's plainest parameter, unless another is clearly larger."""
    group, enough = group_of(members[0].parameter), _NEARLY_AS_LARGE * (size_of(members[0]) or 0)
    plainest = group, f"{group}_source"
    return next((row for row in members if row.parameter in plainest and (size_of(row) or 0) >= enough), members[0])


def leading[Ranked: InBits](records: Iterable[Ranked]) -> list[Ranked]:
    """One physical value for each group of near-equivalent parameters, largest first."""
    groups: dict[str, list[Ranked]] = {}
    for record in _largest_first(row for row in records if is_physical(row) and getattr(row, "resolved", True)):
        groups.setdefault(group_of(record.parameter), []).append(record)
    return _largest_first(map(representative, groups.values()))


def folded[Ranked: InBits](records: Iterable[Ranked]) -> list[Ranked]:
    """By size, but with each analysis's or pair's near-equivalent values after the one that speaks for them."""
    folds: dict[Hashable, list[Ranked]] = {}
    for record in sorted(records, key=size_key):
        folds.setdefault(fold_of(record), []).append(record)
    leads = {representative(members): members for members in folds.values()}
    return [row for lead in sorted(leads, key=size_key) for row in dict.fromkeys((lead, *leads[lead]))]


def fold_of(record: InBits) -> Hashable:
    """A row is never folded under one that fares better."""
    *whose, parameter = subject_of(record)
    return *whose, group_of(parameter), record.status, getattr(record, "differs", None)


def varied[Ranked: InBits](records: Iterable[Ranked]) -> list[Ranked]:
    """Masses move together, and so do spins: a third line on either would crowd out other news."""
    seen: Counter[str] = Counter()
    kept = []
    for record in records:
        known = describe(record.parameter)
        family = known.family if known and known.family != "remnant" else "mass"
        seen[family] += 1
        kept += [record] if seen[family] <= _MOST_OF_A_FAMILY else []
    return kept


def _largest_first[Ranked: InBits](records: Iterable[Ranked]) -> list[Ranked]:
    return sorted(records, key=lambda record: -(size_of(record) or 0))


class OverviewRow(NamedTuple):
    """`leads` marks the member that speaks for its group; the others follow it. One cell for each pair."""

    parameter: str
    group: str
    leads: bool
    cells: tuple[Divergence | None, ...]


class Overview(NamedTuple):
    """Pairs that differ most come first."""

    pairs: tuple[AnalysisPair, ...]
    rows: list[OverviewRow]


def pair_of(record: OfPair) -> AnalysisPair:
    return (record.source_a, record.label_a), (record.source_b, record.label_b)


def js_overview(results: Results, bins: int = PRIMARY_BINS) -> Overview:
    records = [row for row in results.divergence if (row.kind, row.bins) == ("posterior", bins)]
    measured = sorted((row for row in records if row.js_bits is not None), key=size_key)
    pairs = tuple(dict.fromkeys(pair_of(row) for row in measured))
    cells = {(row.parameter, pair_of(row)): row for row in records}
    groups: dict[str, list[Divergence]] = {}
    for row in measured:
        groups.setdefault(group_of(row.parameter), []).append(row)
    rows = [
        OverviewRow(parameter, group, position == 0, tuple(cells.get((parameter, pair)) for pair in pairs))
        for group, members in groups.items()
        for position, parameter in enumerate(
            dict.fromkeys(row.parameter for row in (representative(members), *members))
        )
    ]
    return Overview(pairs, rows)


def largest(row: OverviewRow) -> Divergence:
    return max(filter(None, row.cells), key=lambda cell: -1 if cell.js_bits is None else cell.js_bits)


def shift(record: Divergence | None, unit: str = " sigma") -> str:
    """How far the second analysis's median lies above the first's, in standard deviations."""
    return MISSING if record is None or record.shift_in_sigma is None else f"{record.shift_in_sigma:+z.1f}{unit}"
