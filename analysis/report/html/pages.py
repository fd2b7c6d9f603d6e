"""report.html: the whole report of one event, or an index of many with a whole page for each under events/."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from string import Template
from typing import IO

import msgspec
from markupsafe import Markup

import gwaudit.assets
from gwaudit.analysis.presentation.catalogue import selection_of
from gwaudit.analysis.presentation.highlights import Digest
from gwaudit.analysis.presentation.methods import METHODS
from gwaudit.analysis.presentation.tables.events import ABOUT_OUTCOMES, CATALOGUE, EVENTS, urgency
from gwaudit.analysis.presentation.tables.spec import Column, TableSpec
from gwaudit.analysis.presentation.text import counted
from gwaudit.analysis.presentation.verdict import catalogue_tally, outcome
from gwaudit.analysis.presentation.view import EventView
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.report.destination import file_name
from gwaudit.analysis.report.formats import Picture
from gwaudit.analysis.report.html.elements import badge, definitions, element, explanation, figure, joined, safe
from gwaudit.analysis.report.html.event import EventHtml
from gwaudit.analysis.report.html.tables import table
from gwaudit.analysis.report.staging import Staging
from gwaudit.analysis.sources.exports import PAGE, RESULTS

_FIGURES = Markup("<!-- figures -->")  # their place in the index


class Pages:
    """A page ends with what is known only after the last event, so events wait on disk until then."""

    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        self._events: list[Digest] = []
        self._figures: IO[bytes] | None = None
        self._waiting: IO[bytes] | None = None

    def add(self, digest: Digest, html: EventHtml) -> None:
        self._waiting = self._waiting or self._staging.scratch()
        self._waiting.write(msgspec.json.encode(html) + b"\n")
        self._events.append(digest)

    def add_figure(self, picture: Picture) -> None:
        """For the index."""
        self._figures = self._figures or self._staging.scratch()
        self._figures.write(figure(picture).encode() + b"\n")

    def finish(self, versions: dict[str, str], seed: int | None) -> None:
        listed = [("Software", ", ".join(f"{name} {version}" for name, version in versions.items()))]
        listed += [("Seed", str(seed))] if seed is not None else []
        listed += [
            (RESULTS, element("code", item.sha256)) for item in self._staging.artifacts() if item.path == RESULTS
        ]
        made_with, briefs = definitions(listed), []
        if self._waiting:
            self._waiting.seek(0)
        for digest, line in zip(self._events, self._waiting or (), strict=True):
            html = msgspec.json.decode(line, type=EventHtml)
            body = joined((Markup(html.body), _provenance(Markup(html.inputs), made_with)))
            if len(self._events) == 1:
                self._staging.append(PAGE, _page(digest.event, body))
                return
            back = element("p", element("a", "All events", href=f"../{PAGE}"))
            self._staging.append(_event_page(digest), _page(digest.event, joined((back, body))))
            briefs.append(_brief(digest, html))
        in_brief = element("section", element("h2", "Each event in brief"), *briefs)
        index = joined((*_index(self._events), in_brief, _provenance(Markup(), made_with)))
        before, _, after = _page(counted(len(self._events), "event"), index).partition(_FIGURES.encode())
        if self._figures:
            self._figures.seek(0)
        for part in chain([before], self._figures or (), [after]):
            self._staging.append(PAGE, part)


def _event_page(digest: Digest) -> str:
    return f"events/{file_name(digest.event)}.html"


def _page(title: str, body: Markup) -> bytes:
    assets = Path(gwaudit.assets.__file__).parent
    template, style, script = ((assets / f"report.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    return Template(template).substitute(title=safe(title), style=style, script=script, body=body).encode()


def _provenance(inputs: Markup, made_with: Markup) -> Markup:
    content = inputs, element("h3", "This report"), made_with, explanation(METHODS["report"])
    return element("section", element("h2", "Provenance"), *content, id="provenance")


def _index(events: list[Digest]) -> tuple[Markup, ...]:
    note = "Each name leads to that event's full report, a self-contained page in the events folder beside this one."
    listed = [event for event in events if event.entry]
    selection = selection_of(event.entry for event in events if event.entry)
    verdict = element("h2", "Verdict"), element("p", element("strong", f"{catalogue_tally(events)}."), f" {selection}")
    outcomes = _listing(replace(EVENTS, about=ABOUT_OUTCOMES), sorted(events, key=urgency, reverse=True))
    return (
        element("h1", counted(len(events), "event")),
        element("section", *verdict, id="verdict"),
        element("section", outcomes, element("p", note, class_="note"), id="events"),
        element("section", element("h2", "Catalogue"), _listing(CATALOGUE, listed), _FIGURES) if listed else Markup(),
    )


def _listing(spec: TableSpec[Digest], events: list[Digest]) -> Markup:
    link: Column[Digest] = Column("event", lambda event: element("a", event.event, href=_event_page(event)))
    columns = [link if getattr(column, "kind", "") == "name" else column for column in spec.columns]
    return table(replace(spec, columns=columns, order=lambda view: events), EventView(Results(), on_page=True), {})


def _brief(digest: Digest, html: EventHtml) -> Markup:
    """The highlights and the inputs' hashes, which the index keeps when it is sent on alone."""
    title = element("summary", digest.event, " ", badge(outcome(digest)))
    return element("details", title, Markup(html.brief), Markup(html.inputs))
