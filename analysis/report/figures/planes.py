"""Regions, shading and marked places in a plane, and a matrix of shaded cells."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm, Normalize, PowerNorm
from matplotlib.patches import Ellipse, PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from gwaudit.analysis.presentation.charts import Box, ColourScale, Layer, Matrix, Plane, SkyGrid
from gwaudit.analysis.presentation.projection import SkyPatch
from gwaudit.analysis.report.figures import sheet as style
from gwaudit.analysis.report.figures.outlines import region_outlines
from gwaudit.analysis.report.figures.sheet import INK, Frame, Sheet

_POINT: dict[str, Any] = {"marker": "*", "markersize": 10, "color": INK, "markeredgecolor": "white", "zorder": 4}
_PEAK: dict[str, Any] = {"marker": "X", "color": "#e69f00", "markeredgecolor": INK, "zorder": 3}


def draw_plane(sheet: Sheet, frame: Frame, plane: Plane, bar: Frame | None) -> None:
    axes = sheet.axes(frame, plane.title)
    if plane.sky:
        _draw_sky(axes, plane, plane.sky)
        return
    style.make_logarithmic(axes, plane.logarithmic)
    x0, y0 = style.origin_of(plane.x_label, *plane.x_range), style.origin_of(plane.y_label, *plane.y_range)
    layers = [layer._replace(x=layer.x - x0, y=layer.y - y0) for layer in plane.layers]
    axes.set(xlim=np.subtract(plane.x_range, x0), ylim=np.subtract(plane.y_range, y0))
    style.label_axis(axes, "x", plane.x_label, x0)
    style.label_axis(axes, "y", plane.y_label, y0)
    if plane.scale:
        _shade(axes, plane, plane.scale, layers[0], sheet.axes(bar) if bar else None)
        _outline(axes, layers.pop(0)._replace(colour=INK), filled=False)
    draw_regions(axes, layers)
    for box in plane.boxes:
        axes.add_patch(_rectangle(box, fill=False, edgecolor="#d55e00", linestyle="--", linewidth=0.9))
        _name_place(axes, box.name, (max(box.x[0], plane.x_range[0]), min(box.y[1], plane.y_range[1])), below=True)
    for places, look in ((plane.points, _POINT), (plane.peaks, _PEAK)):
        for name, (x, y) in places.items():
            if plane.x_range[0] <= x <= plane.x_range[1] and plane.y_range[0] <= y <= plane.y_range[1]:
                axes.plot(x - x0, y - y0, clip_on=False, markeredgewidth=0.6, **look)
                _name_place(axes, name, (x - x0, y - y0), below=look is _PEAK)


def draw_regions(axes: Axes, layers: Sequence[Layer]) -> None:
    for layer in sorted(layers, key=lambda layer: layer.position):
        _outline(axes, layer, filled=True)


def _draw_sky(axes: Axes, plane: Plane, grid: SkyGrid) -> None:
    axes.set(xlim=plane.x_range, ylim=plane.y_range)
    axes.add_collection(
        LineCollection([np.transpose(line) for line in grid.lines], colors="#d8d8d8", linewidths=0.4, zorder=0)
    )
    draw_regions(axes, plane.layers)
    for x, y in plane.injected:
        axes.plot(x, y, **_POINT, markeredgewidth=0.6)
    if isinstance(grid.projection, SkyPatch):
        axes.set_xticks([x for x, _ in grid.ra_marks.values()], list(grid.ra_marks))
        axes.set_yticks([y for _, y in grid.dec_marks.values()], [_signed(name) for name in grid.dec_marks])
        axes.set(xlabel=plane.x_label, ylabel=plane.y_label)
        return
    axes.set_axis_off()
    axes.add_patch(
        Ellipse((0, 0), 2 * plane.x_range[1], 2 * plane.y_range[1], fill=False, linewidth=0.6, clip_on=False)
    )
    look: dict[str, Any] = {"textcoords": "offset points", "fontsize": 8, "annotation_clip": False}
    for name, place in grid.ra_marks.items():
        axes.annotate(
            name, place, (0, 2), ha="center", path_effects=[withStroke(linewidth=2, foreground="white")], **look
        )
    for name, (x, y) in grid.dec_marks.items():
        axes.annotate(_signed(name), (x, y), (-3, 4 * y), ha="right", va="center", **look)


def _signed(name: str) -> str:
    return name.replace("-", "\N{MINUS SIGN}")


def _outline(axes: Axes, layer: Layer, *, filled: bool) -> None:
    for share, rings in region_outlines(layer).items():
        width, alpha = {90: (0.7, 0.06), 50: (1.2, 0.12)}[share]
        path = Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))
        look: dict[str, Any] = {"linewidth": width, "linestyle": style.dashes(layer.position), "joinstyle": "round"}
        face = (layer.colour, alpha if filled else 0)
        axes.add_artist(PathPatch(path, edgecolor=layer.colour, facecolor=face, zorder=2, **look))


def _shade(axes: Axes, plane: Plane, scale: ColourScale, layer: Layer, bar: Axes | None) -> None:
    colours = ScalarMappable((LogNorm if scale.ratios else Normalize)(scale.low, scale.high), scale.palette)
    for tile in plane.tiles:
        face = "white" if tile.value is None else tuple(colours.to_rgba(np.array([tile.value]))[0])
        axes.add_patch(_rectangle(tile, facecolor=face, edgecolor=style.FAINT, linewidth=0.4))
    if not plane.tiles:
        look: dict[str, Any] = {"cmap": colours.cmap, "norm": colours.norm, "shading": "gouraud", "rasterized": True}
        axes.pcolormesh(layer.x, layer.y, layer.values, **look)
    elif layer.level_90 > 0:  # a tile's area says nothing of its weight, so those outside the 90% region fade
        values = np.nan_to_num(layer.values)
        axes.contourf(layer.x, layer.y, values, [-1, layer.level_90], colors="white", alpha=0.7, zorder=1.5)
    if bar:
        beyond = "both" if plane.tiles else "min" if np.nanmin(layer.values) < scale.low else "neither"
        bar.figure.colorbar(colours, bar, orientation="horizontal", ticklocation="top", extend=beyond, label=scale.name)
        if scale.ratios:
            ticks = 2.0 ** np.arange(np.ceil(np.log2(scale.low)), np.floor(np.log2(scale.high)) + 1)
            bar.set_xticks(ticks, [str(Fraction(tick)) for tick in ticks])
            bar.minorticks_off()


def _rectangle(box: Box, **look: Any) -> Rectangle:
    return Rectangle((box.x[0], box.y[0]), box.x[1] - box.x[0], box.y[1] - box.y[0], **look)


def _name_place(axes: Axes, name: str, place: tuple[float, float], *, below: bool = False) -> None:
    """Beside the place, on the side that keeps the name inside the frame."""
    across, up = axes.transLimits.transform(place)
    leftward, downward = across > 0.8, up > 0.9 or (below and up > 0.1)
    axes.annotate(
        style.settable(name, 24),
        place,
        (-4 if leftward else 4, -4 if downward else 3),
        textcoords="offset points",
        ha="right" if leftward else "left",
        va="top" if downward else "bottom",
        path_effects=[withStroke(linewidth=2, foreground="white")],
        zorder=5,
    )


def draw_matrix(axes: Axes, matrix: Matrix) -> None:
    values = np.array([[value for _, value in row] for row in matrix.cells], dtype=float)
    scale = PowerNorm(0.5, 0, values.max(initial=0.1))
    y, x = (np.arange(length + 1) - 0.5 for length in values.shape)
    axes.pcolormesh(x, y, values, cmap="Purples", norm=scale, edgecolors="white", linewidth=0.5)
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if scale(value) > 0.6 else INK
        axes.text(column, row, matrix.cells[row][column][0], ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(matrix.columns)), map(style.settable, matrix.columns))
    axes.tick_params(top=False, labeltop=True, bottom=False, labelbottom=False)
    style.name_rows(axes, matrix.rows)
