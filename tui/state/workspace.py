"""Everything that is open: the study, and each event's results so far. It knows nothing of widgets."""

import dataclasses
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.presentation.highlights import Digest
from gwaudit.analysis.records.base import STAGES, Stage
from gwaudit.analysis.records.followup import FREE
from gwaudit.analysis.records.messages import EventFinished, Planned, Progress
from gwaudit.analysis.records.queries import Answer, Request
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.service.basis import Basis
from gwaudit.analysis.service.packed import PackedStage, joint_digest, rearranged, unpack
from gwaudit.analysis.service.tasks import RunUpdate, Shown
from gwaudit.analysis.study.followup import FollowupSpec, PointSpec
from gwaudit.analysis.study.lineup import ShownSpec
from gwaudit.analysis.study.model import Study, as_followup
from gwaudit.tui.state.origin import Origin

# Likelihood evaluations so far, ln evidence and its error.
Trace = list[tuple[int, float, float]]


@dataclass(eq=False)
class EventState:
    """`basis` is what its results rest on; `files_read`, the state of its files before they were last read.

    `stages` is replaced whenever it changes, so that a shallow copy keeps the results as they were.
    """

    name: str
    stages: dict[Stage, PackedStage] = field(default_factory=dict)
    paths: dict[str, Path] = field(default_factory=dict)
    progress: Progress | None = None
    preview: Results | None = None
    traces: dict[tuple[str, str], Trace] = field(default_factory=dict)
    digest: Digest | None = None
    basis: Basis | None = None
    files_read: object = None

    @property
    def blocked(self) -> bool:
        return self.digest is not None and self.digest.blocked

    @property
    def hashes(self) -> dict[str, str]:
        return self.stages["preflight"].hashes if "preflight" in self.stages else {}

    @property
    def needs_reading(self) -> bool:
        """A blocked event always does, since what mends it may be a file that it never got to."""
        untouched = self.basis is not None and self.basis.files == self.files_read
        return not untouched or self.blocked or "preflight" not in self.stages

    def lacks(self, stage: Stage) -> bool:
        return stage not in self.stages or self.stages[stage].provisional

    def rebase(self, basis: Basis) -> None:
        """Drop the results that another set-up makes stale. A report does not say what its catalogues held."""
        old, self.basis = self.basis or basis._replace(catalogues={}), basis
        if old.settings != basis.settings:
            self.forget(*STAGES)
        if old.catalogues != basis.catalogues:
            self.forget("verify", "information", "divergence")
        if old.lineup != basis.lineup:
            self.arrange(basis.lineup)
            self.files_read = None
        if old.followup != basis.followup:
            self.forget("followup")
            self.files_read = None

    def store(self, packed: PackedStage) -> None:
        if packed.stage == "preflight" and (packed.hashes != self.hashes or packed.state != "done"):
            self.forget(*STAGES)  # numbers from other bytes, or from an event that is now blocked, must not linger
        elif packed.stage == "preflight" and packed.data_hashes != self.stages.get("preflight", packed).data_hashes:
            self.forget("followup")
        self._keep(self.stages | {packed.stage: packed})
        self.progress = self.preview = None

    def arrange(self, lineup: Sequence[ShownSpec]) -> None:
        self._keep(rearranged(self.stages, lineup))

    def forget(self, *stages: Stage) -> None:
        self._keep({stage: packed for stage, packed in self.stages.items() if stage not in stages})

    def _keep(self, stages: dict[Stage, PackedStage]) -> None:
        parts = [stages[stage].digest for stage in STAGES if stage in stages]
        self.stages, self.digest = stages, joint_digest(parts) if parts else None

    def advance(self, progress: Progress) -> None:
        if progress.stage == "followup" and (self.progress is None or self.progress.stage != "followup"):
            self.forget("followup")
            self.traces.clear()
        self.progress, self.preview = progress, progress.preview or self.preview
        for row in progress.preview.evidence if progress.preview else ():
            if row.ln_evidence is not None and row.ln_evidence_error is not None:
                trace = self.traces.setdefault((row.variant, row.point), [])
                if not trace or row.evaluations > trace[-1][0]:
                    trace.append((row.evaluations, row.ln_evidence, row.ln_evidence_error))


