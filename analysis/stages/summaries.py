"""Medians and 90% intervals of every parameter."""

from collections.abc import Iterator

from msgspec.structs import replace

from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.parameters.tilts import hpd_in_cosine
from gwaudit.analysis.records.audit import CENTRAL, CIRCULAR, HPD_IN_COSINE, Histogram, Summary
from gwaudit.analysis.records.base import Cause
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.stages.binned import is_relative_time, why_unusable, windowed_histogram
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stats.bins import shared_edges
from gwaudit.analysis.stats.intervals import Interval, central, circular
from gwaudit.analysis.stats.marginal import Marginal

HEADLINE_TILT = "tilt_1_infinity"


def summarise(event: Event) -> Results:
    results = Results()
    for name in event.parameters():
        marginals = {each: each.posterior.marginal(name) for each in event.analyses if name in each.posterior}
        for analysis, marginal in marginals.items():
            results.summaries += _intervals(analysis, name, marginal)
        results.histograms += _histograms(name, marginals)
    return results


def doubted(summary: Summary, doubt: str) -> Summary:
    if not doubt or summary.status == "skip":
        return summary
    message = "; ".join(filter(None, (doubt, summary.message)))
    return replace(summary, status="warn", causes=(Cause.INHERITED,), message=message)


def _intervals(analysis: Analysis, name: str, marginal: Marginal) -> Iterator[Summary]:
    table, parameter = analysis.posterior, describe(name)
    cause = "the stored columns give it no possible value" if table.is_derived(name) else "no row has a finite value"
    method = table.method(name)
    cause = f"{method} gave it no value" if method else cause
    blank = _blank(analysis, name, CENTRAL, parameter.unit if parameter else "", cause)
    yield _filled(blank, central(marginal) if len(marginal) else None, method)
    if parameter and parameter.period and len(marginal):
        yield _filled(replace(blank, convention=CIRCULAR), circular(marginal, parameter.period), method)
    if name.startswith("tilt_"):
        interval = hpd_in_cosine(table[name], table[f"cos_{name}"], table.weights)
        yield _filled(replace(blank, convention=HPD_IN_COSINE, unit="deg"), interval, method)


def missing_headline_tilt(event: Event, analysis: Analysis) -> Iterator[Summary]:
    """Says outright that the tilt which papers quote is not there, so that nobody takes another epoch's for it."""
    if HEADLINE_TILT not in analysis.posterior and HEADLINE_TILT in (event.study.parameters or (HEADLINE_TILT,)):
        cause = "the file has no tilts at infinity, and no other epoch stands in for them"
        cause += "" if event.study.parameters else f"; to derive them, name {HEADLINE_TILT} in --parameters"
        yield _blank(analysis, HEADLINE_TILT, HPD_IN_COSINE, "deg", cause)


def _histograms(name: str, marginals: dict[Analysis, Marginal]) -> list[Histogram]:
    usable = {analysis: marginal for analysis, marginal in marginals.items() if not why_unusable(marginal, name)}
    absolute = {analysis: marginal for analysis, marginal in usable.items() if not is_relative_time(name, marginal)}
    if not (shown := absolute or usable):
        return []
    bodies = ((marginal.without_strays(), marginal) for marginal in shown.values())
    edges = shared_edges(whole if why_unusable(body, name) else body for body, whole in bodies)
    return [
        windowed_histogram(analysis, name, "posterior", "summary", marginal, edges)
        for analysis, marginal in shown.items()
    ]


def _blank(analysis: Analysis, name: str, convention: str, unit: str, cause: str) -> Summary:
    return Summary(
        **analysis.identity,
        parameter=name,
        convention=convention,
        unit=unit,
        derived=analysis.posterior.is_derived(name),
        status="skip",
        message=cause,
    )


def _filled(blank: Summary, interval: Interval | None, method: str) -> Summary:
    if interval is None:
        return blank
    return replace(blank, status="pass", message=method and f"derived by {method}", **interval._asdict())
