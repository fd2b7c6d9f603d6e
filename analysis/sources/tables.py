"""The shapes in which a tree can hold a table of named columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.parameters.names import is_physical
from gwaudit.analysis.sources.faults import listing
from gwaudit.analysis.sources.limits import check_limit, check_table
from gwaudit.analysis.sources.tree import Array, Columns, Node, as_text, unloaded
from gwaudit.analysis.sources.units import Units, units_by_name

# Groups that keep the names apart from a matrix of rows: PESummary's, and pandas' "split".
_NAMES_AND_ROWS = (("parameter_names", "samples"), ("columns", "data"))
_UNIT_KEYS = ("unit", "units", "Unit", "Units")


class StoredTable(Struct):
    columns: Columns
    units: Units = {}


def _names_and_rows(node: Node) -> tuple[list[str], Node] | None:
    for names_key, rows_key in _NAMES_AND_ROWS:
        names, rows = node.child(names_key), node.child(rows_key)
        if names and rows and len(names.shape) == 1:
            check_limit("columns", names.shape[0])
            return [as_text(name) for name in names.array()], rows
    return None


def _column_nodes(group: Node) -> dict[str, Node]:
    return {name: node for name, node in group.children() if name not in _UNIT_KEYS and _is_column(node)}


def _is_column(node: Node) -> bool:
    return bool(node.shape) and node.shape[1:] in ((), (1,)) and not node.fields


def column_names(node: Node) -> Sequence[str]:
    """The names of the table at this node, found without reading its rows. Empty if it is no table."""
    if not node.is_group:
        return node.fields
    split = _names_and_rows(node)
    return split[0] if split else list(_column_nodes(node))


def read_table(node: Node) -> StoredTable:
    """The table's columns, and the units that it declares. The columns of a group may differ in length."""
    if node.fields:
        return StoredTable(node.columns(), declared_units(node, node.fields))
    if split := _names_and_rows(node):
        return StoredTable(name_matrix(*split), declared_units(node, tuple(split[0])))
    nodes = _column_nodes(node)
    check_table(max((column.shape[0] for column in nodes.values()), default=0), len(nodes))
    # A group's members are in no order that a list of units could follow.
    units = declared_units(node, ())
    for name, column in nodes.items():
        for key in column.attribute_names():
            if key in _UNIT_KEYS:
                units[name] = str(_plain(column.attribute(key)))
    return StoredTable({name: _values(column) for name, column in nodes.items()}, units)


def declared_units(node: Node, names: tuple[str, ...]) -> Units:
    """From the container's header, a `units` attribute or member of the table, or its attribute for one column."""
    units = dict(node.units())
    for key in _UNIT_KEYS:
        for declared in (node.attribute(key), _content(node.child(key))):
            if declared is not None:
                units |= units_by_name(_plain(declared), names)
    numbered = {key: name for n, name in enumerate(names) for key in (f"FIELD_{n}_UNIT", f"TUNIT{n + 1}")}
    for key in node.attribute_names():
        if key in numbered or key.endswith(("_unit", "_units")):
            units[numbered.get(key) or key.rpartition("_")[0]] = str(_plain(node.attribute(key)))
    return units


def _content(node: Node | None) -> Any:
    if node is None:
        return None
    return {name: unit.text() for name, unit in node.children()} if node.is_group else node.array()


def _plain(value: Any) -> Any:
    """Text, or a list of texts, from whatever HDF5 holds them in."""
    if isinstance(value, dict):
        return value
    texts = [as_text(cell) for cell in np.ravel(value)]
    return texts[0] if len(texts) == 1 else texts


def _values(column: Node) -> Array:
    return unloaded(column.shape[0]) if column.pickled else column.array().reshape(-1)


def name_matrix(names: Sequence[str], rows: Node) -> Columns:
    if rows.shape == (0,):
        return {name: np.empty(0) for name in names}
    if len(rows.shape) != 2 or rows.shape[1] != len(names):
        raise SourceError(f"{len(names)} column names do not fit a table of shape {rows.shape}")
    check_table(*rows.shape)
    matrix = rows.array()
    if matrix.shape[1:] != rows.shape[1:]:
        raise SourceError(f"the rows of {rows.name or 'the table'} differ in length")
    return distinct(names, np.ascontiguousarray(matrix.T))


def distinct(names: Sequence[str], columns: Iterable[Array]) -> Columns:
    """Columns by name. A name may repeat only where its values do."""
    table: Columns = {}
    for name, column in zip(names, columns, strict=True):
        first = table.setdefault(name, column)
        if first is not column and not same_values(first, column):
            raise SourceError(f"two different columns are both named {listing([name])}")
    return table


def same_values(one: Array, other: Array) -> bool:
    return np.array_equal(one, other, equal_nan=one.dtype.kind == other.dtype.kind == "f")


def usual_length(columns: Columns) -> int:
    physical = [column for name, column in columns.items() if is_physical(name)]
    lengths = Counter(map(len, physical or columns.values()))
    return max(lengths, key=lambda length: (lengths[length], length), default=0)
