import numpy as np
import pytest

from gwaudit.analysis.evidence.binaries import as_binaries
from gwaudit.analysis.evidence.detectors import delay
from gwaudit.analysis.evidence.merger_times import merger_times
from gwaudit.analysis.priors.binary import Prior
from tests.evidence.events import simulated

PROBLEM = simulated(Prior(chirp_mass=(15, 40), time_window=0.4), waveform="IMRPhenomXAS")


def drawn(ln_likelihoods, times):
    sky = {"longitude": -2.08, "dec": 0.81}  # above H1
    return as_binaries(sky | {"ln_marginal": ln_likelihoods, "time": times, "H1_d_inner_h": 2.0, "L1_d_inner_h": 1.0})


def test_one_loud_draw_keeps_the_merger_time_of_every_sky_position_with_its_arrival():
    rows = drawn([900.0, 30.0], [0.05, -0.15])
    start, end = merger_times(PROBLEM, rows, rows["ln_marginal"])
    longitude, dec = np.random.default_rng(1).uniform((0, -1.57), (6.28, 1.57), (5000, 2)).T
    possible = 0.05 + delay("H1", rows["longitude"][0], rows["dec"][0]) - delay("H1", longitude, dec)
    assert possible.min() < 0.01 and -0.02 < start < possible.min() - 0.01 and possible.max() + 0.01 < end < 0.08


@pytest.mark.parametrize(
    ("ln_likelihoods", "ln_weights"),
    [([60.0, 50.0], [0.0, -30.0]), ([60.0, 20.0], [0.0, -5.0]), ([22.0, 2.0], [0, -20])],
)
def test_another_time_stays_if_it_is_likely_or_weighty_or_the_signal_is_faint(ln_likelihoods, ln_weights):
    start, end = merger_times(PROBLEM, drawn(ln_likelihoods, [0.15, -0.15]), np.array(ln_weights))
    assert -0.2 <= start < -0.17 and 0.15 < end <= 0.2
