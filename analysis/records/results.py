"""All result tables together, and their JSON form."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import compress
from typing import Annotated, Any, Self, get_args, get_origin, get_type_hints

import msgspec

from gwaudit.analysis.records import audit, comparison, followup, noise, queries, sky
from gwaudit.analysis.records.base import Judged, Record, Stage, Status, worst
from gwaudit.analysis.records.replay import ExplanationStep, Replay, ReplicaSamples, Replication, SettingInUse
from gwaudit.analysis.records.settings import Setting

SCHEMA_VERSION = 1
_STAGE_OF_COMPARISON: dict[str, Stage] = {
    "summary": "verify",
    "information": "information",
    "divergence": "divergence",
    "resolved": "information",
}


class Results(msgspec.Struct, kw_only=True):
    """Every field is a table, marked with the stage that fills it unless its records say so themselves.

    The pipeline fills them in an order that depends on nothing but the inputs' content.
    """

    stages: list[audit.StageRun] = []
    inputs: Annotated[list[audit.InputFile], "preflight"] = []
    analyses: Annotated[list[audit.AnalysisRecord], "preflight"] = []
    settings: Annotated[list[Setting], "preflight"] = []
    findings: list[audit.Finding] = []
    identities: Annotated[list[audit.Identity], "verify"] = []
    summaries: Annotated[list[audit.Summary], "verify"] = []
    published: Annotated[list[audit.Published], "verify"] = []
    sky_areas: Annotated[list[sky.SkyArea], "verify"] = []
    sky_overlaps: Annotated[list[sky.SkyOverlap], "verify"] = []
    information_gain: Annotated[list[audit.InformationGain], "information"] = []
    divergence: Annotated[list[audit.Divergence], "divergence"] = []
    rows_kept: Annotated[list[comparison.RowsKept], "preflight"] = []
    resolved_information: Annotated[list[comparison.ResolvedInformation], "information"] = []
    differences: Annotated[list[comparison.Difference], "divergence"] = []
    joint_differences: Annotated[list[comparison.JointDifference], "divergence"] = []
    prior_comparisons: Annotated[list[comparison.PriorComparison], "divergence"] = []
    histograms: list[audit.Histogram] = []
    replay: Annotated[list[Replay], "followup"] = []
    replication: Annotated[list[Replication], "followup"] = []
    replica_samples: Annotated[list[ReplicaSamples], "followup"] = []
    explanations: Annotated[list[ExplanationStep], "followup"] = []
    settings_in_use: Annotated[list[SettingInUse], "followup"] = []
    followup_setup: Annotated[list[followup.FollowupSetup], "followup"] = []
    evidence: Annotated[list[followup.Evidence], "followup"] = []
    odds: Annotated[list[followup.Odds], "followup"] = []
    odds_origin: Annotated[list[noise.OddsOrigin], "followup"] = []
    noise_bands: Annotated[list[noise.NoiseBand], "followup"] = []
    glitches: Annotated[list[noise.Glitch], "followup"] = []
    reconstructions: Annotated[list[noise.Reconstruction], "followup"] = []
    noise_spectra: Annotated[list[noise.NoiseSpectrum], "followup"] = []
    spectrograms: Annotated[list[noise.Spectrogram], "followup"] = []
    hypotheses: Annotated[list[followup.Hypothesis], "followup"] = []
    kde_odds: Annotated[list[followup.KdeOdds], "followup"] = []
    evidence_map: Annotated[list[followup.EvidenceCell], "followup"] = []
    regions: Annotated[list[followup.Region], "followup"] = []
    region_odds: Annotated[list[followup.RegionOdds], "followup"] = []
    map_audit: Annotated[list[followup.MapAudit], "followup"] = []
    map_weights: Annotated[list[followup.MapWeight], "followup"] = []
    point_samples: Annotated[list[followup.PointSamples], "followup"] = []
    densities: Annotated[list[queries.Density], "followup"] = []

    def tables(self) -> dict[str, list[Any]]:
        return msgspec.structs.asdict(self)

    def records(self) -> Iterator[Record]:
        for table in self.tables().values():
            yield from table

    def extend(self, other: Self) -> None:
        theirs = msgspec.structs.astuple(other)
        for own, table in compress(zip(msgspec.structs.astuple(self), theirs, strict=True), theirs):
            own.extend(table)

    def grouped(self, key: Callable[[Record], str]) -> dict[str, Self]:
        """Each record goes with the others of its key, in the same table and order."""
        groups: defaultdict[str, Self] = defaultdict(type(self))
        for name, table in self.tables().items():
            for record in table:
                getattr(groups[key(record)], name).append(record)
        return dict(groups)

    def select(self, event: str | None = None, stage: Stage | None = None) -> Self:
        def wanted(record: Record) -> bool:
            return event in (None, record.event) and (stage is None or stage_of(record) == stage)

        return type(self)(**{name: list(filter(wanted, table)) for name, table in self.tables().items()})

    def events(self) -> list[str]:
        return sorted({record.event for record in self.records()})

    def status(self) -> Status:
        return worst(record.status for record in self.records() if isinstance(record, Judged) and record.counts)


_STAGE_OF_TYPE: dict[type[Record], Stage] = {
    get_args(get_args(table)[0])[0]: get_args(table)[1]
    for table in get_type_hints(Results, include_extras=True).values()
    if get_origin(table) is Annotated
}


def stage_of(record: Record) -> Stage:
    if isinstance(record, audit.Finding | audit.StageRun):
        return record.stage
    if audit.FROM_STRAIN in (getattr(record, "source", ""), getattr(record, "source_b", "")):
        return "followup"
    if isinstance(record, audit.Histogram):
        return _STAGE_OF_COMPARISON[record.comparison]
    if type(record) not in _STAGE_OF_TYPE:
        raise TypeError(f"{type(record).__name__} is not registered: give it a field of Results, marked with its stage")
    return _STAGE_OF_TYPE[type(record)]
