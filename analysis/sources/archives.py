"""Unpacking tar and zip releases into the cache, in bounded memory. A folder there is either whole or absent."""

import errno
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.containers.opening import container_of, open_bytes
from gwaudit.analysis.sources.faults import shorten
from gwaudit.analysis.sources.limits import check_limit
from gwaudit.analysis.sources.naming import printable
from gwaudit.analysis.sources.survey import NOT_DATA, is_hidden, is_never_data

_BLOCK_BYTES = 2**20
_CLOCK_STEP = 2  # seconds: a file rewritten this soon may keep its time stamps
_INDEX = "index.json"
_CONTENT = "content"


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    # None for a link or a device, neither of which is ever made.
    open: Callable[[], IO[bytes] | None] | None


def is_archive(path: Path) -> bool:
    """False too for a file that cannot be read, which its reader then reports."""
    try:
        kind = container_of(path)
        if kind != "zip":
            return kind == "tar"
        from gwaudit.analysis.sources.containers.numpy_files import is_npz, is_office_document, open_zip

        with open_zip(path) as archive:
            return not is_npz(path, archive) and not is_office_document(archive)
    except Exception:
        return False


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("gwaudit") / "archives"


def unpack(path: Path, sha256: str | None = None) -> tuple[Path, dict[str, str]]:
    """The folder that holds the archive's data files, and the reason for each member that was left packed."""
    from filelock import FileLock

    memo = _digest_memo(path)
    # Hashing gigabytes takes seconds, so it is skipped for an untouched archive, unless the study pins its hash.
    digest = memo.read_text() if not sha256 and os.access(memo, os.R_OK) else ""
    if len(digest) != 64:
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    if sha256 and digest != sha256.lower():
        raise SourceError(f"its SHA-256 is {digest}, but the study expects {sha256.lower()}")
    home = cache_folder() / digest
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(home.with_suffix(".lock")):
            index = _intact_index(home) or _unpack_afresh(path, home)
            if time.time() - path.stat().st_ctime > _CLOCK_STEP and memo == _digest_memo(path):
                memo.write_text(digest)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.ENOTDIR):
            cause = os.strerror(error.errno).lower()
            raise SourceError(f"cannot be unpacked into the cache ({cause}); set XDG_CACHE_HOME to move it") from error
        raise
    return home / _CONTENT, index["left_packed"]


def _digest_memo(path: Path) -> Path:
    status = path.stat()
    stamp = (path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return cache_folder() / f"{hashlib.sha256(ascii(stamp).encode()).hexdigest()[:32]}.digest"


def _stamps(content: Path) -> dict[str, list[int]]:
    files = {path.relative_to(content).as_posix(): path.stat() for path in content.rglob("*") if path.is_file()}
    return {name: [status.st_size, status.st_mtime_ns] for name, status in files.items()}


def _intact_index(home: Path) -> dict[str, Any] | None:
    """Caches get cleaned and edited; a copy is reused only while every file is as it was written."""
    try:
        index: dict[str, Any] = json.loads((home / _INDEX).read_bytes())
        return index if index["files"] == _stamps(home / _CONTENT) else None
    except (OSError, ValueError, KeyError):
        return None


def _unpack_afresh(path: Path, home: Path) -> dict[str, Any]:
    staging = home.with_suffix(".part")
    for stale in (staging, home):
        shutil.rmtree(stale, ignore_errors=True)
    try:
        (staging / _CONTENT).mkdir(parents=True)
        left_packed = _extract(path, staging / _CONTENT)
        index = {"files": _stamps(staging / _CONTENT), "left_packed": left_packed}
        (staging / _INDEX).write_text(json.dumps(index))
        staging.rename(home)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return index


def _extract(path: Path, folder: Path) -> dict[str, str]:
    left_packed, size = {}, 0
    try:
        for member in _zip_members(path) if container_of(path) == "zip" else _tar_members(path):
            size += member.size
            check_limit("unpacked bytes", size)
            name = _inside(member.name)
            if any(map(is_hidden, name.parts)):
                continue
            if is_never_data(name.name):
                left_packed[name.as_posix()] = NOT_DATA
            elif member.open is None:
                left_packed[name.as_posix()] = "links, which are not followed"
            else:
                _write(member, folder / name)
    except (SourceError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise SourceError("is a truncated or damaged archive: it cannot be unpacked to its end") from error
    return left_packed


def _inside(name: str) -> PurePosixPath:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise SourceError(f"has a member that would land outside the release ({_quoted(path.name)})")
    check_limit("levels of nesting", len(path.parts))
    return path


def _quoted(name: str) -> str:
    return shorten(printable(name))


def _write(member: _Member, target: Path) -> None:
    if member.size > shutil.disk_usage(cache_folder()).free:
        raise OSError(errno.ENOSPC, "")
    source = member.open() if member.open else None
    assert source is not None
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        output = target.open("xb")
    except (FileExistsError, NotADirectoryError) as error:
        raise SourceError(f"holds two members named {_quoted(member.name)}") from error
    with source, output:
        shutil.copyfileobj(source, output, _BLOCK_BYTES)


class _SmallReads:
    """tarfile reads an extended header whole, however long it claims to be."""

    def __init__(self, stream: BufferedIOBase) -> None:
        self._stream, self.seek, self.tell = stream, stream.seek, stream.tell

    def seekable(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 4 * _BLOCK_BYTES:
            raise SourceError(f"is a damaged archive: a header claims {size:,} bytes")
        return self._stream.read(size)


def _tar_members(path: Path) -> Iterator[_Member]:
    import tarfile

    with open_bytes(path) as stream:
        with tarfile.open(fileobj=cast(IO[bytes], _SmallReads(stream)), mode="r:") as archive:
            for count, entry in enumerate(archive, 1):
                check_limit("archive members", count)
                if not entry.isdir():
                    yield _Member(
                        entry.name, entry.size, partial(archive.extractfile, entry) if entry.isreg() else None
                    )
            end = archive.offset
        # tarfile takes a cut or damaged header for the end, and stops short of the compressor's checksum.
        if stream.tell() != end + tarfile.BLOCKSIZE:
            raise EOFError
        padding = 0
        while block := stream.read(_BLOCK_BYTES):
            padding += len(block)
            if block.strip(b"\0") or padding > 16 * _BLOCK_BYTES:
                raise EOFError


def _zip_members(path: Path) -> Iterator[_Member]:
    import stat

    from gwaudit.analysis.sources.containers.numpy_files import open_zip

    with open_zip(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        check_limit("archive members", len(entries))
        check_limit("unpacked bytes", sum(entry.file_size for entry in entries))
        for entry in entries:
            if entry.flag_bits & 1:
                raise SourceError("is protected by a password; unpack it yourself")
            is_link = stat.S_ISLNK(entry.external_attr >> 16)
            yield _Member(entry.filename, entry.file_size, None if is_link else partial(archive.open, entry))
