"""What each analysis of an event is called, and its colour, in every pane, page and figure."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from string import ascii_lowercase
from typing import NamedTuple

from gwaudit.analysis.presentation.text import plain, telling_parts
from gwaudit.analysis.records.audit import AnalysisRecord, Role
from gwaudit.analysis.records.base import JudgedOfAnalysis, OfAnalysis, OfPair

Key = tuple[str, str]
# Okabe and Ito's colours, then two of Paul Tol's; yellow and black are left out, since one background hides each.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#999933", "#aa4499")
COMBINED_COLOUR = "#cc79a7"
PRIOR_COLOUR = "#8c8c8c"
# Follow-up points start with the colours that analyses take last.
POINT_COLOURS = PALETTE[3:] + PALETTE[:3]
# The first analysis of each waveform family takes that family's colour, so that it keeps it from event to event.
_FAMILY_COLOURS = {"phenom": PALETTE[0], "seob": PALETTE[1], "nrsur": PALETTE[2]}
_LONG_LABEL = 20


class Model(NamedTuple):
    source: str
    label: str
    name: str
    role: Role
    colour: str
    position: int
    letter: str = ""  # stands for it where its name does not fit
    hidden: bool = False


class Models:
    """The analyses of one event that are shown, in the study's order; else the individual ones first, by label.

    `every` adds the hidden ones. An analysis keeps its colour whatever is moved or hidden.
    """

    def __init__(self, analyses: Iterable[AnalysisRecord]) -> None:
        records = sorted(
            analyses,
            key=lambda record: (record.role == "replica", record.role == "combined", record.label, record.source),
        )
        described = sorted(
            zip(records, _names(records), _colours(records), strict=True),
            key=lambda each: (each[0].hidden, each[0].position is None, each[0].position or 0),
        )
        self.every = [
            Model(record.source, record.label, name, record.role, colour, position, letter_at(position), record.hidden)
            for position, (record, name, colour) in enumerate(described)
        ]
        self._models = {(model.source, model.label): model for model in self.every}

    def __iter__(self) -> Iterator[Model]:
        return (model for model in self.every if not model.hidden)

    def __len__(self) -> int:
        return sum(not model.hidden for model in self.every)

    def get(self, source: str, label: str) -> Model:
        """An analysis that was never loaded, or a finding about a whole file, is named by what is known of it."""
        known = self._models.get((source, label))
        return known or Model(source, label, plain(label or source), "individual", PRIOR_COLOUR, len(self.every))

    def name(self, source: str, label: str) -> str:
        return self.get(source, label).name

    def in_order[Owned: OfAnalysis | JudgedOfAnalysis](
        self, records: Iterable[Owned], *, with_hidden: bool = False
    ) -> list[Owned]:
        shown = (record for record in records if with_hidden or not self.get(record.source, record.label).hidden)
        return sorted(shown, key=lambda record: self.get(record.source, record.label).position)

    def pair(self, record: OfPair) -> str:
        return f"{self.name(record.source_a, record.label_a)} vs {self.name(record.source_b, record.label_b)}"


def letter_at(position: int) -> str:
    return ascii_lowercase[position] if position < len(ascii_lowercase) else str(position + 1)


def _less_event(record: AnalysisRecord) -> str:
    """A long label is a file's name, which need not repeat the event's."""
    rest = re.sub(rf"^{re.escape(record.event)}[-_ .]+(?=\D)", "", record.label, flags=re.IGNORECASE)
    return rest if len(record.label) > _LONG_LABEL else record.label


def _names(records: list[AnalysisRecord]) -> list[str]:
    """The study's name or else the label; with the source where that is not unique, or failing that the label."""
    short = [record.name or record.alias or _less_event(record) for record in records]
    in_event = Counter(short)
    in_file = Counter((name, record.source) for name, record in zip(short, records, strict=True))

    def unique(name: str, record: AnalysisRecord) -> str:
        if in_event[name] == 1:
            return name
        if in_file[name, record.source] > 1:
            return f"{name} ({record.label})"
        others = [other.source for own, other in zip(short, records, strict=True) if own == name]
        part = telling_parts(others)[record.source]
        # A table's label only repeats its file's name.
        return part if part != record.source and record.source.count(f"/{record.label}.") else f"{name} ({part})"

    return [plain(unique(name, record)) for name, record in zip(short, records, strict=True)]


def _colours(records: list[AnalysisRecord]) -> list[str]:
    claims: dict[str, int] = {}
    for position, record in enumerate(records):
        if colour := _preferred_colour(record):
            claims.setdefault(colour, position)
    chosen = {position: colour for colour, position in claims.items()}
    free = [colour for colour in PALETTE if colour not in claims]
    others = [position for position in range(len(records)) if position not in chosen]
    chosen |= {position: free[turn % len(free)] for turn, position in enumerate(others)}
    return [chosen[position] for position in range(len(records))]


def _preferred_colour(record: AnalysisRecord) -> str | None:
    if record.role == "combined":
        return COMBINED_COLOUR
    text = f"{record.approximant} {record.label}".lower()
    return next((colour for family, colour in _FAMILY_COLOURS.items() if family in text), None)
