"""Where archives are unpacked. An entry is whole and untouched or is made anew, and the least used ones are removed."""

import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.hashing import FileStamp, Snapshot, snapshot

LARGEST_CACHE = 10 * 2**30
_IN_USE_SECONDS = 15 * 60  # another run may be about to read an entry that was used this recently
_CLOCK_STEP = 2  # seconds: a file rewritten this soon may keep its time stamps
_INDEX, _CONTENT = "index.json", "content"
_COPY = re.compile(r"(?P<entry>.*/gwaudit/archives/(?P<sha256>[0-9a-f]{64})(?:-\w+)?)/content/(?P<name>.+)", re.DOTALL)


def cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("gwaudit").absolute() / "archives"


def archive_snapshot(path: Path, *, afresh: bool = False) -> Snapshot:
    """Hashing gigabytes takes seconds, so the hash is remembered for as long as the archive is untouched."""
    stamp = FileStamp.of(path.stat())
    memo = cache_folder() / f"{_short_hash((path.resolve(), stamp))}.digest"
    if not afresh and (sha256 := _read_sealed(memo)):
        return Snapshot(path, sha256, stamp)
    has_settled = time.time() - stamp.changed / 1e9 > _CLOCK_STEP
    taken = snapshot(path)
    with suppress(OSError):
        if has_settled and FileStamp.of(path.stat()) == stamp:
            memo.parent.mkdir(parents=True, exist_ok=True)
            _write_sealed(memo, taken.sha256)
    return taken


def cached(sha256: str, settings: object, fill: Callable[[Path], Any]) -> tuple[Path, Any]:
    """The folder that `fill` wrote for this archive and these settings, and the plain data that it returned."""
    entry = cache_folder() / f"{sha256}-{_short_hash(settings)}"
    if (index := _intact_index(entry)) is None:
        with _locked():
            index = _intact_index(entry) or _fill_afresh(entry, fill)
    with suppress(OSError):
        os.utime(entry)
    return entry / _CONTENT, index["found"]


def archive_sha256_of(copy: Path) -> str | None:
    """The hash of the archive that a file was unpacked from, here or on another machine. None for any other file."""
    match = _COPY.fullmatch(copy.as_posix())
    return match["sha256"] if match else None


def confirm_copy(copy: Snapshot) -> None:
    """Raise unless an unpacked file still has the bytes that came out of its archive."""
    match = _COPY.fullmatch(copy.path.as_posix())
    assert match is not None
    entry = Path(match["entry"])
    if (_read_sealed(entry / _INDEX) or {}).get("hashes", {}).get(match["name"]) != copy.sha256:
        with suppress(OSError):
            (entry / _INDEX).unlink()
        raise SourceError("its unpacked copy in the cache is damaged; run again, which unpacks it anew")
    with suppress(OSError):
        os.utime(entry)


def trim(in_use: Collection[Path]) -> None:
    """Remove the longest unused entries until the cache fits, sparing those that hold any of these files."""
    spared = {Path(match["entry"]) for path in in_use if (match := _COPY.fullmatch(path.as_posix()))}
    with suppress(OSError), _locked(timeout=0):
        entries = sorted((path.stat().st_mtime, path) for path in cache_folder().iterdir() if path.is_dir())
        sizes = {entry: sum(stamp[0] for stamp in _stamps(entry).values()) for _, entry in entries}
        for used, entry in entries:
            if sum(sizes.values()) > LARGEST_CACHE and entry not in spared and time.time() - used > _IN_USE_SECONDS:
                _remove(entry)
                del sizes[entry]
        kept = {entry.name[:64] for entry in sizes}
        for memo in cache_folder().glob("*.digest"):
            if _read_sealed(memo) not in kept:
                _remove(memo)


@contextmanager
def _locked(timeout: float = -1) -> Iterator[None]:
    from filelock import FileLock

    cache_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / "lock", timeout=timeout):
        for abandoned in cache_folder().glob("*.part"):
            _remove(abandoned)
        yield


def _fill_afresh(entry: Path, fill: Callable[[Path], Any]) -> dict[str, Any]:
    staging = entry.with_suffix(".part")
    _remove(entry)
    try:
        content = staging / _CONTENT
        content.mkdir(parents=True)
        found, stamps = fill(content), _stamps(content)
        index = {"found": found, "stamps": stamps, "hashes": {name: snapshot(content / name).sha256 for name in stamps}}
        _write_sealed(staging / _INDEX, index, entry.name)
        staging.rename(entry)
    finally:
        _remove(staging)
    return index


def _intact_index(entry: Path) -> dict[str, Any] | None:
    """Caches get cleaned and edited; an entry is reused only while every file is as it was written."""
    index: dict[str, Any] | None = _read_sealed(entry / _INDEX)
    with suppress(OSError):
        if index and index["stamps"] == _stamps(entry / _CONTENT):
            return index
    return None


def _stamps(folder: Path) -> dict[str, list[int]]:
    files = {path.relative_to(folder).as_posix(): path.stat() for path in folder.rglob("*") if path.is_file()}
    return {name: [state.st_size, state.st_mtime_ns, state.st_ctime_ns] for name, state in files.items()}


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _short_hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _write_sealed(path: Path, value: object, folder: str = "") -> None:
    """With a checksum of the value and of its place, so that a damaged or misplaced file is never believed."""
    text = json.dumps(value)
    path.write_text(f"{_short_hash((folder or path.parent.name, path.name, text))}\n{text}")


def _read_sealed(path: Path) -> Any:
    try:
        seal, _, text = path.read_text().partition("\n")
    except OSError, ValueError:
        return None
    return json.loads(text) if seal == _short_hash((path.parent.name, path.name, text)) else None
