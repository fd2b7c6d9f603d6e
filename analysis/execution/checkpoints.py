"""Finished work, kept in the user's cache under a hash of everything that it depends on.

A result is a dataclass of numbers, strings, arrays and dicts of those. It is stored as NumPy arrays beside a JSON
description, never as a pickle. The cache is only ever an aid: whatever goes wrong with it, the work is done again.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
import numpy as np
from platformdirs import user_cache_path

FORMAT = 1
KEPT_SECONDS = 90 * 86_400  # since last use


class Checkpoints:
    """`code` identifies the code that does the work. `trouble` says why work could not be saved, once that happens."""

    def __init__(self, code: str, folder: Path | None = None) -> None:
        self._code = code
        self._folder = folder or user_cache_path("gwaudit") / "checkpoints"
        self.trouble = ""
        self._forget_unused()

    def load[Result](self, task: object, kind: type[Result]) -> Result | None:
        path = self.path_of(task)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                result = kind(**_unpack(json.loads(arrays["description"].item()), arrays))
        except Exception:  # absent, or damaged in one of the many ways that a zip file can be
            return None
        with suppress(OSError):
            os.utime(path)
        return result

    def save(self, task: object, result: Any) -> None:
        arrays: dict[str, Any] = {}
        description = json.dumps(_pack(_members(result), arrays))
        unfinished = self._folder / f"{uuid4().hex}.part"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with unfinished.open("xb") as file:
                np.savez(file, description=description, **arrays)
            unfinished.replace(self.path_of(task))
        except OSError as error:
            self.trouble = f"checkpoints cannot be saved in {self._folder}: {error.strerror or error}"
            with suppress(OSError):
                unfinished.unlink()

    def path_of(self, task: object) -> Path:
        digest = hashlib.sha256()
        for piece in _pieces((FORMAT, self._code, task)):
            digest.update(len(piece).to_bytes(8))
            digest.update(piece)
        return self._folder / f"{digest.hexdigest()}.npz"

    def _forget_unused(self) -> None:
        with suppress(OSError):
            for path in self._folder.iterdir():
                if path.suffix in (".npz", ".part") and path.stat().st_mtime < time.time() - KEPT_SECONDS:
                    path.unlink()


def _members(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _pieces(value: Any) -> Iterator[bytes]:
    """The content of a task, the same whether its parts were just computed or came from a checkpoint."""
    if is_dataclass(value):
        yield from _pieces((type(value).__name__, _members(value)))
    elif isinstance(value, msgspec.Struct):
        yield from _pieces((type(value).__name__, msgspec.structs.asdict(value)))
    elif isinstance(value, dict):
        yield from _pieces(("dict", *value.items()))
    elif isinstance(value, tuple | list):
        yield b"[%d" % len(value)
        for member in value:
            yield from _pieces(member)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype.str}{value.shape}".encode()
        yield value.tobytes()
    else:
        yield json.dumps(value.item() if isinstance(value, np.generic) else value).encode()


def _pack(value: Any, arrays: dict[str, Any]) -> Any:
    """A description in which a list of one name stands for an array."""
    if isinstance(value, dict):
        return {name: _pack(member, arrays) for name, member in value.items()}
    if isinstance(value, np.ndarray):
        arrays[name := f"array_{len(arrays)}"] = value
        return [name]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(description: Any, arrays: Any) -> Any:
    if isinstance(description, dict):
        return {name: _unpack(member, arrays) for name, member in description.items()}
    return arrays[description[0]] if isinstance(description, list) else description
