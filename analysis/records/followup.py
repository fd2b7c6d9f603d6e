"""The tables of the deep follow-up."""

from gwaudit.analysis.records.base import Judged, Record


class Evidence(Judged, frozen=True, kw_only=True):
    variant: str = "baseline"
    point: str
    mass_ratio: float
    chi_eff: float
    ln_evidence: float | None = None
    ln_evidence_error: float | None = None
    effective_samples: float | None = None


class Odds(Judged, frozen=True, kw_only=True):
    variant: str = "baseline"
    point_a: str
    point_b: str
    bayes_factor: float | None = None
    bayes_factor_error: float | None = None
    prior_odds: float | None = None
    posterior_odds: float | None = None
    posterior_odds_error: float | None = None
    verdict: str | None = None


class KdeOdds(Judged, frozen=True, kw_only=True):
    source: str
    label: str
    point_a: str
    point_b: str
    odds: float | None = None
    odds_error: float | None = None


class EvidenceCell(Record, frozen=True, kw_only=True):
    mass_ratio: float
    chi_eff: float
    ln_evidence: float | None = None
    ln_evidence_error: float | None = None
    posterior_density: float | None = None


class PointSamples(Record, frozen=True, kw_only=True):
    """One parameter's equally weighted posterior samples at a point; rows align across parameters."""

    point: str
    parameter: str
    values: tuple[float, ...]
