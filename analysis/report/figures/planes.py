"""Two-parameter figures: contours with the follow-up's points, and the evidence map."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from gwaudit.analysis.records.followup import BASELINE, Evidence
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.records.views import Density
from gwaudit.analysis.report.figures import sheet as style
from gwaudit.analysis.report.figures.sheet import Drawn, Sheet
from gwaudit.analysis.views.models import Models
from gwaudit.analysis.views.plane import MapGrid, density_grid, map_grid

PLANE = ("mass_ratio", "chi_eff")
_WIDTH = 4.6
_DEPTH_IN_LN_Z = 12
_HALO = [withStroke(linewidth=2, foreground="white")]


def contours(results: Results, densities: Sequence[Density]) -> Drawn | None:
    """In the plane of the follow-up, its points are drawn too."""
    x, y = (densities[0].x, densities[0].y) if densities else PLANE
    points = _points(results) if {x, y} == set(PLANE) else []
    if not densities:
        return None
    models, first = Models(results.analyses), densities[0]
    drawn = sorted(
        ((models.get(each.source, each.label), each) for each in densities), key=lambda pair: pair[0].position
    )
    legend = [style.entry(model.name, **style.line_style(model.colour, model.position)) for model, _ in drawn]
    sheet = Sheet(f"{first.event}: 50% and 90% regions", legend, 3.55, _WIDTH)
    axes = sheet.axes(0.65, 0.08, _WIDTH - 0.8, 3.0)
    x_origin, y_origin = style.origin_of(x, first.x_low, first.x_high), style.origin_of(y, first.y_low, first.y_high)
    for model, record in drawn:
        xs, ys, values = density_grid(record)
        # The outer cells reach the edge of the range, so that a region cut by a boundary runs right up to it.
        xs, ys = np.r_[record.x_low, xs, record.x_high] - x_origin, np.r_[record.y_low, ys, record.y_high] - y_origin
        values = np.pad(values, 1, mode="edge")
        dashes = style.line_style(model.colour, model.position)["linestyle"]
        for level, width, alpha in ((record.level_90, 0.8, 0.08), (record.level_50, 1.3, 0.16)):
            level = min(level, 0.999)
            axes.contourf(xs, ys, values, [level, 2], colors=[model.colour], alpha=alpha)
            axes.contour(xs, ys, values, [level], colors=[model.colour], linewidths=width, linestyles=[dashes])
    _mark(axes, points, x, y)
    style.label_axis(axes, "x", x, x_origin)
    style.label_axis(axes, "y", y, y_origin)
    caption = "Regions that hold 50% (thick) and 90% (thin) of each analysis's samples."
    return Drawn(sheet.figure, caption + " Stars are the points of the follow-up." * bool(points))


def evidence_map(results: Results) -> Drawn | None:
    grid = map_grid(results)
    if grid is None or not np.isfinite(grid.ln_evidence).any():
        return None
    sheet = Sheet(f"{results.evidence_map[0].event}: the evidence map", [], 3.55)
    left, right = sheet.axes(0.55, 0.62, 3.05, 2.5), sheet.axes(3.8, 0.62, 3.05, 2.5)
    peak = float(np.nanmax(grid.ln_evidence))
    layers = (
        (
            left,
            0.55,
            np.maximum(grid.ln_evidence, peak - 2 * _DEPTH_IN_LN_Z),
            "cividis",
            peak - _DEPTH_IN_LN_Z,
            r"$\ln Z$",
        ),
        (right, 3.8, grid.density, "Blues", 0.0, "Posterior density"),
    )
    for axes, indent, values, colours, lowest, name in layers:
        mesh = axes.pcolormesh(
            grid.mass_ratio, grid.chi_eff, values.T, shading="gouraud", cmap=colours, vmin=lowest, rasterized=True
        )
        bar = sheet.figure.colorbar(
            mesh,
            sheet.axes(indent, 0.42, 3.05, 0.11),
            orientation="horizontal",
            ticklocation="top",
            extend="min" if axes is left else "neither",
        )
        bar.set_label(name, parse_math=True)
        _mark(axes, _points(results), *PLANE)
        axes.set(xlim=grid.mass_ratio[[0, -1]], ylim=grid.chi_eff[[0, -1]])
        style.label_axis(axes, "x", PLANE[0])
    style.label_axis(left, "y", PLANE[1])
    right.tick_params(labelleft=False)
    _outline(right, grid, results)
    caption = (
        f"The evidence over the plane. Left: ln Z against Gaussian noise, down to {_DEPTH_IN_LN_Z} below its peak; "
        "white is where there is no value. Right: the posterior density under the follow-up's prior, with its 50% "
        "(thick) and 90% (thin) regions. Stars are points, crosses are modes, and dashed boxes are named regions."
    )
    return Drawn(sheet.figure, caption)


def _points(results: Results) -> list[Evidence]:
    return [row for row in results.evidence if row.variant == BASELINE and row.mass_ratio is not None]


def _mark(axes: Axes, points: Sequence[Evidence], x: str, y: str) -> None:
    if points:
        axes.use_sticky_edges = False
        axes.margins(0.02)
    for point in points:
        place = getattr(point, x), getattr(point, y)
        axes.plot(
            *place, marker="*", markersize=10, color=style.INK, markeredgecolor="white", markeredgewidth=0.6, zorder=4
        )
        _name(axes, point.point, place, (5, 4))


def _outline(axes: Axes, grid: MapGrid, results: Results) -> None:
    for level, width in zip(grid.levels, (0.6, 1.1), strict=True):
        if 0 < level < np.nanmax(grid.density, initial=0):
            axes.contour(
                grid.mass_ratio,
                grid.chi_eff,
                np.nan_to_num(grid.density).T,
                [level],
                colors=style.INK,
                linewidths=width,
            )
    for region in results.regions:
        if region.kind == "named":
            left, top = max(region.mass_ratio_low, grid.mass_ratio[0]), min(region.chi_eff_high, grid.chi_eff[-1])
            size = region.mass_ratio_high - left, region.chi_eff_low - top
            axes.add_patch(
                Rectangle((left, top), *size, fill=False, edgecolor="#d55e00", linestyle="--", linewidth=0.9)
            )
            _name(axes, region.region, (left, top), (4, -11))
        elif region.peak_mass_ratio is not None and region.peak_chi_eff is not None:
            peak = region.peak_mass_ratio, region.peak_chi_eff
            axes.plot(
                *peak,
                marker="X",
                markersize=6,
                color="#e69f00",
                markeredgecolor=style.INK,
                markeredgewidth=0.5,
                zorder=3,
            )
            _name(axes, region.region, peak, (-14, -13))


def _name(axes: Axes, name: str, place: tuple[float, float], offset: tuple[float, float]) -> None:
    axes.annotate(style.shortened(name, 24), place, offset, textcoords="offset points", path_effects=_HALO, zorder=5)
