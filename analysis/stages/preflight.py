"""Stage 1: read and hash an event's sources, list what they hold, and block the event unless all are sound."""

import re
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gwaudit.analysis.errors import SourceError, UsageError
from gwaudit.analysis.hashing import Snapshot, snapshot
from gwaudit.analysis.parameters.catalogue import EPOCHS, describe
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.priors.joint import JointPrior
from gwaudit.analysis.priors.settings import stated_keys
from gwaudit.analysis.priors.stated import from_keys, from_printed, printed_in_prior_file
from gwaudit.analysis.records.audit import AnalysisRecord, Content, Finding, InputFile, Role
from gwaudit.analysis.records.base import Stage, Status
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.sources import cache
from gwaudit.analysis.sources.faults import blaming, listing
from gwaudit.analysis.sources.model import EventPlan, Note, Release, Samples, SourceFile, StoredAnalysis
from gwaudit.analysis.sources.naming import printable, unique_tails
from gwaudit.analysis.sources.reading import read_release
from gwaudit.analysis.sources.run_settings.finishing import complete_settings
from gwaudit.analysis.stages.checks import contents, cosmology, provenance
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stages.followup.stage import check_inputs
from gwaudit.analysis.stages.known_prior import known_prior
from gwaudit.analysis.stages.release_check.stage import inputs_of_checks
from gwaudit.analysis.stages.requested import derive_requested
from gwaudit.analysis.stages.selection import select
from gwaudit.analysis.stages.settings import compare_settings
from gwaudit.analysis.stats import weights
from gwaudit.analysis.study.followup import FollowupSpec
from gwaudit.analysis.study.lineup import arranged
from gwaudit.analysis.study.model import Study

if TYPE_CHECKING:
    from gwaudit.analysis.stages.followup.prepare import Prepared

_LARGEST_PRIOR_FILE = 2**20
_COMBINED = re.compile("mixed|combined|overall|publicationsamples")


@dataclass
class Inventory:
    """`event` is what is measured. `as_stored` is the same before the study's `where` and `common_prior`."""

    event: Event
    as_stored: Event | None = None
    results: Results = field(default_factory=Results)
    snapshots: dict[str, Snapshot] = field(default_factory=dict)
    followup: FollowupSpec | None = None  # with what `settings_from` gives
    prepared: Prepared | None = None  # its data

    def snapshot_of(self, path: Path) -> Snapshot:
        """A prior or a linked file that several sources share is hashed once."""
        return next((taken for taken in self.snapshots.values() if taken.path == path), None) or snapshot(path)

    @property
    def obstacles(self) -> list[str]:
        """Why no number may be computed for this event; empty if the gate is open."""
        return [finding.message for finding in self.results.findings if finding.status == "fail"]

    def note(self, source: str, note: Note) -> None:
        self.results.findings.append(self._finding("preflight", source, note.check, note.status, note.message))

    def changes(self, stage: Stage) -> list[Finding]:
        return [
            self._finding(stage, name, "source_changed", "fail", f"{name}: changed on disk during the run; run again")
            for name, taken in self.snapshots.items()
            # An unpacked copy was confirmed when it was read, and may leave the cache since; its archive is watched.
            if not cache.archive_sha256_of(taken.path) and taken.is_stale()
        ]

    def _finding(self, stage: Stage, source: str, check: str, status: Status, message: str) -> Finding:
        message = printable(message)
        return Finding(event=self.event.name, source=source, stage=stage, check=check, status=status, message=message)


InventoryTaker = Callable[[EventPlan, Study], Inventory]


def take_inventory(plan: EventPlan, study: Study) -> Inventory:
    return with_selection(read_inventory(plan, study), study)


def read_inventory(plan: EventPlan, study: Study) -> Inventory:
    """Of every row, whatever the study's `where` and `common_prior`."""
    inventory = Inventory(Event(plan.name, study, aliases=plan.aliases))
    for note in plan.notes:
        inventory.note("", note)
    for file in plan.files:
        try:
            _admit(inventory, file)
        except SourceError as error:
            inventory.note(file.name, Note("source", str(error), "fail"))
    _admit_archives(inventory, plan)
    if followup := study.followup_of(plan.name):
        _admit_followup(inventory, followup)
    if study.strain:
        _admit_strain(inventory)
    event, results = inventory.event, inventory.results
    results.findings += inventory.changes("preflight")
    _name_streams(inventory)
    for analysis in event.analyses:
        results.findings += derive_requested(event, analysis)
        results.analyses.append(analysis_record(analysis))
        results.findings += provenance.check_analysis(analysis)
        results.findings += contents.check_contents(analysis)
    results.analyses = arranged(results.analyses, study.show)
    for entry in study.show:
        if entry.event == plan.name and not any(map(entry.is_for, results.analyses)):
            inventory.note("", Note("labels", f"the study's [[show]] names {entry.label}, not a label here", "warn"))
    results.findings += provenance.check_times(event)
    results.settings += compare_settings(event)
    return inventory


