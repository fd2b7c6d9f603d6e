"""From the sampler's binaries, each with one draw of what was marginalised over, to posterior samples."""

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.detectors import SIDEREAL_RATE, sidereal_angle
from gwaudit.analysis.evidence.fast.distance import distance_prior, integrate_distance
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.restriction import DERIVED, Sources
from gwaudit.analysis.evidence.results import Parameters
from gwaudit.analysis.evidence.space import DISTANCE
from gwaudit.analysis.evidence.waveforms import INTRINSIC, model


def sources_of(problem: Problem) -> Sources:
    return Sources(problem.prior, model(problem.waveform).precessing, problem.trigger_time, problem.reference_frequency)


def at_own_distance(rows: Binaries) -> bool:
    """True if distance was sampled, and not marginalised over."""
    return DISTANCE in (rows.dtype.names or ())


def matched_snr(rows: Binaries) -> Floats:
    return np.asarray(rows["d_inner_h"] / np.sqrt(rows["h_inner_h"]))


def parameters_at_unit_distance(rows: Binaries, problem: Problem) -> Parameters:
    rotation = sidereal_angle(problem.trigger_time) + SIDEREAL_RATE * rows["time"]
    return {name: rows[name].copy() for name in (*INTRINSIC, "phase", "psi", "dec")} | {
        "ra": (rows["longitude"] + rotation) % (2 * np.pi),
        "geocent_time": problem.trigger_time + rows["time"],
        "luminosity_distance": np.ones(len(rows)),
    }


def posterior_samples(rows: Binaries, problem: Problem, rng: np.random.Generator) -> Parameters:
    """The 15 parameters of each row, with the usual derived ones. `log_likelihood` is against noise."""
    samples = parameters_at_unit_distance(rows, problem)
    d_h, h_h = rows["d_inner_h"].copy(), rows["h_inner_h"].copy()
    if at_own_distance(rows):
        distance = rows[DISTANCE].copy()
    else:
        distance = integrate_distance(d_h, h_h, distance_prior(problem.prior), rng.random(len(rows)))[1]
    table = sources_of(problem).table(samples | {DISTANCE: distance})
    samples = {name: table[name] for name in (*table.stored, *DERIVED)}
    samples["log_likelihood"] = d_h / distance - h_h / (2 * distance**2)
    for name, prefix in {"network": "", **{each.name: f"{each.name}_" for each in problem.detectors}}.items():
        amplitude = np.sqrt(rows[f"{prefix}h_inner_h"])
        samples[f"{name}_optimal_snr"] = amplitude / distance
        samples[f"{name}_matched_filter_snr"] = rows[f"{prefix}d_inner_h"] / amplitude
    return samples
