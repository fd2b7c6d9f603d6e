"""The prior's weight in a part of it, against closed forms and plain Monte Carlo."""

import numpy as np
import pytest
from scipy.special import lambertw

from gwaudit.analysis.evidence.prior_share import PriorOddsTask, PriorShareTask, run_prior_odds, run_prior_share
from gwaudit.analysis.evidence.restriction import Restriction, Sources
from gwaudit.analysis.parameters.conditions import parse_condition
from gwaudit.analysis.parameters.cosmology import PLANCK15
from gwaudit.analysis.priors.binary import Prior
from gwaudit.analysis.priors.spins import Isotropic

SOURCES = Sources(Prior(chirp_mass=(5, 150), masses="flat_chirp_mass", distance="euclidean"), True, 1e9, 100.0)


def where(condition):
    return Restriction(tuple(parse_condition(condition)))


@pytest.mark.parametrize(
    ("condition", "probability"),
    [
        ("chi_eff < 0", 0.5),
        ("chirp_mass < 5.145", 1e-3),
        ("phi_jl > 6.28", 1 - 6.28 / (2 * np.pi)),
        ("chirp_mass > 5.145", 1 - 1e-3),
        ("luminosity_distance < 1000 and a_1 > 0.495", 5e-4),
    ],
)
def test_prior_odds_are_as_good_as_their_errors(condition, probability):
    found = [run_prior_odds(PriorOddsTask(SOURCES, where(condition), seed, 0.025)) for seed in range(4)]
    scores = np.array([(each.ln_odds - np.log(probability / (1 - probability))) / each.error for each in found])
    assert max(each.error for each in found) <= 0.025 and abs(scores.mean()) < 1.5 and np.abs(scores).max() < 3.5


def test_a_certain_or_impossible_condition_has_infinite_odds():
    for condition, ln_odds in (("chirp_mass > 1", np.inf), ("chirp_mass < 1", -np.inf)):
        assert run_prior_odds(PriorOddsTask(SOURCES, where(condition), 0, 0.02)).ln_odds == ln_odds


def test_a_thin_window_in_a_source_frame_mass():
    """Its weight lies against the prior's bounds on distance and mass ratio, in tails that a fit easily misses."""
    prior = Prior(chirp_mass=(5, 150))
    mass_ratio, distance = np.linspace(0.05, 1, 800)[:, None], np.linspace(10, 10_000, 800)
    per_primary = mass_ratio**0.6 / (1 + mass_ratio) ** 0.2 * (1 + PLANCK15.redshift(distance))
    low, high = (np.clip(mass * per_primary, 5, 150) for mass in (64.8, 65.2))
    weights = (1 + mass_ratio) ** 0.4 / mass_ratio**1.2 * prior.distance_weight(distance)
    expected = np.log(np.average((high**2 - low**2) / (150**2 - 5**2), weights=weights))
    sources, window = Sources(prior, True, 1e9), where("64.8 < mass_1_source < 65.2")
    found = [run_prior_share(PriorShareTask(sources, {}, window, seed, 0.02)) for seed in range(5)]
    assert np.mean([each.ln_value for each in found]) == pytest.approx(expected, abs=3 * 0.02 / 5**0.5)


def test_the_aligned_spins_quantiles_are_lamberts():
    size = np.concatenate([np.geomspace(1e-12, 0.5, 50), 1 - np.geomspace(1e-6, 0.5, 50)])
    found = Isotropic().secondary_at(np.array(1.0), np.array(0.0), (1 + size) / 2)
    assert found == pytest.approx(np.exp(1 + lambertw(-size / np.e, k=-1).real), rel=1e-9, abs=1e-15)
