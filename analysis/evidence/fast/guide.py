"""A proposal for sky position and polarisation, learned from the posterior so far.

Arrival times alone leave these loose. A loud or strongly inclined signal pins them down, and alike for every binary
that fits, so what earlier rounds found can guide later ones.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from gwaudit.analysis.arrays import Floats, Integers
from gwaudit.analysis.evidence.fast.sky import Sky

PSI_BINS = 32
_PSI_WIDTH, _PSI_FLOOR = 1.5, 0.03  # of the kernel, in bins and in units of its peak
_OVERLAP = 8  # draws whose patches cover a typical sky point
_SMALLEST_PATCH, _LARGEST_PATCH = 7, 150


class Guide(NamedTuple):
    """Empty until something is learned."""

    points: Integers  # the sky points that it proposes
    row: Integers  # by sky point: its place in `points`, or -1
    by_point: Floats  # running sums of probability, from zero
    by_psi: Floats  # [row, bin]: likewise, given the point


def no_guide(sky: Sky) -> Guide:
    return Guide(np.zeros(0, dtype=np.int64), np.full(len(sky.position), -1), np.zeros(1), np.zeros((0, PSI_BINS + 1)))


def sky_tree(position: Floats) -> KDTree:
    """Nearest neighbours among rows of (longitude, declination)."""
    return KDTree(_directions(position), balanced_tree=False)


def learn_guide(lattice: KDTree, position: Floats, psi: Floats) -> Guide:
    """Spread each posterior draw over a patch of lattice points and a few bins of psi."""
    directions = _directions(position)
    radius = np.median(KDTree(directions).query(directions, [min(_OVERLAP, len(psi))])[0])
    size = int(np.clip(lattice.n * radius**2 / 4, _SMALLEST_PATCH, _LARGEST_PATCH))
    points, rows = np.unique(np.ravel(lattice.query(directions, size)[1]), return_inverse=True)
    patches = csr_array((np.ones(len(rows)), (rows, np.repeat(np.arange(len(psi)), size))))
    offsets = (np.arange(PSI_BINS) + 0.5 - psi[:, None] * PSI_BINS / np.pi + PSI_BINS / 2) % PSI_BINS - PSI_BINS / 2
    table = patches @ (np.exp(-((offsets / _PSI_WIDTH) ** 2) / 2) + _PSI_FLOOR)
    row = np.full(lattice.n, -1)
    row[points] = np.arange(len(points))
    return Guide(points.astype(np.int64), row, _running(table.sum(axis=1)), _running(table))


def _running(weights: Floats) -> Floats:
    sums = np.cumsum(np.insert(weights, 0, 0.0, axis=-1), axis=-1)
    return np.asarray(sums / sums[..., -1:])


def _directions(position: Floats) -> Floats:
    longitude, declination = position.T
    cosine = np.cos(declination)
    return np.column_stack([cosine * np.cos(longitude), cosine * np.sin(longitude), np.sin(declination)])
