"""A corner plot: panels that share their axes, with the legend in the empty corner where it fits."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gwaudit.analysis.presentation.charts import Corner, Curves, Plane
from gwaudit.analysis.report.figures import sheet as style
from gwaudit.analysis.report.figures.curves import draw_series
from gwaudit.analysis.report.figures.planes import draw_regions
from gwaudit.analysis.report.figures.sheet import COLUMN_WIDTH, INK, PAGE_WIDTH, Frame, LegendEntry, Sheet, Title

_LEFT, _BELOW, _RIGHT, _GAP = 0.62, 0.42, 0.08, 0.06


def corner_figure(title: Title, legend: Sequence[LegendEntry], corner: Corner) -> Figure:
    count, names = len(corner.diagonal), [curves.x_label for curves in corner.diagonal]
    width = {2: COLUMN_WIDTH, 3: 5.2}.get(count, PAGE_WIDTH)
    pitch = (width - _LEFT - _RIGHT + _GAP) / count
    sheet = Sheet(
        title,
        legend,
        count * pitch + _BELOW + (0.18 if count > 4 else 0),
        width,
        legend_width=width - _LEFT - (count // 2) * pitch - 0.1 if count > 2 else 0,
    )
    origins = [style.origin_of(name, *span) for name, span in zip(names, corner.ranges, strict=True)]
    for row, column in np.transpose(np.tril_indices(count)).tolist():
        axes = sheet.axes(Frame(_LEFT + column * pitch, row * pitch + _GAP, pitch - _GAP, pitch - _GAP))
        axes.set_xlim(*np.subtract(corner.ranges[column], origins[column]))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4 if count > 4 else 5, steps=[1, 2, 2.5, 5, 10], min_n_ticks=2))
        axes.ticklabel_format(useOffset=False)
        if row == column:
            _draw_densities(axes, corner.diagonal[row], origins[row])
        else:
            _draw_pair(axes, corner.planes[row, column], origins[column], origins[row])
        # Labels at the very ends would run into those of the next panel.
        for axis, (low, high) in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
            axis.set_ticks([at for at in axis.get_majorticklocs() if low + 0.07 * (high - low) < at <= high])
        axes.tick_params(labelbottom=row == count - 1, labelleft=column == 0, direction="in")
        axes.tick_params(axis="x", labelrotation=45 if count > 4 else 0)
        if row == count - 1:
            style.label_axis(axes, "x", names[column], origins[column])
            axes.xaxis.set_label_coords(0.5, -(0.36 if count > 4 else 0.18) / (pitch - _GAP))
        if row > column == 0:
            style.label_axis(axes, "y", names[row], origins[row])
            axes.yaxis.set_label_coords(-0.41 / (pitch - _GAP), 0.5)
    return sheet.figure


def _draw_densities(axes: Axes, curves: Curves, origin: float) -> None:
    for series in curves.series:
        draw_series(axes, series, origin)
    axes.set(ylim=(0, 1.07 * max(np.max(series.y, initial=0) for series in curves.series)), yticks=[])


def _draw_pair(axes: Axes, plane: Plane, x0: float, y0: float) -> None:
    axes.set_ylim(*np.subtract(plane.y_range, y0))
    draw_regions(axes, [layer._replace(x=layer.x - x0, y=layer.y - y0) for layer in plane.layers])
    for x, y in plane.injected:
        axes.axvline(x - x0, color=INK, linewidth=0.7)
        axes.axhline(y - y0, color=INK, linewidth=0.7)
        axes.plot(x - x0, y - y0, marker="s", markersize=2.5, color=INK)
