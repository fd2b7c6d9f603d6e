"""Each analysis's settings in words, and whether they differ from the others'."""

import math
import re
from collections.abc import Callable, Mapping
from functools import partial
from operator import eq
from typing import Any

from msgspec import Struct

from gwaudit.analysis.priors.joint import PARTS, JointPrior, Part
from gwaudit.analysis.priors.wording import describe_part, form_of
from gwaudit.analysis.records.settings import LARGEST_LN_LIKELIHOOD, LN_EVIDENCE, PRIOR_ON, UNKNOWN, Setting
from gwaudit.analysis.sources.faults import shorten
from gwaudit.analysis.sources.naming import printable
from gwaudit.analysis.sources.run_settings.model import Recorded, StoredCurve
from gwaudit.analysis.stages.event import Analysis, Event

# A path may hold a user's name.
_PATH = re.compile(r"[^\s=,'\"\[{]*[/\\][^\s,'\"\]}]*")
_LONGEST_VALUE = 400
_SAME_TIME = 1e-3  # s: a segment starts on a sample, within this of the time asked for
_EVIDENCE_SIGMAS = 3


def in_words(value: Any) -> str:
    if isinstance(value, StoredCurve):
        return value.digest[:8]
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={in_words(each)}" for name, each in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.{14 if value > 1e8 else 10}g}" if isinstance(value, float) else str(value)


def _by_detector(values: Mapping[str, Any]) -> str:
    if len(values) > 1 and len(alike := set(map(in_words, values.values()))) == 1:
        return alike.pop()
    return ", ".join(f"{name} {in_words(value)}" for name, value in values.items())


