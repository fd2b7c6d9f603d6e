"""The prior with which an analysis is replicated: what its file declares, as the keys that the engine takes."""

from collections.abc import Iterator
from functools import partial
from math import inf, isfinite, pi
from typing import Any

import numpy as np

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.parameters.cosmology import PLANCK15
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.priors.binary import Prior
from gwaudit.analysis.priors.distribution import CONSTRAINT, Distribution
from gwaudit.analysis.priors.joint import STATED_PARTS, JointPrior, Part
from gwaudit.analysis.priors.settings import HEAVIEST, MASS_LIMITS, stated_keys
from gwaudit.analysis.priors.wording import describe_part, form_of
from gwaudit.analysis.sources.run_settings.model import Recorded
from gwaudit.analysis.stages.checks.priors import is_reweighted
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stages.release_check.settings import Chooser, SettingsInUse
from gwaudit.analysis.study.strain import SettingsSpec

_PART_OF_KEY: dict[str, Part] = {
    **dict.fromkeys(("masses", "chirp_mass", "component_mass", *MASS_LIMITS, "mass_ratio"), "masses"),
    **dict.fromkeys(("spins", "spin_magnitude_1", "spin_magnitude_2"), "spins"),
    **dict.fromkeys(("distance", "luminosity_distance"), "distance"),
}
_SPIN_AXES = {f"{name}{body}" for name in ("a_", "tilt_", "cos_tilt_") for body in "12"} | {"spin_1z", "spin_2z"}
# Each angle's form, and the span after which it repeats.
_ANGLES = {
    **dict.fromkeys(("ra", "azimuth", "phase"), ("Uniform", 2 * pi)),
    **dict.fromkeys(("theta_jn", "iota", "zenith"), ("Sine", pi)),
    **{"dec": ("Cosine", pi), "psi": ("Uniform", pi), "cos_theta_jn": ("Uniform", 2.0)},
}
_USUAL_WINDOW = 0.2
_LIGHTEST = 0.01  # stands for no lower limit on a mass
_SAME_HUBBLE = 0.03  # of its value; the density in distance then differs by under a percent across a posterior


def prior_in_use(analysis: Analysis, overrides: list[SettingsSpec]) -> tuple[SettingsInUse, Prior | None]:
    """Its keys are `trigger_time`, and a prior's own after `prior.`. There is no prior if they have obstacles."""
    choose, known = Chooser(overrides), analysis.known_prior
    settings, keys = choose.settings, {}
    declared, usual = dict(_declared_keys(known)), _usual_keys(analysis)
    for key, part in _PART_OF_KEY.items():
        is_assumed = bool(known.assumed & known.only(part).factors.keys())
        found = (
            Recorded(declared[key], "the study's assumed_prior" if is_assumed else "its declared prior")
            if key in declared
            else None
        )
        read = partial(_stated, key)
        is_optional = key in ("chirp_mass", "component_mass", *MASS_LIMITS) and not (found or key in usual)
        if is_optional and not any(map(read, overrides)):
            continue
        keys[key] = choose(f"prior.{key}", None if is_assumed else found, found or usual.get(key), read=read)
        if (
            key in STATED_PARTS
            and keys[key] is None
            and (words := describe_part(known, part))
            and known.coordinates(part)
        ):
            settings.refuse(f"prior.{key}", f"its prior on {part} ({words}) is of no form that the engine has")
    keys["time_window"] = _choose_time(choose, analysis)
    for reason in _unusual_angles(analysis):
        settings.refuse("prior.angles", reason)
    if settings.obstacles:
        return settings, None
    try:
        prior = Prior(chirp_mass=(1.0, 2.0)).changed(**{"chirp_mass": None} | keys)
    except UsageError as error:
        settings.refuse("prior.masses", f"its prior cannot be used: {error}")
        return settings, None
    for part in STATED_PARTS:
        is_own = all(
            key in declared and settings.choices[f"prior.{key}", ""].state != "study"
            for key in keys
            if _PART_OF_KEY.get(key) == part
        )
        if is_own and not _is_whole(prior, known, part):
            what = "limits or a cosmology" if part == "distance" else "limits"
            words = describe_part(known, part)
            settings.refuse(f"prior.{part}", f"its prior on {part} ({words}) has {what} that the engine lacks")
    return settings, None if settings.obstacles else prior


def _usual_keys(analysis: Analysis) -> dict[str, Recorded[Any]]:
    """What a LALInference config implies, for the parts whose form nothing else gives."""
    if not (usual := analysis.stored.settings.usual_prior):
        return {}
    keys: dict[str, Recorded[Any]] = {key: Recorded(value, usual.origin) for key, value in usual.value.items()}
    if "distance" in keys and is_reweighted(analysis):
        keys["distance"] = Recorded("source_frame", "as catalogues reweight it")
    if analysis.is_aligned:  # its usual prior on aligned spins is not the engine's
        keys.pop("spins", None)
    return {
        key: each for key, each in keys.items() if not (key in STATED_PARTS and analysis.known_prior.coordinates(key))
    }


def _stated(key: str, table: SettingsSpec) -> Any:
    keys = stated_keys(table.prior)
    return keys.get(key) or (keys.get("spin_magnitude") if key.startswith("spin_magnitude") else None)


