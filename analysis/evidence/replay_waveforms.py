"""Any model of LALSimulation, whole, called as Bilby calls it. Polarisations are for a source at 1 Mpc."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import lal
import lalsimulation
import numpy as np

from gwaudit.analysis.arrays import Complexes, Flags, Floats
from gwaudit.analysis.errors import UsageError

# What a model is given: masses in solar masses, and the spins in the frame of the orbit.
SOURCE = ("mass_1", "mass_2", "spin_1x", "spin_1y", "spin_1z", "spin_2x", "spin_2y", "spin_2z", "iota", "phase")
TIDES = ("lambda_1", "lambda_2")
SPIN_TAYLOR = {"PhenomXPrecVersion": 320, "PhenomXPFinalSpinMod": 2}
_MEGAPARSEC = 1e6 * lal.PC_SI
_FASTEST_RINGDOWN = 0.3  # M f of the (5, 5) mode of a remnant of spin 0.9
_INSERT = "SimInspiralWaveformParamsInsert"
_INSERTERS = {name.lower(): name for name in dir(lalsimulation) if name.startswith(_INSERT)}
_IN_PYSEOBNR = ("SEOBNRv5HM", "SEOBNRv5PHM")
_TIDAL = re.compile(r"Tidal|NSBH|Taylor[FT]\d|TEOB|SEOBNRv\dT")
_PN_ORDERS = {f"pn_{name}_order": f"PN{name.title()}Order" for name in ("spin", "tidal", "phase", "amplitude")}


@dataclass(frozen=True)
class WaveformChoice:
    """`options` are under Bilby's names, and hold only what differs from its defaults.

    With no `final_frequency` the waveform ends where the band does.
    """

    approximant: str
    reference_frequency: float
    starting_frequency: float
    options: Mapping[str, Any] = field(default_factory=dict)
    final_frequency: float | None = None

    def covers(self, frequencies: Floats) -> Flags:
        return (frequencies >= self.starting_frequency) & (frequencies <= (self.final_frequency or np.inf))

    @property
    def is_tidal(self) -> bool:
        return bool(_TIDAL.search(self.approximant))


def named_waveform(name: str, reference: float, start: float, options: Mapping[str, Any]) -> WaveformChoice:
    """`name` is what a file's model is called, such as IMRPhenomXPHM-SpinTaylor."""
    name = name.partition(" (")[0]
    if name.endswith("-SpinTaylor") and not any(key.lower() == "phenomxprecversion" for key in options):
        options = {**SPIN_TAYLOR, **options}
    return WaveformChoice(name.removesuffix("-SpinTaylor"), reference, start, options)


def lal_options(options: Mapping[str, Any]) -> Any:
    """LALSimulation's dictionary. An option that it lacks is refused, since leaving it out would give another model."""
    dictionary = lal.CreateDict()
    for name, value in {"pn_amplitude_order": 0, **options}.items():
        try:
            if name == "mode_array":
                name, modes, value = "ModeArray", value, lalsimulation.SimInspiralCreateModeArray()
                for ell, m in modes:
                    lalsimulation.SimInspiralModeArrayActivateMode(value, int(ell), int(m))
            elif isinstance(value, str):  # only paths are text, and a release must not choose what is opened
                raise TypeError
            getattr(lalsimulation, _INSERTERS[(_INSERT + _PN_ORDERS.get(name, name)).lower()])(dictionary, value)
        except (KeyError, TypeError, ValueError, OverflowError, RuntimeError) as error:
            raise UsageError(f"LALSimulation cannot take the waveform option {name}") from error
    return dictionary


