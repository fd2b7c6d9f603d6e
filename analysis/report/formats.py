"""What an export can hold."""

from collections.abc import Iterable
from typing import NamedTuple

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.records.base import Stage

PICTURE_FORMATS = frozenset({"png", "pdf", "svg"})
NO_PLOTS = frozenset({"json", "csv", "latex", "html"})
DEFAULT_FORMATS = NO_PLOTS | {"png", "pdf"}
ALL_FORMATS = NO_PLOTS | PICTURE_FORMATS


LATEX = "summaries.tex"


def checked_formats(formats: Iterable[str]) -> frozenset[str]:
    chosen = frozenset(name.lower() for name in formats)
    if not chosen or chosen - ALL_FORMATS:
        problem = f"unknown format {min(chosen - ALL_FORMATS)!r}" if chosen else "no format is chosen"
        raise UsageError(f"{problem}; choose from {', '.join(sorted(ALL_FORMATS))}")
    return chosen


def figure_formats(formats: frozenset[str]) -> frozenset[str]:
    """A figure's data goes beside it as CSV. The page embeds PNGs, whichever formats are saved."""
    return (formats & (PICTURE_FORMATS | {"csv"})) | ({"png"} if "html" in formats else set())


class Picture(NamedTuple):
    """`files` is by format. A figure that could not be drawn has none, and its caption says why."""

    name: str
    stage: Stage | None
    caption: str
    files: dict[str, bytes]
    inches: tuple[float, float] = (0, 0)
