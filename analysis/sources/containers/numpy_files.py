"""NumPy's npy and npz. Headers are read first, so that sizes are known and pickled objects are never loaded."""

import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.faults import ForeignFileError, NestedArchiveError
from gwaudit.analysis.sources.limits import check_limit
from gwaudit.analysis.sources.tree import Array, Branch, Node

_NPY: Any = np.lib.format  # its type stubs lag behind it
_LONGEST_HEADER = 500_000  # NumPy's own limit is too small for a few hundred named columns


class NpyNode(Node):
    def __init__(self, opener: Callable[[], Any], path: tuple[str, ...] = ()) -> None:
        super().__init__(path)
        self._opener = opener

    @cached_property
    def _header(self) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
        with self._opener() as stream:
            read = _NPY.read_array_header_1_0 if _NPY.read_magic(stream) == (1, 0) else _NPY.read_array_header_2_0
            shape, fortran_order, dtype = read(stream, max_header_size=_LONGEST_HEADER)
        return shape, fortran_order, dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._header[0]

    @property
    def fields(self) -> tuple[str, ...]:
        return self._header[2].names or ()

    @property
    def pickled(self) -> bool:
        return self._header[2].hasobject

    def array(self, rows: slice = slice(None)) -> Array:
        if self.pickled:
            raise SourceError(f"{self.name or 'the array'} holds pickled Python objects, which are never loaded")
        check_limit("bytes in an array", math.prod(self.shape) * self._header[2].itemsize)
        with self._opener() as stream:
            try:
                values: Array = _NPY.read_array(stream, allow_pickle=False, max_header_size=_LONGEST_HEADER)
            except ValueError as error:
                raise SourceError("is truncated: an array is shorter than its header says") from error
        return values[rows] if self.shape else values


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise SourceError("is truncated or damaged: the index at the end of the zip file is missing") from error
    return archive


def is_npz(path: Path, archive: zipfile.ZipFile) -> bool:
    """An npz is a flat zip of npy files. So is a zip of several events' npy files, which only its name tells apart."""
    flat = all(name.endswith(".npy") and "/" not in name for name in archive.namelist())
    return flat and path.suffix.lower() != ".zip"


def is_office_document(archive: zipfile.ZipFile) -> bool:
    return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


@contextmanager
def open_npz(path: Path) -> Iterator[Node]:
    with open_zip(path) as archive:
        members = archive.namelist()
        check_limit("archive members", len(members))
        if is_office_document(archive):
            raise ForeignFileError("is a spreadsheet or office document; save the table as CSV")
        if not all(member.endswith(".npy") for member in members):
            raise NestedArchiveError
        names = {member.removesuffix(".npy"): member for member in members}
        yield Branch({name: NpyNode(partial(archive.open, member), (name,)) for name, member in names.items()})
