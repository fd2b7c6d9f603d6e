import lal
import lalsimulation
import numpy as np
import pytest
from scipy import stats

from gwaudit.analysis.evidence.precession import Precession
from gwaudit.analysis.parameters.formulas import primary_mass


def binary(chirp_mass, q, tilt, a_2, count=1):
    values = {"chirp_mass": chirp_mass, "mass_ratio": q, "a_1": 0.6, "tilt_1": tilt, "a_2": a_2, "tilt_2": np.pi / 2}
    return {name: np.full(count, value) for name, value in (values | {"chi_eff": 0.6 * np.cos(tilt) / (1 + q)}).items()}


@pytest.mark.parametrize(
    ("chirp_mass", "q", "tilt", "start"), [(9.7, 0.5, 1.2, 20.0), (9.7, 0.25, 1.8, 20.0), (15, 0.7, 1.5, 100.0)]
)
def test_the_lean_and_the_turn_follow_lalsimulations_angles_to_leading_order(chirp_mass, q, tilt, start):
    ours = Precession(binary(chirp_mass, q, tilt, 0.0), np.zeros((2, 1)))
    path = np.linspace(70, start, 200)
    frequencies, order = lal.CreateREAL8Sequence(200), np.argsort(path)
    frequencies.data = path[order]
    mass = primary_mass(chirp_mass, q) * lal.MSUN_SI
    spins = 0.6 * np.sin(tilt), 0.0, 0.6 * np.cos(tilt), 0.0, 0.0, 0.0
    alpha, _, cos_beta = lalsimulation.SimIMRPhenomXPMSAAngles(
        frequencies, mass, q * mass, *spins, 0.0, start, 2, lal.CreateDict()
    )
    found, wanted = (np.unwrap(each) for each in ([ours.angles_at(f)["phi_jl"][0] for f in path], alpha.data[order]))
    assert found[-1] - found[0] == pytest.approx(wanted[-1] - wanted[0], rel=0.35)
    assert abs(ours.lean()[0]) == pytest.approx(np.sqrt(1 - cos_beta.data[order][0] ** 2), rel=0.25)


def test_even_azimuths_give_even_and_independent_angles():
    azimuths = np.random.default_rng(1).uniform(-np.pi, np.pi, (2, 50_000))
    angles = Precession(binary(9.7, 0.9, 1.2, 0.7, 50_000), azimuths).angles_at(20.0)
    counts = np.histogram2d(angles["phi_jl"], angles["phi_12"], 12, [(0, 2 * np.pi)] * 2)[0]
    assert stats.chisquare(counts.ravel()).pvalue > 0.001
