"""Numba's compiler, with a cache that is only ever an aid.

`njit(cache=True)` raises where no folder is writable or an entry is cut short, and runs machine code that is damaged.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core import caching, serialize

# A call that is not inlined reaches another copy of its function when the code comes from the cache, and under fast
# math the copies round differently. Nothing allocates, and counting references would take a third of the time.
_OPTIONS: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _Checksummed(caching.CompileResultCacheImpl):
    def reduce(self, cres: Any) -> tuple[bytes, int]:
        code = serialize.dumps(super().reduce(cres))
        return code, zlib.crc32(code)

    def rebuild(self, target_context: Any, payload: tuple[bytes, int]) -> Any:
        code, checksum = payload
        return super().rebuild(target_context, pickle.loads(code)) if zlib.crc32(code) == checksum else None


class _ForgivingCache(caching.FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """In place of `njit(cache=True, **options)`."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher: Any = njit(**_OPTIONS, **options)(function)
        with suppress(RuntimeError):  # no folder is writable
            dispatcher._cache = _ForgivingCache(function)
        return dispatcher

    return decorate


def inlined(function: Callable[..., Any]) -> Any:
    """For a function that only compiled code calls. With no wrapper for Python, it compiles several times faster."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return njit(fastmath=True, **options)(function)
