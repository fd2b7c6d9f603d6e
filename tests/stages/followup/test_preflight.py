import gc
import hashlib
import weakref

import numpy as np
import pytest

from gwaudit.analysis.errors import SourceError, UsageError
from gwaudit.analysis.records.codec import encode
from gwaudit.analysis.stages.followup.prepare import prepare
from gwaudit.analysis.stages.followup.stage import check_inputs
from gwaudit.analysis.study.files import read_study
from tests.sources.strain_files import FREQUENCIES, curve, noise, write_psd, write_strain
from tests.stages.followup.studies import PRIOR, SIGNAL, TRIGGER, run, spec

FILES = {"strain": "strain.hdf5", "psd": "psd.txt"}


@pytest.fixture
def recorded(tmp_path):
    write_strain(tmp_path / "strain.hdf5", noise())
    write_psd(tmp_path / "psd.txt")
    return lambda **changes: spec(tmp_path, **{"injection": None, "detectors": {"H1": FILES}} | changes)


def failures(followup):
    return [finding.message for finding in check_inputs(followup)[0].findings if finding.status == "fail"]


def test_one_detectors_strain_cannot_stand_for_two(recorded, tmp_path):
    write_strain(tmp_path / "strain.hdf5", noise(), detector="")
    (message,) = failures(recorded(detectors={"H1": FILES, "L1": FILES}))
    assert "the same strain as H1" in message


def test_strain_is_freed_as_soon_as_its_follow_up_is(recorded):
    gc.disable()
    try:
        strain = weakref.ref(prepare(recorded()).recordings["H1"].strain)
        assert strain() is None
    finally:
        gc.enable()


def test_sound_inputs_are_hashed_and_pass(recorded, tmp_path):
    prepared, files = check_inputs(recorded())
    findings = prepared.findings
    assert {finding.status for finding in findings} == {"pass"}
    assert [(source, *rest) for source, _, *rest in files] == [
        ("H1/strain/strain.hdf5", "strain", "GWOSC strain HDF5"),
        ("H1/psd/psd.txt", "psd", "PSD text"),
    ]
    assert all(taken.sha256 == hashlib.sha256(taken.path.read_bytes()).hexdigest() for _, taken, _, _ in files)
    assert str(tmp_path).encode() not in encode(findings)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"trigger_time": TRIGGER + 15}, "H1/strain/strain.hdf5: covers GPS"),
        ({"segment_start": TRIGGER - 3.7}, "clear of the taper"),
        ({"segment_start": TRIGGER + 1}, "does not hold the merger"),
        ({"minimum_frequency": 9.0}, "misses part of the band"),
        ({"maximum_frequency": 600.0, "detectors": {"H1": {"strain": "strain.hdf5"}}}, "lower `maximum_frequency`"),
        ({"maximum_frequency": 20.1}, "too few frequencies"),
        ({"waveform": "NRSur7dq4"}, "choose one of IMRPhenomXPHM"),
        ({"prior": PRIOR | {"mass_ratio": [0.6, 1.0]}}, "the prior forbids point B: mass ratio 0.5"),
        ({"prior": PRIOR | {"spin_magnitude": 0.12}}, "the prior forbids point B: chi_eff 0.15"),
        ({"prior": PRIOR | {"component_mass": [1.0, 5.0]}}, "no binary satisfies"),
        ({"reweight": {"slow": {"prior": {"spin_magnitude": 0.12}}}}, "reweighting slow forbids point B"),
        ({"reweight": {"other": {"psd": {"H1": "absent.txt"}}}}, "H1/psd/other/absent.txt: no such file"),
        ({"detectors": {"H1": FILES | {"strain": "psd.txt"}}}, "is not strain as text"),
        ({"detectors": {"H1": FILES | {"psd": "strain.hdf5"}}}, "stores no PSD for H1"),
        ({"detectors": {"L1": FILES}}, "holds the strain of H1"),
        ({"map": {"mass_ratio": [0.01, 0.04], "chi_eff": [0, 0.5]}}, "forbids the whole of the map"),
        (
            {"map": {"mass_ratio": [0.5, 1], "chi_eff": [0, 0.5]}, "regions": {"low": {"mass_ratio": [0, 0.4]}}},
            "region low lies outside",
        ),
    ],
)
def test_each_fault_gets_one_refusal(recorded, tmp_path, changes, cause):
    (message,) = failures(recorded(**changes))
    assert cause in message and str(tmp_path) not in message


@pytest.mark.parametrize("scale", [0.5, 2.5, 1e4])
def test_a_psd_of_the_wrong_level_is_refused(recorded, tmp_path, scale):
    write_psd(tmp_path / "psd.txt", curve() * [1, scale])
    (message,) = failures(recorded())
    assert "does not describe the H1 segment" in message


