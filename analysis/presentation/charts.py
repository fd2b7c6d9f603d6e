"""Figures as plain data, which the terminal and matplotlib both draw. A label that names a parameter gets its unit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from gwaudit.analysis.presentation.text import Line

if TYPE_CHECKING:
    from gwaudit.analysis.presentation.projection import Projection

Numbers = Any  # a sequence or an array
AxisRange = tuple[float, float]
Places = dict[str, tuple[float, float]]
Shape = Literal["steps", "line", "band", "spans", "rules", "dots", "crosses", "ticks", "markers", "rings", "stars"]


class Series(NamedTuple):
    """`steps` have one more x than y. A `band` has two rows of y, `spans` have two rows of x, and `rules` have no y.

    A `guide`, such as a prior, is a faint backdrop. `position` picks the dashes or marker; no colour means ink.
    """

    name: str
    colour: str
    x: Numbers = ()
    y: Numbers = ()
    shape: Shape = "steps"
    guide: bool = False
    position: int = 0


INJECTED = Series("injected", "", shape="rules")


@dataclass(eq=False)
class Curves:
    """With neither `y_label` nor `rows` the curves are densities.

    `rows` name the heights 0, 1, ... from the top down. `shares` are bars, in bits, under the first series' steps.
    """

    series: list[Series]
    x_label: str
    y_label: str = ""
    rows: Sequence[str] = ()
    shares: Numbers | None = None
    title: str = ""
    logarithmic: Literal["", "x", "y", "xy"] = ""  # a terminal heeds x alone


class Layer(NamedTuple):
    """`values[y, x]` at increasing nodes, and the values that enclose 90% and 50%."""

    name: str
    colour: str
    x: Numbers
    y: Numbers
    values: Numbers
    level_90: float = 0
    level_50: float = 0
    position: int = 0


class Box(NamedTuple):
    x: AxisRange
    y: AxisRange
    name: str = ""
    value: float | None = None


class ColourScale(NamedTuple):
    """`palette` is one of matplotlib's. With `ratios` it is logarithmic, and marked in powers of two."""

    name: str
    palette: str
    low: float
    high: float
    ratios: bool = False


class SkyGrid(NamedTuple):
    """Meridians and parallels as x and y, and where to name them."""

    projection: Projection
    lines: list[tuple[Numbers, Numbers]]
    ra_marks: Places
    dec_marks: Places


@dataclass(eq=False)
class Plane:
    """`scale` colours the `tiles`, or else the first layer. A terminal fills that layer and outlines the others.

    It has room for the `points` and the `selected` box, where paper has the `peaks` and `boxes` instead.
    A map of the `sky` has that grid in place of axes.
    """

    layers: list[Layer]
    x_label: str
    y_label: str
    x_range: AxisRange
    y_range: AxisRange
    points: Places = field(default_factory=dict)
    peaks: Places = field(default_factory=dict)
    boxes: Sequence[Box] = ()
    selected: Box | None = None
    tiles: Sequence[Box] = ()
    scale: ColourScale | None = None
    title: str = ""
    injected: Sequence[tuple[float, float]] = ()
    sky: SkyGrid | None = None
    logarithmic: Literal["", "x", "y", "xy"] = ""  # on paper


@dataclass(eq=False)
class Corner:
    """`planes` are by row and column, below the `diagonal`."""

    ranges: Sequence[AxisRange]
    diagonal: Sequence[Curves]
    planes: dict[tuple[int, int], Plane]


class Violin(NamedTuple):
    """`widths` at the places `x` peak at 1. `marks` are the median and the ends of the interval."""

    colour: str
    x: Numbers
    widths: Numbers
    marks: Numbers


@dataclass(eq=False)
class Violins:
    """For paper: a column for each parameter, with its violins by their index in `rows`."""

    rows: Sequence[str]
    columns: dict[str, dict[int, Violin]]


@dataclass(eq=False)
class Matrix:
    """Text in shaded cells, by row and then column. It is for paper: in a terminal, a table does its job."""

    rows: Sequence[str]
    columns: Sequence[str]
    cells: Sequence[Sequence[tuple[str, float]]]


Chart = Curves | Plane | Matrix | Corner | Violins


@dataclass(eq=False)
class Plot:
    """A terminal shows the last panel, with `more` under it. The caption's first sentence says what the figure is.

    `key` adds to the legend, which gives each analysis's letter if the panels are `lettered` in place of names.
    `data` has the records behind it, by table, and `kind` starts their files' names.
    """

    kind: str
    title: str
    caption: str
    panels: Sequence[Chart]
    data: dict[str, list[Any]] = field(default_factory=dict)
    key: Sequence[Series] = ()
    more: Sequence[Line] = ()
    lettered: bool = False
    event: str = ""
    parameter: str = ""
    note: str = ""  # under the title: what the numbers must not be read without
