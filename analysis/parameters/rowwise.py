"""LAL's functions take one binary at a time."""

from collections.abc import Callable

import numpy as np

from gwaudit.analysis.arrays import Floats


def each_row(function: Callable[..., object], *columns: Floats, outputs: int = 1) -> Floats:
    """An array of `outputs` columns, which are NaN in rows that lack an input."""
    inputs = np.array(columns)
    usable = np.isfinite(inputs).all(axis=0)
    values = np.full((outputs, len(columns[0])), np.nan)
    results = list(map(function, *inputs[:, usable].tolist(), strict=True))
    values[:, usable] = np.array(results, dtype=np.float64).reshape(-1, outputs).T
    return values