class WholeWaveform:
    """Raises UsageError if the model cannot run on this machine."""

    def __init__(self, choice: WaveformChoice, frequencies: Floats, duration: float) -> None:
        lal.ClobberDebugLevel(0)  # a failed waveform raises, and must not also write over the terminal
        self.choice, self._frequencies, self._step = choice, frequencies, 1 / duration
        self._generator, self.in_time_domain, self.is_aligned = None, True, choice.approximant == _IN_PYSEOBNR[0]
        if choice.approximant in _IN_PYSEOBNR:
            self._generator = _pyseobnr_generator(choice.approximant)
            self._start = choice.starting_frequency * 2 / (2 + max(choice.options.get("pn_amplitude_order", 0), 0))
            return
        self._approximant = _approximant(choice.approximant)
        spins = lalsimulation.SimInspiralGetSpinSupportFromApproximant(self._approximant)
        self.is_aligned = spins == lalsimulation.SIM_INSPIRAL_ALIGNEDSPIN
        self._options = lal_options(choice.options)
        self.in_time_domain = not lalsimulation.SimInspiralImplementedFDApproximants(self._approximant)
        self._start = choice.starting_frequency
        if order := choice.options.get("pn_amplitude_order"):
            self._start = lalsimulation.SimInspiralfLow2fStart(self._start, int(order), self._approximant)

    def __call__(self, source: Floats) -> Complexes:
        """Plus and cross of a row of `SOURCE` and `TIDES`, at every frequency. Raises RuntimeError on failure."""
        series, epoch = self._series(source)
        frequencies = self._frequencies
        polarisations = np.zeros((2, len(frequencies)), dtype=np.complex128)
        for row, values in zip(polarisations, series, strict=True):
            inside = values[round(frequencies[0] / self._step) :][: len(frequencies)]
            row[: len(inside)] = inside
        polarisations[:, ~self.choice.covers(frequencies)] = 0
        if self.in_time_domain:
            polarisations *= np.exp(-2j * np.pi * epoch * frequencies)
        return polarisations

    def at(self, source: Floats, frequencies: Any) -> Complexes:
        """The same at a LAL sequence of frequencies, which not every model offers."""
        masses_and_spins, iota, phase = self._arguments(source)
        plus, cross = lalsimulation.SimInspiralChooseFDWaveformSequence(
            *(phase, *masses_and_spins, self.choice.reference_frequency, _MEGAPARSEC, iota),
            *(self._options, self._approximant, frequencies),
        )
        return np.array([plus.data.data, cross.data.data])

    def _arguments(self, source: Floats) -> tuple[tuple[float, ...], float, float]:
        mass_1, mass_2, *spins, iota, phase, lambda_1, lambda_2 = source.tolist()
        if self.choice.is_tidal:
            # A model writes the quadrupoles that follow from the tides into its dictionary, and would keep them.
            lalsimulation.SimInspiralWaveformParamsInsertdQuadMon1(self._options, 0.0)
            lalsimulation.SimInspiralWaveformParamsInsertdQuadMon2(self._options, 0.0)
            lalsimulation.SimInspiralWaveformParamsInsertTidalLambda1(self._options, lambda_1)
            lalsimulation.SimInspiralWaveformParamsInsertTidalLambda2(self._options, lambda_2)
        return (mass_1 * lal.MSUN_SI, mass_2 * lal.MSUN_SI, *spins), iota, phase

    def _series(self, source: Floats) -> tuple[list[Complexes], float]:
        """At the run's own rate, on which a time-domain model's phase depends.

        If that is not known, the band's may be too low: an effective-one-body model refuses to miss any ringdown.
        """
        generate = self._from_pyseobnr if self._generator else self._from_lal
        highest = self.choice.final_frequency or float(self._frequencies[-1])
        try:
            return generate(source, highest)
        except RuntimeError:
            ringdown = _FASTEST_RINGDOWN / ((source[0] + source[1]) * lal.MTSUN_SI)
            if not ("SEOB" in self.choice.approximant and not self.choice.is_tidal and ringdown > highest):
                raise
        return generate(source, float(2 ** np.ceil(np.log2(ringdown))))

    def _from_lal(self, source: Floats, highest: float) -> tuple[list[Complexes], float]:
        masses_and_spins, iota, phase = self._arguments(source)
        generate = lalsimulation.SimInspiralFD if self.in_time_domain else lalsimulation.SimInspiralChooseFDWaveform
        band = (self._step, self._start, highest, self.choice.reference_frequency)
        plus, cross = generate(
            *masses_and_spins, _MEGAPARSEC, iota, phase, 0.0, 0.0, 0.0, *band, self._options, self._approximant
        )
        return [plus.data.data.copy(), cross.data.data.copy()], float(plus.epoch)

    def _from_pyseobnr(self, source: Floats, highest: float) -> tuple[list[Complexes], float]:
        from astropy import units
        from lalsimulation.gwsignal import GenerateFDWaveform

        row, options = dict(zip(SOURCE, source.tolist(), strict=False)), self.choice.options
        hertz = {"deltaF": self._step, "f22_start": self._start, "f_max": highest}
        hertz["f22_ref"] = self.choice.reference_frequency
        angles = {"phi_ref": row["phase"], "inclination": row["iota"], "longAscNodes": 0.0, "meanPerAno": 0.0}
        arguments = {name: value for name, value in options.items() if name not in (*_PN_ORDERS, "mode_array")}
        arguments |= {f"mass{body}": row[f"mass_{body}"] * units.solMass for body in "12"}
        arguments |= {name.replace("_", ""): row[name] * units.one for name in SOURCE[2:8]}
        arguments |= {name: value * units.Hz for name, value in hertz.items()}
        arguments |= {name: value * units.rad for name, value in angles.items()}
        arguments |= {"distance": 1 * units.Mpc, "eccentricity": 0 * units.one, "condition": 1}
        try:
            if "mode_array" in options:
                arguments["ModeArray"] = [(int(ell), int(m)) for ell, m in options["mode_array"]]
            waves = GenerateFDWaveform(arguments, self._generator)
        except Exception as error:  # pyseobnr raises many kinds
            raise RuntimeError(type(error).__name__) from error
        return [waves.hp.value, waves.hc.value], float(waves.hp.epoch.value)


