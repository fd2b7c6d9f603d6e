import numpy as np
import pytest
from astropy import cosmology as astropy_cosmology

from gwaudit.analysis.parameters.catalogue import PARAMETERS, describe
from gwaudit.analysis.parameters.cosmology import COSMOLOGIES, PLANCK15, PLANCK15_LAL
from gwaudit.analysis.parameters.relations import relations
from gwaudit.analysis.parameters.table import Table


@pytest.mark.parametrize("name", COSMOLOGIES)
def test_distances_agree_with_astropy(name):
    lal = astropy_cosmology.FlatLambdaCDM(67.9, 0.3065)
    redshift = np.geomspace(1e-4, 100, 50)
    distance = getattr(astropy_cosmology, name, lal).luminosity_distance(redshift).value
    assert COSMOLOGIES[name].luminosity_distance(redshift) == pytest.approx(distance, rel=1e-7)
    assert COSMOLOGIES[name].redshift(distance) == pytest.approx(redshift, rel=1e-7)


def test_a_published_row_of_gw191109():
    stored = {"mass_1": 84.15013375, "mass_2": 40.01391496, "spin_1z": -0.68160898, "spin_2z": -0.67394417}
    stored["luminosity_distance"] = 841.1004016
    table = Table({name: np.array([value]) for name, value in stored.items()}, cosmology=PLANCK15_LAL)
    printed = {"mass_ratio": 0.47550625, "chirp_mass": 49.83796952, "chi_eff": -0.67913887}
    for name, value in (printed | {"redshift": 0.16966857, "mass_1_source": 71.94357114}).items():
        assert table[name][0] == pytest.approx(value, rel=1e-7)


def test_derived_columns_agree_with_bilby():
    from bilby.gw import conversion

    random = np.random.default_rng(0)
    ranges = {"chirp_mass": (5, 50), "mass_ratio": (0.1, 1), "luminosity_distance": (100, 5000), "theta_jn": (0, 3)}
    ranges |= dict.fromkeys(("a_1", "a_2", "tilt_1", "tilt_2", "phi_12", "phi_jl", "phase"), (0.05, 0.95))
    sampled = {name: random.uniform(*ends, 50) for name, ends in ranges.items()}
    theirs = conversion.generate_all_bbh_parameters({**sampled, "reference_frequency": 20.0})
    ours = Table(sampled, cosmology=PLANCK15)
    shared = set(ours.derivable()) & theirs.keys()
    assert shared >= {"mass_1", "mass_2_source", "chi_eff", "chi_p", "symmetric_mass_ratio", "comoving_distance"}
    for name in shared:
        assert ours[name] == pytest.approx(theirs[name], rel=1e-5), name

    tides = {"lambda_1": random.uniform(0, 900, 50), "lambda_2": random.uniform(0, 900, 50)}
    expected = conversion.lambda_1_lambda_2_to_lambda_tilde(*tides.values(), ours["mass_1"], ours["mass_2"])
    assert Table(sampled | tides)["lambda_tilde"] == pytest.approx(expected)


def test_every_relation_agrees_with_every_other():
    random = np.random.default_rng(1)
    names = ["mass_ratio", "redshift", "theta_jn", "iota", "lambda_1", "lambda_2", "chirp_mass", "final_mass"]
    names += ["final_mass_non_evolved", *(f"spin_{body}{axis}" for body in "12" for axis in "xyz")]
    names += [name for name in PARAMETERS if name.startswith("tilt_") and PARAMETERS[name].epoch]
    table = Table({name: random.uniform(0.1, 0.5, 20) for name in names}, cosmology=PLANCK15)
    for relation in relations():
        assert {relation.target, *relation.inputs} <= PARAMETERS.keys()
        assert table.evaluate(relation, PLANCK15) == pytest.approx(table[relation.target], rel=1e-6), relation


def test_no_epoch_stands_in_for_another():
    table = Table(
        {name: np.array([0.5]) for name in ("mass_ratio", "a_1", "a_2", "tilt_1", "tilt_2", "tilt_1_infinity")}
    )
    assert {"chi_eff", "chi_p", "spin_1z_infinity"} <= set(table.derivable())
    assert not {"chi_eff_infinity", "spin_2z_infinity", "tilt_1_infinity_only_prec_avg"} & set(table.derivable())


def test_two_frames_of_a_mass_outrank_an_assumed_cosmology():
    stored = {"mass_1": np.array([30.0]), "mass_1_source": np.array([20.0]), "luminosity_distance": np.array([100.0])}
    table = Table(stored, cosmology=PLANCK15)
    assert table["redshift"] == pytest.approx([0.5])
    assert not table.assumes_cosmology("redshift")


@pytest.mark.parametrize("name", ["log_likelihood", "weights", "recalib_H1_phase_0", "neff", "time_jitter", "Npts"])
def test_sampler_leftovers_are_no_parameters(name):
    assert describe(name) is None


def test_the_rarer_formulas_agree_with_pesummary():
    from pesummary.gw import conversions

    names = ["mass_2", "spin_1x", "spin_1y", "spin_2x", "spin_2y", "lambda_1", "lambda_2", "redshift"]
    columns = dict(zip(names, np.random.default_rng(2).uniform(0.01, 0.7, (8, 200)), strict=True))
    table, masses = Table(columns | {"mass_1": np.ones(200)}, cosmology=PLANCK15), (np.ones(200), columns["mass_2"])
    assert table["chi_p_2spin"] == pytest.approx(conversions.chi_p_2spin(*masses, *(columns[n] for n in names[1:5])))
    tides = columns["lambda_1"], columns["lambda_2"]
    assert table["delta_lambda"] == pytest.approx(conversions.delta_lambda_from_lambda1_lambda2(*tides, *masses))
    assert table["comoving_volume"] == pytest.approx(conversions.comoving_volume_from_z(columns["redshift"]))
