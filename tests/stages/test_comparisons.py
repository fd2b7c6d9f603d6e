"""What KL and JS are, and are not, computed for."""

import numpy as np
import pytest

from gwaudit.analysis.api import audit
from tests.releases import metafile, one, posterior, prior, rows_of


@pytest.fixture
def compared(tmp_path):
    def run(posteriors, parameters, priors=None, extra=None):
        return audit(metafile(tmp_path / "release.h5", posteriors, priors, extra), parameters=parameters, jobs=1)

    return run


def at_40(table, **wanted):
    return one(table, bins=40, **wanted)


def test_all_individual_pairs_share_one_set_of_bins(compared):
    analyses = {label: posterior(label, only=["chi_eff"]) for label in ("A", "B", "C", "Mixed")}
    analyses["C"]["chi_eff"][0], analyses["Mixed"]["chi_eff"][0] = 0.9, -0.9
    results = compared(analyses, ["chi_eff"])
    assert [row.label_a + row.label_b for row in rows_of(results.divergence, bins=40)] == ["AB", "AC", "BC"]
    ((low, high),) = {(row.low, row.high) for row in rows_of(results.histograms, comparison="divergence")}
    assert low > -0.5 and high == np.nextafter(0.9, 1)


def test_two_draws_of_one_distribution_stay_below_the_floor(compared):
    results = compared({label: posterior(label) for label in "AB"}, [], {label: prior(label) for label in "AB"})
    rows = rows_of(results.divergence, bins=40)
    assert len(rows) > 60
    assert not any(row.above_noise_floor or row.priors_differ for row in rows)
    flat = at_40(rows, parameter="psi", kind="posterior")
    # Twice the divergence of 2000 rows against 2000, at the 95th percentile of chi-squared with 39 degrees of freedom.
    assert flat.noise_floor == pytest.approx(54.57 / (4 * 1000 * np.log(2)), rel=0.12)
    assert flat.js_bits < flat.mc_lower * 1.3


def test_equal_weights_are_no_weights(compared):
    plain = {label: posterior(label, only=["chi_eff"]) for label in "AB"}
    weighted = {label: columns | {"weights": np.full(2000, 1e306)} for label, columns in plain.items()}
    first, second = (compared(analyses, ["chi_eff"], {"A": prior()}) for analyses in (plain, weighted))
    assert (first.divergence, first.information_gain) == (second.divergence, second.information_gain)


def test_weights_are_applied(compared):
    flat, peaked = np.random.default_rng(0).uniform(-0.3, 0.7, 8000), posterior(rows=8000, only=["chi_eff"])
    weights = np.exp(-0.5 * ((flat - peaked["chi_eff"].mean()) / peaked["chi_eff"].std()) ** 2)
    unweighted = at_40(compared({"A": {"chi_eff": flat}, "B": peaked}, []).divergence)
    weighted = at_40(compared({"A": {"chi_eff": flat, "weights": weights}, "B": peaked}, []).divergence)
    assert unweighted.js_bits > 0.3 and weighted.js_bits < 0.005


def test_a_failed_identity_marks_its_columns_and_what_follows_from_them(compared):
    spoiled = posterior()
    spoiled["tilt_1"] = spoiled["tilt_1"][::-1]
    names = ["tilt_1", "chi_eff", "chi_p", "a_1", "mass_ratio", "tilt_2"]
    results = compared({"A": spoiled, "B": posterior("B")}, names, {"A": prior()})
    for rows in (rows_of(results.information_gain, label="A", bins=40), rows_of(results.divergence, bins=40)):
        assert {row.parameter for row in rows if "failed verification" in row.message} == set(names[:3])
        assert {row.status for row in rows if row.parameter in names[:3]} == {"warn"}


def test_priors_are_never_borrowed_from_another_analysis_or_epoch(compared):
    results = compared({"A": posterior(), "B": posterior("B")}, ["chi_eff", "chi_eff_infinity"], {"A": prior()})
    assert [(row.label, row.parameter) for row in results.information_gain if row.kl_bits and row.bins == 40] == [
        ("A", "chi_eff")
    ]
    assert "spin epoch" in at_40(results.information_gain, label="A", parameter="chi_eff_infinity").message


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"dec": np.full(2000, 0.4)}, "constant"),
        ({"dec": np.full(2000, np.nan)}, "no finite value"),
        ({"weights": np.append(np.full(1999, 1e-12), 1)}, "one effective row"),
    ],
)
def test_what_cannot_be_binned_is_skipped(compared, change, cause):
    results = compared({"A": posterior() | change, "B": posterior("B")}, ["dec"], {"A": prior()})
    gain, divergence = at_40(results.information_gain, label="A"), at_40(results.divergence)
    assert (gain.status, gain.kl_bits, divergence.status, divergence.js_bits) == ("skip", None, "skip", None)
    assert cause in gain.message and cause in divergence.message


