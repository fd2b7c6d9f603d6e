"""The source at a glance: parameters down, analyses across, and whether they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

from gwaudit.analysis.presentation.explanation import is_in_shape
from gwaudit.analysis.presentation.leading import pair_of
from gwaudit.analysis.presentation.models import Model
from gwaudit.analysis.presentation.order import group_of, key_parameters, parameter_key, tier
from gwaudit.analysis.presentation.tables.sky import square_degrees
from gwaudit.analysis.presentation.tables.spec import Column, Jump, TableSpec, filled
from gwaudit.analysis.presentation.text import (
    FAINT,
    MISSING,
    STRONG,
    Line,
    Styled,
    axis_label,
    badge,
    bits,
    facts,
    listed,
    offset_decimals,
    shortened,
    telling_parts,
    with_offsets,
    without_shared_prefix,
)
from gwaudit.analysis.presentation.view import EventView, having, of_releases
from gwaudit.analysis.records.audit import CENTRAL, FROM_STRAIN, Summary
from gwaudit.analysis.records.comparison import Difference
from gwaudit.analysis.records.sky import SkyArea

_KEY_ROWS = 10
_SLIGHT_BITS = 0.01
_SHORTEST_HEADING, _WIDEST_ON_PAGE = 14, 28
_DIFFER_COLUMN = 13  # with its margins
_MASSES = {"mass_1": "m1", "mass_2": "m2", "chirp_mass": "Mc", "total_mass": "M total", "final_mass": "M final"}
_SPOKEN = (
    {name: (short, "detector") for name, short in _MASSES.items()}
    | {f"{name}_source": (short, "source") for name, short in _MASSES.items()}
    | {"luminosity_distance": ("distance", "")}
)
_SHORT_FRAMES = {"source": "src", "detector": "det"}
_SECTIONS = ("Other masses and spins", "Orientation, sky, tides and remnant", "Times, phases and SNRs")


class SourceRow(NamedTuple):
    """A cell for each analysis that is shown. `difference` is the largest between two of them.

    The row of the sky has `areas` in place of cells.
    """

    parameter: str
    unit: str
    cells: list[Summary | None]
    difference: Difference | None
    is_key: bool
    areas: Sequence[SkyArea | None] = ()
    convention: str = CENTRAL


def source_rows(view: EventView) -> list[SourceRow]:
    """Those that a paper would list come first, each followed by its near equivalents."""
    known = [row for row in having(view.results.summaries, convention=CENTRAL) if row.median is not None]
    found, units = {(row.parameter, row.source, row.label): row for row in known}, {r.parameter: r.unit for r in known}
    tested = (row for row in view.results.differences if row.differs is not None and not _has_hidden(view, row))
    largest = {row.parameter: row for row in sorted(tested, key=lambda row: (row.differs, row.js_bits))}
    releases = [model for model in view.models if model.role == "individual" and model.source != FROM_STRAIN]
    if len(releases) > 1 and not of_releases(view.results).differences:
        largest = {}  # each was held against its replica alone, which says nothing of how they differ
    key, groups = key_parameters(units, _KEY_ROWS), dict[str, list[str]]()
    for name in dict.fromkeys((*key, *sorted(units, key=_plainest_first))):
        groups.setdefault(group_of(name), []).append(name)
    rows = [
        SourceRow(
            name,
            units[name],
            [found.get((name, model.source, model.label)) for model in view.models],
            largest.get(name),
            names[0] in key,
        )
        for names in groups.values()
        for name in names
        if not view.on_page or (name in key and name == names[0])
    ]
    skies = {(row.source, row.label): row for row in view.results.sky_areas if row.area_90 is not None}
    areas = [skies.get((model.source, model.label)) for model in view.models]
    sky = [SourceRow("90% sky", "deg²", [], None, is_key=True, areas=areas)] if any(areas) else []
    return sorted([*rows, *sky], key=lambda row: not row.is_key)


def _has_hidden(view: EventView, row: Difference) -> bool:
    return any(view.models.get(*key).hidden for key in pair_of(row))


def _plainest_first(name: str) -> tuple[int, bool, tuple[int, int, str]]:
    return tier(name), name != f"{group_of(name)}_source", parameter_key(name)


def _value(row: SourceRow, model: Model, gap: str = " ") -> str:
    """A row has one precision. ! marks a column that a check doubts."""
    if row.areas:
        return square_degrees(getattr(row.areas[model.position], "area_90", None))
    if (record := row.cells[model.position]) is None or record.median is None:
        return MISSING
    wanted = (offset_decimals(each.lower, each.upper) for each in row.cells if each)
    decimals = max((each for each in wanted if each is not None), default=None)
    parts = with_offsets(record.median, record.lower, record.upper, decimals)
    return gap.join(parts) + ("!" if record.status == "warn" else "")


def _name(row: SourceRow, short: bool = False) -> str:
    if row.parameter not in _SPOKEN:
        return axis_label(row.parameter, row.unit)
    name, frame = _SPOKEN[row.parameter]
    return axis_label(listed(name, _SHORT_FRAMES.get(frame, "") if short else frame, by=" "), row.unit)


def _columns(view: EventView) -> list[Column[SourceRow]]:
    """Where they are crowded, the key parameters set the widths and the cells lose their spaces."""
    models, key = list(view.models), _key_rows(view)
    name = Column("median, 90%", _name, "name")
    if view.on_page or not key:
        titles = _headings(models, [_WIDEST_ON_PAGE] * len(models)) if len(models) > 3 else [m.name for m in models]
        return [name, *(Column(title, partial(_value, model=m)) for title, m in zip(titles, models, strict=True))]

    def widths(gap: str) -> list[int]:
        return [max(_SHORTEST_HEADING, *(len(_value(row, model, gap)) for row in key)) for model in models]

    room = view.width - _DIFFER_COLUMN - 2 * len(models)
    crowded = max(len(_name(row)) for row in key) + sum(widths(" ")) > room
    name, gap = replace(name, cell=partial(_name, short=crowded)), "" if crowded else " "
    names = max(len(name.title), *(len(name.text(row)) for row in key))
    spare = max(room - names - sum(widths(gap)), 0) // (len(models) + 1)
    widest = [width + spare for width in widths(gap)]
    return [
        replace(name, widest=names + spare),
        *(
            Column(title, partial(_value, model=model, gap=gap), widest=width)
            for title, model, width in zip(_headings(models, widest), models, widest, strict=True)
        ),
    ]


def _headings(models: list[Model], widths: list[int]) -> list[str]:
    """Names that are too long lose what all start with, such as C01:, and then their middles."""
    names = [model.name for model in models]
    crowded = len(names) > 1 and any(len(name) > width for name, width in zip(names, widths, strict=True))
    short = list(
        map(shortened, telling_parts(without_shared_prefix(names)).values() if crowded else names, widths, strict=True)
    )
    return short if len(set(short)) == len(short) else [f"{model.letter} {model.name}" for model in models]


def _key_rows(view: EventView) -> list[SourceRow]:
    leads = (next(members) for _, members in groupby(source_rows(view), lambda row: group_of(row.parameter)))
    return [row for row in leads if row.is_key]


def _differ(row: SourceRow) -> Styled:
    if (found := row.difference) is None:
        return MISSING, FAINT
    if not found.differs:
        return "no", FAINT
    if is_in_shape(found) and (found.js_bits or 0) < _SLIGHT_BITS:
        return "slightly", ""
    return "in shape" if is_in_shape(found) else f"{abs(found.shift_sigma or 0):.1f} sigma", STRONG


def _doubts(view: EventView, row: SourceRow) -> Iterator[Line]:
    for record in (each for each in row.cells if each and each.status == "warn"):
        yield [badge("warn"), f" {view.models.name(record.source, record.label)}: {record.message}"]


def _in_full(view: EventView, row: SourceRow) -> list[Line]:
    lines = facts(*((model.name, _value(row, model)) for model in view.models))
    lines += ["The area that holds 90% of the probability. S draws the sky."] if row.areas else []
    if (found := row.difference) and found.differs:
        lines.append(f"{view.models.pair(found)} differ most, by {bits(found.js_bits)} bits. Enter goes to that row.")
    return lines


def _opens(row: SourceRow) -> Jump:
    return (
        Jump("divergence", row.difference)
        if row.difference
        else Jump("verify", next(filter(None, (*row.cells, *row.areas))))
    )


SOURCE = TableSpec[SourceRow](
    "summaries",
    "Overview",
    "The source",
    "Each analysis's median, with the offsets to the ends of its central 90% interval; ! marks a column that a check "
    "doubts. Mc is the chirp mass. Where two analyses differ beyond sampling noise, differ says how many standard "
    "deviations lie between their medians, or that it is mainly the shapes that differ (slightly: by under "
    f"{_SLIGHT_BITS} bits).",
    [
        _columns,
        Column("differ", _differ, size=lambda row: getattr(row.difference, "js_bits", None), stays=True),
    ],
    order=source_rows,
    notes=lambda view, row: list(_doubts(view, row)),
    more=_in_full,
    opens=_opens,
    fold=lambda row: group_of(row.parameter),
    section=lambda row: "" if row.is_key else _SECTIONS[min(tier(row.parameter), 2)],
    prose=True,
)


def source_lines(view: EventView) -> list[str]:
    """The key parameters as plain text."""
    rows = _key_rows(view)
    columns = [[column.title, *map(column.text, rows)] for column in filled(SOURCE.columns, view, rows)]
    padded = ([text.ljust(max(map(len, column))) for text in column] for column in columns)
    return ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
