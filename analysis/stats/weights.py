"""Sample weights: validation, normalisation and effective size."""

import numpy as np

from gwaudit.analysis.arrays import Floats


class WeightError(ValueError):
    """The weights cannot describe a distribution over the rows."""


def _checked(stored: Floats, rows: int, what: str) -> Floats:
    values = np.asarray(stored, dtype=np.float64)
    if values.ndim != 1:
        raise WeightError(f"{what} have {values.ndim} dimensions, not one")
    if len(values) != rows:
        raise WeightError(f"there are {len(values)} {what} for {rows} rows")
    bad = np.flatnonzero(~np.isfinite(values))
    if len(bad):
        raise WeightError(f"{len(bad)} {what} are not finite, the first in row {bad[0] + 1}")
    return values


def normalise(weights: Floats) -> Floats:
    # Scaling by the maximum first keeps the sum finite for weights near the largest float.
    scaled = weights / weights.max()
    return np.asarray(scaled / scaled.sum())


def from_linear(stored: Floats, rows: int) -> Floats:
    weights = _checked(stored, rows, "weights")
    negative = np.flatnonzero(weights < 0)
    if len(negative):
        raise WeightError(f"{len(negative)} weights are negative, the first in row {negative[0] + 1}")
    if not weights.any():
        raise WeightError("all weights are zero")
    return normalise(weights)


def from_logarithms(stored: Floats, rows: int) -> Floats:
    logarithms = _checked(stored, rows, "log weights")
    with np.errstate(over="ignore"):
        return normalise(np.exp(logarithms - logarithms.max()))


def effective_size(weights: Floats) -> float:
    """Kish's 1 / sum(w^2), for normalised weights."""
    return float(1 / np.square(weights).sum())
