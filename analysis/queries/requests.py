"""Answers to the views that need an event's rows."""

from dataclasses import replace
from typing import Any

from msgspec.structs import asdict

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.queries.residuals import residual_view
from gwaudit.analysis.queries.tails import tail
from gwaudit.analysis.records.base import PRIMARY_BINS
from gwaudit.analysis.records.queries import (
    Answer,
    CommonSupportJs,
    CommonSupportRequest,
    CornerRequest,
    Density,
    DensityRequest,
    Request,
    ResidualsRequest,
    TailRequest,
)
from gwaudit.analysis.stages.binned import comparable_marginals, why_unusable
from gwaudit.analysis.stages.comparability import common_support, why_incomparable
from gwaudit.analysis.stages.densities import corner, densities
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stages.identities import residuals
from gwaudit.analysis.stats.bins import coarsen, shared_edges
from gwaudit.analysis.stats.js import js_bits

_MOST_CORNER_PARAMETERS = 8


def answer(event: Event, request: Request) -> Answer:
    """Raises UsageError, with a message to show, where there is no answer."""
    if isinstance(request, DensityRequest):
        chosen = replace(event, analyses=[_analysis(event, *key) for key in request.analyses] or event.analyses)
        return Answer(densities=_densities(chosen, event.column_named(request.x), event.column_named(request.y)))
    if isinstance(request, CornerRequest):
        return _corner(event, request)
    if isinstance(request, ResidualsRequest):
        found = residuals(_analysis(event, request.source, request.label), request.parameter, request.identity)
        return Answer(residuals=[residual_view(request, found)])
    if isinstance(request, TailRequest):
        bounds = event.condition(request.condition)
        return Answer(tails=[tail(analysis, bounds) for analysis in event.analyses])
    return Answer(common_support=[_on_common_support(event, request)])


def _analysis(event: Event, source: str, label: str) -> Analysis:
    for analysis in event.analyses:
        if (analysis.source, analysis.label) == (source, label):
            return analysis
    raise UsageError(f"{event.name} has no analysis {label} in {source}")


def _densities(event: Event, x: str, y: str) -> list[Density]:
    if x == y:
        raise UsageError("choose two different parameters")
    if not (found := densities(event, x, y)):
        raise UsageError(f"no analysis has enough rows in which both {x} and {y} vary")
    return found


def _corner(event: Event, request: CornerRequest) -> Answer:
    names = list(dict.fromkeys(map(event.column_named, request.parameters)))
    if not 2 <= len(names) <= _MOST_CORNER_PARAMETERS:
        raise UsageError(f"choose from 2 to {_MOST_CORNER_PARAMETERS} different parameters")
    found = corner([_analysis(event, *key) for key in request.analyses] or event.analyses, names)
    if len(varying := {each.parameter for each in found.histograms}) < 2:
        raise UsageError(
            f"{', '.join(name for name in names if name not in varying)}: fixed or missing in these analyses"
        )
    return found


def _on_common_support(event: Event, request: CommonSupportRequest) -> CommonSupportJs:
    pair = _analysis(event, request.source_a, request.label_a), _analysis(event, request.source_b, request.label_b)
    name = event.column_named(request.parameter)
    _refuse(*(f"{each.label} has no {name}" for each in pair if name not in each.posterior))
    whole, _ = comparable_marginals([each.posterior for each in pair], name)
    _refuse(why_incomparable(*pair, name), *map(why_unusable, whole, (each.label for each in pair), strict=True))
    low, high = max(each.low for each in whole), min(each.high for each in whole)
    if pair[0] is not pair[1] and (of_priors := common_support(name, dict(zip(pair, whole, strict=True)))):
        low, high = of_priors.low, of_priors.high
    low, high = low if request.low is None else request.low, high if request.high is None else request.high
    span = "from " + " to ".join(f"{end:.4f}" if abs(end) >= 1e4 else f"{end:.4g}" for end in (low, high))
    if not low < high:
        raise UsageError(f"there is no common range of {name}: it would run {span}")
    cut = [marginal.within(low, high) for marginal in whole]
    _refuse(*map(why_unusable, cut, (f"{span}, {each.label}" for each in pair), strict=True))
    first, second = (coarsen(marginal.masses(shared_edges(cut)), PRIMARY_BINS) for marginal in cut)
    share_a, share_b = (1 - marginal.share_below(low) - marginal.share_above(high) for marginal in whole)
    asked: dict[str, Any] = asdict(request) | {"parameter": name, "low": low, "high": high}
    return CommonSupportJs(**asked, share_a=share_a, share_b=share_b, js_bits=js_bits(first, second))


def _refuse(*causes: str) -> None:
    if cause := next(filter(None, causes), ""):
        raise UsageError(cause)
