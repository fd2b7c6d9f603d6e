"""What each standard parameter means: unit, frame, spin epoch and physical range. Names are PESummary's."""

import re
from collections.abc import Iterator
from functools import cache
from math import inf, pi
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Family = Literal["mass", "spin", "distance", "tidal", "remnant", "orientation", "sky", "time", "phase", "snr"]
# Name suffix of each spin epoch, and what it is called.
EPOCHS = {
    "": "reference frequency",
    "_infinity": "infinity",
    "_infinity_only_prec_avg": "infinity, precession-averaged only",
    "_evolved": "ISCO",
}
SOLAR_MASSES = "Msun"
_EPOCH_TEX = {"": "", "_infinity": r"^{\infty}", "_infinity_only_prec_avg": r"^{\infty,\mathrm{pa}}"}
_TIERS: dict[Family, int] = {"mass": 0, "spin": 0, "distance": 0, "time": 2, "phase": 2, "snr": 2}
_DETECTOR_COLUMN = re.compile(
    r"(?P<where>[A-Z]\d|network)_(?P<what>time|optimal_snr|matched_filter_(snr|abs_snr|snr_abs|snr_angle)|"
    r"precessing_snr|\d\d_multipole_snr)"
)


class Parameter(Struct, frozen=True):
    name: str
    tex: str
    family: Family
    unit: str = ""
    low: float = -inf
    high: float = inf
    period: float | None = None
    frame: Literal["", "detector", "source"] = ""
    # The suffix of the spin epoch, for quantities that change as the spins precess.
    epoch: str | None = None
    # Parameters that say nearly the same thing share a group; it is named after its plainest member.
    group: str = ""
    # Its zero point is a choice of the waveform model, so that models can differ without disagreeing.
    conventional: bool = False

    @property
    def tier(self) -> int:
        """0 for masses, spins and distance; 2 for times, phases and SNRs; 1 for the rest."""
        return _TIERS.get(self.family, 1)

    @property
    def positive(self) -> bool:
        """Masses and distances cannot take their `low` of 0."""
        return bool(self.frame) or self.family in ("mass", "distance")


def _angle(name: str, tex: str, family: Family, period: float = 2 * pi, *, epoch: str | None = None) -> Parameter:
    return Parameter(name, tex, family, "rad", period=period, epoch=epoch, conventional=family == "phase")


def _masses() -> Iterator[Parameter]:
    masses: tuple[tuple[str, str, Family], ...] = (
        ("mass_1", "m_1", "mass"),
        ("mass_2", "m_2", "mass"),
        ("chirp_mass", r"\mathcal{M}", "mass"),
        ("total_mass", "M", "mass"),
        ("final_mass", "M_f", "remnant"),
    )
    for name, tex, family in masses:
        detector = Parameter(name, tex + r"^{\mathrm{det}}", family, SOLAR_MASSES, 0, frame="detector", group=name)
        yield detector
        yield replace(detector, name=f"{name}_source", tex=tex + r"^{\mathrm{src}}", frame="source")
    yield Parameter("mass_ratio", "q", "mass", "", 0, 1, group="mass_ratio")
    yield Parameter("inverted_mass_ratio", "1/q", "mass", "", 1, group="mass_ratio")
    yield Parameter("symmetric_mass_ratio", r"\eta", "mass", "", 0, 0.25, group="mass_ratio")


def _spins() -> Iterator[Parameter]:
    for epoch in EPOCHS:
        mark = _EPOCH_TEX.get(epoch, r"^{\mathrm{ISCO}}")
        directions = [("chi_eff", r"\chi_{\mathrm{eff}}", "", -1.0, 1.0, "chi_eff")]
        directions.append(("chi_p", r"\chi_{\mathrm{p}}", "", 0.0, 1.0, "chi_p"))
        for body in "12":
            directions += [
                (f"tilt_{body}", rf"\theta_{body}", "rad", 0.0, pi, f"tilt_{body}"),
                (f"cos_tilt_{body}", rf"\cos\theta_{body}", "", -1.0, 1.0, f"tilt_{body}"),
                (f"spin_{body}z", rf"\chi_{{{body}z}}", "", -1.0, 1.0, f"spin_{body}z"),
                (
                    f"chi_{body}_in_plane",
                    rf"\chi_{{{body}\perp}}",
                    "",
                    0.0,
                    1.0,
                    "chi_p" if body == "1" else "chi_2_in_plane",
                ),
            ]
        for name, tex, unit, low, high, group in directions:
            yield Parameter(name + epoch, tex + mark, "spin", unit, low, high, epoch=epoch, group=group)
    for body in "12":
        yield Parameter(f"a_{body}", f"a_{body}", "spin", "", 0, 1)
        yield _angle(f"phi_{body}", rf"\phi_{body}", "phase", epoch="")
        for axis in "xy":
            tex = rf"\chi_{{{body}{axis}}}"
            yield Parameter(f"spin_{body}{axis}", tex, "phase", "", -1, 1, epoch="", conventional=True)
    yield Parameter("chi_p_2spin", r"\chi_{\mathrm{p}}^{\mathrm{2spin}}", "spin", "", 0, epoch="", group="chi_p")
    yield Parameter("beta", r"\beta", "orientation", "rad", 0, pi, epoch="")
    yield _angle("phi_12", r"\phi_{12}", "orientation", epoch="")
    yield _angle("phi_12_evolved", r"\phi_{12}^{\mathrm{ISCO}}", "orientation", epoch="_evolved")
    yield _angle("phi_jl", r"\phi_{JL}", "phase", epoch="")