def _ends(known: JointPrior, *names: str) -> tuple[float, float]:
    limits = [each for name, each in known.limits() if name in names]
    return max((each.low for each in limits), default=-inf), min((each.high for each in limits), default=inf)


def _declared_keys(known: JointPrior) -> Iterator[tuple[str, Any]]:
    for part in STATED_PARTS:
        if form := form_of(known, part):
            # A model with aligned spins takes the aligned components of isotropic ones.
            yield part, "isotropic" if form == "aligned" else form
    lightest, heaviest = _ends(known, "mass_2")[0], _ends(known, "mass_1")[1]
    least, most = _ends(known, "mass_ratio")
    ranges = {name: _ends(known, name) for name in ("chirp_mass", "luminosity_distance")}
    is_shared = lightest > 0 and heaviest <= HEAVIEST
    ranges["component_mass"] = implied = (lightest, heaviest) if is_shared else (0.0, inf)
    for name in MASS_LIMITS:
        low, high = _ends(known, name)
        if low > implied[0] or high < implied[1] * (2 if name == "total_mass" else 1):
            ranges[name] = max(low, _LIGHTEST), min(high, HEAVIEST)
    ranges["mass_ratio"] = max(least, lightest / heaviest if lightest > 0 else 0.0), min(most, 1.0)
    ranges["luminosity_distance"] = max(ranges["luminosity_distance"][0], 1e-2), ranges["luminosity_distance"][1]
    yield from ((key, ends) for key, ends in ranges.items() if 0 < ends[0] < ends[1] < inf)
    for body in "12":
        names = (f"a_{body}", f"spin_{body}z", *(("chi_eff",) if form_of(known, "spins") == "uniform_chi_eff" else ()))
        if isfinite(limit := _ends(known, *names)[1]):
            yield f"spin_magnitude_{body}", limit


def _is_whole(prior: Prior, known: JointPrior, part: Part) -> bool:
    """Whether the keys say all that the declared prior does."""
    own = known.only(part)
    if part == "distance":
        hubble = own.factors["luminosity_distance"].cosmology.hubble
        return abs(hubble / PLANCK15.hubble - 1) < _SAME_HUBBLE and not any(
            name != "luminosity_distance" for name, _ in own.constraints
        )
    if part == "spins":
        return all(_spans_its_range(name, each) for name, each in own.limits() if prior.spins == "isotropic")
    if any(name.endswith("_source") and (each.low > 0 or each.high < inf) for name, each in own.limits()):
        return False
    if {"mass_1", "mass_2"} <= own.factors.keys() and _ends(own, "mass_ratio")[1] > 1:
        first, second = own.factors["mass_1"], own.factors["mass_2"]
        # Where two unlike ranges overlap, bodies that may change places have twice the density.
        if first != second and second.high > first.low:
            return False
    levels = np.linspace(0.001, 0.999, 100)
    mass_ratio = prior.mass_ratio[0] + np.ptp(prior.mass_ratio) * levels
    low, high = prior.chirp_mass_range(mass_ratio)
    grid = (low + (high - low) * levels[:, None])[:, low < high], np.tile(mass_ratio[low < high], (len(levels), 1))
    return bool(own.allows(Table({"chirp_mass": grid[0].ravel(), "mass_ratio": grid[1].ravel()})).all())


def _spans_its_range(name: str, each: Distribution) -> bool:
    if name.startswith("phi_"):
        return True
    if name not in _SPIN_AXES:
        return False
    if "tilt" in name:
        return each.is_isotropic
    return (
        each.low <= 0
        if name.startswith("a_")
        else each.kind == CONSTRAINT or (each.low, each.high) == (-each.shape[0], each.shape[0])
    )


def _choose_time(choose: Chooser, analysis: Analysis) -> float | None:
    """A window in one detector's time stands for the same at the geocentre: no posterior comes near its ends."""
    factors, stored = analysis.known_prior.factors, analysis.stored.settings
    name = next((name for name in sorted(factors, reverse=True) if name.endswith("_time")), "")
    middle, width = stored.trigger_time, None
    if name and (declared := factors[name]).kind == "Uniform" and declared.is_bounded:
        middle = Recorded((declared.low + declared.high) / 2, f"the middle of its prior on {name}")
        width = Recorded(round(declared.high - declared.low, 6), "its declared prior")
    seen = Recorded(analysis.gps_time, "its rows' times") if analysis.gps_time else None
    choose("trigger_time", middle or seen)
    window: float = choose(
        "prior.time_window", width, Recorded(_USUAL_WINDOW, "the usual value"), read=lambda table: table.time_window
    )
    return window


def _unusual_angles(analysis: Analysis) -> Iterator[str]:
    table = analysis.posterior
    for name, (kind, period) in _ANGLES.items():
        declared = analysis.known_prior.factors.get(name)
        turns = (declared.high - declared.low) / period if declared and declared.is_bounded else 1.0
        is_fixed = (
            name in ("ra", "dec", "theta_jn") and name in table.stored and table.rows > 1 and not np.ptp(table[name])
        )
        if is_fixed or (declared and (declared.kind != kind or abs(turns - max(round(turns), 1)) > 1e-3)):
            yield f"it fixes or narrows {name}, and the engine takes every direction as equally likely"
