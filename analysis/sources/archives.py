"""Unpacking the posteriors of a tar or zip release into the cache, in bounded memory."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO, cast

from msgspec import Struct

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.cache import archive_snapshot, cached
from gwaudit.analysis.sources.containers.opening import container_of, open_bytes
from gwaudit.analysis.sources.faults import shorten
from gwaudit.analysis.sources.limits import check_limit
from gwaudit.analysis.sources.naming import printable
from gwaudit.analysis.sources.survey import Bystander, Survey, bystander_by_name, examine, is_hidden, survey_folder
from gwaudit.analysis.study.model import SourceSpec

_BLOCK_BYTES, _HEADER_BYTES = 2**20, 2**22


class _Member(Struct, frozen=True):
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


def unpack(path: Path, spec: SourceSpec) -> tuple[Path, Survey]:
    """The folder that holds the archive's posteriors, and what became of each member."""
    from importlib.metadata import version

    sha256 = archive_snapshot(path, afresh=bool(spec.sha256)).sha256
    if spec.sha256 and sha256 != spec.sha256.lower():
        raise SourceError(f"its SHA-256 is {sha256}, but the study expects {spec.sha256.lower()}")
    try:
        # Which members are posteriors depends on the formats that are known, and on the study's names for columns.
        folder, reasons = cached(sha256, (version("gwaudit"), spec.columns), partial(_keep_posteriors, path, spec))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.ENOTDIR):
            cause = os.strerror(error.errno).lower()
            raise SourceError(f"cannot be unpacked into the cache ({cause}); set XDG_CACHE_HOME to move it") from error
        raise
    posteriors = [folder / name for name, reason in reasons.items() if not reason]
    return folder, Survey(posteriors, {folder / name: Bystander[reason] for name, reason in reasons.items() if reason})


def _keep_posteriors(path: Path, spec: SourceSpec, folder: Path) -> dict[str, str]:
    """By member, the name of the reason to pass it over; empty for a posterior."""
    left_packed = _extract(path, spec, folder)
    survey = survey_folder(folder, spec)
    needed = {*survey.posteriors, *(file for file, reason in survey.passed_over.items() if reason is Bystander.LINKED)}
    for file in list(folder.rglob("*")):
        if file.is_file() and file not in needed:
            file.unlink()
    reasons = {file: reason.name for file, reason in (left_packed | survey.passed_over).items()}
    reasons |= dict.fromkeys(survey.posteriors, "")
    return {file.relative_to(folder).as_posix(): reason for file, reason in reasons.items()}


def _extract(path: Path, spec: SourceSpec, folder: Path) -> dict[Path, Bystander]:
    left_packed, size = {}, 0
    try:
        for member in _zip_members(path) if container_of(path) == "zip" else _tar_members(path):
            size += member.size
            check_limit("unpacked bytes", size)
            name = _inside(member.name)
            if any(map(is_hidden, name.parts)):
                continue
            if reason := bystander_by_name(name.name) or _write(member, spec, folder / name):
                left_packed[folder / name] = reason
    except SourceError, MemoryError:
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


def _write(member: _Member, spec: SourceSpec, target: Path) -> Bystander | None:
    """Unpack a member, or say why not. A large one is first judged by its opening block."""
    source = member.open() if member.open else None
    if source is None:
        return Bystander.LINK
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        output = target.open("xb")
    except (FileExistsError, NotADirectoryError) as error:
        raise SourceError(f"holds two members named {_quoted(member.name)}") from error
    with source, output:
        if member.size > _BLOCK_BYTES:
            output.write(source.read(_BLOCK_BYTES) + source.readline(_BLOCK_BYTES))
            output.flush()
            if reason := examine(target, spec)[0]:
                target.unlink()
                return reason
            if _is_refused(target):
                return None  # this much is enough for preflight to give the cause
        if member.size > shutil.disk_usage(target).free:
            raise OSError(errno.ENOSPC, "")
        shutil.copyfileobj(source, output, _BLOCK_BYTES)
    return None


def _is_refused(opening: Path) -> bool:
    try:
        container_of(opening)
    except Exception as error:
        return isinstance(error, SourceError)
    return False


class _Rationed:
    """tarfile reads an extended header whole, however long it claims to be. It may read no more than is `left`."""

    def __init__(self, stream: BufferedIOBase) -> None:
        self._stream, self.seek, self.tell = stream, stream.seek, stream.tell
        self.left = _HEADER_BYTES

    def seekable(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        if not 0 <= size <= self.left:
            raise SourceError(f"is a damaged archive: a header claims more than {_HEADER_BYTES:,} bytes")
        self.left -= size
        return self._stream.read(size)


def _tar_members(path: Path) -> Iterator[_Member]:
    import tarfile

    with open_bytes(path) as stream:
        rationed = _Rationed(stream)
        with tarfile.open(fileobj=cast(IO[bytes], rationed), mode="r:") as archive:
            for count, entry in enumerate(archive, 1):
                check_limit("archive members", count)
                rationed.left = entry.size + _HEADER_BYTES
                if not entry.isdir():
                    yield _Member(
                        entry.name, entry.size, partial(archive.extractfile, entry) if entry.isreg() else None
                    )
                rationed.left = _HEADER_BYTES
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