def test_too_few_rows_and_a_far_outlier_are_flagged(compared):
    few = compared({"A": posterior(rows=300), "B": posterior("B")}, ["dec"]).divergence
    assert [row.status for row in few] == ["pass", "warn", "warn"]
    columns = posterior(only=["luminosity_distance"])
    columns["luminosity_distance"][0] = 1e6
    row = at_40(compared({"A": columns, "B": posterior("B")}, ["luminosity_distance"]).divergence)
    assert (row.status, row.resolved) == ("warn", False) and row.js_bits is not None


def test_conventions_are_not_disagreement(compared):
    other = posterior("B")
    other["psi"][::2] += np.pi
    other["geocent_time"] -= 1.4e9
    extra = {"A/meta_data/meta_data/f_ref": 20.0, "B/meta_data/meta_data/f_ref": 10.0}
    names = ["psi", "geocent_time", "tilt_1", "tilt_1_infinity", "chi_eff", "a_1"]
    rows = compared({"A": posterior(), "B": other}, names, extra=extra).divergence
    assert at_40(rows, parameter="psi").js_bits < 0.02
    assert {row.parameter for row in rows if row.js_bits is None} == {"geocent_time", "tilt_1"}
    assert "20 and 10 Hz" in at_40(rows, parameter="tilt_1").message


def test_different_mergers_are_never_compared(compared):
    later = posterior("B")
    later["geocent_time"] += 17_000
    results = compared({"A": posterior(), "B": later}, ["chi_eff"])
    assert {(row.js_bits, row.message) for row in results.divergence} == {
        (None, "their GPS times show different mergers")
    }


def test_equal_labels_in_two_files_stay_apart_and_draw_independently(tmp_path):
    paths = [metafile(tmp_path / folder / "samples.h5", {"A": posterior(only=["chi_eff"])}) for folder in "xy"]
    row = at_40(audit(*paths, jobs=1).divergence)
    assert (row.source_a, row.source_b, row.js_bits) == ("x/samples.h5", "y/samples.h5", 0)
    assert row.mc_lower > 0.001


@pytest.mark.parametrize(
    ("name", "declared", "reached"),
    [
        ("luminosity_distance", ["PowerLaw(alpha=2, minimum=1)", "UniformSourceFrame(minimum=1)"], "mass_1_source"),
        ("chi_2", ["AlignedSpin(minimum=-0.05, maximum=0.05)", "AlignedSpin(minimum=-1, maximum=1)"], "chi_eff"),
    ],
)
def test_declared_priors_that_differ_are_named_where_they_reach(compared, name, declared, reached):
    names = ["mass_1", "mass_2", "luminosity_distance", "spin_1z", "spin_2z"]
    analyses = {label: posterior(label, only=names) for label in "AB"}
    analyses["A"]["spin_2z"] *= 0.05 if name == "chi_2" else 1
    extra = {f"{label}/priors/analytic/{name}": text for label, text in zip("AB", declared, strict=True)}
    rows = compared(analyses, ["mass_1", "mass_1_source", "chi_eff"], extra=extra).divergence
    assert {row.parameter for row in rows if row.priors_differ} == {reached}


def test_a_rejected_prior_is_not_compared(tmp_path):
    paths = [metafile(tmp_path / f"{name}.h5", {"A": posterior(name)}, {"A": prior()}) for name in ("cosmo", "nocosmo")]
    rows = audit(*paths, parameters=["luminosity_distance"], jobs=1).divergence
    assert at_40(rows, kind="prior").js_bits is None
    assert at_40(rows, kind="posterior").priors_differ


def test_a_time_rounded_away_separates_no_mergers(compared):
    first, second = posterior(), posterior("B")
    first["geocent_time"] += 50
    second["geocent_time"] = (second["geocent_time"] + 50).astype(np.float32)
    assert at_40(compared({"A": first, "B": second}, ["chi_eff"]).divergence).status == "pass"


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("value", [np.nan, np.inf, 0, -1, 1e308, 5e-324])
@pytest.mark.parametrize("rows", [slice(1), slice(None)])
@pytest.mark.parametrize("spoiled", ["posterior", "prior"])
def test_no_value_crashes_a_stage(compared, value, rows, spoiled):
    tables = {"posterior": posterior(rows=300), "prior": prior(rows=300)}
    for column in tables[spoiled].values():
        column[rows] = value
    names = ["mass_1", "luminosity_distance", "ra", "tilt_1", "geocent_time"]
    priors = {"A": tables["prior"], "B": prior("B", 300)}
    results = compared({"A": tables["posterior"], "B": posterior("B", 300)}, names, priors)
    assert not rows_of(results.findings, check="crash")
    assert all(row.js_bits is None or 0 <= row.js_bits <= 1 for row in results.divergence)
    assert all(row.kl_bits is None or 0 <= row.kl_bits < np.inf for row in results.information_gain)
