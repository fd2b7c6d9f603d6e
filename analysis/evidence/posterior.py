"""From the sampler's rows to named parameters."""

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.detectors import sidereal_angle
from gwaudit.analysis.evidence.fast.distance import draw_distances
from gwaudit.analysis.evidence.fast.extrinsic import EXTRINSIC
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.results import Samples
from gwaudit.analysis.evidence.waveforms import INTRINSIC, model
from gwaudit.analysis.parameters import formulas

# A row is one binary, its averaged likelihood, and one draw of what was averaged over.
COLUMNS = (*INTRINSIC, "ln_marginal", *EXTRINSIC)
_SIDEREAL_RATE = 7.2921159e-5  # radians per second


def column(rows: Floats, name: str) -> Floats:
    return rows[:, COLUMNS.index(name)]


def binaries_of(rows: Floats) -> Floats:
    return rows[:, : len(INTRINSIC)]


def extrinsic_of(rows: Floats) -> Floats:
    return rows[:, -len(EXTRINSIC) :]


def matched_snr(rows: Floats) -> Floats:
    return np.asarray(column(rows, "overlap") / np.sqrt(column(rows, "power")))


def parameters_at_unit_distance(rows: Floats, problem: Problem) -> Samples:
    time = column(rows, "time")
    rotation = sidereal_angle(problem.trigger_time) + _SIDEREAL_RATE * time
    return {name: column(rows, name).copy() for name in (*INTRINSIC, "phase", "psi", "dec")} | {
        "ra": (column(rows, "longitude") + rotation) % (2 * np.pi),
        "geocent_time": problem.trigger_time + time,
        "luminosity_distance": np.ones(len(rows)),
    }


def posterior_samples(rows: Floats, problem: Problem, rng: np.random.Generator) -> Samples:
    """The 15 parameters of each row, with the usual derived ones. `log_likelihood` is the fast one, against noise."""
    samples = parameters_at_unit_distance(rows, problem)
    overlap, power = column(rows, "overlap").copy(), column(rows, "power").copy()
    distance = samples["luminosity_distance"] = draw_distances(overlap, power, problem.prior, rng)
    aligned, in_plane = [], []
    for magnitude, tilt in (("a_1", "tilt_1"), ("a_2", "tilt_2")):
        aligned.append(samples[magnitude] * np.cos(samples[tilt]))
        if not model(problem.waveform).precessing:  # the model never saw the in-plane spins
            samples[magnitude], samples[tilt] = np.abs(aligned[-1]), np.where(aligned[-1] < 0, np.pi, 0.0)
            samples["phi_12"], samples["phi_jl"] = np.zeros((2, len(rows)))
        in_plane.append(formulas.in_plane_spin(samples[magnitude], np.cos(samples[tilt])))
    mass_ratio = samples["mass_ratio"]
    mass_1 = formulas.primary_mass(samples["chirp_mass"], mass_ratio)
    return samples | {
        "mass_1": mass_1,
        "mass_2": mass_1 * mass_ratio,
        "spin_1z": aligned[0],
        "spin_2z": aligned[1],
        "chi_eff": formulas.chi_eff(mass_ratio, *aligned),
        "chi_p": formulas.chi_p(mass_ratio, *in_plane),
        "log_likelihood": overlap / distance - power / (2 * distance**2),
        "network_optimal_snr": np.sqrt(power) / distance,
        "network_matched_filter_snr": matched_snr(rows),
    }