def _agree(first: Any, second: Any) -> bool | None:
    """None where one records more than the other, and they agree on the rest."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        if not all(_agree(first[name], second[name]) for name in first.keys() & second.keys()):
            return False
        return first.keys() == second.keys() or None
    if isinstance(first, StoredCurve):
        return bool(first.digest == second.digest)
    return bool(
        first.lower() == second.lower() if isinstance(first, str) and isinstance(second, str) else first == second
    )


class Aspect(Struct, frozen=True):
    """One row of the table. `agree` gives None where it cannot tell."""

    name: str
    read: Callable[[Analysis], Recorded[Any] | None]
    words: Callable[[Any], str] = in_words
    agree: Callable[[Any, Any], bool | None] = _agree


def _field(name: str) -> Callable[[Analysis], Recorded[Any] | None]:
    return lambda analysis: getattr(analysis.stored.settings, name)


def _waveform(analysis: Analysis) -> Recorded[str] | None:
    stored = analysis.stored
    if not (named := stored.settings.approximant) or stored.waveform == named.value:
        return named
    return Recorded(stored.waveform, f"{named.origin}, with the options or the label")


def _options(analysis: Analysis) -> Recorded[Any] | None:
    settings = analysis.stored.settings
    return settings.waveform_options and Recorded(settings.chosen_options, settings.waveform_options.origin)


def _prior(part: Part, analysis: Analysis) -> Recorded[JointPrior] | None:
    prior = analysis.known_prior.only(part)
    origin = "the stored log prior" if analysis.stored.confirmed_priors else "the declared priors"
    origin = "the study's assumed_prior" if prior.assumed & prior.factors.keys() else origin
    return Recorded(prior, origin) if prior.coordinates(part) else None


def _same_prior(part: Part, first: JointPrior, second: JointPrior) -> bool | None:
    """One form can be spelled in several ways, and an assumed one may leave its range open."""
    if (forms := {form_of(first, part), form_of(second, part)}) != {""} and len(forms) > 1:
        return False
    bounded = first.is_bounded and second.is_bounded
    if set(first.limits()) == set(second.limits()):
        return True if bounded else None
    return False if bounded and first.factors.keys() == second.factors.keys() else None


def _evidence(analysis: Analysis) -> Recorded[tuple[float, float | None, bool]] | None:
    settings = analysis.stored.settings
    found, error = settings.ln_bayes_factor or settings.ln_evidence, settings.ln_evidence_error
    return found and Recorded((found.value, error and error.value, bool(settings.ln_bayes_factor)), found.origin)


def _likelihood(analysis: Analysis) -> Recorded[tuple[float, None, bool]] | None:
    settings = analysis.stored.settings
    found = settings.largest_ln_likelihood_ratio or settings.largest_ln_likelihood
    return found and Recorded((found.value, None, bool(settings.largest_ln_likelihood_ratio)), found.origin)


def _logarithm(given: tuple[float, float | None, bool]) -> str:
    value, error, is_against_noise = given
    number = f"{value:.2f}" if error is None else f"{value:.2f} +- {error:.2f}"
    return f"{number} against noise" if is_against_noise else f"{number} as stored"


def _within_errors(first: tuple[float, float | None, bool], second: tuple[float, float | None, bool]) -> bool | None:
    """Only values against noise share a zero, and only those with errors have a scale to judge by."""
    if not (first[1] and second[1] and first[2] and second[2]):
        return None
    return abs(first[0] - second[0]) <= _EVIDENCE_SIGMAS * math.hypot(first[1], second[1])


def _time(name: str, field: str) -> Aspect:
    return Aspect(name, _field(field), "{:.3f}".format, lambda first, second: abs(first - second) <= _SAME_TIME)


_MODEL = (
    Aspect("waveform", _waveform),
    Aspect("waveform options", _options, lambda options: in_words(options) or "defaults", eq),
    Aspect("f_ref (Hz)", _field("reference_frequency")),
    Aspect("f_start (Hz)", _field("starting_frequency")),
)
_PRIORS = tuple(
    Aspect(PRIOR_ON + part, partial(_prior, part), partial(describe_part, part=part), partial(_same_prior, part))
    for part in PARTS
    if part != "tides"
)
_DATA = (
    Aspect("detectors", _field("detectors")),
    Aspect("channels", _field("channels"), _by_detector),
    Aspect("band starts (Hz)", _field("minimum_frequency"), _by_detector),
    Aspect("band ends (Hz)", _field("maximum_frequency"), _by_detector),
    _time("trigger time", "trigger_time"),
    _time("segment start", "segment_start"),
    Aspect("duration (s)", _field("duration")),
    Aspect("roll-off (s)", _field("roll_off")),
    Aspect("sample rate (Hz)", _field("sample_rate")),
    Aspect("PSD", _field("psds"), _by_detector),
    Aspect("calibration", _field("calibration_model")),
    Aspect("calibration nodes", _field("calibration_nodes")),
    Aspect("envelopes", _field("calibration_envelopes"), _by_detector),
)
_SAMPLING = (
    Aspect("likelihood", _field("likelihood")),
    Aspect("marginalised over", _field("marginalised")),
    Aspect("sky frame", _field("reference_frame")),
    Aspect("time reference", _field("time_reference")),
    Aspect("sampler", _field("sampler")),
    Aspect("sampler options", _field("sampler_options")),
    Aspect("code versions", _field("versions")),
    Aspect(LN_EVIDENCE, _evidence, _logarithm, _within_errors),
    Aspect(LARGEST_LN_LIKELIHOOD, _likelihood, _logarithm, _within_errors),
)
ASPECTS = (*_MODEL, *_PRIORS, *_DATA, *_SAMPLING)


def compare_settings(event: Event) -> list[Setting]:
    """A mixture of analyses has no settings of its own."""
    return [record for aspect in ASPECTS for record in _records(aspect, event.individuals)]


def _records(aspect: Aspect, analyses: list[Analysis]) -> list[Setting]:
    found = {analysis: aspect.read(analysis) for analysis in analyses}
    records = []
    for analysis, own in found.items():
        others = (each for other, each in found.items() if other is not analysis)
        verdicts = {aspect.agree(own.value, each.value) if own and each else None for each in others}
        records.append(
            Setting(
                event=analysis.event,
                source=analysis.source,
                label=analysis.label,
                name=aspect.name,
                value=shorten(without_paths(aspect.words(own.value)), _LONGEST_VALUE) if own else UNKNOWN,
                origin=printable(own.origin) if own else "",
                differs=True if False in verdicts else False if verdicts == {True} else None,
            )
        )
    return records


def without_paths(text: str) -> str:
    return _PATH.sub("(a path)", text[: 2 * _LONGEST_VALUE])
