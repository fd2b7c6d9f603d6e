"""LALSimulation's frequency-domain black-hole models, whole or one harmonic at a time.

With Bilby's angles the orbital phase enters the co-precessing harmonic m as exp(i m phase) alone, so one evaluation of
each harmonic serves every phase. Polarisations are for a source at 1 Mpc.

Some models add an antisymmetric part to the (2, 2) mode. Its phase follows the in-plane spin, which Bilby's angles turn
with the orbital phase, so it goes as exp(i phase) and is counted with the m = 1 harmonic.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import lal
import lalsimulation
import numpy as np

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.binaries import Binaries, as_binaries
from gwaudit.analysis.evidence.replay_waveforms import SPIN_TAYLOR, lal_options, named_waveform
from gwaudit.analysis.parameters.formulas import primary_mass

INTRINSIC = ("chirp_mass", "mass_ratio", "a_1", "a_2", "tilt_1", "tilt_2", "phi_12", "phi_jl", "theta_jn")
_MEGAPARSEC = 1e6 * lal.PC_SI
_FREQUENCY_STEP = 1e-4  # Hz: small enough that no signal's phase wraps across it
# LALSimulation smooths the antisymmetric amplitude over 80 neighbouring frequencies, however far apart they are. On a
# sparse sequence that nearly doubles it, so this many are filled in.
_FILL = 512
# At exactly equal masses the precessing PhenomX models jump by 4% from their limit, and ln Z by 0.2.
_NEARLY_EQUAL = 1 - 1e-8
_INTEGRATES_SPINS = 310  # the least PhenomXPrecVersion that does
Modes = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class WaveformModel:
    """`harmonics` holds the (l, m) modes of each m, with m = 2 first; it is empty if m = 2 is all there is."""

    precessing: bool
    harmonics: tuple[Modes, ...] = ()
    slow: bool = False  # tens of milliseconds a binary, however few the frequencies
    integrates_spins: bool = False  # it then needs (2, 2)
    antisymmetric: bool = False  # its (2, 2) mode has an antisymmetric part
    options: Mapping[str, Any] = field(default_factory=dict)  # under Bilby's names

    @property
    def orders(self) -> tuple[int, ...]:
        return tuple(modes[0][1] for modes in self.harmonics) or (2,)


_PHENOM_X: tuple[Modes, ...] = (((2, 2), (3, 2)), ((2, 1),), ((3, 3),), ((4, 4),))
MODELS = {
    "IMRPhenomXPHM": WaveformModel(True, _PHENOM_X),
    "IMRPhenomXPHM-SpinTaylor": WaveformModel(True, _PHENOM_X, slow=True, integrates_spins=True),
    "IMRPhenomXO4a": WaveformModel(True, _PHENOM_X, slow=True, antisymmetric=True),
    "IMRPhenomXPNR": WaveformModel(True, _PHENOM_X, slow=True, integrates_spins=True, antisymmetric=True),
    "IMRPhenomXP": WaveformModel(True),
    "IMRPhenomPv2": WaveformModel(True),
    "IMRPhenomP": WaveformModel(True),
    "IMRPhenomXHM": WaveformModel(False, tuple(modes + tuple((ell, -m) for ell, m in modes) for modes in _PHENOM_X)),
    "IMRPhenomHM": WaveformModel(False, (((2, 2), (3, 2)), ((2, 1),), ((3, 3), (4, 3)), ((4, 4),))),
    "IMRPhenomXAS": WaveformModel(False),
    "IMRPhenomD": WaveformModel(False),
    "SEOBNRv4_ROM": WaveformModel(False),
    "SEOBNRv5_ROM": WaveformModel(False),
}


def full_name(name: str, options: Mapping[str, Any]) -> str:
    """A model with its options, as in `IMRPhenomXP {"PhenomXPrecVersion": 102}`. No other model can inherit them."""
    choice = named_waveform(name, 0.0, 0.0, options)
    name, options = choice.approximant, choice.options
    if all(options.get(key) == value for key, value in SPIN_TAYLOR.items()) and f"{name}-SpinTaylor" in MODELS:
        name, options = f"{name}-SpinTaylor", {key: options[key] for key in options.keys() - SPIN_TAYLOR.keys()}
    return f"{name} {json.dumps(options, sort_keys=True)}" if options else name


@cache
def model(full: str) -> WaveformModel:
    """The model of a `full_name`, or a refusal if it is not offered or cannot run on this machine."""
    name, _, given = full.partition(" ")
    if name not in MODELS:
        raise UsageError(
            f"waveform {name!r} is not a black-hole model that LALSimulation offers on a frequency sequence; "
            f"choose one of {', '.join(MODELS)}"
        )
    try:
        options = named_waveform(name, 0.0, 0.0, dict(json.loads(given or "{}"))).options
    except (ValueError, TypeError) as error:
        raise UsageError(f"waveform {full!r} is no model's name; give options as `waveform_options`") from error
    lal_options(options)  # refuses what it cannot take
    described = _with_options(MODELS[name], options)
    lal.ClobberDebugLevel(0)  # a failed waveform raises, and must not also write over the terminal
    probe = as_binaries(dict.fromkeys(INTRINSIC, 0.5) | {"chirp_mass": 20.0})
    try:
        Waveform(name, 20.0, described).on_grid(probe, 0.0, np.arange(20.0, 60.0, dtype=np.float64))
    except RuntimeError as error:
        raise UsageError(
            f"LALSimulation {lalsimulation.__version__} cannot evaluate {full} here ({error}); "
            + ("check its options" if given else "a reduced-order model needs its data file on LAL_DATA_PATH")
        ) from error
    return described


def _with_options(plain: WaveformModel, options: Mapping[str, Any]) -> WaveformModel:
    lowered, harmonics = {name.lower(): value for name, value in options.items()}, plain.harmonics
    antisymmetric = bool(lowered.get("phenomxantisymmetricwaveform", plain.antisymmetric))
    if antisymmetric and not plain.antisymmetric:
        raise UsageError("an antisymmetric part is offered only with IMRPhenomXO4a and IMRPhenomXPNR")
    if "mode_array" in options:
        wanted = {(int(ell), int(m)) for ell, m in options["mode_array"]}
        if (2, 2) not in wanted or (antisymmetric and (2, 1) not in wanted):
            raise UsageError(f"`mode_array` must hold (2, 2){' and (2, 1)' if antisymmetric else ''}")
        harmonics = tuple(filter(None, (tuple(mode for mode in modes if mode in wanted) for modes in harmonics)))
    if lowered.get("phenomxprecversion", 0) >= _INTEGRATES_SPINS:
        plain = replace(plain, slow=True, integrates_spins=True)
    return replace(plain, harmonics=harmonics, antisymmetric=antisymmetric, options=options)


class Waveform:
    def __init__(self, name: str, reference_frequency: float, description: WaveformModel | None = None) -> None:
        self.model = description = description or model(name)
        self._approximant = lalsimulation.GetApproximantFromString(name.partition(" ")[0].removesuffix("-SpinTaylor"))
        self._reference_frequency = reference_frequency
        self._options, self._with_dominant = [], []  # the latter are evaluated with m = 2, which is then subtracted
        for index, (order, modes) in enumerate(zip(description.orders, description.harmonics, strict=False)):
            antisymmetric = description.antisymmetric and order == 1
            if order != 2 and (antisymmetric or description.integrates_spins):
                self._with_dominant.append(index)
                modes = description.harmonics[0] + modes
            self._options.append(_mode_options(description.options, modes, antisymmetric))

    def on_grid(self, binary: Binaries, phase: float, frequencies: Floats) -> Complexes:
        """Plus and cross at evenly spaced frequencies, by the call that Bilby makes. Raises RuntimeError on failure."""
        step = (frequencies[-1] - frequencies[0]) / (len(frequencies) - 1)
        inclination, *source = self._sources(binary, phase)[0]
        band = (step, self._start(frequencies), frequencies[-1], self._reference_frequency)
        options = lal_options(self.model.options)
        series = lalsimulation.SimInspiralChooseFDWaveform(
            *source, _MEGAPARSEC, inclination, phase, 0.0, 0.0, 0.0, *band, options, self._approximant
        )
        polarisations = np.zeros((2, len(frequencies)), dtype=np.complex128)
        for row, polarisation in zip(polarisations, series, strict=True):
            inside = polarisation.data.data[round(frequencies[0] / step) :][: len(frequencies)]
            row[: len(inside)] = inside
        return polarisations

    def at(self, binary: Binaries, phase: float, frequencies: Floats) -> Complexes:
        """The same at any rising frequencies, but zero on failure."""
        options, sources = lal_options(self.model.options), self._sources(binary, phase)
        polarisations: Complexes = self._on(frequencies, options, sources, phase)[0]
        return polarisations if np.isfinite(polarisations).all() else np.zeros_like(polarisations)

    def harmonics(self, binaries: Binaries, frequencies: Floats) -> Complexes:
        """Indexed [binary, harmonic, polarisation, frequency], at phase zero. Zero where the model fails."""
        options = self._options or [lal_options(self.model.options)]
        grids = [np.union1d(frequencies, [self._start(frequencies)])] * len(options)
        if self.model.antisymmetric:
            filling = np.geomspace(frequencies[0], frequencies[-1], _FILL)
            grids[self.model.orders.index(1)] = np.union1d(grids[0], filling)
        sources = self._sources(binaries, 0.0)
        result = np.empty((len(binaries), len(options), 2, len(frequencies)), dtype=np.complex128)
        for index, (grid, option) in enumerate(zip(grids, options, strict=True)):
            result[:, index] = self._on(grid, option, sources)[..., grid.searchsorted(frequencies)]
        result[:, self._with_dominant] -= result[:, :1]
        result[~np.isfinite(result).all(axis=(1, 2, 3))] = 0
        return result

    def _on(self, frequencies: Floats, options: Any, sources: list[tuple[float, ...]], phase: float = 0.0) -> Complexes:
        """Indexed [source, polarisation, frequency]. NaN where the model fails."""
        result = np.full((len(sources), 2, len(frequencies)), np.nan, dtype=np.complex128)
        sequence, reference = _sequence(frequencies), self._reference_frequency
        for row, (inclination, *source) in enumerate(sources):
            try:
                plus, cross = lalsimulation.SimInspiralChooseFDWaveformSequence(
                    phase, *source, reference, _MEGAPARSEC, inclination, options, self._approximant, sequence
                )
            except RuntimeError:
                continue
            result[row, 0], result[row, 1] = plus.data.data, cross.data.data
        return result

    def _start(self, frequencies: Floats) -> float:
        """The slow models tabulate their angles from the start, and must find the reference frequency there."""
        return float(min(frequencies[0], self._reference_frequency if self.model.slow else np.inf))

    def _sources(self, binaries: Binaries, phase: float) -> list[tuple[float, ...]]:
        """Inclination, the masses in kg and the six spin components."""
        angles = binaries[["theta_jn", "phi_jl", "tilt_1", "tilt_2", "phi_12", "a_1", "a_2"]].tolist()
        sources = []
        for (theta_jn, *spin_angles), (mass_1, mass_2, spin_1z, spin_2z) in zip(
            angles, _aligned(binaries), strict=True
        ):
            inclination, *spins = theta_jn, 0.0, 0.0, spin_1z, 0.0, 0.0, spin_2z
            if self.model.precessing:
                inclination, *spins = lalsimulation.SimInspiralTransformPrecessingNewInitialConditions(
                    theta_jn, *spin_angles, mass_1, mass_2, self._reference_frequency, phase
                )
            sources.append((inclination, mass_1, mass_2, *spins))
        return sources


def chirp_track(binaries: Binaries, frequencies: Floats) -> tuple[Floats, Floats]:
    """Amplitude and seconds to merger of IMRPhenomXAS, by binary and frequency; zero beyond the ringdown.

    Every model follows this track closely, so it serves to plan the numerics. It enters no likelihood.
    """
    sequence = _sequence(np.add.outer(frequencies, [0.0, _FREQUENCY_STEP]).ravel())
    strain = np.zeros((len(binaries), 2 * len(frequencies)), dtype=np.complex128)
    options = lal.CreateDict()
    for row, (mass_1, mass_2, spin_1z, spin_2z) in zip(strain, _aligned(binaries), strict=True):
        try:
            series = lalsimulation.SimIMRPhenomXASFrequencySequence(
                sequence, mass_1, mass_2, spin_1z, spin_2z, _MEGAPARSEC, 0.0, frequencies[0], options
            )
        except RuntimeError:
            continue
        row[:] = series.data.data
    turn = strain[:, 1::2] * strain[:, ::2].conj()
    return np.sqrt(np.abs(turn)), np.where(turn != 0, np.angle(turn), 0) / (2 * np.pi * _FREQUENCY_STEP)


def _aligned(binaries: Binaries) -> list[list[float]]:
    """The masses in kg and the spins along the orbital axis."""
    mass_ratio = np.minimum(binaries["mass_ratio"], _NEARLY_EQUAL)
    mass_1 = primary_mass(binaries["chirp_mass"], mass_ratio)
    spins = [binaries[f"a_{body}"] * np.cos(binaries[f"tilt_{body}"]) for body in (1, 2)]
    return list(np.column_stack([mass_1 * lal.MSUN_SI, mass_1 * mass_ratio * lal.MSUN_SI, *spins]).tolist())


def _sequence(frequencies: Floats) -> Any:
    sequence = lal.CreateREAL8Sequence(len(frequencies))
    sequence.data = frequencies
    return sequence


def _mode_options(options: Mapping[str, Any], modes: Modes, antisymmetric: bool) -> Any:
    dictionary = lal_options({**options, "mode_array": modes})
    lalsimulation.SimInspiralWaveformParamsInsertPhenomXAntisymmetricWaveform(dictionary, int(antisymmetric))
    return dictionary