def _extrinsics() -> Iterator[Parameter]:
    distance = "luminosity_distance"
    yield Parameter(distance, "d_L", "distance", "Mpc", 0, group=distance)
    yield Parameter("comoving_distance", "d_C", "distance", "Mpc", 0, group=distance)
    yield Parameter("comoving_volume", "V_C", "distance", "Mpc3", 0, group=distance)
    yield Parameter("redshift", "z", "distance", "", 0, group=distance)
    for name, tex, epoch in (("theta_jn", r"\theta_{JN}", None), ("iota", r"\iota", "")):
        yield Parameter(name, tex, "orientation", "rad", 0, pi, epoch=epoch, group="theta_jn")
        yield Parameter(f"cos_{name}", rf"\cos{tex}", "orientation", "", -1, 1, epoch=epoch, group="theta_jn")
    yield Parameter("viewing_angle", r"\Theta", "orientation", "rad", 0, pi / 2, group="theta_jn")
    yield _angle("ra", r"\alpha", "sky")
    yield Parameter("dec", r"\delta", "sky", "rad", -pi / 2, pi / 2)
    yield _angle("psi", r"\psi", "phase", pi)
    yield _angle("psi_J", r"\psi_J", "phase", pi)
    yield _angle("phase", r"\phi", "phase")
    yield Parameter("geocent_time", "t_c", "time", "s", group="geocent_time", conventional=True)


def _matter_and_remnant() -> Iterator[Parameter]:
    for body in "12":
        yield Parameter(f"lambda_{body}", rf"\Lambda_{body}", "tidal", "", 0)
    yield Parameter("lambda_tilde", r"\tilde{\Lambda}", "tidal", "", 0)
    yield Parameter("delta_lambda", r"\delta\tilde{\Lambda}", "tidal")
    yield Parameter("eccentricity", "e", "orientation", "", 0, 1, epoch="")
    yield Parameter("final_spin", "a_f", "remnant", "", -1, 1, group="final_spin")
    yield Parameter("final_kick", "v_f", "remnant", "km/s", 0)
    yield Parameter("radiated_energy", r"E_{\mathrm{rad}}", "remnant", SOLAR_MASSES, group="radiated_energy")
    yield Parameter("peak_luminosity", r"L_{\mathrm{peak}}", "remnant", "1e56 erg/s", group="peak_luminosity")


def _catalogue() -> Iterator[Parameter]:
    for parameter in (*_masses(), *_spins(), *_extrinsics(), *_matter_and_remnant()):
        yield replace(parameter, group=parameter.group or parameter.name)
        if parameter.family == "remnant":
            tex = parameter.tex + r"\ \mathrm{(not\ evolved)}"
            yield replace(parameter, name=f"{parameter.name}_non_evolved", tex=tex, group=parameter.group)


PARAMETERS = {parameter.name: parameter for parameter in _catalogue()}


@cache
def describe(name: str) -> Parameter | None:
    """The physical parameter of that name; None for likelihoods, weights, calibration and anything unknown."""
    if name in PARAMETERS:
        return PARAMETERS[name]
    match = _DETECTOR_COLUMN.fullmatch(name)
    if not match:
        return None
    where, what = rf"{{\mathrm{{{match['where']}}}}}", match["what"]
    if what == "time":
        return Parameter(name, f"t_{where}", "time", "s", group="geocent_time", conventional=True)
    if what.endswith("angle"):
        return replace(_angle(name, rf"\arg\rho_{where}", "snr"), group=name)
    variety = what.replace("_snr", "").replace("_", r"\ ")
    return Parameter(name, rf"\rho_{where}^{{\mathrm{{{variety}}}}}", "snr", group=f"{match['where']}_optimal_snr")
