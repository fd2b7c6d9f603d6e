"""The part of the follow-up that checks a release against its own strain. LAL is imported only if strain is given."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.execution.workers import Workers
from gwaudit.analysis.records.audit import Content
from gwaudit.analysis.records.base import Status
from gwaudit.analysis.records.messages import Progress
from gwaudit.analysis.records.replay import SettingInUse
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.sources.faults import listing, shorten
from gwaudit.analysis.sources.model import Note
from gwaudit.analysis.sources.naming import printable
from gwaudit.analysis.sources.strain_files import find_strain
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stages.release_check.settings import CurveFile, SettingsInUse
from gwaudit.analysis.stages.settings import in_words, without_paths

if TYPE_CHECKING:
    from gwaudit.analysis.stages.release_check.data import Reconstruction
    from gwaudit.analysis.stages.release_check.replay import Replayed

_LONGEST_VALUE = 200
_REPLAYED, _REPLICATED = 0.2, 0.7  # of the progress bar


@dataclass
class CheckInputs:
    """`files` has each one's path, content and format, by its name in the results."""

    files: dict[str, tuple[Path, Content, str]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)


def inputs_of_checks(event: Event) -> CheckInputs:
    """For preflight: the files that the checks will read, and what is wrong with those that the user named."""
    from gwaudit.analysis.stages.release_check.data import match_strain

    strain, inputs = find_strain(event.study.strain), CheckInputs()
    inputs.notes += [Note("strain", fault, "fail") for fault in strain.refused]
    inputs.notes += [Note("strain", f"passed over {fault}", "warn") for fault in strain.passed_over]
    labels = [name for analysis in event.analyses for name in (analysis.label, analysis.alias) if name]
    for table in event.study.settings:
        if table.event in (None, event.name) and table.label not in (None, *labels):
            message = f"the study has [[settings]] for {table.label}, but the labels here are {listing(labels)}"
            inputs.notes.append(Note("labels", message, "warn"))
    for analysis in event.individuals:
        run = match_strain(analysis, event.study.settings, strain)
        inputs.files |= {file.source: (file.path, "strain", file.extent.format) for file in run.strain.values()}
        for (_, detector), choice in run.settings.choices.items():
            if isinstance(curve := choice.value, CurveFile):
                inputs.files[curve.source(detector)] = curve.path, "psd", "ASD" if curve.is_amplitude else "PSD"
    return inputs


def check_release(stored: Event, selected: Event, verified: Results, workers: Workers) -> Iterator[Progress | Results]:
    """Replays, replicas and explanations. They are of the rows as `stored`, before any selection."""
    from gwaudit.analysis.stages.added import audit_added
    from gwaudit.analysis.stages.followup.engine import Engine
    from gwaudit.analysis.stages.release_check.data import reconstruct
    from gwaudit.analysis.stages.release_check.explain import explain
    from gwaudit.analysis.stages.release_check.replicate import plan_replica, replication, run_replicas, samples_of

    strain, results, replicas = find_strain(stored.study.strain), Results(), []

    def progress(fraction: float, doing: str) -> Progress:
        return Progress(
            stored.name, "followup", fraction, printable(doing), structs.replace(results.select(), replica_samples=[])
        )

    for done, analysis in enumerate(stored.analyses):
        if analysis.role != "individual":
            reason = "not replayed: a mixture of analyses has no settings of its own"
            results.findings.append(analysis.finding("followup", "replay", "skip", reason))
            continue
        yield progress(_REPLAYED * done / len(stored.analyses), f"replaying {analysis.label}")
        run = reconstruct(analysis, stored.study.settings, strain)
        replicas.append(replica := plan_replica(stored, run, _replay(run, results)))
        results.settings_in_use += _settings_records(analysis, run.settings, replica.settings)
    engine = Engine(workers)
    yield from (progress(_REPLAYED, doing) for doing in run_replicas(stored, replicas, engine))
    for replica in replicas:
        results.replication.append(replication(stored, replica))
        if replica.analysis:
            results.replica_samples += samples_of(replica)
            own = [each for each in selected.analyses if each.identity == replica.of.identity]
            results.extend(audit_added(replace(selected, analyses=own), replica.analysis, verified))
    yield from (progress(_REPLICATED, doing) for doing in explain(stored, replicas, engine, results))
    yield results


def _replay(run: Reconstruction, results: Results) -> Replayed | None:
    """None if the run's likelihood cannot be rebuilt."""
    from gwaudit.analysis.stages.release_check.replay import Replayed, replay

    if run.data is None:
        status: Status = "warn" if run.settings.keys_in("unusable") else "skip"
        reason = f"not replayed: {'; '.join(run.settings.obstacles)}"
        results.findings.append(run.analysis.finding("followup", "replay", status, reason))
        return None
    try:
        replayed = replay(run)
    except AuditError as error:
        replayed = Replayed(run.data)
        results.findings.append(run.analysis.finding("followup", "replay", "skip", f"not replayed: {error}"))
    results.replay += replayed.records
    return replayed


def _settings_records(analysis: Analysis, *parts: SettingsInUse) -> Iterator[SettingInUse]:
    for (name, detector), choice in (entry for part in parts for entry in part.choices.items()):
        is_range = name.startswith("prior.") and isinstance(choice.value, tuple)
        given = " to ".join(map(in_words, choice.value)) if is_range else choice.value
        value = "" if given is None else in_words(given) or "defaults"
        yield SettingInUse(
            **analysis.identity,
            name=name,
            detector=detector,
            value=shorten(without_paths(value), _LONGEST_VALUE),
            state=choice.state,
            origin=printable(choice.origin),
        )
