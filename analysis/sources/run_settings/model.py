"""What a file records about how an analysis was run. A setting that it does not record is None."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import final

type Parsed = bool | int | float | str | list[Parsed] | dict[str, Parsed] | None

# Bilby records these whether or not anyone chose them.
_USUAL_OPTIONS = {"pn_spin_order": -1, "pn_tidal_order": -1, "pn_phase_order": -1, "pn_amplitude_order": 0}
_PHENOM_XP = re.compile(r"IMRPhenomXP(HM|_NRTidalv\d)?", re.I)
_SPIN_TAYLOR = re.compile(r"spin[-_ ]?taylor|XPHM[-_]?ST(?![a-z])", re.I)
_SPIN_TAYLOR_VERSION, _USUAL_VERSIONS = 320, (223, 300)


@final
@dataclass(frozen=True)
class Recorded[Kept]:
    """`origin` is its place in the file, or the places that it follows from."""

    value: Kept
    origin: str

    def then[Changed](self, change: Callable[[Kept], Changed | None]) -> Recorded[Changed] | None:
        value = change(self.value)
        return None if value is None else Recorded(value, self.origin)


@dataclass(frozen=True)
class StoredCurve:
    """A PSD or a calibration envelope that is still in its file. `curves.load_curve` reads it."""

    place: tuple[str, ...]
    digest: str


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """Frequencies are in Hz, and times in GPS seconds. Each detector's values are under its name."""

    # LALSimulation's name, which `model_name` completes. The options are under Bilby's names.
    approximant: Recorded[str] | None = None
    waveform_options: Recorded[dict[str, Parsed]] | None = None
    reference_frequency: Recorded[float] | None = None
    starting_frequency: Recorded[float] | None = None
    # Where the waveform ends, which may be above the band. Several models take their time and phase from it.
    final_frequency: Recorded[float] | None = None
    # Bilby's function and class that call the model.
    source_model: Recorded[str] | None = None
    waveform_generator: Recorded[str] | None = None

    detectors: Recorded[tuple[str, ...]] | None = None
    channels: Recorded[dict[str, str]] | None = None
    # True if a signal was added to the strain, or the noise was simulated.
    simulated: Recorded[bool] | None = None
    minimum_frequency: Recorded[dict[str, float]] | None = None
    maximum_frequency: Recorded[dict[str, float]] | None = None
    trigger_time: Recorded[float] | None = None
    segment_start: Recorded[float] | None = None
    duration: Recorded[float] | None = None
    roll_off: Recorded[float] | None = None
    sample_rate: Recorded[float] | None = None
    psds: Recorded[dict[str, StoredCurve]] | None = None

    # "CubicSpline", another of Bilby's names, or "none".
    calibration_model: Recorded[str] | None = None
    calibration_nodes: Recorded[float] | None = None
    # Whether the envelopes correct the "data" or the "template".
    calibration_convention: Recorded[Parsed] | None = None
    calibration_envelopes: Recorded[dict[str, StoredCurve]] | None = None

    likelihood: Recorded[str] | None = None
    # Among calibration, distance, phase, polarization and time. A stored ln L is then not the row's own.
    marginalised: Recorded[tuple[str, ...]] | None = None
    jitter_time: Recorded[bool] | None = None
    reference_frame: Recorded[str] | None = None
    time_reference: Recorded[str] | None = None

    # A study's prior keys, where a config gives bounds and leaves the forms to its code. The rows may be reweighted.
    usual_prior: Recorded[dict[str, str | float | tuple[float, float]]] | None = None

    sampler: Recorded[str] | None = None
    sampler_options: Recorded[dict[str, Parsed]] | None = None
    versions: Recorded[dict[str, str]] | None = None

    # ln Z as stored, the same against Gaussian noise, and the error of either.
    ln_evidence: Recorded[float] | None = None
    ln_bayes_factor: Recorded[float] | None = None
    ln_evidence_error: Recorded[float] | None = None
    ln_noise_evidence: Recorded[float] | None = None
    # Among the rows: as stored, and against Gaussian noise.
    largest_ln_likelihood: Recorded[float] | None = None
    largest_ln_likelihood_ratio: Recorded[float] | None = None

    def completed_by(self, other: RunSettings) -> RunSettings:
        return RunSettings(**{name: value or getattr(other, name) for name, value in vars(self).items()})

    @property
    def chosen_options(self) -> dict[str, Parsed]:
        """The waveform's options, less those at Bilby's defaults."""
        options = self.waveform_options.value if self.waveform_options else {}
        return {name: value for name, value in sorted(options.items()) if value != _USUAL_OPTIONS.get(name)}


def model_name(approximant: str, options: Mapping[str, Parsed], label: str = "") -> str:
    """A waveform model's full name. The IMRPhenomXP family's precession version makes another model of it."""
    if not _PHENOM_XP.fullmatch(approximant):
        return approximant
    version = next((value for name, value in options.items() if name.lower() == "phenomxprecversion"), None)
    if version == _SPIN_TAYLOR_VERSION or (version is None and _SPIN_TAYLOR.search(label)):
        return f"{approximant}-SpinTaylor"
    return approximant if version in (None, *_USUAL_VERSIONS) else f"{approximant} (PhenomXPrecVersion={version})"


def against_noise(stored: Recorded[float] | None, noise: Recorded[float] | None) -> Recorded[float] | None:
    """A ln L or ln Z less that of noise, which samplers may or may not have subtracted already.

    The noise term is thousands or more, so the wrong reading is either far below zero or far above the right one.
    """
    if not stored or not noise:
        return None
    subtracted = Recorded(stored.value - noise.value, f"{stored.origin} less {noise.origin}")
    return min((each for each in (stored, subtracted) if each.value > -100), key=lambda each: each.value, default=None)
