"""Memory settings for gwaudit's own processes. A caller's process is left as it is."""

import atexit
import ctypes
import gc
import mmap
from contextlib import suppress

_M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -2, -3, -8
_KEPT_BYTES, _LARGEST_ON_HEAP = 2**28, 2**25
_OBJECTS_PER_COLLECTION = 500_000  # more than SciPy and numba make on import


def tune_memory() -> None:
    """Look for cycles seldom, and not at exit. Keep freed pages, which glibc would return and then fault in again."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    with suppress(AttributeError, OSError):  # another C library
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_ON_HEAP)
        libc.mallopt(_M_TOP_PAD, _KEPT_BYTES)
        libc.mallopt(_M_ARENA_MAX, 1)  # or a task in a thread would not reuse them
        _prefer_huge_pages(libc)


def _prefer_huge_pages(libc: ctypes.CDLL) -> None:
    """For the stretch that the heap grows by. Faulting in small pages takes a twentieth of an audit."""
    libc.sbrk.restype = libc.malloc.restype = ctypes.c_void_p
    start = libc.sbrk(ctypes.c_ssize_t(0)) & -mmap.PAGESIZE
    libc.free(ctypes.c_void_p(libc.malloc(_LARGEST_ON_HEAP // 2)))
    grown = libc.sbrk(ctypes.c_ssize_t(0)) - start
    libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(grown), mmap.MADV_HUGEPAGE)
