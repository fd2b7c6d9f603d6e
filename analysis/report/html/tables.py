"""A declared table on the page."""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from markupsafe import Markup

from gwaudit.analysis.presentation.order import Sweep
from gwaudit.analysis.presentation.tables.spec import Column, TableSpec, filled, record_of, row_key
from gwaudit.analysis.presentation.text import FAINT, MISSING, STRONG, counted
from gwaudit.analysis.presentation.view import EventView
from gwaudit.analysis.report.html.elements import badge, definitions, element, joined, safe

_LONG_TABLE = 14
_CLASSES = {"number": ' class="n"', "prose": ' class="prose"'}


def table(spec: TableSpec[Any], view: EventView, anchors: Mapping[Hashable, str]) -> Markup:
    """Facts that all rows share are given once. Of the others prose goes under its row, and the rest in columns."""
    if not (rows := spec.rows(view)):
        return Markup()
    columns, shared = filled(spec.columns, view, rows), []
    below: list[Column[Any]] = []
    for fact in filled(spec.facts, view, rows):
        if len(set(map(fact.text, rows))) == 1:
            shared.append((fact.title, fact.text(rows[0])))
        else:
            (below if fact.kind == "prose" else columns).append(fact)
    head = "".join(
        f'<th scope="col"{_CLASSES.get(each.kind, "")}>{safe(each.title or "status")}</th>' for each in columns
    )
    body = "\n".join([_row(row, columns, below, anchors) for row in rows])
    is_long = len(rows) > _LONG_TABLE
    return element(
        "div",
        element("h3", spec.heading, " ", element("small", counted(len(rows), "row")) if is_long else ""),
        element("p", spec.about, class_="note"),
        element("div", Markup(f"<table><thead><tr>{head}</tr></thead>\n{body}</table>"), class_="scroll", tabindex="0"),
        definitions(shared) if shared else "",
        class_="table long" if is_long else "table",
    )


def _row(
    row: Any, columns: Sequence[Column[Any]], below: Sequence[Column[Any]], anchors: Mapping[Hashable, str]
) -> str:
    cells = "".join([_cell(column, row) for column in columns])
    message = row.cause() if isinstance(row, Sweep) else getattr(row, "message", "")
    remarks = [message] if safe(message) not in cells else []
    remarks += [f"{fact.title}: {text}" for fact in below if (text := fact.text(row)) not in ("", MISSING)]
    remark = f'<td colspan="{len(columns) - 1}">{joined(remarks, "<br>")}</td>' if remarks else ""
    remark = remark and f'<tr class="below"><td></td>{remark}</tr>'
    records = getattr(row, "cells", [record_of(row)])
    links = "".join(element("i", id=anchors[key]) for key in map(row_key, records) if key in anchors)
    return f"<tbody><tr>{cells.replace('>', f'>{links}', 1)}</tr>{remark}</tbody>"


def _cell(column: Column[Any], row: Any) -> str:
    size = f' data-size="{column.size(row)}"' if column.size and column.kind != "number" else ""
    cell = column.cell(row)
    return f"<td{_CLASSES.get(column.kind, '')}{size}>{safe(cell) if isinstance(cell, str) else _styled(*cell)}</td>"


@lru_cache(maxsize=1024, typed=True)
def _styled(text: str, tone: str) -> Markup:
    if tone.startswith("#"):
        return element("i", class_="chip", style=f"background:{tone}") + safe(text)
    return safe(text) if tone in ("", FAINT, STRONG) else badge(tone)
