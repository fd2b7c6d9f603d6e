"""One-parameter densities on common bins: posteriors, tilts, posterior over prior, analyses overlaid."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gwaudit.analysis.presentation.bins import edges_of, js_by_bin, kl_by_bin, masses_of
from gwaudit.analysis.presentation.charts import Curves, Plot, Series
from gwaudit.analysis.presentation.figures.spec import figure
from gwaudit.analysis.presentation.leading import OverviewRow, largest, leading, pair_of
from gwaudit.analysis.presentation.models import POINT_COLOURS, PRIOR_COLOUR
from gwaudit.analysis.presentation.order import InBits, key_parameters, size_key, size_of, subject_of
from gwaudit.analysis.presentation.text import Line, bits, estimate, heading, in_words
from gwaudit.analysis.presentation.view import EventView, having
from gwaudit.analysis.records.audit import FROM_STRAIN, HPD_IN_COSINE, Divergence, Histogram, InformationGain, Summary
from gwaudit.analysis.records.base import FINEST_BINS, PRIMARY_BINS
from gwaudit.analysis.records.comparison import Difference, ResolvedInformation
from gwaudit.analysis.records.followup import FREE, PointSamples
from gwaudit.analysis.records.replay import ExplanationStep, Replication
from gwaudit.analysis.stats.bins import shared_edges
from gwaudit.analysis.stats.marginal import Marginal
from gwaudit.analysis.stats.precision import is_constant

_POSTERIOR_PANELS = 9
_PANELS = 6
_LISTED_BINS = 5
_TILTS = (("tilt_1_infinity", "tilt_2_infinity"), ("tilt_1", "tilt_2"))
_AT_POINTS = ("mass_1", "mass_2", "chirp_mass", "a_1", "a_2", "chi_p", "tilt_1", "tilt_2", "luminosity_distance")


def _curve(view: EventView, histogram: Histogram) -> Series:
    model, bins = view.models.get(histogram.source, histogram.label), view.bins
    width = histogram.high / bins - histogram.low / bins
    # A constant column's bins have no width, and so no density to draw.
    density = histogram.share * masses_of(histogram, bins) / width if width > 1e-300 else np.zeros(bins)
    return Series(model.name, model.colour, edges_of(histogram, bins), density, position=model.position)


@figure("verify", "summaries", "published", "findings", "information_gain", "resolved_information", "differences")
def posteriors(view: EventView, row: Any) -> Plot:
    binned = view.models.in_order(having(view.results.histograms, comparison="summary"))
    names = [row.parameter] if row else key_parameters((each.parameter for each in binned), _POSTERIOR_PANELS)
    shown = {name: found for name in names if (found := having(binned, parameter=name))}
    panels = [Curves([_curve(view, each) for each in found], name) for name, found in shown.items()]
    if panels and isinstance(row, Summary) and row.convention != HPD_IN_COSINE and None not in (row.lower, row.upper):
        model = view.models.get(row.source, row.label)
        panels[0].series.append(
            Series("interval", model.colour, (row.lower, row.upper), (), "rules", position=model.position)
        )
    caption = f"Each analysis's posterior. Densities are normalised, on {view.bins} bins that span all analyses."
    caption += _strays(each for found in shown.values() for each in found)
    data: dict[str, list[Any]] = {"summaries": [each for each in view.results.summaries if each.parameter in names]}
    data["histograms"] = [each for found in shown.values() for each in found]
    return Plot("summary", "posteriors", caption, panels, data)


@figure("verify", "summaries")
def tilts(view: EventView, row: Summary | None) -> Plot:
    candidates = having([row] if row else view.results.summaries, convention=HPD_IN_COSINE)
    known = [each for each in candidates if None not in (each.median, each.lower, each.upper)]
    known = [each for each in known if row or not view.is_aligned(each.source, each.label)]
    records = next(filter(None, ([each for each in known if each.parameter in names] for names in _TILTS)), known)
    panels: dict[str, Curves] = {}
    binned = []
    for record in records:
        cosine, whose = f"cos_{record.parameter}", {"source": record.source, "label": record.label}
        for histogram in having(view.results.histograms, parameter=cosine, comparison="summary", **whose):
            curve, ends = _curve(view, histogram), np.cos(np.radians(np.array([record.upper, record.lower])))
            rules = curve._replace(name=HPD_IN_COSINE if row else "", x=ends, y=(), shape="rules")
            panels.setdefault(cosine, Curves([], cosine)).series += [curve, rules]
            binned.append(histogram)
    caption = "The cosine of the tilt. Vertical lines are the ends of each analysis's 90% HPD in cosine."
    return Plot("cosine", HPD_IN_COSINE, caption, list(panels.values()), {"summaries": records, "histograms": binned})


@figure("followup", "replication", "explanations")
def replicas(view: EventView, row: Replication | ExplanationStep | None) -> Plot:
    """A step's row shows both analyses, each with its replica."""
    panels, drawn = [], []
    for record in [row] if row else view.results.replication:
        if isinstance(record, Replication):
            name, whose = record.largest_parameter, [(record.source, record.label)]
        else:
            name, whose = record.parameter, list(pair_of(record))
        whose += [
            (FROM_STRAIN, each.replica) for each in view.results.replication if (each.source, each.label) in whose
        ]
        alike = view.models.in_order(having(view.results.histograms, parameter=name, comparison="summary"))
        if binned := [each for each in alike if (each.source, each.label) in whose]:
            panels.append(Curves(_trimmed([_curve(view, each) for each in binned]), name))
            drawn += binned
    caption = "Each release and the posterior derived afresh under its settings, in the parameter that differs most."
    return Plot("replicas", "release and replica", caption, panels, {"histograms": drawn})