@dataclass(eq=False)
class Workspace:
    """`as_read` is the study that the origin gave when it was last read, and `edits` its keys that were set here.

    No file holds those in `unsaved` yet. `reopened` says that the results are a report's.
    """

    origin: Origin = field(default_factory=Origin)
    study: Study | None = None
    as_read: Study | None = None
    edits: dict[str, Any] = field(default_factory=dict)
    unsaved: set[str] = field(default_factory=set)
    saved_as: Path | None = None
    reopened: bool = False
    events: dict[str, EventState] = field(default_factory=dict)
    event: EventState = field(default_factory=lambda: EventState(""))
    placed: dict[str, PointSpec] = field(default_factory=dict)
    answers: dict[Request, Answer | str] = field(default_factory=dict)
    exports: list[Path] = field(default_factory=list)
    busy: bool = False
    _shown: tuple[object, object, Results] = field(default_factory=lambda: (None, None, Results()))

    @property
    def followup(self) -> FollowupSpec | None:
        """The follow-up of the event on screen."""
        return self.study.followup_of(self.event.name) if self.study else None

    @property
    def asks_the_strain(self) -> bool:
        return self.study is not None and self.study.asks_the_strain(self.event.name)

    @property
    def results(self) -> Results:
        """The event on screen, with any unfinished records. It is the same object until something changes."""
        stages, preview = self.event.stages, self.event.preview
        if self._shown[0] is not stages or self._shown[1] is not preview:
            self._shown = (stages, preview, unpack(stages.values()))
            self._shown[2].extend(preview or Results())
        return self._shown[2]

    @property
    def revision(self) -> object:
        """Compares unequal whenever the event on screen, its records or its follow-up have changed."""
        return self.event, self.event.stages, self.event.preview, self.followup, self.event.paths

    def shown(self) -> Shown:
        if self.study is None:
            raise UsageError("this needs the samples, and the report does not say where its sources are")
        free = [row for row in self.results.point_samples if row.point == FREE]
        return Shown(self.study, self.event.hashes, free, self.results.replica_samples)

    def select(self, name: str) -> None:
        if name != self.event.name:
            self.event, self.placed, self.answers = self.events[name], {}, {}

    def lacking(self, stages: tuple[Stage, ...]) -> list[str]:
        """The events that could go through one of these stages and have not."""
        study = self.study or Study()
        return [
            name
            for name, event in self.events.items()
            if not event.blocked
            and any(event.lacks(stage) for stage in stages if stage != "followup" or study.asks_the_strain(name))
        ]

    def _edit(self, **keys: Any) -> bool:
        study = self.study or Study()
        changed = {name: value for name, value in keys.items() if value != getattr(study, name)}
        self.study, self.edits, self.unsaved = (
            replace(study, **changed),
            self.edits | changed,
            self.unsaved | {*changed},
        )
        return bool(changed)

    def set_followup(self, spec: FollowupSpec) -> None:
        others = [each for each in (self.study or Study()).followups if each.event != spec.event]
        if self._edit(followup=as_followup([spec, *others])) and spec.event in self.events:
            self.events[spec.event].forget("followup")
        self.placed = {}

    def add_strain(self, paths: tuple[Path, ...]) -> None:
        """It joins the origin, so that the command line and recent work have it."""
        study = self.study or Study()
        if added := tuple(path for path in paths if path not in study.strain):
            self.study = replace(study, strain=study.strain + added)
            if not self.origin.is_report:
                self.origin = dataclasses.replace(self.origin, strain=self.origin.strain + added)

    def set_rows(self, **keys: Any) -> None:
        """The study's `where` and `common_prior`, on which every result rests."""
        self._edit(**keys)
        self.reopened, self.answers = False, {}
        for event in self.events.values():
            event.forget(*STAGES)

    def set_lineup(self, entries: Sequence[ShownSpec]) -> None:
        """For the event on screen. A report that does not name its sources has no study to hold it."""
        if self.study:
            self._edit(show=(*entries, *(each for each in self.study.show if each.event != self.event.name)))
        self.event.arrange(entries)

    def take_study(self, read: Study) -> None:
        """Take up the study as the origin now gives it. What was set here stays."""
        if read != self.as_read:
            self.edits = {name: value for name, value in self.edits.items() if value != getattr(read, name)}
            self.study, self.as_read = replace(read, **self.edits), read
            self.unsaved, self.saved_as = {*self.edits}, None

    def rebase(self, bases: dict[str, Basis]) -> None:
        """The events become these."""
        self._list(bases)
        for name, event in self.events.items():
            event.rebase(bases[name])
        if self.event.needs_reading:
            self.answers = {}

    def contents(self) -> dict[str, object]:
        """Each event's stages and what preflight found, less its notes on files that are no input; None if unread."""
        found = {name: (event.stages.get("preflight"), {*event.stages}) for name, event in self.events.items()}
        return {name: read and (read.hashes, read.data_hashes, read.digest, ran) for name, (read, ran) in found.items()}

    def duplicate(self) -> Workspace:
        """One that can be brought up to date while this one stays as it is."""
        other = copy(self)
        other.events = {name: copy(event) for name, event in self.events.items()}
        other.event = other.events.get(self.event.name, EventState(""))
        return other

    def apply(self, update: RunUpdate) -> None:
        if isinstance(update, Planned):
            self._list(self.events.keys() | update.events)
            return
        event = self.events[update.event]
        if isinstance(update, Progress):
            event.advance(update)
        elif isinstance(update, EventFinished):
            event.paths, event.progress = update.paths or event.paths, None
            event.files_read = event.basis and event.basis.files
        else:
            hashes = event.hashes
            event.store(update)
            if event is self.event and (event.blocked or event.hashes != hashes):
                self.answers = {}

    def stop_progress(self) -> None:
        for event in self.events.values():
            event.progress = event.preview = None

    def _list(self, names: Iterable[str]) -> None:
        self.events = {name: self.events.get(name) or EventState(name) for name in sorted(names)}
        if self.event.name not in self.events:
            self.event, self.placed, self.answers = next(iter(self.events.values()), EventState("")), {}, {}
