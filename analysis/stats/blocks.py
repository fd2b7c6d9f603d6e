"""Rows in blocks that are nearly independent of each other, which is what the wild bootstrap resamples."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gwaudit.analysis.arrays import Floats, Integers

REPLICATES = 1000
_MOST_BLOCKS, _FEWEST_BLOCKS = 128, 16
_TOLERATED_MEMORY = 0.1
_ROWS_PER_BLOCK = 2
_SORTED_SHARE = 0.9


class Blocks(Struct, frozen=True):
    """`signs` is (replicates, blocks) of +-1. All parameters share it, which keeps their correlations.

    `inflation` is the factor on variances that makes up for what memory is left between blocks.
    """

    of_row: Integers
    signs: NDArray[np.float32]
    inflation: float

    @property
    def count(self) -> int:
        return int(self.signs.shape[1])


def row_blocks(
    fingerprints: NDArray[np.uint64],
    columns: Sequence[Floats],
    ln_likelihood: Floats | None,
    random: np.random.Generator,
) -> Blocks:
    """Runs of consecutive rows, long enough for a chain in `columns` to forget. Copies join their first row's block."""
    _, first, copy_of = np.unique(fingerprints, return_index=True, return_inverse=True)
    originals = np.sort(first)
    position = np.searchsorted(originals, first)[copy_of]
    series = [_standardised(column[originals]) for column in columns]
    count, inflation = max(min(_MOST_BLOCKS, len(first) // _ROWS_PER_BLOCK), 2), 1.0
    if ln_likelihood is not None and _is_ranked(_standardised(ln_likelihood[originals]), series):
        position = random.permutation(len(first))[position]
    elif series and len(first) >= count:
        doubt = count**-0.5
        while count >= 2 * _FEWEST_BLOCKS and _memory(series, count, doubt) > _TOLERATED_MEMORY:
            count, doubt = count // 2, 0.0
        inflation += _memory(series, count, doubt)
    signs = random.integers(0, 2, (REPLICATES, count), np.int8).astype(np.float32) * 2 - 1
    return Blocks(position * count // len(first), signs, inflation)


def _is_ranked(ln_likelihood: Floats, series: Sequence[Floats]) -> bool:
    """Nested sampling leaves independent rows in order of likelihood. In a chain the parameters would drift as well."""
    steps = np.diff(ln_likelihood)
    rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if max(rising, falling) > _SORTED_SHARE * (rising + falling):
        return True
    return _correlation(ln_likelihood) > 0.3 + max(map(_correlation, series), default=0.0)


def _memory(series: Sequence[Floats], count: int, doubt: float) -> float:
    """The share of a mean's variance that blocks of this length miss, averaged over the series.

    For a chain with autocorrelation time tau, read from the scatter of the block means, it is (tau - 1) / length at
    most. Interleaved walkers hide their tau, but leave neighbouring blocks correlated by r, which loses 2r.
    `doubt` is taken off r, so that chance alone does not make independent rows look like a chain.
    """
    length = len(series[0]) // count
    means = [each[: length * count].reshape(count, -1).mean(axis=1) for each in series]
    shares = np.mean([mean.var(ddof=1) / (each.var() or 1.0) for mean, each in zip(means, series, strict=True)])
    neighbours = np.mean([_correlation(mean - mean.mean()) for mean in means]) + 1 / count - doubt
    return float(max(shares - 1 / length, 2 * neighbours, 0))


def _correlation(centred: Floats) -> float:
    return float(centred[1:] @ centred[:-1] / (centred @ centred or 1.0))


def _standardised(column: Floats) -> Floats:
    """Centred, and clipped so that a stray row or a gap counts for little."""
    finite = np.sort(column[np.isfinite(column)])
    if not len(finite):
        return np.zeros(len(column))
    low, middle, high = finite[[len(finite) // 100, len(finite) // 2, -1 - len(finite) // 100]]
    clipped = (np.clip(np.where(np.isfinite(column), column, middle), low, high) / 2 - middle / 2) / (
        high / 2 - low / 2 or 1.0
    )
    return np.asarray(clipped - clipped.mean())