@figure("information", "resolved_information")
def learned(view: EventView, row: ResolvedInformation | None) -> Plot:
    panels = []
    data: dict[str, list[Any]] = {"resolved_information": [], "histograms": []}
    for record in [row] if row else _foremost(view.results.resolved_information):
        whose = {"parameter": record.parameter, "source": record.source, "label": record.label}
        if binned := having(view.results.histograms, **whose, comparison="resolved"):
            posterior, prior = (_curve(view, having(binned, kind=kind)[0]) for kind in ("posterior", "prior"))
            prior = prior._replace(name="prior", colour=PRIOR_COLOUR, guide=True)
            title = f"KL = {bits(record.kl_bits)} bits" + (" (warning)" if record.status == "warn" else "")
            panels.append(Curves([posterior, prior], record.parameter, title=title))
            data["resolved_information"].append(record)
            data["histograms"] += binned
    caption = (
        "What the data taught: each posterior over its prior. Both are densities on one scale, drawn near the "
        "posterior, so a prior that is far wider lies along the axis."
    )
    return Plot("learned", "posterior over prior", caption, panels, data)


@figure("divergence", "differences")
def differences(view: EventView, row: Difference | None) -> Plot:
    """A pair's row shows that pair. Otherwise all analyses are drawn, under the size of the largest difference."""
    panels, lettered = [], False
    data: dict[str, list[Any]] = {"differences": [], "histograms": []}
    for record in [row] if row else _foremost(view.results.differences):
        pair = pair_of(record)
        keys = pair if row else [(model.source, model.label) for model in view.models if model.role == "individual"]
        alike = view.models.in_order(having(view.results.histograms, parameter=record.parameter, comparison="summary"))
        if record.js_bits is not None and (binned := [each for each in alike if (each.source, each.label) in keys]):
            title = f"JS = {bits(record.js_bits)} bits" + ("" if record.differs else " (within noise)")
            if len(keys) > 2:  # names would not fit over a panel
                title, lettered = f"{' vs '.join(view.models.get(*key).letter for key in pair)}: {title}", True
            panels.append(Curves(_trimmed([_curve(view, each) for each in binned]), record.parameter, title=title))
            data["differences"].append(record)
            data["histograms"] += binned
    caption = "Where the analyses differ most. Densities are normalised, on common bins." + _strays(data["histograms"])
    return Plot("differences", "posteriors compared", caption, panels, data, lettered=lettered)


