"""One CSV for each table, with sorted columns. Numbers keep every digit, and text can never be a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from operator import attrgetter
from typing import Any, get_args, get_type_hints

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.presentation.bins import density_grid, edges_of, js_by_bin, kl_by_bin
from gwaudit.analysis.presentation.leading import pair_of
from gwaudit.analysis.presentation.text import plain
from gwaudit.analysis.records.audit import Histogram
from gwaudit.analysis.records.base import FINEST_BINS
from gwaudit.analysis.records.codec import encode
from gwaudit.analysis.records.queries import Density
from gwaudit.analysis.records.results import Results

_FORMULA_STARTS = ("=", "+", "-", "@")
_BIN_NUMBERS = [b"%d" % number for number in range(FINEST_BINS)]
_HISTOGRAM_COLUMNS = (
    "against_label against_source bin comparison contribution event high kind label low mass parameter source"
)
_DENSITY_COLUMNS = "density event label level_50 level_90 source x x_value y y_value"
COLUMNS: dict[str, list[str]] = {
    name: sorted(get_args(table)[0].__struct_fields__)
    for name, table in get_type_hints(Results).items()
    if name not in ("point_samples", "replica_samples")  # those have files of their own
} | {"histograms": _HISTOGRAM_COLUMNS.split(), "densities": _DENSITY_COLUMNS.split()}
# A histogram, the other side of its comparison, and each bin's contribution.
_BinBlock = tuple[Histogram, Histogram | None, Floats | None]


def csv_rows(results: Results) -> dict[str, bytes]:
    """One event's lines for each table that has any, without the header."""
    tables = {name: table for name, table in results.tables().items() if table and name in COLUMNS}
    special = {"histograms": _histogram_lines(results), "densities": map(density_lines, results.densities)}
    return {
        name: _gathered(special[name]) if name in special else lines(map(attrgetter(*COLUMNS[name]), table))
        for name, table in tables.items()
    }


def _gathered(blocks: Iterable[bytes]) -> bytes:
    """`join` would first keep every block, and so touch twice the memory."""
    text = io.BytesIO()
    text.writelines(blocks)
    return text.getvalue()


def lines(rows: Iterable[Iterable[Any]]) -> bytes:
    return b"".join([b",".join(map(_cell, row)) + b"\n" for row in rows])


def density_lines(record: Density) -> bytes:
    x, y, values = density_grid(record)
    return _side_by_side(
        _numbers(values.ravel()),
        _fixed(record.event, record.label, record.level_50, record.level_90, record.source, record.x),
        _numbers(np.tile(x, record.size)),
        _fixed(record.y),
        _numbers(np.repeat(y, record.size)),
    )


def _cell(value: Any) -> bytes:
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, tuple):
        return _text(encode(value).decode())
    return b"" if value is None else encode(value)


@lru_cache(maxsize=4096)
def _text(value: str) -> bytes:
    text = plain(value)
    if text.lstrip().startswith(_FORMULA_STARTS):
        text = f"'{text}"
    line = io.StringIO()
    # Where the comma is the decimal mark, a spreadsheet would start a new cell, and a formula, after a bare semicolon.
    csv.writer(line, lineterminator="", quoting=csv.QUOTE_ALL if ";" in text else csv.QUOTE_MINIMAL).writerow([text])
    return line.getvalue().encode() if text else b""


def _numbers(values: Floats | Sequence[float]) -> list[bytes]:
    # A catalogue has millions of these, and the JSON encoder prints them ten times faster than repr.
    return encode(values.tolist() if isinstance(values, np.ndarray) else values)[1:-1].split(b",")


def _fixed(*values: Any) -> Iterator[bytes]:
    return repeat(b",".join(map(_cell, values)))


def _side_by_side(*columns: Iterable[bytes]) -> bytes:
    return b"\n".join(map(b",".join, zip(*columns, strict=False))) + b"\n"


def _histogram_lines(results: Results) -> Iterator[bytes]:
    edges_by_range: dict[tuple[float, float], list[bytes]] = {}
    for record, other, contributions in _blocks(results):
        span = record.low, record.high
        edges = edges_by_range.get(span) or edges_by_range.setdefault(span, _numbers(edges_of(record, FINEST_BINS)))
        yield _side_by_side(
            _fixed(other.label, other.source) if other else _fixed(None, None),
            _BIN_NUMBERS,
            _fixed(record.comparison),
            _fixed(None) if contributions is None else _numbers(contributions),
            _fixed(record.event),
            edges[1:],
            _fixed(record.kind, record.label),
            edges,
            _numbers(record.masses),
            _fixed(record.parameter, record.source),
        )


def _blocks(results: Results) -> Iterator[_BinBlock]:
    found = {(row.comparison, row.parameter, row.kind, row.source, row.label): row for row in results.histograms}
    partners = _partners(results)
    for record in results.histograms:
        key = record.parameter, record.kind, record.source, record.label
        prior = found.get(("information", record.parameter, "prior", record.source, record.label))
        others = [found.get(("divergence", record.parameter, record.kind, *other)) for other in partners.get(key, ())]
        if (record.comparison, record.kind) == ("information", "posterior") and prior:
            yield record, None, kl_by_bin(record, prior, FINEST_BINS)
        elif record.comparison == "divergence" and any(others):
            yield from ((record, other, js_by_bin(record, other, FINEST_BINS)) for other in others if other)
        else:
            yield record, None, None


def _partners(results: Results) -> dict[tuple[str, ...], list[tuple[str, str]]]:
    """Share the pairs out among their histograms, so that every pair is listed and few histograms repeat."""
    partners: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    spare: dict[tuple[str, ...], list[tuple[str, str]]] = {}
    for record in results.divergence:
        if record.bins == FINEST_BINS and record.js_bits is not None:
            first, second = pair_of(record)
            sides = {(record.parameter, record.kind, *first): second, (record.parameter, record.kind, *second): first}
            chosen = min(sides, key=lambda key: len(partners.get(key, ())))
            partners.setdefault(chosen, []).append(sides[chosen])
            for key, other in sides.items():
                spare.setdefault(key, [other])
    return spare | partners
