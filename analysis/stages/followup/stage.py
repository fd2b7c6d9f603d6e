"""Stage 5, the deep follow-up. LAL, numba and the engine are imported only when a study asks for one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.execution.workers import Workers
from gwaudit.analysis.hashing import Snapshot, snapshot
from gwaudit.analysis.records.audit import Content
from gwaudit.analysis.records.followup import BASELINE
from gwaudit.analysis.records.messages import Progress
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.sources.containers.opening import container_of
from gwaudit.analysis.sources.faults import blaming
from gwaudit.analysis.sources.strain import Strain
from gwaudit.analysis.sources.strain_files import extents_of
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stages.followup.sources import DataFile, data_files
from gwaudit.analysis.study.followup import FollowupSpec

if TYPE_CHECKING:
    from gwaudit.analysis.stages.followup.prepare import Prepared

_SCOUTING_SHARE = 0.2  # of the progress bar
HashedFile = tuple[str, Snapshot, Content, str]  # its source, hash, content and format


def import_engine() -> None:
    for module in ("run", "scouting"):
        import_module(f"{__package__}.{module}")


def warm_up(_: None) -> None:
    """Load the engine's kernels, which the first run on a machine must also compile."""
    from gwaudit.analysis.evidence.fast.marginal import compile_kernels

    compile_kernels()


def check_inputs(spec: FollowupSpec) -> tuple[Prepared, list[HashedFile]]:
    """The follow-up's part of preflight, in which any finding that fails blocks, and the files that can be read.

    Files are hashed before they are read, so that any change since is noticed.
    """
    from gwaudit.analysis.stages.followup.prepare import prepare

    hashes, files = {}, list[HashedFile]()
    for path in {file.path for file in data_files(spec)}:  # one file may hold several PSDs
        with suppress(SourceError), blaming(path.name):  # a finding says why it cannot be read
            hashes[path] = snapshot(path)
    prepared = prepare(spec)
    read = {name: recording.strain for name, recording in prepared.recordings.items()}
    for file in data_files(spec):
        with suppress(SourceError), blaming(file.source):
            if taken := hashes.get(file.path):
                files.append((file.source, taken, file.content, _format_of(file, read.get(file.detector))))
    return prepared, files


def _format_of(file: DataFile, read: Strain | None) -> str:
    if file.content == "psd":
        return f"PSD {container_of(file.path)}"
    return (read or extents_of(file.path)[0]).format


def follow_up(
    spec: FollowupSpec, analyses: Sequence[Analysis], seed: int, workers: Workers, prepared: Prepared | None = None
) -> Iterator[Progress | Results]:
    """Progress with previews, and at last one `Results`, which is the same whatever the workers and checkpoints.

    It takes over what `check_inputs` has `prepared`, which saves reading the files again.
    """
    from gwaudit.analysis.stages.followup import traces
    from gwaudit.analysis.stages.followup.assumptions import setup_record
    from gwaudit.analysis.stages.followup.engine import Engine
    from gwaudit.analysis.stages.followup.prepare import prepare
    from gwaudit.analysis.stages.followup.run import FollowupRun
    from gwaudit.analysis.stages.followup.scouting import Scouting

    prepared = prepared or prepare(spec)
    if prepared.refusals:
        raise SourceError(prepared.refusals[0])
    found, share = Results(), 0.0
    if spec.injection is None:
        scouting = Scouting(spec, prepared, seed, Engine(workers))
        yield from (Progress(spec.event, "followup", _SCOUTING_SHARE / 2, doing) for doing in scouting)
        prepared, found, share = scouting.prepared, scouting.results, _SCOUTING_SHARE
    if prepared.refusals:
        found.followup_setup = [setup_record(prepared.spec, *entry) for entry in prepared.problems.items()]
        yield found
        return
    for news in FollowupRun(prepared, analyses, seed, workers):
        if isinstance(news, Progress):
            preview = _joined(found, news.preview or Results())
            yield replace(news, fraction=share + (1 - share) * news.fraction, preview=preview)
        else:
            point, samples = traces.best_posterior(news)
            if samples:
                found.reconstructions += traces.reconstructions(spec.event, prepared.problems[BASELINE], point, samples)
            yield _joined(found, news)


def _joined(*parts: Results) -> Results:
    whole = Results()
    for part in parts:
        whole.extend(part)
    return whole
