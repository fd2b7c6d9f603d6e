"""Memory settings for gwaudit's own processes. A caller's process is left as it is."""

import atexit
import ctypes
import gc
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_KEPT_BYTES, _LARGEST_ON_HEAP = 2**26, 2**25
_OBJECTS_PER_COLLECTION = 500_000  # more than SciPy and numba make on import


def tune_memory() -> None:
    """Look for cycles seldom, and not at exit. Keep freed pages, which glibc would return and then fault in again."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    with suppress(AttributeError, OSError):  # another C library
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_ON_HEAP)
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        mallopt(_M_ARENA_MAX, 1)  # or a task in a thread would not reuse them
