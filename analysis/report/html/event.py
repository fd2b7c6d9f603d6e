"""One event's part of the report: the verdict, then each stage's tables, figures, method and caveats."""

from collections.abc import Collection, Hashable, Mapping
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from gwaudit.analysis.presentation.highlights import TOPICS, Digest, Highlight, highlights, why_unmeasured
from gwaudit.analysis.presentation.highlights import digest as digest_of
from gwaudit.analysis.presentation.methods import METHODS
from gwaudit.analysis.presentation.source import SOURCE
from gwaudit.analysis.presentation.tables.preflight import INPUTS
from gwaudit.analysis.presentation.tables.registry import TABLES
from gwaudit.analysis.presentation.tables.spec import row_key
from gwaudit.analysis.presentation.verdict import hidden_note, legend_of, outcome, standing, tally
from gwaudit.analysis.presentation.view import EventView
from gwaudit.analysis.records.base import STAGES, Stage
from gwaudit.analysis.records.results import Results, stage_of
from gwaudit.analysis.report.formats import Picture
from gwaudit.analysis.report.html.elements import badge, element, explanation, figure, joined
from gwaudit.analysis.report.html.tables import table

_OUTCOMES = {
    "BLOCKED": "Preflight blocked this event, so no number was computed.",
    "FAIL": "A check failed.",
    "WARN": "No check failed, but some warn.",
    "DIFFER": "Every check passed, and the analyses differ.",
    "PASS": "No check failed.",
    "SKIP": "Nothing could be judged.",
}


class EventHtml(NamedTuple):
    """`body` runs from the title to the last stage. `inputs` goes under provenance, and `brief` in an index."""

    body: str
    inputs: str
    brief: str


def event_html(results: Results, digest: Digest, pictures: list[Picture]) -> EventHtml:
    view, marks = EventView(results, on_page=True), _stage_marks(results)
    lines = highlights(results, every_trouble=True)
    anchors = {row_key(line.record): f"row-{turn}" for turn, line in enumerate(lines) if line.record}
    links = [element("a", METHODS[stage].title, " ", mark, href=f"#{stage}") for stage, mark in marks.items()]
    body = (
        element("h1", digest.event, " ", badge(outcome(digest))),
        element(
            "nav", element("a", "Verdict", href="#verdict"), *links, element("a", "Provenance", href="#provenance")
        ),
        _verdict(view, digest, marks, _highlights(lines, anchors)),
        *(_section(view, stage, mark, pictures, anchors) for stage, mark in marks.items()),
    )
    return EventHtml(str(joined(body)), str(table(INPUTS, view, {})), str(_highlights(highlights(results), None)))


def _stage_marks(results: Results) -> dict[Stage, Markup]:
    """For the stages that the results hold, in order."""
    ended = {run.stage: run.state for run in results.stages if run.state != "done"}
    marks, parts = {}, results.grouped(stage_of)
    # A follow-up that stands alone has no posterior for the stages between.
    alone = results.followup_setup and not results.analyses
    for stage in ("preflight", "followup") if alone else STAGES:
        if part := parts.get(stage):
            text, tone = standing(stage, digest_of(replace(part, analyses=results.analyses)))
            marks[stage] = badge(ended[stage]) if stage in ended else element("b", text, class_=f"badge {tone}")
    return marks


def _selection(view: EventView) -> str:
    return view.selection and element("p", view.selection, class_="selection")


def _verdict(view: EventView, digest: Digest, stages: Collection[Stage], lines: Markup) -> Markup:
    absent = [METHODS[stage].title.lower() for stage in STAGES if stage not in stages and stage != "followup"]
    scope = f" This report leaves out: {', '.join(absent)}." if absent and not digest.blocked else ""
    simulated = any(setup.simulated for setup in view.results.followup_setup)
    return element(
        "section",
        element("h2", "Verdict"),
        element("p", element("strong", _OUTCOMES[outcome(digest)]), f" {tally(digest)}.{scope} {hidden_note(view)}"),
        element("p", element("strong", "The follow-up's signal is simulated.")) if simulated else "",
        _selection(view),
        table(SOURCE, view, {}),
        lines,
        id="verdict",
    )


def _highlights(lines: list[Highlight], anchors: Mapping[Hashable, str] | None) -> Markup:
    """With `anchors`, each line leads to its row, or else to its stage."""

    def item(line: Highlight) -> str:
        if anchors is None:
            return line.text
        return element("a", line.text, href=f"#{anchors.get(row_key(line.record), line.stage)}")

    parts = []
    for topic, group in groupby(lines, key=lambda line: line.topic):
        own = list(group)
        items, legend = (
            element("ul", *(element("li", item(line), class_="more" * line.follows) for line in own)),
            legend_of(own),
        )
        said = element("dd", items, legend and element("p", legend, class_="note"))
        parts += [element("dt", TOPICS[topic], class_=topic), said]
    return element("dl", *parts, class_="highlights")


def _section(
    view: EventView, stage: Stage, mark: Markup, pictures: list[Picture], anchors: Mapping[Hashable, str]
) -> Markup:
    """The checks come first, since they qualify every number after them."""
    method, shown = METHODS[stage], [each for each in TABLES[stage] if each.shown_in != "app"]
    shown.sort(key=lambda each: {"analyses": 0, "findings": 1}.get(each.name, 2))
    tables = joined(table(each, view, anchors) for each in shown)
    return element(
        "section",
        element("h2", method.title, " ", mark),
        element("p", method.question, class_="question"),
        _selection(view) if stage != "preflight" else "",
        tables or (element("p", why_unmeasured(view.results, stage)) if stage == "information" else ""),
        joined(figure(picture) for picture in pictures if picture.stage == stage),
        "" if stage == "followup" and not view.results.followup_setup else explanation(method),
        id=stage,
    )
