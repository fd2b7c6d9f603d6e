"""A study's follow-up as problems for the engine, with every check made on the way. Preflight and the run share it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence import injection, waveforms
from gwaudit.analysis.evidence.likelihood import ExactLikelihood
from gwaudit.analysis.evidence.problem import DetectorData, Problem, band_frequencies
from gwaudit.analysis.evidence.restriction import Sources
from gwaudit.analysis.priors.binary import Prior
from gwaudit.analysis.priors.settings import stated_keys
from gwaudit.analysis.records.followup import BASELINE
from gwaudit.analysis.stages.followup import segment
from gwaudit.analysis.stages.followup.notes import Notes
from gwaudit.analysis.stages.followup.questions import forbidden_points, unaskable_hypotheses
from gwaudit.analysis.stages.followup.recordings import Recording
from gwaudit.analysis.stats.seeds import generator
from gwaudit.analysis.study.followup import FollowupSpec, InjectionSpec

if TYPE_CHECKING:  # it brings numba, which preflight does not need
    from gwaudit.analysis.evidence.scout import Scout

_RINGDOWN = 0.1  # seconds after the latest merger time that the taper must leave alone


@dataclass(kw_only=True)
class Prepared(Notes):
    """`spec` has every default filled in. `problems` is by variant, and complete only if no finding fails.

    Until `Scouting` has fitted them, the default PSDs are those from beside the segment, and there is no `scout`.
    """

    spec: FollowupSpec
    recordings: dict[str, Recording] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)
    scout: Scout | None = None

    def cautions(self, variant: str) -> list[str]:
        """The warnings about the files that this variant rests on."""
        used = {detector.name for detector in self.problems[variant].detectors}
        sources = {self.psd_source(name, variant) for name in used} | {self.recordings[name].source for name in used}
        return [
            f"{row.source}: {row.message}"
            for row in self.findings
            if row.status == "warn" and row.source and row.source in sources
        ]

    def psd_source(self, detector: str, variant: str) -> str:
        """Empty for a default PSD."""
        files = self.recordings[detector].psd_files
        file = files.get(variant) or files.get(BASELINE)
        return file.source if file else ""


def prepare(spec: FollowupSpec, duration: float | None = None) -> Prepared:
    """Where the segment follows the signal, it is `duration` long, or shorter if the files serve no more."""
    spec = segment.with_time_window(spec)
    if spec.waveform_options:
        spec = structs.replace(
            spec, waveform=waveforms.full_name(spec.waveform, spec.waveform_options), waveform_options={}
        )
    duration = duration or segment.first_duration(spec)
    while True:
        prepared = _prepare(spec, duration)
        if not (prepared.refusals and segment.follows_signal(spec) and duration > segment.SHORTEST_DURATION):
            return prepared
        duration /= 2


def _prepare(spec: FollowupSpec, duration: float) -> Prepared:
    prepared = Prepared(spec.event, spec=spec)
    if 2 * spec.roll_off >= duration:
        prepared.note("segment", "fail", f"`roll_off` must be less than half of the segment's {duration:g} s")
        return prepared
    spec = prepared.spec = structs.replace(spec, duration=duration)
    priors = _check_settings(prepared)
    notes = Notes(spec.event, findings=prepared.findings)  # `prepared` itself would hold the strain in a cycle
    recordings = prepared.recordings = {name: Recording(notes, spec, name) for name in sorted(spec.detectors)}
    for (one, first), (other, second) in combinations(recordings.items(), 2):
        if first.strain and second.strain and np.array_equal(first.strain.segment, second.strain.segment):
            prepared.note(
                "strain", "fail", f"holds the same strain as {one}'s file; {other} needs its own", second.source
            )
    highest = spec.maximum_frequency or segment.highest_frequency(
        [each.strain.rate for each in recordings.values() if each.strain],
        [end for each in recordings.values() for end in each.psd_ends()],
    )
    try:
        spec = prepared.spec = structs.replace(spec, maximum_frequency=highest)
    except ValueError as error:
        prepared.note("followup_settings", "fail", f"the files serve a band up to {highest:g} Hz, and {error}")
        return prepared
    frequencies = band_frequencies(duration, spec.minimum_frequency, highest)
    data = {name: each.by_variant(frequencies) if len(frequencies) > 1 else {} for name, each in recordings.items()}
    if not prepared.refusals:
        with prepared.checking("followup_settings"):
            _pose_problems(prepared, priors, data)
    return prepared


def _check_settings(prepared: Prepared) -> dict[str, Prior]:
    spec, priors = prepared.spec, {}
    models = [spec.waveform, spec.injection and spec.injection.waveform, *(c.waveform for c in spec.reweight.values())]
    for name in dict.fromkeys(filter(None, models)):
        with prepared.checking("waveform"):
            waveforms.model(name)
    with prepared.checking("segment"):
        _check_trigger(spec)
    for variant, change in ((BASELINE, None), *((name, entry.prior) for name, entry in spec.reweight.items())):
        whose = "the prior" if change is None else f"the prior of reweighting {variant}"
        with prepared.checking("followup_prior", context=whose):
            prior = priors[variant] = Prior.of(spec.prior).changed(**stated_keys(change) if change else {})
            waveform = waveforms.MODELS.get(
                ((change and spec.reweight[variant].waveform) or spec.waveform).partition(" ")[0]
            )
            sources = Sources(prior, not waveform or waveform.precessing, spec.trigger_time)
            for name, cause in forbidden_points(spec, sources):
                prepared.note("point", "fail", f"{whose} forbids point {name}: {cause}")
            for fault in () if change else unaskable_hypotheses(spec, sources):
                prepared.note("hypothesis", "fail", fault)
        if prepared.refusals and change is None:
            break  # its reweightings would only repeat it
    if spec.map and BASELINE in priors:
        with prepared.checking("map"):
            _check_map(spec, priors[BASELINE])
    return priors


def _check_trigger(spec: FollowupSpec) -> None:
    assert spec.duration and spec.prior.time_window
    taper, reach = 0.0 if spec.injection else spec.roll_off, spec.prior.time_window / 2
    first, last = spec.start + taper + reach, spec.start + spec.duration - taper - reach - _RINGDOWN
    if not first < spec.trigger_time < last:
        raise UsageError(
            f"the segment from GPS {spec.start:.3f} to {spec.start + spec.duration:.3f} does not hold the merger at "
            f"{spec.trigger_time:.3f}, with its time window and ringdown, clear of the taper"
        )


def _check_map(spec: FollowupSpec, prior: Prior) -> None:
    from gwaudit.analysis.evidence.plane import allowed_ranges  # it brings numba, which nothing else here needs

    assert spec.map
    spans = allowed_ranges(prior, spec.map.mass_ratio, spec.map.chi_eff)
    for name, region in spec.regions.items():
        for wanted, (low, high) in zip((region.mass_ratio, region.chi_eff), spans, strict=True):
            if wanted and (wanted[1] <= low or wanted[0] >= high):
                raise UsageError(f"region {name} lies outside the part of the map that the prior allows")


def _pose_problems(prepared: Prepared, priors: dict[str, Prior], data: Mapping[str, dict[str, DetectorData]]) -> None:
    """`data` is by detector, then by variant."""
    spec = prepared.spec
    assert spec.duration and spec.maximum_frequency
    baseline = Problem(
        detectors=tuple(own[BASELINE] for own in data.values() if own),
        segment_start=spec.start,
        duration=spec.duration,
        trigger_time=spec.trigger_time,
        minimum_frequency=spec.minimum_frequency,
        maximum_frequency=spec.maximum_frequency,
        prior=priors[BASELINE],
        waveform=spec.waveform,
        reference_frequency=spec.reference_frequency,
    )
    if spec.injection:
        baseline = _simulate(prepared, baseline, spec.injection)
    prepared.problems[BASELINE] = baseline
    for variant, change in spec.reweight.items():
        kept = (old for old in baseline.detectors if old.name in spec.detectors_in(variant))
        detectors = tuple(replace(old, psd=data[old.name][variant].psd) for old in kept)
        waveform = change.waveform or spec.waveform
        prepared.problems[variant] = replace(baseline, detectors=detectors, prior=priors[variant], waveform=waveform)


def _simulate(prepared: Prepared, problem: Problem, spec: InjectionSpec) -> Problem:
    parameters = structs.asdict(spec) | {"geocent_time": spec.geocent_time or problem.trigger_time}
    if spec.chi_eff is not None:
        magnitude, tilt = abs(spec.chi_eff), 0.0 if spec.chi_eff >= 0 else np.pi
        parameters |= {"a_1": magnitude, "a_2": magnitude, "tilt_1": tilt, "tilt_2": tilt}
    random = generator(spec.seed, "injection noise") if spec.noise == "gaussian" else None
    injected = injection.inject(replace(problem, waveform=spec.waveform or problem.waveform), parameters, random)
    snr = ExactLikelihood(injected).optimal_snr(parameters)
    prepared.note("injection", "pass", f"a simulated signal of network SNR {snr:.1f} in {spec.noise} noise")
    return replace(injected, waveform=problem.waveform)
