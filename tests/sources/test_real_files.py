"""Public files, against what their publishers and an independent read say of them."""

import h5py
import numpy as np
import pytest

from tests.sources.helpers import assert_same, only, read, refusal, said

TWO_OGC = "H1L1V1-EXTRACT_POSTERIOR_151226_03H_38M_53UTC-4-1.hdf"
IAS_COLUMNS = "chirp_mass eta s1z s2z ra dec psi iota phase geocent_time luminosity_distance"


def chi_eff(columns, frame=""):
    masses = [columns[f"mass_{body}{frame}"] for body in "12"]
    spins = [columns[f"a_{body}"] * np.cos(columns[f"tilt_{body}"]) for body in "12"]
    return (masses[0] * spins[0] + masses[1] * spins[1]) / (masses[0] + masses[1])


def test_metafile_columns_are_the_stored_ones(data):
    path = data / "releases/GW190412.h5"
    release = read(path)
    assert (release.format, release.writer) == ("PESummary HDF5", "pesummary 1.8.1")
    with h5py.File(path, "r", locking=False) as file:
        for analysis in release.analyses:
            stored = file[analysis.label]["posterior_samples"][()]
            assert_same(analysis.posterior.columns, {name: stored[name] for name in stored.dtype.names})
            assert analysis.prior is None


def test_metafile_metadata(data):
    analyses = {analysis.label: analysis for analysis in read(data / "releases/simulated_o4.h5").analyses}
    model, mixed = analyses["C00:IMRPhenomXO4a"], analyses.pop("C00:Mixed")
    assert set(mixed.mixture_of) == set(analyses)
    assert (model.approximant, model.reference_frequency, len(model.prior.columns["a_1"])) == (
        "IMRPhenomXO4a",
        20,
        5000,
    )
    assert model.analytic_priors["a_1"].startswith("Uniform(minimum=0, maximum=0.99")
    assert (model.products["psds"], mixed.products["psds"], mixed.prior) == ("present", "empty", None)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("GW170608", [(22641, 5755), (6448, 5755), (3224, 5755)]),
        ("GW170817", [(4041, 6944), (8078, 7109)]),
    ],
)
def test_gwtc1_labels_get_their_priors(data, name, rows):
    release = read(data / f"releases/{name}_GWTC-1.hdf5")
    assert release.format == "GWTC-1"
    assert [(len(a.posterior.columns["mass_1"]), len(a.prior.columns["a_2"])) for a in release.analyses] == rows
    assert {analysis.usual_cosmology for analysis in release.analyses} == {"Planck15_lal"}


def test_2ogc_masses_are_in_the_source_frame(data):
    analysis = only(data / "formats" / TWO_OGC)
    columns = analysis.posterior.columns
    assert "mass_1" not in columns and "source frame" in said(analysis)
    np.testing.assert_allclose(chi_eff(columns, "_source"), columns["chi_eff"], atol=1e-12)


def test_old_pycbc_spins_follow_their_masses(data):
    columns = only(data / "formats/gw151226_posteriors_thinned.hdf").posterior.columns
    ratio = columns["mass_2"] / columns["mass_1"]
    assert ratio.max() <= 1
    np.testing.assert_allclose(np.percentile(ratio, [5, 50, 95]), [0.256, 0.567, 0.931], atol=6e-4)
    np.testing.assert_allclose(np.percentile(chi_eff(columns), [5, 50, 95]), [0.127, 0.199, 0.369], atol=6e-4)


def test_4ogc_ratio_and_time(data):
    columns = only(data / "formats/GW200210_005122-PYCBC-POSTERIOR-IMRPhenomXPHM.hdf").posterior.columns
    np.testing.assert_allclose(columns["inverted_mass_ratio"], columns["mass_1_source"] / columns["mass_2_source"])
    assert "mass_ratio" not in columns and np.abs(columns["geocent_time"] - 1265331100.74).max() < 0.1


def test_bilby_json(data):
    release = read(data / "formats/odw24_GW150914_result.json")
    (analysis,) = release.analyses
    assert (release.writer, analysis.approximant, analysis.reference_frequency) == ("bilby 2.2.2", "IMRPhenomXP", 100)
    assert analysis.analytic_priors["chirp_mass"].startswith("Uniform(minimum=30.0, maximum=32.5")
    assert analysis.posterior.columns["H1_matched_filter_snr"][0] == 19.91653686128281


@pytest.mark.parametrize(
    ("name", "settings", "shape", "parameter"),
    [
        ("GW151226_bilbygwtc1_bilby.csv.gz", {}, (10000, 65), "chi_p"),
        ("GW151226_bilbygwtc1_lalinference-reweighted.csv.gz", {}, (14636, 25), "tilt_1"),
        ("gwemlightcurves_posterior_samples.dat", {}, (1996, 67), "H1_time"),
        ("high_spin_PhenomPNRT_posterior_samples.dat.gz", {}, (9117, 10), "lambda_1"),
        ("GW190521.csv", {}, (5000, 11), "mass_1_source"),
        ("GW230529.npz", {}, (20000, 12), "delta_lambda"),
        ("GW190828_063405_prior.npy", {}, (10000, 13), "redshift"),
        ("GW190814_192009_posterior_samples.feather", {"weights": "none"}, (17373, 39), "spin_1z"),
        ("GW190814_192009_posterior_samples.feather", {"weights": "cosmo_weight"}, (17373, 38), "lambda_1"),
        ("IAS_GW170608.npy", {"columns": tuple(IAS_COLUMNS.split())}, (45950, 11), "symmetric_mass_ratio"),
    ],
)
def test_tables(data, name, settings, shape, parameter):
    columns = only(data / "formats" / name, **settings).posterior.columns
    assert (len(columns[parameter]), len(columns)) == shape


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("formats/zenith378_GW150914_definitivo_result.json", "no `posterior`"),
        ("formats/GW190814_192009_posterior_samples.feather", "cosmo_weight"),
        ("formats/IAS_GW170608.npy", "nothing names its 11 columns"),
        ("formats/xarray_GWTC3_BBH_69evs_downsampled_1000samps_nospin.h5", "NetCDF-3"),
        ("formats/pesummary_paper_posterior_samples.h5", "(m, b, logf)"),
        ("strain/H-H1_LOSC_4_V2-1135136334-32.hdf5", "strain"),
        ("catalog/event-versions.csv", "--published"),
    ],
)
def test_refusals(data, name, cause):
    assert cause in refusal(data / name)
