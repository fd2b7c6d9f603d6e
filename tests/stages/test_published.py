import numpy as np
import pytest

from gwaudit.analysis.api import audit
from gwaudit.analysis.stages.published import _built_in_tables
from gwaudit.analysis.study.printed import parse_printed
from tests.releases import alarms, metafile, one, posterior


def checked(folder, value, label='label = "A"', event="GW200101"):
    # Median 324, and the 5% and 95% points 117 away from it.
    metafile(folder / "GW200101.h5", {"A": {"luminosity_distance": np.linspace(194, 454, 4001)}})
    text = f'[[source]]\npath = "GW200101.h5"\n[[published]]\nevent = "{event}"\n{label}\n'
    (folder / "study.toml").write_text(f"{text}values.luminosity_distance = {value}\n", encoding="utf-8")
    return audit(folder / "study.toml", stages=["verify"])


@pytest.mark.parametrize(
    ("value", "computed", "status"),
    [
        ('"324 +117 -117"', "324 +117 -117", "pass"),
        ('"324.0 \u00b1 117"', "324.0 +117 -117", "pass"),
        ('"324 \u2212117 +117"', "324 +117 -117", "pass"),
        # The sum 320 + 120 is the rounded upper end, but 320 - 120 is not the rounded lower one.
        ('"320 +120 -120"', "320 +120 -120", "pass"),
        ('"320 +120 -110"', "320 +120 -120", "warn"),
        ('{ printed = "300 +100 -100", rounded_to = 100 }', "300 +100 -100", "pass"),
        ('"325 +117 -117"', "324 +117 -117", "warn"),
        ('"344 +117 -117"', "324 +117 -117", "fail"),
        ('"324 +97 -117"', "324 +117 -117", "fail"),
        ('{ printed = "324 +104 -130", interval = "hpd" }', "324 +104 -130", "pass"),
    ],
)
def test_the_three_printed_quantities_are_compared(tmp_path, value, computed, status):
    row = one(checked(tmp_path, value).published)
    assert (row.computed, row.status) == (computed, status)
    assert row.within_sampling_error == {"pass": None, "warn": True, "fail": False}[status]


def test_values_that_meet_no_analysis_do_not_pass_silently(tmp_path):
    assert one(checked(tmp_path, '"324"', label='label = "B"').published).status == "fail"
    assert one(alarms(checked(tmp_path, '"324"', event="GW200102")), check="published").status == "warn"
    assert one(checked(tmp_path, '"324"', label="").published).status == "pass"


def test_trailing_zeros_set_the_precision():
    assert parse_printed("0.30 +0.09 -0.08").rounded((0.304, 0.086, 0.0849)) == "0.30 +0.09 -0.08"
    assert parse_printed("0.00 +0.02 -0.01").rounded((-0.001, 0.02, 0.01)) == "0.00 +0.02 -0.01"
    assert any(parse_printed("0.30").misses((0.32,))) and not any(parse_printed("0.3").misses((0.32,)))


def test_built_in_tables_apply_to_their_own_release_alone(tmp_path):
    assert all(parse_printed(getattr(v, "printed", v)) for table in _built_in_tables() for v in table.values.values())
    discovery, catalogue = "GW241011_posterior_samples_combined.h5", "IGWN-GWTC5p0-GW241011-combined.hdf5"
    results = [
        audit(metafile(tmp_path / name, {"C00:Mixed": posterior()}), stages=["verify"])
        for name in (discovery, catalogue)
    ]
    tilt = one(results[0].published, label="C00:Mixed", parameter="tilt_1_infinity")
    assert (tilt.printed, tilt.convention, tilt.status) == ("31 +11 -14", "90% HPD in cosine", "fail")
    assert not results[1].published


def test_a_catalogue_export_is_matched_by_its_closest_version(data):
    results = audit(
        data / "releases/GW170608_GWTC-1.hdf5", published=[data / "catalog/event-versions.csv"], stages=["2"]
    )
    from_catalogue = results.published[5:]
    assert len(from_catalogue) >= 5
    assert all("GWTC-1" in row.citation and row.status != "fail" for row in from_catalogue)


def test_built_in_values_do_not_hide_that_the_users_own_went_unchecked(data, tmp_path):
    (tmp_path / "typo.toml").write_text('[[published]]\nevent = "GW170680"\nvalues.chi_eff = "0.9"\n')
    release = data / "releases/GW170608_GWTC-1.hdf5"
    results = audit(release, event="gw170608", published=[tmp_path / "typo.toml"], stages=["verify"])
    assert len(results.published) == 5 and one(alarms(results)).check == "published"
