"""A file's SHA-256, with enough of its state to notice later that it has changed."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple, Self

from msgspec import Struct

from gwaudit.analysis.errors import SourceError


class FileStamp(NamedTuple):
    size: int
    modified: int
    inode: int
    changed: int

    @classmethod
    def of(cls, state: os.stat_result) -> Self:
        return cls(state.st_size, state.st_mtime_ns, state.st_ino, state.st_ctime_ns)


class Snapshot(Struct, frozen=True):
    """`stamp` was taken before the bytes were read."""

    path: Path
    sha256: str
    stamp: FileStamp

    @property
    def size(self) -> int:
        return self.stamp.size

    def is_stale(self) -> bool:
        try:
            now = FileStamp.of(self.path.stat())
            if (now.size, now.modified) != (self.stamp.size, self.stamp.modified):
                return True
            # A copy that keeps the date shows only in the rest of the stamp, but so does a harmless chmod.
            return now != self.stamp and snapshot(self.path).sha256 != self.sha256
        except OSError, SourceError:
            return True


def snapshot(path: Path) -> Snapshot:
    if path.exists() and not path.is_file():  # a pipe or device would never end
        raise SourceError("is not a regular file")
    with path.open("rb") as file:
        stamp = FileStamp.of(os.fstat(file.fileno()))
        return Snapshot(path, hashlib.file_digest(file, "sha256").hexdigest(), stamp)