def _approximant(name: str) -> int:
    try:
        approximant = int(lalsimulation.GetApproximantFromString(name))
        lalsimulation.SimInspiralGetSpinSupportFromApproximant(approximant)  # raises for a name with no model left
        if lalsimulation.GetStringFromApproximant(approximant).lower() == name.lower():
            return approximant
    except RuntimeError, TypeError:
        pass
    raise UsageError(f"LALSimulation {lalsimulation.__version__} has no model named {name}")


def _pyseobnr_generator(name: str) -> Any:
    if find_spec("pyseobnr") is None:
        raise UsageError(f"{name} needs pyseobnr, which is not installed")
    from lalsimulation.gwsignal.models import gwsignal_get_waveform_generator

    return gwsignal_get_waveform_generator(name)


def orbital_frame(angles: Mapping[str, Floats], reference_frequency: float) -> dict[str, Floats]:
    """`iota` and the spins' components, from Bilby's angles, the masses and the phase."""
    names = ("theta_jn", "phi_jl", "tilt_1", "tilt_2", "phi_12", "a_1", "a_2", "mass_1", "mass_2", "phase")
    rows = []
    for *given, mass_1, mass_2, phase in np.column_stack([angles[name] for name in names]).tolist():
        theta_jn, _, tilt_1, tilt_2, _, a_1, a_2 = given
        if all(size * abs(np.sin(tilt)) < 1e-7 for size, tilt in ((a_1, tilt_1), (a_2, tilt_2))):
            rows.append([theta_jn, 0, 0, a_1 * np.cos(tilt_1), 0, 0, a_2 * np.cos(tilt_2)])
            continue
        try:
            masses = mass_1 * lal.MSUN_SI, mass_2 * lal.MSUN_SI
            transform = lalsimulation.SimInspiralTransformPrecessingNewInitialConditions
            rows.append(transform(*given, *masses, reference_frequency, phase))
        except RuntimeError:
            rows.append([np.nan] * 7)
    return dict(zip(("iota", *SOURCE[2:8]), np.array(rows, dtype=np.float64).T, strict=True))
