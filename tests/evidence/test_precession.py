import lal
import lalsimulation
import numpy as np
import pytest

from gwaudit.analysis.evidence.precession import Precession
from gwaudit.analysis.parameters.formulas import primary_mass


@pytest.mark.parametrize(
    ("chirp_mass", "q", "tilt", "start"), [(9.7, 0.5, 1.2, 20.0), (9.7, 0.25, 1.8, 20.0), (15, 0.7, 1.5, 100.0)]
)
def test_the_cone_and_the_turn_follow_lalsimulations_angles(chirp_mass, q, tilt, start):
    binary = {"chirp_mass": chirp_mass, "mass_ratio": q, "a_1": 0.6, "tilt_1": tilt, "a_2": 0.0, "tilt_2": 0.0}
    binary |= {"phi_12": 0.0, "chi_eff": 0.6 * np.cos(tilt) / (1 + q)}
    ours = Precession({name: np.array([value]) for name, value in binary.items()})
    frequencies = lal.CreateREAL8Sequence(200)
    frequencies.data = np.linspace(min(start, 70), max(start, 70), 200)
    mass = primary_mass(chirp_mass, q) * lal.MSUN_SI
    spins = 0.6 * np.sin(tilt), 0.0, 0.6 * np.cos(tilt), 0.0, 0.0, 0.0
    alpha, _, cos_beta = lalsimulation.SimIMRPhenomXPMSAAngles(
        frequencies, mass, q * mass, *spins, 0.0, start, 2, lal.CreateDict()
    )
    heard = -1 if start < 70 else 0
    turned = np.unwrap(alpha.data)
    assert ours.turn_since(start)[0] == pytest.approx(turned[heard] - turned[-1 - heard], rel=0.35)  # leading order
    assert ours.cone()[0] == pytest.approx(np.arccos(cos_beta.data[heard]), rel=0.25)
