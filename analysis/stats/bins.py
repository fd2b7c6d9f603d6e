"""Shared equal-width bins. The 20- and 40-bin edges are among the 80-bin ones, so one histogram gives all three."""

from collections.abc import Iterable

import numpy as np

from gwaudit.analysis.arrays import Floats, Integers
from gwaudit.analysis.records.base import BIN_COUNTS, FINEST_BINS
from gwaudit.analysis.stats.marginal import Marginal

_UNRESOLVED_SHARE = 0.95


def shared_edges(marginals: Iterable[Marginal]) -> Floats:
    """80 bins over the union of the samples, widened by one float at each end."""
    lows, highs = zip(*((marginal.low, marginal.high) for marginal in marginals), strict=True)
    low, high = np.nextafter(min(lows), -np.inf), np.nextafter(max(highs), np.inf)
    # Halving keeps the width finite when a sentinel such as 1e308 stands at both ends.
    edges = 2 * np.linspace(low / 2, high / 2, FINEST_BINS + 1)
    edges[[0, -1]] = low, high
    return edges


def coarsen[Binned: (Floats, Integers)](binned: Binned, bins: int) -> Binned:
    """Merge neighbours along the last axis until `bins` are left."""
    while binned.shape[-1] > bins:
        binned = binned[..., ::2] + binned[..., 1::2]
    return binned


def at_each_bin_count[Binned: (Floats, Integers)](finest: Binned) -> dict[int, Binned]:
    binned = {}
    for bins in sorted(BIN_COUNTS, reverse=True):
        binned[bins] = finest = coarsen(finest, bins)
    return binned


def is_resolved(masses: Floats) -> bool:
    """False where two bins hold nearly everything: a divergence then measures the bins, not the samples."""
    return bool(np.sort(masses)[-2:].sum() < _UNRESOLVED_SHARE)
