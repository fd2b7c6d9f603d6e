"""What a run streams to whoever drives it: the app, the command line or a Python caller."""

from pathlib import Path

import msgspec

from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.records.results import Results


class Planned(msgspec.Struct, frozen=True, tag=True):
    """First message of a run: the events, in the order of their results, and the stages each will go through."""

    events: tuple[str, ...]
    stages: tuple[Stage, ...]


class Progress(msgspec.Struct, frozen=True, tag=True):
    """`preview` holds the stage's unfinished records so far. It replaces the last preview and is never exported."""

    event: str
    stage: Stage
    fraction: float
    detail: str = ""
    preview: Results | None = None


class StageFinished(msgspec.Struct, frozen=True, tag=True):
    """All records of one stage of one event. They replace any from an earlier run."""

    event: str
    stage: Stage
    results: Results


class EventFinished(msgspec.Struct, frozen=True, tag=True):
    """Nothing more comes for this event. `paths` says where each of its `inputs` records was read from."""

    event: str
    paths: dict[str, Path] = {}


Message = Planned | Progress | StageFinished | EventFinished
