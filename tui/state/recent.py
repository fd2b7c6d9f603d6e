"""The list of recent work. It is a convenience: a list that cannot be read or written is simply empty."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
from platformdirs import user_state_path

from gwaudit.analysis.records.codec import decode, encode
from gwaudit.tui.state.origin import Origin

KEPT = 12


def _file() -> Path:
    return user_state_path("gwaudit") / "recent.json"


def recent_work() -> list[Origin]:
    try:
        origins: list[Origin] = decode(_file().read_bytes(), list[Origin])
        return [origin for origin in origins if all(path.exists() for path in origin.paths)]
    except (OSError, msgspec.MsgspecError):
        return []


def remember(origin: Origin) -> None:
    if not origin.paths:
        return
    paths, published = (tuple(path.absolute() for path in paths) for paths in (origin.paths, origin.published))
    latest = replace(origin, paths=paths, published=published)
    origins = [latest, *(other for other in recent_work() if other != latest)][:KEPT]
    unfinished = _file().with_suffix(f".{os.getpid()}")
    with suppress(OSError, UnicodeError):
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(encode(origins))
        unfinished.replace(_file())
