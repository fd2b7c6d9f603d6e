"""From the study's sections to the engine's prior and injection parameters."""

from math import pi

from msgspec.structs import asdict

from gwaudit.analysis.evidence.priors import Prior
from gwaudit.analysis.study.followup import DEFAULT_CHIRP_MASS, InjectionSpec, PriorChange, PriorSpec


def prior_of(spec: PriorSpec, change: PriorChange | None = None) -> Prior:
    fields = asdict(spec)
    if spec.chirp_mass is None and spec.component_mass is None:
        fields["chirp_mass"] = DEFAULT_CHIRP_MASS
    if change is not None:
        fields |= {name: value for name, value in asdict(change).items() if value is not None}
    return Prior(**fields)


def injection_parameters(spec: InjectionSpec, trigger_time: float) -> dict[str, float]:
    parameters = {name: value for name, value in asdict(spec).items() if name not in ("waveform", "noise", "seed")}
    parameters["geocent_time"] = spec.geocent_time or trigger_time
    if (chi_eff := parameters.pop("chi_eff")) is not None:
        tilt = 0.0 if chi_eff >= 0 else pi
        parameters |= {"a_1": abs(chi_eff), "a_2": abs(chi_eff), "tilt_1": tilt, "tilt_2": tilt}
    return parameters
