"""One resumable download. A file gets its name only when it is whole and verified."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import unquote, urlsplit

import requests
import urllib3
from filelock import FileLock, Timeout

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.fetch.records import FetchError, FetchProgress
from gwaudit.analysis.fetch.session import Session
from gwaudit.analysis.sources.containers.opening import container_of
from gwaudit.analysis.sources.survey import UNFINISHED

_BLOCK_BYTES = 2**20
_REPORT_SECONDS = 0.1
_STALLS = 5


@dataclass(frozen=True)
class Remote:
    url: str
    name: str
    size: int | None = None
    # As Zenodo writes it: "md5:<hex>".
    checksum: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w .,+=@()-]{0,200}", self.name):
            raise FetchError(f"refusing to save a download under the name {self.name!r}")

    @classmethod
    def at(cls, url: str) -> Remote:
        return cls(url, PurePosixPath(unquote(urlsplit(url).path)).name)


def download(session: Session, remote: Remote, folder: Path) -> str:
    """Bring the file into the folder, unless it is there already, and return its SHA-256."""
    target = folder / remote.name
    if target.exists():
        return _existing(session, remote, target)
    # The name ties a partial file to one version of the remote one.
    version = hashlib.sha256(f"{remote.url} {remote.checksum}".encode()).hexdigest()[:8]
    partial = folder / f"{remote.name}.{version}{UNFINISHED}"
    with _claimed(partial, remote), partial.open("ab", buffering=0) as output:
        transfer = _Transfer(session, remote, output, folder / f".{partial.name}.validator")
        try:
            sha256 = _verified(transfer, partial)
            os.fsync(output.fileno())
            partial.rename(target)
        finally:
            if partial.exists() and not partial.stat().st_size:
                partial.unlink()
            if not partial.exists():
                transfer.validator.unlink(missing_ok=True)
    return sha256


@contextmanager
def _claimed(partial: Path, remote: Remote) -> Iterator[None]:
    lock = partial.with_name(f".{partial.name}.lock")
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(lock, timeout=0))
        except Timeout as error:
            raise FetchError(f"{remote.name} is being downloaded by another gwaudit") from error
        except OSError, NotImplementedError:
            pass  # some cluster file systems have no locks
        held.callback(lock.unlink, missing_ok=True)
        yield


def _verified(transfer: _Transfer, partial: Path) -> str:
    remote = transfer.remote
    while True:
        resumed = transfer.done > 0
        transfer.run()
        if sha256 := _sha256_if_right(transfer.session, remote, partial):
            break
        transfer.output.truncate(0)
        # An earlier run's bytes may be the bad ones, so those get a second chance.
        if not resumed:
            raise FetchError(f"{remote.name}: the download does not match its published checksum, and was discarded")
    if not remote.checksum:
        try:
            container_of(partial)
        except SourceError as error:
            transfer.output.truncate(0)
            raise FetchError(f"{remote.name}: what the server sent {error}") from error
    return sha256


def _existing(session: Session, remote: Remote, target: Path) -> str:
    same_size = True
    if not remote.checksum:
        with session.get(remote.url, stream=True, headers={"Accept-Encoding": "identity"}) as reply:
            same_size = _length(reply) in (None, target.stat().st_size)
    if same_size and (sha256 := _sha256_if_right(session, remote, target)):
        return sha256
    raise FetchError(f"{target} exists but is not the published file; move it away, or fetch into another folder")


def _sha256_if_right(session: Session, remote: Remote, path: Path) -> str:
    algorithm, _, expected = remote.checksum.partition(":")
    sha256 = hashlib.sha256()
    published = hashlib.new(algorithm, usedforsecurity=False) if algorithm else None
    size = path.stat().st_size
    with path.open("rb") as stream:
        while block := stream.read(32 * _BLOCK_BYTES):
            sha256.update(block)
            if published:
                published.update(block)
            session.report(FetchProgress(file=remote.name, done=stream.tell(), total=size, message="verifying"))
    return sha256.hexdigest() if published is None or published.hexdigest() == expected.lower() else ""


def _length(reply: requests.Response) -> int | None:
    length = reply.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() else None


@dataclass
class _Transfer:
    session: Session
    remote: Remote
    output: IO[bytes]
    # Holds the server's ETag or date: with no checksum, only that shows that the rest belongs to the same file.
    validator: Path

    @property
    def done(self) -> int:
        return os.fstat(self.output.fileno()).st_size

    def run(self) -> None:
        stalls, furthest = 0, self.done
        while not (self.remote.size is not None and self.done >= self.remote.size) and not self._attempt():
            stalls = 0 if self.done > furthest else stalls + 1
            furthest = max(furthest, self.done)
            if stalls == _STALLS:
                raise FetchError(f"{self.remote.name}: the connection keeps breaking; the same command resumes")
            self.session.wait(stalls, f"the download of {self.remote.name} was interrupted")

    def _attempt(self) -> bool:
        """True once the file has arrived to its end."""
        headers = {"Accept-Encoding": "identity"}
        validator = self.validator.read_text() if self.validator.exists() else ""
        if self.done and (self.remote.checksum or validator):
            headers["Range"] = f"bytes={self.done}-"
            if not self.remote.checksum:
                headers["If-Range"] = validator
        with self.session.get(self.remote.url, stream=True, headers=headers) as reply:
            span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", reply.headers.get("Content-Range", ""))
            if reply.status_code == 206 and span and int(span[1]) == self.done:
                return self._receive(reply, self.remote.size or int(span[2]))
            self.output.truncate(0)
            if reply.status_code != 200:
                return False
            tag = reply.headers.get("ETag", "")
            self.validator.write_text(tag if tag.startswith('"') else reply.headers.get("Last-Modified", ""))
            return self._receive(reply, self.remote.size or _length(reply))

    def _receive(self, reply: requests.Response, total: int | None) -> bool:
        name, reported = self.remote.name, -_REPORT_SECONDS
        if total and total - self.done > (free := shutil.disk_usage(self.validator.parent).free):
            raise FetchError(f"{name} needs {(total - self.done) / 1e6:,.0f} MB, but {free / 1e6:,.0f} MB are free")
        while total is None or self.done < total:
            try:
                block = memoryview(reply.raw.read1(_BLOCK_BYTES, decode_content=False))
            except urllib3.exceptions.HTTPError:
                return False
            if not block:
                return total is None
            while block:
                block = block[self.output.write(block) :]
            if time.monotonic() - reported >= _REPORT_SECONDS or self.done == total:
                reported = time.monotonic()
                self.session.report(FetchProgress(file=name, done=self.done, total=total, message="downloading"))
        return True
