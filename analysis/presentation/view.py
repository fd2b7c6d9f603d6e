"""What tables and figures are drawn from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import structs

from gwaudit.analysis.presentation.models import Models
from gwaudit.analysis.presentation.text import in_words, listed, plain, shortened
from gwaudit.analysis.records.base import PRIMARY_BINS, OfPair, Record
from gwaudit.analysis.records.messages import Progress
from gwaudit.analysis.records.queries import Answer, Request
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.study.followup import FollowupSpec

_ANY_LENGTH, _SHORTEST_CONDITIONS = 10_000, 20
_CHECKS = ("analyses", "findings", "identities", "published", "replay", "replication")


@dataclass
class EventView:
    """One event's records. A page has room for whole names. The fields after `width` exist in the app alone.

    `results` loses what was measured of hidden analyses. `whole` keeps it, since hiding must never hide a fault.
    """

    results: Results
    bins: int = PRIMARY_BINS
    on_page: bool = False
    width: int = 140
    paths: Mapping[str, Path] = field(default_factory=dict)
    # Text says why there is no answer.
    answers: Mapping[Request, Answer | str] = field(default_factory=dict)
    # The follow-up as it is set up, whether it has yet to finish, and each point's estimates so far.
    plan: FollowupSpec | None = None
    pending: bool = False
    progress: Progress | None = None
    traces: Mapping[tuple[str, str], Sequence[tuple[int, float, float]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.whole, self.results = self.results, _shown(self.results)

    @cached_property
    def models(self) -> Models:
        return Models(self.results.analyses)

    @property
    def event(self) -> str:
        return next((record.event for record in self.results.records()), "")

    @property
    def selection(self) -> str:
        """The sentence that goes with every number under a cut or a common prior; else nothing."""
        return self.selection_within(_ANY_LENGTH)

    def selection_within(self, width: int) -> str:
        """Words go first. Then the numbers become a range, and last the conditions are shortened."""
        kept = self.models.in_order(self.results.rows_kept)
        if not kept:
            return ""
        where, prior = kept[0].where, kept[0].common_prior
        how = listed(where and f"only rows with {where}", prior and f"reweighted to a common prior ({prior})")
        sizes = [f"{row.effective_rows:.0f}" for row in kept]
        left, terse = f": {in_words(sizes)} effective rows left.", listed(where, prior, by="; ")
        if len(how + left) <= width:
            return plain(how[0].upper() + how[1:] + left)
        if len(terse + left) > width and len(sizes) > 2:
            left = f": {min(sizes, key=int)} to {max(sizes, key=int)} effective rows left."
        return plain(shortened(terse, max(width - len(left), _SHORTEST_CONDITIONS)) + left)

    def is_aligned(self, source: str, label: str) -> bool:
        """Its tilts are 0 or 180 degrees, and an interval of them means nothing."""
        return bool(having(self.results.findings, check="aligned_spins", source=source, label=label))


def _shown(results: Results) -> Results:
    return _without(results, {(row.source, row.label) for row in results.analyses if row.hidden})


def _without(results: Results, hidden: set[tuple[str, str]]) -> Results:
    if not hidden:
        return results

    def is_shown(row: Any) -> bool:
        whose = {(getattr(row, f"source{side}", ""), getattr(row, f"label{side}", "")) for side in ("", "_a", "_b")}
        return not hidden & whose or (isinstance(row, OfPair) and row.status == "fail")

    tables = results.tables().items()
    return Results(**{name: rows if name in _CHECKS else list(filter(is_shown, rows)) for name, rows in tables})


def of_releases(results: Results) -> Results:
    """Without what was measured of replicas, for which their own table speaks."""
    kept = _without(results, {(row.source, row.label) for row in results.analyses if row.role == "replica"})
    return structs.replace(kept, analyses=[row for row in results.analyses if row.role != "replica"])


def having[Chosen: Record](records: Iterable[Chosen], **fields: object) -> list[Chosen]:
    for name, value in fields.items():
        records = [record for record in records if getattr(record, name) == value]
    return list(records)
