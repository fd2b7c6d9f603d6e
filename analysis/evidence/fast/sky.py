"""An even lattice of sky positions, filed by the delays between detectors."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gwaudit.analysis.arrays import Floats, Integers
from gwaudit.analysis.evidence.detectors import response


class Sky(NamedTuple):
    """A cell is the pair of delays from the first detector to the second and third, rounded to time samples."""

    position: Floats  # [point, (longitude, declination)]
    response: Floats  # [point, detector, (F+, Fx, delay in samples)]
    cell: Integers  # by point: j * row length + k for cell (j, k)
    cell_start: Integers  # by cell: its first point
    reach: Integers  # the largest delay to the second and to the third detector; cells are numbered from -reach
    third_range: Integers  # [j, (first, last)]: the cells of row j that hold points


@lru_cache(maxsize=2)
def sky_lattice(detectors: tuple[str, ...], points: int, rate: float) -> Sky:
    index = np.arange(points)
    longitude = 2 * np.pi * (index * (np.sqrt(5) - 1) / 2 % 1)
    declination = np.arcsin((2 * index + 1) / points - 1)
    responses = np.stack([response(name, longitude, declination) for name in detectors], axis=1)
    responses[..., 2] *= rate
    delays = np.zeros((points, 2), dtype=np.int64)
    delays[:, : len(detectors) - 1] = np.rint(responses[:, 1:3, 2] - responses[:, :1, 2])
    reach = np.abs(delays).max(axis=0)
    rows, columns = 2 * reach + 1
    cell = (delays[:, 0] + reach[0]) * columns + delays[:, 1] + reach[1]
    counts = np.bincount(cell, minlength=rows * columns)
    filled = counts.reshape(rows, columns) > 0
    third_range = np.column_stack([filled.argmax(axis=1), columns - 1 - filled[:, ::-1].argmax(axis=1)])
    order = np.argsort(cell, kind="stable")
    position = np.column_stack([longitude, declination])
    starts = np.concatenate([[0], np.cumsum(counts)])
    return Sky(position[order], responses[order], cell[order], starts, reach, third_range)