def with_selection(read: Inventory, study: Study) -> Inventory:
    """`read` is left as it was."""
    event, results = replace(read.event, study=study), Results()
    results.extend(read.results)
    inventory = replace(read, event=event, results=results)
    try:
        (inventory.event, selection), inventory.as_stored = select(event), event
        results.extend(selection)
    except UsageError as error:
        inventory.note("", Note("selection", f"the study's `where` cannot be applied: {error}", "fail"))
    return inventory


def _admit(inventory: Inventory, file: SourceFile) -> None:
    if file.fault:
        raise SourceError(file.fault)
    with ThreadPoolExecutor(1) as background:
        hashing = background.submit(inventory.snapshot_of, file.path)
        release = read_release(file)
        with blaming(file.name):
            taken = hashing.result()
            if file.archive:
                cache.confirm_copy(taken)
    _list_input(inventory, file.name, taken, "posterior", release.format, release.writer)
    companions: dict[Path, Content] = dict.fromkeys(release.linked, "posterior")
    if file.spec.prior:
        companions[file.spec.prior] = "prior"
    if file.spec.assumed_prior.file:
        companions[file.spec.assumed_prior.file] = "prior"
    for path, content in companions.items():
        with blaming(path.name):
            companion = inventory.snapshot_of(path)
            if file.archive and path in release.linked:
                cache.confirm_copy(companion)
        _list_input(inventory, f"{file.name} + {printable(path.name)}", companion, content)
    for note in [*release.notes, *_check_against_study(file, release, taken.sha256)]:
        inventory.note(file.name, note)
    assumed = _assumed_prior(file)
    for stored in sorted(release.analyses, key=lambda stored: stored.label):
        try:
            inventory.event.analyses.append(analysis := _analysis(inventory.event.name, file, release, stored))
            analysis.known_prior = known_prior(analysis, assumed)
        except weights.WeightError as error:
            inventory.note(file.name, Note("weights", f"{file.name}: {stored.label}: {error}", "fail"))


def _assumed_prior(file: SourceFile) -> JointPrior:
    if not (path := file.spec.assumed_prior.file):
        return from_keys(stated_keys(file.spec.assumed_prior))
    with blaming(f"{printable(path.name)} (the assumed prior of {file.name})"):
        if path.stat().st_size > _LARGEST_PRIOR_FILE:
            raise SourceError("is too large for a Bilby prior file")
        return from_printed(printed_in_prior_file(path.read_text("utf-8-sig", "replace")))


def _admit_archives(inventory: Inventory, plan: EventPlan) -> None:
    """An archive is an input itself: it is what the user keeps, and what `gwaudit check` hashes."""
    unpacked_from = {file.archive: cache.archive_sha256_of(file.path) for file in plan.files if file.archive}
    for name, (path, sha256) in zip(unique_tails(list(unpacked_from)), unpacked_from.items(), strict=True):
        try:
            with blaming(name):
                taken = cache.archive_snapshot(path)
                if taken.sha256 != sha256:
                    raise SourceError("changed on disk during the run; run again")
            _list_input(inventory, name, taken, "posterior", "archive")
        except SourceError as error:
            inventory.note(name, Note("source_changed", str(error), "fail"))


def _admit_followup(inventory: Inventory, spec: FollowupSpec) -> None:
    if label := spec.settings_from:
        from gwaudit.analysis.stages.release_check.borrowing import borrow_settings  # it brings LAL

        try:
            spec = borrow_settings(inventory.event, spec)
        except UsageError as error:
            return inventory.note("", Note("settings_from", f"no settings can be taken from {label}: {error}", "fail"))
        but = f", but for the study's own {listing(spec.stated)}" if spec.stated else ""
        inventory.note("", Note("settings_from", f"the follow-up has the settings of {label}{but}"))
    inventory.followup, (inventory.prepared, files) = spec, check_inputs(spec)
    inventory.results.findings += inventory.prepared.findings
    for file in files:
        _list_input(inventory, *file)


