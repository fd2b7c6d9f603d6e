"""The one way to open HDF5: read-only, without locks, and with no way out of the release.

Links are followed here, step by step, and never by the library, which would open any file that one names.
"""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.faults import shorten
from gwaudit.analysis.sources.limits import check_limit, check_table
from gwaudit.analysis.sources.tree import Array, Columns, Node, as_text
from gwaudit.analysis.sources.units import Units, astropy_units

_MOST_HOPS = 16
_BLOCK_BYTES = 2**20  # rows are turned into columns a block at a time, while they are in the processor's cache


@contextmanager
def open_hdf5(path: Path) -> Iterator[Hdf5Node]:
    """The root of the file. Messages give the cause alone; `faults.blaming` adds the file's name."""
    with ExitStack() as stack:
        files = _Files(path, stack)
        yield Hdf5Node(files.main, files, ())


class _Files:
    """A file and the siblings that its external links name."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._stack = path, stack
        self.siblings: dict[Path, h5py.File] = {}
        self.main = self._open(path)

    def _open(self, path: Path) -> h5py.File:
        try:
            return self._stack.enter_context(h5py.File(path, "r", locking=False))
        except OSError as error:
            if error.errno:
                raise
            if "truncated file" in str(error):
                raise SourceError("is truncated: the HDF5 file is shorter than its header says") from error
            raise SourceError("is damaged, truncated or not HDF5: its header cannot be read") from error

    def sibling(self, name: str) -> h5py.File:
        path = self._path.parent / name
        homes = {self._path.parent.resolve(), self._path.resolve().parent}
        if len(Path(name).parts) != 1 or path.resolve().parent not in homes:
            raise SourceError(f"has a link that leads outside its own folder, to {Path(name).name}")
        if not path.is_file():
            raise SourceError(f"links to {name}, which is not beside it")
        if path not in self.siblings:
            try:
                self.siblings[path] = self._open(path)
            except SourceError as error:
                raise SourceError(f"links to {name}, which {error}") from error
        return self.siblings[path]

    def step(self, group: Any, name: str, hops: int = 0) -> Any:
        key = name.encode(errors="surrogateescape")
        if not isinstance(group, h5py.Group) or name in ("", ".") or "/" in name or not group.id.links.exists(key):
            return None
        if group.id.links.get_info(key).type == h5py.h5l.TYPE_HARD:
            item = h5py.h5o.open(group.id, key)
            return h5py.Dataset(item, readonly=True) if isinstance(item, h5py.h5d.DatasetID) else group[key]
        if hops > _MOST_HOPS:
            raise SourceError(f"the link {name} goes round in a circle")
        link = group.get(key, getlink=True)
        if isinstance(link, h5py.ExternalLink):
            target = self.sibling(link.filename)
        else:
            target = group["/"] if link.path.startswith("/") else group
        for part in link.path.split("/"):
            target = target if part in ("", ".") else self.step(target, part, hops + 1)
        if target is None:
            raise SourceError(f"the link {name} leads nowhere")
        return target


class Hdf5Node(Node):
    def __init__(self, item: Any, files: _Files, path: tuple[str, ...], parent: Node | None = None) -> None:
        super().__init__(path)
        self._item, self._files, self._parent = item, files, parent

    @property
    def linked(self) -> tuple[Path, ...]:
        return tuple(sorted(self._files.siblings))

    @property
    def is_group(self) -> bool:
        return isinstance(self._item, h5py.Group)

    @cached_property
    def _dataset(self) -> Any:
        if not isinstance(self._item, h5py.Dataset):
            return None
        # Even asking a virtual dataset for its shape can open the files that it names.
        if self._item.is_virtual or self._item.external:
            raise SourceError(f"{self.name} keeps its values in other files (virtual or external storage)")
        return self._item

    @cached_property
    def shape(self) -> tuple[int, ...]:
        if self._dataset is None:
            return ()
        return (0,) if self._dataset.shape is None else tuple(self._dataset.shape)

    @cached_property
    def _dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self._dataset.dtype
        return dtype

    @property
    def fields(self) -> tuple[str, ...]:
        return () if self._dataset is None else self._dtype.names or ()

    def names(self) -> list[str]:
        if not self.is_group:
            return []
        check_limit("groups and datasets", len(self._item))
        return [as_text(name) for name in self._item]

    def child(self, name: str) -> Hdf5Node | None:
        stored = name
        if "\N{REPLACEMENT CHARACTER}" in name and self.is_group:
            keys = (key for key in self._item if isinstance(key, bytes) and as_text(key) == name)
            stored = next(keys, name.encode()).decode(errors="surrogateescape")
        item = self._files.step(self._item, stored)
        return None if item is None else Hdf5Node(item, self._files, (*self.path, name), self)

    def attribute_names(self) -> list[str]:
        return list(map(as_text, self._item.attrs)) if h5py.h5a.get_num_attrs(self._item.id) else []

    def attribute(self, name: str) -> Any:
        if name not in self._item.attrs:
            return None
        stored = self._item.attrs.get_id(name)
        if stored.get_type().get_class() != h5py.h5t.BITFIELD:
            return self._item.attrs[name]
        values = np.empty(stored.shape, stored.dtype)
        stored.read(values, stored.get_type())
        return values

    def units(self) -> Units:
        """astropy's `serialize_meta` puts them in a dataset beside the table."""
        header = self._parent and self._parent.child(f"{self.path[-1]}.__table_column_meta__")
        return astropy_units(map(as_text, header.array())) if header else {}

    def array(self, rows: slice = slice(None)) -> Array:
        if self._dataset is None:
            return super().array()
        if not self.shape:
            check_limit("bytes in an array", self._dtype.itemsize)
            return np.asarray(self._dataset[()])
        size = len(range(self.shape[0])[rows]) * math.prod(self.shape[1:])
        check_limit("bytes in an array", size * self._dtype.itemsize)
        if size == 0:
            return np.empty((0, *self.shape[1:]), self._dtype)
        self._require_written()
        if (stored := self._dataset.id.get_type()).detect_class(h5py.h5t.BITFIELD):
            # PyTables' booleans, which the library cannot convert: their bytes are copied as they are.
            check_limit("bytes in an array", math.prod(self.shape) * self._dtype.itemsize)
            if stored.get_size() == self._dtype.itemsize and not self._dtype.hasobject:
                values = np.empty(self.shape, self._dtype)
                self._dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, values, stored)
                return values[rows]
        if rows != slice(None) or self._dtype.kind not in "fS":
            return np.asarray(self._dataset[rows])
        # A metafile has hundreds of small datasets, for which h5py's slicing costs more than the reading.
        values = np.empty(self.shape, self._dtype)
        self._dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
        return values

    def _require_written(self) -> None:
        """HDF5 returns zeros for storage that an interrupted writer never reached."""
        stored = self._dataset.id.get_storage_size() > 0
        if self._dataset.chunks:
            self._require_filters()
        if stored and (chunk := self._dataset.chunks):
            expected = math.prod(-(-length // step) for length, step in zip(self.shape, chunk, strict=True))
            stored = self._dataset.id.get_num_chunks() >= expected
        if not stored:
            raise SourceError(f"{self.name} is incomplete: some of its rows were never written")

    def _require_filters(self) -> None:
        properties = self._dataset.id.get_create_plist()
        for code, _, _, name in map(properties.get_filter, range(properties.get_nfilters())):
            if not h5py.h5z.filter_avail(code):
                method = shorten(as_text(name)) or f"filter {code}"
                raise SourceError(
                    f"{self.name} is compressed with {method}, which is not read; save it with gzip (zlib)"
                )

    def columns(self) -> Columns:
        doubles = np.dtype([(name, np.float64) for name in self.fields])
        if len(self.shape) != 1 or self._dtype != doubles or not self.shape[0]:
            return super().columns()
        rows, width = self.shape[0], len(self.fields)
        check_table(rows, width)
        self._require_written()
        chunk = (self._dataset.chunks or (1,))[0]
        step = min(rows, -(-_BLOCK_BYTES // (8 * width * chunk)) * chunk)
        table, block = np.empty((width, rows)), np.empty((step, width))
        stored, row_type = self._dataset.id.get_space(), h5py.h5t.py_create(doubles)
        for start in range(0, rows, step):
            count = min(step, rows - start)
            stored.select_hyperslab((start,), (count,))
            self._dataset.id.read(h5py.h5s.create_simple((count,)), stored, block, row_type)
            table[:, start : start + count] = block[:count].T
        return dict(zip(self.fields, table, strict=True))
