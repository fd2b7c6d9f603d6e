"""The order of rows: failures; then masses, spins and distance by size; last times, phases and SNRs."""

from collections.abc import Hashable, Iterable

from msgspec import Struct

from gwaudit.analysis.parameters.catalogue import PARAMETERS, describe
from gwaudit.analysis.records.audit import Divergence, Identity, InformationGain, Kind, Published, Summary
from gwaudit.analysis.records.base import PRIMARY_BINS, SEVERITY, Judged, OfPair
from gwaudit.analysis.records.comparison import Difference, ResolvedInformation
from gwaudit.analysis.records.results import Results

InBits = InformationGain | Divergence | ResolvedInformation | Difference
_CATALOGUE_ORDER = {name: position for position, name in enumerate(PARAMETERS)}
_UNKNOWN_TIER = 3
# Each stands for the first of its names that an event has.
_KEY_PARAMETERS = (
    ("mass_1_source", "mass_1"),
    ("mass_2_source", "mass_2"),
    ("chirp_mass_source", "chirp_mass"),
    ("mass_ratio",),
    ("chi_eff", "chi_eff_infinity"),
    ("chi_p", "chi_p_infinity"),
    ("a_1",),
    ("luminosity_distance",),
    ("lambda_tilde",),
    ("theta_jn", "iota"),
    ("a_2",),
    ("total_mass_source", "total_mass"),
    ("redshift",),
    ("final_mass_source", "final_mass"),
    ("final_spin",),
)


class Sweep[Measured: (InformationGain, Divergence)](Struct, frozen=True):
    """One KL or JS row: its records at 20, 40 and 80 bins."""

    by_bins: dict[int, Measured]

    @property
    def primary(self) -> Measured:
        return self.by_bins.get(PRIMARY_BINS) or next(iter(self.by_bins.values()))

    def at(self, bins: int) -> Measured | None:
        return self.by_bins.get(bins)

    def value(self, bins: int = PRIMARY_BINS) -> float | None:
        record = self.at(bins)
        return None if record is None else size_of(record)

    @property
    def judged(self) -> Measured:
        """The record to take the row's status from: the primary one, unless another bin count fares worse."""
        worst = max(self.by_bins, key=lambda bins: (SEVERITY[self.by_bins[bins].status], bins == PRIMARY_BINS))
        return self.by_bins[worst]

    def cause(self, bins: int = PRIMARY_BINS) -> str:
        """Why the row has its status, naming the bin count where that is not the one on show."""
        shown, judged = self.at(bins), self.judged
        if shown and shown.status == judged.status:
            return shown.message
        return judged.message and f"at {judged.bins} bins: {judged.message}"


def size_of(record: InBits) -> float | None:
    return record.kl_bits if isinstance(record, InformationGain | ResolvedInformation) else record.js_bits


def tier(parameter: str) -> int:
    known = describe(parameter)
    return known.tier if known else _UNKNOWN_TIER


def group_of(parameter: str) -> str:
    """The name shared by parameters that say nearly the same thing."""
    known = describe(parameter)
    return (known.group if known else "") or parameter


def parameter_key(parameter: str) -> tuple[int, int, str]:
    """The order of parameters where no size ranks them."""
    return tier(parameter), _CATALOGUE_ORDER.get(parameter, len(_CATALOGUE_ORDER)), parameter


def ordered[Each: Judged](records: Iterable[Each]) -> list[Each]:
    """Failures, warnings, passes and skips in turn; findings otherwise stay in the order they were made."""

    def key(record: Each) -> tuple[int, tuple[int, int, str]]:
        by_parameter = isinstance(record, Identity | Summary | Published)
        parameter = parameter_key(getattr(record, "parameter", "") if by_parameter else "")
        severity = SEVERITY[record.status]
        if isinstance(record, Summary) and record.status == "warn":
            severity = SEVERITY["pass"]  # a summary is looked up by its parameter
        return -severity, parameter

    return sorted(records, key=key)


def information_rows(results: Results) -> list[Sweep[InformationGain]]:
    return _sweeps(results.information_gain)


def divergence_rows(results: Results, kind: Kind = "posterior") -> list[Sweep[Divergence]]:
    return _sweeps(row for row in results.divergence if row.kind == kind)


def subject_of(row: InBits) -> tuple[str, ...]:
    """The analysis or the pair, and then the parameter."""
    if isinstance(row, OfPair):
        return row.source_a, row.label_a, row.source_b, row.label_b, row.parameter
    return row.source, row.label, row.parameter


def sweep_key(row: InformationGain | Divergence) -> Hashable:
    """What a value's records at the three bin counts have in common."""
    if isinstance(row, InformationGain):
        return row.event, row.source, row.label, row.parameter
    return row.event, row.source_a, row.label_a, row.source_b, row.label_b, row.parameter, row.kind


def _sweeps[Measured: (InformationGain, Divergence)](records: Iterable[Measured]) -> list[Sweep[Measured]]:
    rows: dict[Hashable, dict[int, Measured]] = {}
    for record in records:
        rows.setdefault(sweep_key(record), {})[record.bins] = record
    return sorted((Sweep(by_bins) for by_bins in rows.values()), key=lambda sweep: size_key(sweep.primary))


def size_key(record: InBits) -> tuple[bool, bool, int, float, tuple[int, int, str]]:
    size = size_of(record)
    return record.status != "fail", size is None, tier(record.parameter), -(size or 0), parameter_key(record.parameter)


def key_parameters(names: Iterable[str], limit: int) -> list[str]:
    """Of these, the ones that a paper would list; all of them, if they are no more than `limit`."""
    present = set(names)
    usual = [next((name for name in choices if name in present), "") for choices in _KEY_PARAMETERS]
    chosen = list(filter(None, usual))
    rest = sorted(present.difference(chosen), key=parameter_key)
    return (chosen if chosen and len(present) > limit else chosen + rest)[:limit]
