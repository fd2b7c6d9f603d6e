"""Stage 5, the deep follow-up. LAL, numba and the engine are imported only when a study asks for one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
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
from gwaudit.analysis.sources.strain_files import extents_of
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stages.followup.sources import data_files
from gwaudit.analysis.study.followup import FollowupSpec

if TYPE_CHECKING:
    from gwaudit.analysis.stages.followup.prepare import Prepared

_SCOUTING_SHARE = 0.2  # of the progress bar


def import_engine() -> None:
    for module in ("run", "scouting"):
        import_module(f"{__package__}.{module}")


def warm_up(_: None) -> None:
    """Load the engine's kernels, which the first run on a machine must also compile."""
    from gwaudit.analysis.evidence.fast.marginal import compile_kernels

    compile_kernels()


def check_inputs(spec: FollowupSpec) -> "Prepared":
    """The follow-up's part of preflight. Any of its findings that fails blocks."""
    from gwaudit.analysis.stages.followup.prepare import prepare

    return prepare(spec)


def input_files(spec: FollowupSpec) -> Iterator[tuple[str, Snapshot, Content, str]]:
    """Each readable file's source, hash, content and format."""
    hashed = cache(snapshot)  # one file may hold several PSDs
    for file in data_files(spec):
        with suppress(SourceError), blaming(file.source):  # a finding already says why it cannot be read
            kind = extents_of(file.path)[0].format if file.content == "strain" else f"PSD {container_of(file.path)}"
            yield file.source, hashed(file.path), file.content, kind


def follow_up(
    spec: FollowupSpec, analyses: Sequence[Analysis], seed: int, workers: Workers, prepared: "Prepared | None" = None
) -> Iterator[Progress | Results]:
    """Progress with previews, and at last one `Results`, which is the same whatever the workers and checkpoints.

    It takes over what `check_inputs` has `prepared`, which saves reading the files again.
    """
    from gwaudit.analysis.stages.followup import traces
    from gwaudit.analysis.stages.followup.assumptions import setup_record
    from gwaudit.analysis.stages.followup.engine import Engine
    from gwaudit.analysis.stages.followup.run import FollowupRun
    from gwaudit.analysis.stages.followup.scouting import Scouting

    prepared = prepared or check_inputs(spec)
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
