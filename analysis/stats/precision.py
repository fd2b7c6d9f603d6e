"""The precision that a column was stored in, read from its values, whatever file it has passed through since."""

from decimal import Decimal

import numpy as np
from msgspec import Struct

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.stats.marginal import Marginal

_SAMPLE = 64
_ENOUGH_DISTINCT = 4
_DIGITS_OF_A_CONSTANT = 6  # 0.5 in every row says nothing of the format; this is printf's default
_SINGLE_DIGITS = 7
_SHORT_DIGITS = 10  # longer text meets the plain tolerances
# Single-precision columns were usually also computed in single precision, over a few operations.
_SINGLE_ERROR = 4 * float(np.finfo(np.float32).eps)
_DOUBLE_ERROR = float(np.finfo(np.float64).eps)


class Precision(Struct, frozen=True):
    digits: int = 17
    decimals: int = 300
    single: bool = False

    def error(self, values: Floats) -> Floats:
        """The most that storing can have changed each value."""
        sizes = np.abs(values)
        with np.errstate(divide="ignore"):
            last_digit = np.maximum(np.floor(np.log10(sizes)) + 1 - self.digits, -self.decimals)
        binary = sizes * (_SINGLE_ERROR if self.single else _DOUBLE_ERROR)
        return np.asarray(np.maximum(10.0**last_digit / 2, binary))

    @property
    def telling_digits(self) -> int:
        return min(self.digits, _SINGLE_DIGITS) if self.single else self.digits

    def __str__(self) -> str:
        return "single precision" if self.single else f"{self.digits} digits"


def stored_precision(column: Floats) -> Precision:
    sizes = np.unique(np.abs(column[np.isfinite(column) & (column != 0)]))
    if not len(sizes):
        return Precision()
    sample = sizes[np.linspace(0, len(sizes) - 1, min(len(sizes), _SAMPLE)).astype(int)].tolist()
    written = [Decimal(repr(value)).normalize().as_tuple() for value in sample]
    digits = max(len(number.digits) for number in written)
    single = digits >= _SINGLE_DIGITS and sample[-1] < 1e38 and all(map(_came_from_single, sample))
    if len(sample) < _ENOUGH_DISTINCT:
        return Precision(max(digits, _DIGITS_OF_A_CONSTANT), single=single)
    return Precision(digits, max(-int(number.exponent) for number in written), single)


def storage_errors(column: Floats) -> tuple[Floats, Precision]:
    """Each value's rounding error, and the coarsest precision found. A mixture's rows can differ in precision."""
    precisions = [stored_precision(column)]
    errors = precisions[0].error(column)
    with np.errstate(all="ignore"):
        scaled = column * 10.0 ** (_SHORT_DIGITS - 1 - np.floor(np.log10(np.abs(column))))
        classes = (
            np.abs(scaled - np.round(scaled)) <= 4 * np.spacing(np.abs(scaled)),
            column == column.astype(np.float32),
        )
    for members in classes:
        if len(np.unique(column[members])) >= _SAMPLE:
            precisions.append(stored_precision(column[members]))
            errors[members] = np.maximum(errors[members], precisions[-1].error(column[members]))
    return errors, min(precisions, key=lambda precision: precision.telling_digits)


def _came_from_single(value: float) -> bool:
    """True for a float32 that was widened, or printed and read back."""
    single = np.float32(value)
    return value in (float(single), float(str(single)))


def is_constant(marginal: Marginal) -> bool:
    """True if the values differ by no more than storing and round-off can explain."""
    spread, size = marginal.high - marginal.low, max(abs(marginal.low), abs(marginal.high))
    if spread <= 64 * _DOUBLE_ERROR * size:
        return True
    if spread > 1e-4 * size or np.count_nonzero(np.diff(marginal.values)) > _SAMPLE:
        return False
    return bool(spread <= 4 * stored_precision(marginal.values).error(np.array([size]))[0])
