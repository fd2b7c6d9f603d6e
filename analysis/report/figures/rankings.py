"""Many parameters at a glance: KL or JS with their sensitivity to the bins, and the pair-by-parameter overview."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import Patch

from gwaudit.analysis.records.audit import Divergence, InformationGain
from gwaudit.analysis.records.base import BIN_COUNTS, PRIMARY_BINS
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.report.figures import sheet as style
from gwaudit.analysis.report.figures.sheet import Drawn, Entry, Sheet
from gwaudit.analysis.views.highlights import leading
from gwaudit.analysis.views.models import PALETTE, Models
from gwaudit.analysis.views.order import Sweep, divergence_rows, information_rows
from gwaudit.analysis.views.overview import js_overview, pair_of
from gwaudit.analysis.views.text import bits

_ROWS = 12
_OVERVIEW_ROWS = 24
_MOST_PAIRS = 10
_SENSITIVITY = (
    f"A marker is the value at {PRIMARY_BINS} bins, thin ticks are those at 20 and 80 bins, and the pale bar runs "
    "between the ends of the 90% Monte Carlo interval, which may miss the value. Near-equivalent parameters appear "
    "once; convention-dependent and unresolved values are left out."
)
# A name, a colour, and rows by parameter.
Series = tuple[str, str, dict[str, Sweep[Any]]]


def information_ranking(results: Results) -> Drawn | None:
    rows = information_rows(results)
    series = [
        (
            model.name,
            model.colour,
            _by_parameter(row for row in rows if (row.primary.source, row.primary.label) == model[:2]),
        )
        for model in Models(results.analyses)
    ]
    ranked = leading(results.information_gain)[:_ROWS]
    caption = f"Information gain by parameter. {_SENSITIVITY}"
    return _ranking(ranked, series, "information gain", "KL divergence of posterior from prior (bits)", caption)


def divergence_ranking(results: Results) -> Drawn | None:
    rows, models = divergence_rows(results), Models(results.analyses)
    pairs = list({pair_of(row.primary): row.primary for row in rows if row.value() is not None}.values())[
        : len(PALETTE) - 1
    ]
    # A pair is no model, so it takes no model's colour.
    greys = ("#111111", "#6b6b6b")
    series = [
        (
            models.pair(first),
            greys[turn % 2],
            _by_parameter(row for row in rows if pair_of(row.primary) == pair_of(first)),
        )
        for turn, first in enumerate(pairs)
    ]
    shown = {pair_of(first) for first in pairs}
    ranked = leading(row.primary for row in rows if pair_of(row.primary) in shown)[:_ROWS]
    caption = f"Divergence by parameter. {_SENSITIVITY} The shaded stretch at the left ends at the noise floor."
    return _ranking(ranked, series, "posterior-analysis divergence", "JS divergence (bits)", caption)


def _by_parameter(rows: Any) -> dict[str, Sweep[Any]]:
    return {row.primary.parameter: row for row in rows if row.value() is not None and row.primary.resolved}


def _ranking(
    ranked: Sequence[InformationGain | Divergence], series: list[Series], title: str, label: str, caption: str
) -> Drawn | None:
    if not ranked:
        return None
    series, parameters = [each for each in series if each[2]], [record.parameter for record in ranked]
    legend = [style.entry(name, **style.marker_style(colour, turn)) for turn, (name, colour, _) in enumerate(series)]
    is_js = isinstance(ranked[0], Divergence)
    height = max(len(parameters) * (0.13 + 0.075 * len(series)), 0.8)
    sheet = Sheet(f"{ranked[0].event}: {title}", legend + _key(is_js), height + 0.5)
    axes = sheet.axes(1.2, 0.06, sheet.width - 1.4, height)
    for turn, (_, colour, rows) in enumerate(series):
        offset = (turn - (len(series) - 1) / 2) * 0.8 / len(series)
        placed = [(index + offset, rows[name]) for index, name in enumerate(parameters) if name in rows]
        _draw_series(axes, placed, colour, turn)
    axes.hlines(
        np.arange(1, len(parameters)) - 0.5, 0, 1, color="#e3e3e3", linewidth=0.5, transform=axes.get_yaxis_transform()
    )
    axes.set(xlim=(0, None), ylim=(len(parameters) - 0.5, -0.5), xlabel=label)
    _name_rows(axes, parameters)
    return Drawn(sheet.figure, caption)


def _key(with_floor: bool) -> list[Entry]:
    key = [
        style.entry("20 and 80 bins", color=style.INK, marker="|", linestyle="none", markeredgewidth=0.7),
        style.entry("90% Monte Carlo interval", color=style.INK, alpha=0.3, linewidth=4, solid_capstyle="butt"),
    ]
    return [*key, (Patch(color="#f0d9a8", linewidth=0), "below the noise floor")] if with_floor else key


def _draw_series(axes: Axes, placed: list[tuple[float, Sweep[Any]]], colour: str, turn: int) -> None:
    heights = [height for height, _ in placed]

    def column(field: str) -> Any:
        return np.array([getattr(row.primary, field, None) for _, row in placed], dtype=float)

    if placed and isinstance(placed[0][1].primary, Divergence):
        axes.hlines(
            heights, 0, np.fmax(column("noise_floor"), column("grouped_noise_floor")), color="#f0d9a8", linewidth=5
        )
    axes.hlines(heights, column("mc_lower"), column("mc_upper"), color=colour, alpha=0.3, linewidth=4)
    for bins in BIN_COUNTS:
        tick = {"color": colour, "marker": "|", "markersize": 5, "markeredgewidth": 0.7, "linestyle": "none"}
        look = style.marker_style(colour, turn) if bins == PRIMARY_BINS else tick
        axes.plot(np.array([row.value(bins) for _, row in placed], dtype=float), heights, clip_on=False, **look)


def _name_rows(axes: Axes, parameters: Sequence[str]) -> None:
    axes.set_yticks([])
    for index, name in enumerate(parameters):
        text = axes.text(-0.012, index, "", ha="right", va="center", transform=axes.get_yaxis_transform())
        text.update(style.symbol(name))


def overview(results: Results, bins: int = PRIMARY_BINS) -> Drawn | None:
    table, models = js_overview(results, bins), Models(results.analyses)
    rows = [row for row in table.rows if row.leads][:_OVERVIEW_ROWS]
    if not rows:
        return None
    values = np.array([[cell.js_bits if cell else None for cell in row.cells] for row in rows], dtype=float)
    kept = sorted(np.argsort(-np.nan_to_num(values).max(axis=0), kind="stable")[:_MOST_PAIRS].tolist())
    values, pairs = values[:, kept], [[models.get(*key) for key in table.pairs[index]] for index in kept]
    named = sorted({model for pair in pairs for model in pair}, key=lambda model: model.position)
    legend = [
        style.entry(f"{model.position + 1}: {model.name}", **style.line_style(model.colour, model.position))
        for model in named
    ]
    width, height = min(1.5 * len(pairs), style.PAGE_WIDTH - 1.3), 0.19 * len(rows)
    event = results.divergence[0].event
    sheet = Sheet(
        f"{event}: JS (bits) and shifts, {bins} bins", legend, height + 0.35, max(width + 1.3, style.COLUMN_WIDTH)
    )
    axes = sheet.axes(sheet.width - width - 0.2, 0.25, width, height)
    scale = PowerNorm(0.5, 0, max(float(np.nanmax(values)), 0.1))
    axes.pcolormesh(
        np.arange(len(pairs) + 1) - 0.5,
        np.arange(len(rows) + 1) - 0.5,
        values,
        cmap="Purples",
        norm=scale,
        edgecolors="white",
        linewidth=0.5,
    )
    for index, row in enumerate(rows):
        for column, cell in enumerate(row.cells[each] for each in kept):
            colour = "white" if cell and scale(cell.js_bits or 0) > 0.6 else style.INK
            axes.text(column, index, _cell(cell, len(pairs) <= 6), ha="center", va="center", color=colour, fontsize=8)
    axes.set_xticks(range(len(pairs)), [f"{first.position + 1} vs {second.position + 1}" for first, second in pairs])
    axes.tick_params(top=False, labeltop=True, bottom=False, labelbottom=False)
    axes.invert_yaxis()
    _name_rows(axes, [row.parameter for row in rows])
    caption = (
        "JS between pairs of analyses. The arrow says which way the second analysis's median lies from the first's, "
        "and how far in standard deviations. Parentheses mark a value that is not above the noise floor, and * one "
        "with a warning, such as priors that differ. Each group of near-equivalent parameters shows its largest."
    )
    return Drawn(
        sheet.figure,
        caption + (f" Only the {_MOST_PAIRS} pairs that differ most are shown." * (len(table.pairs) > _MOST_PAIRS)),
    )


def _cell(record: Divergence | None, roomy: bool) -> str:
    if record is None or record.js_bits is None:
        return "\N{EN DASH}"
    value = bits(record.js_bits) + "*" * (record.status == "warn")
    if record.above_noise_floor is False:
        return f"({value})"
    if record.shift_in_sigma is None or abs(record.shift_in_sigma) < 0.05:
        return value
    arrow = "↑" if record.shift_in_sigma > 0 else "↓"
    return f"{value}  {arrow}{abs(record.shift_in_sigma):.1f}\N{GREEK SMALL LETTER SIGMA}" if roomy else value + arrow