def _admit_strain(inventory: Inventory) -> None:
    inputs = inputs_of_checks(inventory.event)
    for note in inputs.notes:
        inventory.note("", note)
    for name, (path, content, format_name) in inputs.files.items():
        try:
            with blaming(name):
                taken = inventory.snapshot_of(path)
            if (known := inventory.snapshots.get(name)) is not taken:
                _list_input(inventory, f"{name} ({taken.sha256[:8]})" if known else name, taken, content, format_name)
        except SourceError as error:
            inventory.note(name, Note(content, str(error), "fail"))


def _list_input(
    inventory: Inventory, name: str, taken: Snapshot, content: Content, format_name: str = "", writer: str = ""
) -> None:
    inventory.snapshots[name] = taken
    inventory.results.inputs.append(
        InputFile(
            event=inventory.event.name,
            source=name,
            content=content,
            format=format_name,
            size=taken.size,
            sha256=taken.sha256,
            writer=writer,
        )
    )


def _check_against_study(file: SourceFile, release: Release, sha256: str) -> list[Note]:
    spec, labels = file.spec, sorted(stored.label for stored in release.analyses)
    writer = f", written by {release.writer}" if release.writer else ""
    notes = [Note("source", f"read as {release.format}{writer}")]
    if spec.sha256 and spec.sha256.lower() != sha256:
        notes.append(
            Note("sha256", f"{file.name}: its SHA-256 is {sha256}, but the study expects {spec.sha256}", "fail")
        )
    elif spec.sha256:
        notes.append(Note("sha256", "the hash is the one that the study expects"))
    if missing := [label for label in spec.labels if label not in labels]:
        notes.append(Note("labels", f"{file.name}: has no label {listing(missing)}; it has {listing(labels)}", "fail"))
    # A folder's or archive's aliases and roles may be meant for another of its files.
    if spec.path == file.path and (unused := sorted({*spec.aliases, *spec.roles} - {*labels, *missing})):
        notes.append(Note("labels", f"the study gives an alias or role to {listing(unused)}, not a label here", "warn"))
    return notes


def _analysis(event: str, file: SourceFile, release: Release, stored: StoredAnalysis) -> Analysis:
    complete_settings(stored)
    posterior = _table(stored.posterior)
    assumed = cosmology.for_deriving(posterior, stored, file.spec.cosmology)
    try:
        prior = None if stored.prior is None else _table(stored.prior).under(assumed)
    except weights.WeightError as error:
        raise weights.WeightError(f"in its prior, {error}") from error
    return Analysis(
        event=event,
        source=file.name,
        label=stored.label,
        role=file.spec.roles.get(stored.label) or _role(stored),
        posterior=posterior.under(assumed),
        prior=prior,
        stored=stored,
        format=release.format,
        file_name=printable(file.path.name),
        path=file.path,
        alias=file.spec.aliases.get(stored.label, ""),
    )


def _table(samples: Samples) -> Table:
    return Table(samples.columns, samples.normalised_weights())


def _role(stored: StoredAnalysis) -> Role:
    # A table named after a catalogue's file is not a mixture for that: there, "combined" is the file of all labels.
    letters = re.sub("[^a-z]", "", stored.label.lower()).replace("combinedpedatarelease", "")
    return "combined" if stored.mixture_of or _COMBINED.search(letters) else "individual"


def _name_streams(inventory: Inventory) -> None:
    seen: Counter[str] = Counter()
    for analysis in sorted(inventory.event.analyses, key=lambda each: inventory.snapshots[each.source].sha256):
        seen[analysis.label] += 1
        analysis.stream = analysis.label + (f"#{seen[analysis.label]}" if seen[analysis.label] > 1 else "")


def analysis_record(analysis: Analysis) -> AnalysisRecord:
    table, samples = analysis.posterior, analysis.stored.posterior
    epochs = {parameter.epoch for parameter in map(describe, table.stored) if parameter}
    return AnalysisRecord(
        **analysis.identity,
        alias=analysis.alias,
        role=analysis.role,
        rows=table.rows,
        effective_rows=float(table.rows) if table.weights is None else weights.effective_size(table.weights),
        prior_rows=analysis.prior.rows if analysis.prior else 0,
        weighting="equal" if table.weights is None else "linear" if samples.log_weights is None else "log",
        columns=tuple(sorted(table.stored)),
        derived=tuple(table.derivable()),
        epochs=tuple(name for suffix, name in EPOCHS.items() if suffix in epochs),
        approximant=analysis.stored.waveform,
        reference_frequency=analysis.stored.reference_frequency,
        gps_time=analysis.gps_time,
    )
