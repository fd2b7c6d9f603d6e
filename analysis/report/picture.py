"""A drawn figure, as those who do not import matplotlib see it."""

from typing import NamedTuple

from gwaudit.analysis.records.base import Stage


class Picture(NamedTuple):
    """`files` is by format. A figure that could not be drawn has none, and its caption says why."""

    name: str
    stage: Stage
    caption: str
    files: dict[str, bytes]
    inches: tuple[float, float] = (0, 0)