def _trimmed(curves: list[Series]) -> list[Series]:
    """Without the bins at either end that only other analyses reach."""
    filled = np.flatnonzero(sum(curve.y for curve in curves))
    start, stop = (filled[0], filled[-1] + 1) if len(filled) else (0, len(curves[0].y))
    return [curve._replace(x=curve.x[start : stop + 1], y=curve.y[start:stop]) for curve in curves]


def _strays(histograms: Iterable[Histogram]) -> str:
    strayed = dict.fromkeys(each.parameter for each in histograms if each.share < 1)
    return f" Stray rows far outside the range of {in_words(list(strayed))} are not drawn." if strayed else ""


@figure("information", "information_gain")
def posterior_over_prior(view: EventView, row: InformationGain | None) -> Plot:
    panels = []
    data: dict[str, list[Any]] = {}
    for record in [row] if row else _on_fixed_bins(view.results.resolved_information, view.results.information_gain):
        whose = {"parameter": record.parameter, "source": record.source, "label": record.label}
        binned = having(view.results.histograms, **whose, comparison="information")
        sides = {histogram.kind: histogram for histogram in binned}
        if record.kl_bits is not None and len(sides) == 2:
            prior = _curve(view, sides["prior"])._replace(name="prior", colour=PRIOR_COLOUR, guide=True)
            shares = kl_by_bin(sides["posterior"], sides["prior"], view.bins)
            curves = [_curve(view, sides["posterior"]), prior]
            panels.append(Curves(curves, record.parameter, shares=shares, title=_value("KL", record)))
            data = {"information_gain": having(view.results.information_gain, **whose), "histograms": binned}
    caption = (
        f"Posterior over prior, on {view.bins} fixed bins. Both are normalised. The strip below shows each "
        "bin's contribution to KL, which is negative where the prior is higher."
    )
    return Plot("information", f"information gain, {view.bins} bins", caption, panels, data, more=_top_bins(panels))


@figure("divergence", "divergence")
def analyses_overlaid(view: EventView, row: Divergence | OverviewRow | None) -> Plot:
    """A pair's row shows that pair. Otherwise all analyses are drawn, over the bins of the pair that differs most."""
    chosen = largest(row) if isinstance(row, OverviewRow) else row
    kind, panels, lettered = chosen.kind if chosen else "posterior", [], False
    data: dict[str, list[Any]] = {}
    for record in (
        [chosen] if chosen else _on_fixed_bins(view.results.differences, having(view.results.divergence, kind=kind))
    ):
        pair, alike = pair_of(record), {"parameter": record.parameter, "kind": kind}
        found = {
            (each.source, each.label): each
            for each in having(view.results.histograms, **alike, comparison="divergence")
        }
        if record.js_bits is None or not found.keys() >= set(pair):
            continue
        keys = pair if record is row else dict.fromkeys((*pair, *found))
        curves, title = [_curve(view, found[key]) for key in keys], _value("JS", record)
        shares = js_by_bin(found[pair[0]], found[pair[1]], view.bins)
        if len(keys) > 2:  # names would not fit over a panel
            title, lettered = f"{' vs '.join(view.models.get(*key).letter for key in pair)}: {title}", True
        panels.append(Curves(curves, record.parameter, shares=shares, title=title))
        data["divergence"] = [
            each for each in having(view.results.divergence, **alike) if set(pair_of(each)) <= set(keys)
        ]
        data["histograms"] = [each for key, each in found.items() if key in keys]
    caption = (
        f"The analyses' {kind}s overlaid, on {view.bins} fixed bins. Densities are normalised. The strip "
        f"below shows each bin's contribution to JS{' for the pair that the panel names' if lettered else ''}."
    )
    more = _top_bins(panels) if chosen is row else []
    return Plot(
        "divergence", f"{kind}s compared, {view.bins} bins", caption, panels, data, more=more, lettered=lettered
    )


