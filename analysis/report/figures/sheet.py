"""The look of every figure, and a page of panels laid out in inches.

Margins are worked out here because matplotlib's layout engines draw each figure twice more to find them.
"""

import io
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from math import ceil
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.presentation.text import plain, shortened
from gwaudit.analysis.report.latex import unit_tex
from gwaudit.analysis.report.spelling import romanised

PAGE_WIDTH = 7.0
COLUMN_WIDTH = 3.5
INK = "#222222"
FAINT = "#b5b5b5"
_DOTS_PER_INCH = 200
_LINE_HEIGHT = 0.17
_CHARACTER_WIDTH = 0.062
# Colour is never the only mark of an analysis, so figures survive printing in grey.
_DASHES = ("-", (0, (5, 1.2)), (0, (4, 1, 1, 1)), (0, (1.2, 1)), (0, (7, 1, 1, 1, 1, 1)))
_STYLE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 9,
    "mathtext.fontset": "stix",
    # Text stays text, whatever a file put in it. Our own labels ask for typesetting one by one.
    "text.parse_math": False,
    "axes.linewidth": 0.6,
    "axes.titlesize": 9,
    "axes.titlepad": 3,
    "axes.labelpad": 2,
    "axes.formatter.limits": (-4, 5),
    "lines.linewidth": 1.1,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "gwaudit",
} | {
    f"{axis}tick.{key}": value
    for axis in "xy"
    for key, value in {"labelsize": 8, "major.size": 2.5, "major.width": 0.6, "major.pad": 2}.items()
}
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"dpi": _DOTS_PER_INCH, "pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
Title = tuple[str, str]  # with a note to go under it
LegendEntry = tuple[Artist, str]


class Frame(NamedTuple):
    """In inches, from the top left of the panels."""

    left: float
    top: float
    width: float
    height: float


@contextmanager
def paper_style() -> Iterator[None]:
    """Starts from matplotlib's defaults: a user's `text.usetex` would hand labels from files to LaTeX."""
    defaults: dict[Any, Any] = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | _STYLE):
        yield


def encoded(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind, **_SAVING[kind])
    return content.getvalue()


class Sheet:
    """A title and a legend above `height` inches of panels, which are placed from the top left.

    Panels that leave `legend_width` free at their top right have the legend there, if it fits.
    """

    def __init__(
        self,
        title: Title,
        legend: Sequence[LegendEntry],
        height: float,
        width: float = PAGE_WIDTH,
        legend_width: float = 0,
    ) -> None:
        names = [settable(name, int((width - 0.6) / _CHARACTER_WIDTH)) for _, name in legend]
        inset = (
            0.5 + _CHARACTER_WIDTH * max(map(len, names), default=0) < legend_width
            and _LINE_HEIGHT * len(names) < height / 4
        )
        columns = 1 if inset else _legend_columns(names, width)
        note = textwrap.wrap(settable(title[1], 400), int(width / 0.053))
        below = 0.23 + 0.14 * len(note)
        self._top = below + 0.05 + (0 if inset else _LINE_HEIGHT * ceil(len(legend) / columns))
        self.width, self._height = width, self._top + height
        self.figure = Figure((width, self._height))
        heading = settable(title[0], int(width / 0.066))
        self.figure.text(0.5, 1 - 0.07 / self._height, heading, ha="center", va="top", fontsize=10)
        self.figure.text(0.5, 1 - 0.24 / self._height, "\n".join(note), ha="center", va="top", fontsize=8)
        if legend:
            self.figure.legend(
                [handle for handle, _ in legend],
                names,
                loc="upper right" if inset else "upper center",
                bbox_to_anchor=(0.99, 1 - (below + 0.07) / self._height) if inset else (0.5, 1 - below / self._height),
                ncols=columns,
                borderaxespad=0,
                columnspacing=1.2,
                handletextpad=0.5,
                labelspacing=0.3,
            )

    def axes(self, frame: Frame, title: str = "") -> Axes:
        left, top, width, height = frame
        bottom = 1 - (self._top + top + height) / self._height
        axes = self.figure.add_axes((left / self.width, bottom, width / self.width, height / self._height))
        for axis, length in ((axes.xaxis, min(width * 3, 8)), (axes.yaxis, height * 2.5)):
            axis.set_major_locator(MaxNLocator(max(round(length), 2), steps=[1, 2, 2.5, 5, 10], min_n_ticks=2))
        axes.set_title(settable(title), y=1)
        return axes


def make_logarithmic(axes: Axes, which: str, by_decade: str = "") -> None:
    """matplotlib's own labels are mathematics, which is switched off. The axes in `by_decade` get fewer."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        axis.set_major_locator(LogLocator(subs=(1,) if name in by_decade else (1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


def _legend_columns(names: list[str], width: float) -> int:
    """As many as fit; matplotlib fills them one after another."""
    # Labels are rich in capitals, which are wider.
    widths = [_CHARACTER_WIDTH * (len(name) + 0.35 * sum(map(str.isupper, name))) for name in names]

    def needed(columns: int) -> float:
        return sum(0.5 + float(part.max()) for part in np.array_split(widths, columns))

    return max((columns for columns in range(1, len(names) + 1) if needed(columns) <= width), default=1)


def settable(text: str, longest: int = 48) -> str:
    return shortened(romanised(plain(text), _has_glyph), longest)


@cache
def _has_glyph(character: str) -> bool:
    """matplotlib would set a right-to-left script backwards."""
    in_fonts = any(get_font(findfont(family)).get_char_index(ord(character)) for family in _STYLE["font.family"])
    return in_fonts and unicodedata.bidirectional(character) not in ("R", "AL")


def symbol(parameter: str) -> dict[str, Any]:
    """Arguments for any matplotlib text: a catalogued parameter typeset, any other name as plain text."""
    known = describe(parameter)
    return {"text": f"${known.tex}$" if known else settable(parameter), "parse_math": known is not None}


def label_axis(axes: Axes, which: str, parameter: str, origin: float = 0) -> None:
    """`origin` is what was subtracted from the values."""
    known, label = describe(parameter), symbol(parameter)
    if origin:
        label["text"] += f" \N{MINUS SIGN} {origin:.0f}"
    if known and known.unit:
        label["text"] += f" (${unit_tex(known.unit)}$)"
    (axes.xaxis if which == "x" else axes.yaxis).label.update(label)


def name_rows(axes: Axes, parameters: Sequence[str]) -> None:
    """One parameter at each whole height, from the top down."""
    axes.set(yticks=[], ylim=(len(parameters) - 0.5, -0.5))
    for index, name in enumerate(parameters):
        text = axes.text(-0.012, index, "", ha="right", va="center", transform=axes.get_yaxis_transform())
        text.update(symbol(name))


def origin_of(parameter: str, low: float, high: float) -> float:
    """The whole GPS second to count a time from, so that its ticks can be told apart; else 0."""
    return float(int(low)) if parameter.endswith("_time") and 1e8 < low <= high < low + 1e4 else 0.0


def dashes(position: int) -> Any:
    return _DASHES[position % len(_DASHES)]
