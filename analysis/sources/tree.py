"""One read-only view of every container (HDF5, JSON, NumPy, Arrow, text), so that each layout is read once."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.limits import check_limit, check_table
from gwaudit.analysis.sources.units import Units

Array = NDArray[Any]
Columns = dict[str, Array]
_NOTHING = {"None", "__none__", "none"}


class Node:
    """A group of named nodes, or a leaf that holds an array. A leaf with `fields` is a table."""

    def __init__(self, path: tuple[str, ...] = ()) -> None:
        check_limit("levels of nesting", len(path))
        self.path = path

    @property
    def name(self) -> str:
        return "/".join(self.path)

    @property
    def is_group(self) -> bool:
        return False

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    @property
    def fields(self) -> tuple[str, ...]:
        return ()

    @property
    def linked(self) -> tuple[Path, ...]:
        """The sibling files that links have led to so far."""
        return ()

    @property
    def pickled(self) -> bool:
        return False

    def names(self) -> list[str]:
        return []

    def child(self, name: str) -> Node | None:
        return None

    def attribute_names(self) -> list[str]:
        return []

    def attribute(self, name: str) -> Any:
        return None

    def array(self, rows: slice = slice(None)) -> Array:
        raise SourceError(f"{self.name or 'the file'} is not an array")

    def columns(self) -> Columns:
        """A table's columns, in their stored types."""
        check_table(math.prod(self.shape), len(self.fields))
        table = self.array().reshape(-1)
        return {name: table[name] for name in self.fields}

    def units(self) -> Units:
        """The units that the container's own header gives to a table's columns."""
        return {}

    def get(self, path: str) -> Node | None:
        node: Node | None = self
        for name in path.split("/"):
            node = node.child(name) if node else None
        return node

    def __getitem__(self, path: str) -> Node:
        node = self.get(path)
        if node is None:
            raise SourceError(f"has no {'/'.join((*self.path, path))}")
        return node

    def children(self) -> Iterator[tuple[str, Node]]:
        for name in self.names():
            node = self.child(name)
            if node is None:
                raise SourceError(f"is damaged: it lists {'/'.join((*self.path, name))!r}, which cannot be opened")
            yield name, node

    def text(self, *paths: str) -> str:
        """The first single value at any of the paths, or at this node, as text. Empty if there is none."""
        for node in map(self.get, paths) if paths else [self]:
            if node and not node.is_group and not node.fields and math.prod(node.shape) == 1:
                text = as_text(node.array().reshape(-1)[0])
                if text not in _NOTHING:
                    return text
        return ""

    def number(self, *paths: str) -> float | None:
        return as_number(self.text(*paths))


class Branch(Node):
    """A group made of nodes that already exist."""

    def __init__(self, members: Mapping[str, Node], path: tuple[str, ...] = ()) -> None:
        super().__init__(path)
        self._members = members

    @property
    def is_group(self) -> bool:
        return True

    def names(self) -> list[str]:
        return list(self._members)

    def child(self, name: str) -> Node | None:
        return self._members.get(name)


def unloaded(rows: int) -> Array:
    """What stands for a column of pickled objects."""
    return np.broadcast_to(np.array("pickled objects, never loaded", dtype=object), rows)


def as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_number(value: object) -> float | None:
    try:
        number = float(as_text(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
