"""A file's SHA-256, with enough of its state to notice later that it has changed."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from gwaudit.analysis.errors import SourceError


@dataclass(frozen=True)
class Snapshot:
    path: Path
    sha256: str
    size: int
    modified: int

    def is_stale(self) -> bool:
        try:
            state = self.path.stat()
        except OSError:
            return True
        return (state.st_size, state.st_mtime_ns) != (self.size, self.modified)


def snapshot(path: Path) -> Snapshot:
    if path.exists() and not path.is_file():  # a pipe or device would never end
        raise SourceError("is not a regular file")
    with path.open("rb") as file:
        state = os.fstat(file.fileno())
        return Snapshot(path, hashlib.file_digest(file, "sha256").hexdigest(), state.st_size, state.st_mtime_ns)