@figure("followup", "point_samples")
def point_posteriors(view: EventView, row: PointSamples | None) -> Plot:
    records = view.results.point_samples
    points, panels = list(dict.fromkeys(each.point for each in records)), []
    for name in [row.parameter] if row else _AT_POINTS:
        samples = {each.point: Marginal(np.array(each.values)) for each in having(records, parameter=name)}
        drawn = {point: marginal for point, marginal in samples.items() if len(marginal)}
        if not (varying := {point: marginal for point, marginal in drawn.items() if not is_constant(marginal)}):
            continue
        # A point's own coordinates would dwarf the free run. Any other constant is a result, such as an aligned tilt.
        fixed = {each.point for each in view.results.evidence if name in (each.parameters or ("mass_ratio", "chi_eff"))}
        drawn = {point: each for point, each in drawn.items() if point not in fixed - {FREE}} or varying
        edges, curves = shared_edges(drawn.values())[:: FINEST_BINS // PRIMARY_BINS], []
        for point, marginal in drawn.items():
            turn, density = points.index(point), marginal.masses(edges) / np.diff(edges)
            curves.append(Series(point, POINT_COLOURS[turn % len(POINT_COLOURS)], edges, density, position=turn))
        for each in having(records, parameter=name):
            if each.point in drawn and len(set(quantiles := each.prior_quantiles)) > 1:
                turn, shares = points.index(each.point), np.interp(edges, quantiles, np.linspace(0, 1, len(quantiles)))
                colour, density = POINT_COLOURS[turn % len(POINT_COLOURS)], np.diff(shares) / np.diff(edges)
                curves.append(Series(f"prior at {each.point}", colour, edges, density, guide=True, position=turn))
        panels.append(Curves(curves, name))
    caption = (
        "The posterior at each follow-up point, over the prior conditioned on that point (faint). "
        "Densities are normalised, on common bins; masses are in the detector "
        "frame, and spins at the reference frequency."
    )
    data = {"point_samples": having(records, parameter=row.parameter) if row else records}
    return Plot("point_samples", "the posterior at each point", caption, panels, data)


def _foremost[Ranked: InBits](records: Sequence[Ranked]) -> list[Ranked]:
    """The highlights' parameters, masses, spins and distance first; failing those, whatever has a value."""
    found = [row for row in records if getattr(row, "differs", False)]
    primary = (row for row in records if getattr(row, "bins", PRIMARY_BINS) == PRIMARY_BINS)
    chosen = leading(found) or leading(records) or [row for row in primary if size_of(row) is not None]
    return sorted(chosen, key=size_key)[:_PANELS]


def _on_fixed_bins[Measured: (InformationGain, Divergence)](
    resolved: Sequence[InBits], binned: list[Measured]
) -> list[Measured]:
    """The rows that the resolved estimator puts first, where they have a value; an older report ranks its own."""
    primary = {subject_of(row): row for row in having(binned, bins=PRIMARY_BINS) if size_of(row) is not None}
    ranked = _foremost([row for row in resolved if subject_of(row) in primary])
    return [primary[subject_of(row)] for row in ranked] or _foremost(binned)


def _value(name: str, record: InformationGain | Divergence) -> str:
    remarks = {
        " (unresolved)": not record.resolved,
        " (priors differ)": isinstance(record, Divergence) and record.priors_differ,
        " (warning)": record.status == "warn",
        " (within noise)": isinstance(record, Divergence) and record.above_noise_floor is False,
    }
    return f"{name} = {bits(size_of(record))} bits" + next((text for text, applies in remarks.items() if applies), "")


def _top_bins(panels: Sequence[Curves]) -> list[Line]:
    if not panels or (shares := panels[-1].shares) is None:
        return []
    lines, order = heading("Bins that contribute most"), (-shares).argsort(kind="stable")[:_LISTED_BINS]
    for index in order[shares[order] > 0]:
        low, high = panels[-1].series[0].x[index : index + 2].tolist()
        _, start, end = estimate(low, low, high)
        lines.append(f"{bits(float(shares[index])):>10} bits from {start} to {end}")
    return lines
