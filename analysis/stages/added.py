"""A posterior that the engine made, as one more analysis of its event: summarised, measured and compared."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from math import pi

import numpy as np
from msgspec import structs

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.parameters.cosmology import PLANCK15
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.priors.binary import Prior
from gwaudit.analysis.priors.distribution import Distribution
from gwaudit.analysis.priors.joint import JointPrior
from gwaudit.analysis.priors.settings import PriorSpec, stated_keys
from gwaudit.analysis.priors.stated import from_keys
from gwaudit.analysis.records.audit import FROM_STRAIN, Published, Role
from gwaudit.analysis.records.followup import FREE, PointSamples
from gwaudit.analysis.records.replay import ReplicaSamples
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.sources.model import Samples, StoredAnalysis
from gwaudit.analysis.stages.densities import densities
from gwaudit.analysis.stages.differences import differences
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stages.information import information_steps
from gwaudit.analysis.stages.preflight import analysis_record
from gwaudit.analysis.stages.published import check_published
from gwaudit.analysis.stages.release_check.prior import prior_in_use
from gwaudit.analysis.stages.release_check.settings import overrides_of
from gwaudit.analysis.stages.resolved import resolved_information
from gwaudit.analysis.stages.selection import select
from gwaudit.analysis.stages.sky import fit_sky, locate
from gwaudit.analysis.stages.summaries import summarise
from gwaudit.analysis.stats.intervals import SIGMAS_IN_INTERVAL
from gwaudit.analysis.stats.seeds import generator
from gwaudit.analysis.study.followup import FollowupSpec
from gwaudit.analysis.study.lineup import arranged
from gwaudit.analysis.study.printed import parse_printed

_ISOTROPIC = {
    "ra": Distribution("Uniform", 0, 2 * pi),
    "dec": Distribution("Cosine", -pi / 2, pi / 2),
    "theta_jn": Distribution("Sine", 0, pi),
    "psi": Distribution("Uniform", 0, pi),
    "phase": Distribution("Uniform", 0, 2 * pi),
}
_AZIMUTHS = dict.fromkeys(("phi_12", "phi_jl"), Distribution("Uniform", 0, 2 * pi))
_LARGEST_SHIFT = 1.0  # published standard deviations; other noise spectra and waveforms move a median by less


def engine_analysis(
    event: Event,
    label: str,
    role: Role,
    samples: Mapping[str, Floats],
    prior: PriorSpec,
    waveform: str,
    reference: float,
) -> Analysis:
    """`samples` are equally weighted, with spins at the `reference` frequency."""
    stored = StoredAnalysis(label, Samples(dict(samples)), approximant=waveform, reference_frequency=reference)
    table = Table(samples, None, PLANCK15)
    analysis = Analysis(event.name, FROM_STRAIN, label, role, table, None, stored, "gwaudit", "", stream=label)
    stated = from_keys(stated_keys(prior))
    known = JointPrior(
        {**stated.factors, **_ISOTROPIC, **({} if analysis.is_aligned else _AZIMUTHS)}, stated.constraints
    )
    known = known.of_aligned_components() if analysis.is_aligned else known
    drawn = known.draws(PLANCK15, generator(event.study.seed, event.name, label, "prior"))[0]
    return replace(analysis, known_prior=known, prior=drawn if drawn.rows else None)


def audit_added(event: Event, added: Analysis, verified: Results) -> Results:
    """The records that name it. The study's `where` and `common_prior` apply to it as to the others."""
    whole = replace(event, analyses=[added])
    alone, selection = select(whole)
    results = Results(analyses=arranged([analysis_record(added)], event.study.show), rows_kept=selection.rows_kept)
    results.findings += (structs.replace(row, stage="followup") for row in selection.findings if row.label)
    results.published += _published(whole)
    for analysis in alone.analyses:
        results.extend(summarise(alone))
        results.extend(locate(alone, {analysis: fit_sky(alone, analysis)}, {analysis: {}}))
        results.extend(resolved_information(alone, analysis, Results()))
        for step in information_steps(alone, Results()):
            results.extend(step())
        # The study's `within` is a demand on the releases, which were made under other settings.
        study = structs.replace(event.study, within=None)
        for other in event.individuals:
            if not other.is_another_merger(analysis):
                results.extend(differences(replace(event, study=study, analyses=[other, analysis]), verified))
    return results


def free_analysis(event: Event, spec: FollowupSpec | None, rows: Iterable[PointSamples]) -> Analysis | None:
    samples = {row.parameter: np.array(row.values) for row in rows if (row.event, row.point) == (event.name, FREE)}
    if not (spec and spec.free and samples):
        return None
    prior = Prior.of(spec.prior)
    return engine_analysis(event, FREE, "individual", samples, prior, spec.waveform, spec.reference_frequency)


def replica_of(event: Event, analysis: Analysis, rows: Iterable[ReplicaSamples]) -> Analysis | None:
    own = [row for row in rows if (row.event, row.source, row.label) == (event.name, analysis.source, analysis.label)]
    if not own or not (prior := prior_in_use(analysis, overrides_of(analysis, event.study.settings))[1]):
        return None
    samples, first = {row.parameter: np.array(row.values) for row in own}, own[0]
    return engine_analysis(event, first.replica, "replica", samples, prior, first.waveform, first.reference_frequency)


def audit_free_run(event: Event, spec: FollowupSpec, followed_up: Results, verified: Results) -> Results:
    if not (free := free_analysis(event, spec, followed_up.point_samples)):
        return Results()
    results = audit_added(event, free, verified)
    results.densities += densities(select(replace(event, analyses=[free]))[0], "mass_ratio", "chi_eff")
    return results


def _published(event: Event) -> Iterator[Published]:
    """Another run cannot give the printed digits, so its median is held against the printed interval."""
    for row in check_published(event).published:
        if row.source != FROM_STRAIN or not row.computed or len(printed := parse_printed(row.printed).values) < 3:
            continue
        width = float(abs(printed[1]) + abs(printed[2])) / SIGMAS_IN_INTERVAL
        if (parameter := describe(row.parameter)) and parameter.family == "snr":
            message = "not compared: an SNR scales with the PSD, and catalogues' PSDs carry their taper's factor"
            yield structs.replace(row, status="skip", message=message, within_sampling_error=False)
        elif width > 0:
            shift = float(abs(parse_printed(row.computed).values[0] - printed[0])) / width
            message = f"an independent run, whose median is {shift:.1f} published standard deviations away"
            status = "pass" if shift <= _LARGEST_SHIFT else "warn"
            yield structs.replace(row, status=status, message=message, within_sampling_error=False)
