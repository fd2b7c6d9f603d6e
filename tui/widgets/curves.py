"""Curves over a shared axis, with a legend above and each bin's share below."""

import numpy as np
from textual.app import ComposeResult, RenderResult
from textual.containers import Vertical
from textual_plot import HiResMode, PlotWidget

from gwaudit.analysis.arrays import Floats
from gwaudit.tui.widgets.charts import Curves, Series
from gwaudit.tui.widgets.label import Label
from gwaudit.tui.widgets.legend import Entry, legend_lines
from gwaudit.tui.widgets.styles import FAINT, Line, Styled, model_colours
from gwaudit.tui.widgets.ticks import Ticks, offset_label, offset_of

_Y_MARGIN = 9
_SMALLEST_CANVAS = 3
_LARGEST = 1e300
_HEADROOM = 0.04
_BARS = " ▁▂▃▄▅▆▇█"
_NEGATIVE = "-"


class _Axes(PlotWidget, can_focus=False):
    def on_canvas_resize(self) -> None:
        self.refresh(layout=True)

    def render(self) -> RenderResult:
        """The library fails on a canvas with no room inside its frame."""
        room = self.query_one("#plot").size
        return super().render() if min(room.width, room.height) >= _SMALLEST_CANVAS else ""


class CurvesView(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self._legend = Label(classes="legend")
        self._axes = _Axes(allow_pan_and_zoom=False)
        self._shares = Label(classes="shares")
        self._chart: Curves | None = None

    def compose(self) -> ComposeResult:
        yield from (self._legend, self._axes, self._shares)

    def on_mount(self) -> None:
        self._axes.margin_top, self._axes.margin_bottom = 0, 1

    def on_resize(self) -> None:
        if self._chart:
            self.show(self._chart)

    def show(self, chart: Curves) -> None:
        self._chart, axes = chart, self._axes
        if not self.size.area:
            return  # not laid out yet; the resize that follows draws it
        low, high = _extent([series.x for series in chart.series])
        offset = offset_of(low, high)
        axes.clear()
        axes.margin_left = _Y_MARGIN if chart.y_label else 1
        axes.set_xlimits(low - offset, high - offset)
        axes.set_x_formatter(Ticks(self.size.width // 11))
        self._scale_y(chart)
        head: list[str | Styled] = [(chart.y_label, "bold"), " against " * bool(chart.y_label)]
        head.append((offset_label(chart.x_label, offset), "bold"))
        entries = self._draw(chart.series, offset) + [(("│", ""), chart.marks_label)] * bool(chart.marks)
        for mark in chart.marks:
            if low <= mark <= high:
                axes.add_v_line(min(mark, high - 1e-9 * (high - low)) - offset, "default")
        self._legend.show(*legend_lines(head, entries, self.size.width - 2, 2 + self.size.height // 16))
        self._shares.show(*self._share_lines(chart))

    def _scale_y(self, chart: Curves) -> None:
        bottom, top = _extent([series.y for series in chart.series])
        margin = _HEADROOM * (top - bottom)
        self._axes.set_ylimits((bottom if chart.y_label else 0) - margin, top + margin)
        self._axes.set_yticks(None if chart.y_label else [])
        self._axes.set_y_formatter(Ticks(max(self.size.height // 3, 3)))

    def _draw(self, all_series: list[Series], offset: float) -> list[Entry]:
        legend: list[Entry] = []
        for series in all_series:
            if series.guide:
                x, y = _vertices(series, offset)
                self._axes.plot(x, y, "dim", HiResMode.BRAILLE)
                legend += [(("⠒⠒", FAINT), series.name)] if series.name else []
        solid = [series for series in all_series if not series.guide]
        colours = model_colours(self.app, (series.colour for series in solid))
        for index, (series, colour) in enumerate(zip(solid, colours, strict=True)):
            legend.append(((self._draw_one(series, colour, index, offset), colour), series.name))
        return legend

    def _draw_one(self, series: Series, colour: str, index: int, offset: float) -> str:
        """Draw a series and return its mark in the legend. Without colours, each has a character of its own."""
        x, y = _vertices(series, offset)
        if self.app.no_color and series.shape != "dots":
            letter = "*o+x#=%@"[index % 8]
            dense = np.linspace(x[0], x[-1], 2 * max(self.size.width, 1))[1:-1]
            self._axes.scatter(dense, np.interp(dense, x, y), letter, colour)
            return 2 * letter
        if series.shape == "dots":
            self._axes.scatter(x, y, marker_style=colour, hires_mode=HiResMode.BRAILLE)
            return "⠡⠂"
        self._axes.plot(x, y, colour, HiResMode.BRAILLE)
        return "━━"

    def _share_lines(self, chart: Curves) -> list[Line]:
        columns = self.size.width - self._axes.margin_left - 2
        if chart.shares is None or columns < 1:
            return []
        shares = np.asarray(chart.shares)
        # A column that spans several bins shows the largest, so that no peak falls between columns.
        starts = ((np.arange(columns) + 0.5 * (columns >= len(shares))) * len(shares) / columns).astype(int)
        shown = np.maximum.reduceat(shares, starts) if columns < len(shares) else shares[starts]
        rows = 1 + self.size.height // 14
        eighths = np.rint(shown / max(np.abs(shares).max(), 1e-300) * 8 * rows).astype(int)
        indent = " " * (self._axes.margin_left + 1)
        bars = [
            indent
            + "".join(_NEGATIVE if level < 0 == row else _BARS[min(max(level - 8 * row, 0), 8)] for level in eighths)
            for row in reversed(range(rows))
        ]
        return [*bars, (indent + chart.shares_label, FAINT)]


def _extent(arrays: list[object]) -> tuple[float, float]:
    values = np.concatenate([np.asarray(array, dtype=float) for array in arrays])
    values = np.clip(values[np.isfinite(values)], -_LARGEST, _LARGEST)
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    pad = 0.0 if high - low > 1e-14 * abs(high) + 1e-290 else max(1e-6 * abs(high), 1.0 * (high == 0), 1e-290)
    return low - pad, high + pad


def _vertices(series: Series, offset: float) -> tuple[Floats, Floats]:
    x, y = (np.clip(np.asarray(values, dtype=float), -_LARGEST, _LARGEST) for values in (series.x, series.y))
    x = x - offset
    return (np.repeat(x, 2)[1:-1], np.repeat(y, 2)) if series.shape == "steps" else (x, y)
