"""What a pane asks to have drawn. These import no numerical library; the widgets that draw them do."""

from dataclasses import dataclass, field
from typing import Any, Literal

Numbers = Any  # a sequence or an array
Range = tuple[float, float]


@dataclass(frozen=True)
class Series:
    """A `guide` is drawn faintly and first: a prior, or a tolerance band. `steps` have one more x than y."""

    name: str
    colour: str
    x: Numbers
    y: Numbers
    shape: Literal["steps", "line", "dots"] = "steps"
    guide: bool = False


@dataclass(frozen=True, eq=False)
class Curves:
    """With no `y_label` the curves are densities, whose scale says nothing. `shares` are drawn under their bins."""

    series: list[Series]
    x_label: str
    y_label: str = ""
    marks: tuple[float, ...] = ()
    marks_label: str = ""
    shares: Numbers | None = None
    shares_label: str = ""


@dataclass(frozen=True)
class Layer:
    """`values[y, x]` at increasing nodes, and the values that enclose 90% and 50%."""

    name: str
    colour: str
    x: Numbers
    y: Numbers
    values: Numbers
    level_90: float
    level_50: float


@dataclass(frozen=True, eq=False)
class Plane:
    """The first layer is filled and the others are outlined."""

    layers: list[Layer]
    x_label: str
    y_label: str
    x_range: Range
    y_range: Range
    points: dict[str, tuple[float, float]] = field(default_factory=dict)
    box: tuple[Range, Range] | None = None


Chart = Curves | Plane
