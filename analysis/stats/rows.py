"""Recognising the same row again, within a table or across tables."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.arrays import Floats

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(columns: Sequence[Floats]) -> NDArray[np.uint64]:
    """A 64-bit hash of each row's exact values."""
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes ^= column.view(np.uint64)
        hashes *= _MIXER
        hashes ^= hashes >> np.uint64(32)
    return hashes


def distinct_count(hashes: NDArray[np.uint64]) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)))) + 1


def found_in(hashes: NDArray[np.uint64], others: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Which of `hashes` are among `others`. Both are sorted."""
    return np.asarray(others[np.minimum(np.searchsorted(others, hashes), len(others) - 1)] == hashes)
