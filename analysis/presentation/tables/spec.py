"""How a table is declared. The app's panes, the page and the verdict all read the same declaration."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple

import msgspec

from gwaudit.analysis.presentation.models import Model
from gwaudit.analysis.presentation.order import Sweep
from gwaudit.analysis.presentation.text import MISSING, STRONG, Line, Styled, cause
from gwaudit.analysis.presentation.view import EventView
from gwaudit.analysis.records.base import Judged, Record, Status
from gwaudit.analysis.records.settings import Setting


@dataclass(frozen=True)
class Column[Row]:
    """In a narrow terminal a `name` may lose its middle and `prose` its end, and the highest `spare` is dropped first.

    `size` gives the number to sort by, largest first. `lettered` are the analyses whose letters it uses.
    One that `stays` outlasts those before it, and none grows beyond `widest`.
    """

    title: str
    cell: Callable[[Row], str | Styled]
    kind: Literal["word", "number", "name", "prose"] = "word"
    size: Callable[[Row], float | None] | None = None
    spare: int = 0
    lettered: Sequence[Model] = ()
    stays: bool = False
    widest: int = 1000

    def text(self, row: Row) -> str:
        cell = self.cell(row)
        return cell if isinstance(cell, str) else cell[0]


# A function stands for columns that depend on the event.
type ColumnList[Row] = Sequence[Column[Row] | Callable[[EventView], Sequence[Column[Row]]]]


class Jump(NamedTuple):
    pane: str
    record: Record | None = None
    event: str | None = None


class Remark(NamedTuple):
    """Where not all fit, those of the lowest `rank` are shown."""

    line: Line
    rank: int


def analysis_name(view: EventView, row: Any) -> str:
    return view.models.name(getattr(row, "source", ""), getattr(row, "label", ""))


def judgement(view: EventView, row: Any) -> list[Line]:
    verdict: list[Line] = [(row.verdict or "No verdict.", STRONG)] if hasattr(row, "verdict") else []
    return [*cause(row), *verdict] if isinstance(row, Judged) else verdict


@dataclass(frozen=True, eq=False)
class TableSpec[Row]:
    """Shows the table `name` of the results: under the tab `title` in the app, and under `heading` on the page."""

    name: str
    title: str
    heading: str
    about: str
    columns: ColumnList[Row]
    # The app lists these for the selected row; the page has room for them in the table.
    facts: ColumnList[Row] = ()
    # By default the records, as they are stored.
    order: Callable[[EventView], Sequence[Row]] | None = None
    # Whom a record is about, and its line in the verdict if it has one that is no failure or warning.
    who: Callable[[EventView, Any], str] = analysis_name
    says: Callable[[EventView, Row], str] | None = None
    caption: Callable[[EventView], str] = lambda view: ""
    shown_in: Literal["both", "app", "page"] = "both"
    # The rest is for the app. `notes` stand above the selected row's figure, and `more` below it.
    notes: Callable[[EventView, Row], Sequence[Line]] = judgement
    more: Callable[[EventView, Row], Sequence[Line]] = lambda view, row: ()
    # Neighbours with one `fold` hide under the first of them. A heading stands wherever `section` changes.
    fold: Callable[[Row], Hashable] | None = None
    section: Callable[[Row], str] | None = None
    remarks: Callable[[EventView], Sequence[Remark]] = lambda view: ()  # between the table and the detail
    undrawn: str = ""  # why a row can have no figure
    # Where Enter leads: to a row elsewhere, or to a command.
    opens: Callable[[Row], Jump | str] | None = None
    tip: str = ""
    hints: dict[str, str] = field(default_factory=dict)
    binned: bool = False
    # Prose takes the whole width. `share` is the most of the height that the table takes above a detail.
    prose: bool = False
    wraps: bool = False  # its last column runs on over several lines
    share: float | None = None

    def rows(self, view: EventView) -> Sequence[Row]:
        return self.order(view) if self.order else getattr(view.results, self.name)


def filled[Row](columns: ColumnList[Row], view: EventView, rows: Sequence[Row]) -> list[Column[Row]]:
    """The columns in which any of these rows has something."""
    resolved = (column for each in columns for column in ([each] if isinstance(each, Column) else each(view)))
    return [column for column in resolved if any(column.text(row) not in ("", MISSING) for row in rows)]


def record_of(row: Any, bins: int = 0) -> Any:
    return row.at(bins) or row.primary if isinstance(row, Sweep) else row


def status_of(row: Any) -> Status:
    return row.judged.status if isinstance(row, Sweep) else getattr(row, "status", "pass")


def row_key(row: Any) -> Hashable:
    """What a row is about, apart from its results, so that a cursor or a link stays on it while they change."""
    record = record_of(row)
    if not isinstance(record, Record) or isinstance(record, Setting):  # a setting's row is of all analyses
        return next(
            (getattr(row, name) for name in ("name", "parameter", "text", "event") if hasattr(row, name)), str(row)
        )
    return type(record), *(getattr(record, name) for name in _naming_fields(type(record)))


@cache
def _naming_fields(kind: type[Record]) -> list[str]:
    names = [each.name for each in msgspec.structs.fields(kind) if each.required or each.type is str]
    # One check can have several findings, which their messages alone tell apart.
    return [name for name in names if name not in ("status", "bins") and (name != "message" or "check" in names)]