def test_every_fault_is_reported_at_once_and_the_stage_will_not_run(recorded, tmp_path):
    write_strain(tmp_path / "strain.hdf5", noise() * np.nan)
    write_psd(tmp_path / "psd.txt", curve() ** [1, 0.5])
    followup = recorded(waveform="IMRPhenomZ")
    assert len(failures(followup)) == 3
    with pytest.raises(SourceError, match="IMRPhenomZ"):
        run(followup)


def test_bad_data_is_refused_unless_accepted_and_then_comes_with_a_caution(recorded, tmp_path):
    write_strain(tmp_path / "strain.hdf5", noise(), quality=np.full(32, 5))
    (message,) = failures(recorded())
    assert "category 1" in message and "accept_bad_data" in message
    accepted = recorded(detectors={"H1": FILES | {"accept_bad_data": True}}, max_evaluations=1000)
    (odds,) = run(accepted)[1].odds
    assert odds.status == "warn" and "fails the category 1" in odds.message


def test_a_detector_can_start_higher_in_frequency(recorded, tmp_path):
    write_psd(tmp_path / "psd.txt", curve()[FREQUENCIES >= 30])
    problem = prepare(recorded(detectors={"H1": FILES | {"minimum_frequency": 30.0}})).problems["baseline"]
    assert np.array_equal(np.isinf(problem.detectors[0].psd), problem.frequencies < 30)


def test_a_reweighting_changes_only_what_it_names(tmp_path):
    write_psd(tmp_path / "psd.txt")
    change = {"psd": {"L1": "psd.txt"}, "prior": {"spins": "uniform_chi_eff"}}
    old, new = prepare(spec(tmp_path, detectors={"H1": {}, "L1": {}}, reweight={"new": change})).problems.values()
    same = [
        [np.array_equal(getattr(a, name), getattr(b, name)) for name in ("strain", "psd")]
        for a, b in zip(old.detectors, new.detectors, strict=True)
    ]
    assert same == [[True, True], [True, False]]
    assert (new.prior.spins, new.prior.chirp_mass, new.waveform) == ("uniform_chi_eff", (20, 32), "IMRPhenomXAS")


def test_an_injections_noise_follows_its_own_seed():
    first, again, other = (
        prepare(spec(injection=SIGNAL | {"seed": seed})).problems["baseline"].detectors[0].strain for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"points": {}}, "nothing to follow up"),
        ({"injection": None}, "needs a `strain` file"),
        ({"detectors": {"H1": FILES}}, "an injection simulates the strain"),
        ({"detectors": {"G1": {}}}, "G1"),
        ({"duration": float("nan")}, "duration"),
        ({"points": {"A": {"mass_ratio": 2.0, "chi_eff": 0.0}}}, "mass_ratio"),
        ({"points": {"free": {"mass_ratio": 0.5, "chi_eff": 0.0}}}, "cannot be named"),
        ({"prior": {"chirp_mass": [30.0, 20.0]}}, "low < high"),
        ({"regions": {"low": {}}}, "parts of a map"),
        ({"reweight": {"same": {}}}, "must change"),
        ({"reweight": {"virgo": {"psd": {"V1": "psd.txt"}}}}, "not among `detectors`"),
        ({"injection": SIGNAL | {"a_1": 0.5}}, "not both"),
    ],
)
def test_a_study_that_makes_no_sense_is_refused(changes, cause):
    with pytest.raises(UsageError, match=cause):
        spec(**changes)


def test_the_papers_segment_is_bilbys(data):
    import bilby
    import h5py

    followup = read_study(data.parent / "studies/gw151226.toml").followup
    prepared = prepare(followup)
    assert {finding.status for finding in prepared.findings} == {"pass"}
    problem = prepared.problems["baseline"]
    for detector in problem.detectors:
        files = followup.detectors[detector.name]
        with h5py.File(files.strain) as file:
            segment = file["strain/Strain"][43520 : 43520 + 8 * 4096]
        theirs = bilby.gw.detector.InterferometerStrainData(20.0, 1023.875, roll_off=0.4)
        theirs.set_from_time_domain_strain(segment, 4096, 8.0, followup.start)
        psd = bilby.gw.detector.PowerSpectralDensity(psd_file=str(files.psd))
        assert np.allclose(detector.strain, theirs.frequency_domain_strain[theirs.frequency_mask], rtol=1e-6, atol=0)
        assert np.allclose(
            detector.psd, psd.power_spectral_density_interpolated(problem.frequencies), rtol=1e-9, atol=0
        )
