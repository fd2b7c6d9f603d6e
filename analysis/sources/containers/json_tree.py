"""JSON as a tree. Python's NaN and Infinity, which Bilby and PESummary write, are accepted."""

import codecs
from functools import cached_property
from io import BufferedIOBase
from typing import Any

import jiter
import numpy as np

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.faults import FailedTransferError
from gwaudit.analysis.sources.limits import LIMITS, check_limit, check_table
from gwaudit.analysis.sources.tree import Array, Columns, Node

_SMALL_BYTES = 2**26


def parse_json(stream: BufferedIOBase) -> JsonNode:
    content = stream.read(_SMALL_BYTES)
    if stream.read(1):
        # Seeking costs a plain file nothing, and a compressed one no memory.
        stream.seek(LIMITS["bytes of JSON"])
        check_limit("bytes of JSON", stream.tell() + len(stream.read(1)))
        stream.seek(0)
        content = stream.read()
    check_limit("bytes of JSON", len(content))
    if content.endswith(b"\x00"):
        raise FailedTransferError("ends in zero (NUL) bytes, as an interrupted download or copy leaves; fetch it again")
    return JsonNode(decode_json(content.removeprefix(codecs.BOM_UTF8)))


def decode_json(content: bytes) -> Any:
    try:
        return jiter.from_json(content, allow_inf_nan=True, catch_duplicate_keys=True, cache_mode="keys")
    except ValueError as error:
        state = "truncated" if str(error).startswith("EOF") else "not valid"
        raise SourceError(f"is {state} JSON: {error}") from error


def _unwrapped(value: Any) -> Any:
    """The plain value inside Bilby's wrappers, and the list that pandas writes as {"0": ..., "1": ...}."""
    if not isinstance(value, dict) or not value:
        return value
    if "content" in value and ("__dataframe__" in value or "__array__" in value):
        return value["content"]
    if all(key.isdecimal() for key in value) and not any(isinstance(cell, dict | list) for cell in value.values()):
        return list(value.values())
    return value


def _to_array(values: Any) -> Array:
    if isinstance(values, list):
        try:
            return np.array(values, dtype=np.float64)
        except TypeError, ValueError, OverflowError:
            pass
    return np.array(values, dtype=object)


class JsonNode(Node):
    def __init__(self, value: Any, path: tuple[str, ...] = ()) -> None:
        super().__init__(path)
        # A column may be an object of its values and their unit, as Bilby writes an astropy quantity.
        quantity = isinstance(value, dict) and isinstance(value.get("unit"), str)
        values = next((value[key] for key in ("value", "values", "data") if key in value), None) if quantity else None
        self._unit = value["unit"] if isinstance(_unwrapped(values), list) else None
        self.value = _unwrapped(value if self._unit is None else values)

    def attribute_names(self) -> list[str]:
        return [] if self._unit is None else ["unit"]

    def attribute(self, name: str) -> Any:
        return self._unit if name == "unit" else None

    @property
    def is_group(self) -> bool:
        return isinstance(self.value, dict)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        shape, value = [], self.value
        while isinstance(value, list):
            shape.append(len(value))
            value = value[0] if value else None
        return tuple(shape)

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """A list of objects is a table with a row in each."""
        if len(self.shape) != 1 or not self.value or not all(isinstance(row, dict) for row in self.value):
            return ()
        if "__complex__" in self.value[0]:
            return ()
        return tuple({name: None for row in self.value for name in row})

    def names(self) -> list[str]:
        return list(self.value) if self.is_group else []

    def child(self, name: str) -> JsonNode | None:
        return JsonNode(self.value[name], (*self.path, name)) if self.is_group and name in self.value else None

    def array(self, rows: slice = slice(None)) -> Array:
        if self.is_group:
            return super().array()
        return _to_array(self.value[rows] if self.shape else self.value)

    def columns(self) -> Columns:
        check_table(self.shape[0], len(self.fields))
        return {name: _to_array([row.get(name) for row in self.value]) for name in self.fields}
