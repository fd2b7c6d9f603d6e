"""Replay, against Bilby on simulated runs, and on a published one."""

import shutil

import h5py
import numpy as np
import pytest

from gwaudit.analysis import pipeline
from gwaudit.analysis.evidence.replay import Replayer
from gwaudit.analysis.evidence.replay_waveforms import SPIN_TAYLOR, WaveformChoice, WholeWaveform
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.sources.discovery import plan_events
from gwaudit.analysis.sources.strain_files import find_strain
from gwaudit.analysis.stages.preflight import take_inventory
from gwaudit.analysis.stages.release_check.data import reconstruct
from gwaudit.analysis.stages.release_check.rows import stored_rows
from gwaudit.analysis.study.files import load_study
from tests.sources.strain_files import RATE, START, curve, noise, write_psd, write_strain
from tests.stages.release_check.runs import BAND, DETECTORS, LABEL, SEGMENT, SIGNAL, simulate, write_result, write_run

MODEL = "IMRPhenomXP"


def checked(*paths, strain=()):
    results = Results()
    for part, _ in pipeline.finished_events(pipeline.run(load_study(paths, strain=strain), ["followup"], jobs=1)):
        results.extend(part)
    return results


def reasons(results):
    return {row.label: row.message for row in results.findings if row.check == "replay"}


def troubles(results, status="fail"):
    return [row for row in results.replay if row.status == status]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strain")
    return folder, simulate(folder, MODEL, 60)


@pytest.fixture
def replayed(run, tmp_path):
    def replayed(columns=None, model=MODEL, strain=None, study="", **changes):
        write_run(tmp_path / "run.h5", columns or run[1], model, **changes)
        (tmp_path / "study.toml").write_text(f'[[source]]\npath = "run.h5"\n{study}')
        return checked(tmp_path / "study.toml", strain=[strain or run[0]])

    return replayed


def assert_exact(results, explanation="rounding", ratio=1.0, within=2e-4):
    assert [row.explanation for row in results.replay] == [explanation] * 5, results.replay or reasons(results)
    for row in results.replay:
        assert row.ratio == pytest.approx(ratio ** (2 if row.quantity == "log_likelihood" else 1), abs=within)
        assert row.scatter < within


def test_bilbys_snrs_and_likelihoods_are_reproduced_with_their_calibration(replayed):
    results = replayed()
    assert_exact(results, within=2e-5)
    assert {(row.status, row.rows) for row in results.replay} == {("pass", 60)}
    assert {row.source for row in results.inputs} == {"run.h5", "H1/strain/H1.hdf5", "L1/strain/L1.hdf5"}


def test_the_sparse_grid_gives_the_whole_ones_products_however_far_apart_the_rows_arrive(run, tmp_path):
    write_run(tmp_path / "run.h5", run[1], MODEL)
    study = load_study([tmp_path / "run.h5"], strain=[run[0]])
    (analysis,) = take_inventory(plan_events(study)[0], study).event.analyses
    data = reconstruct(analysis, (), find_strain([run[0]])).data
    rows = stored_rows(analysis, data, ()).rows.take(np.arange(300) % 60)
    rows = rows.with_column("geocent_time", rows.columns["geocent_time"] + np.linspace(-1, 1, 300))
    replayer = Replayer(data)
    whole = replayer.products(rows)
    replayer.prepare(rows)
    sparse = replayer.products(rows)
    errors = np.abs([sparse.power - whole.power, sparse.overlap - whole.overlap]) / whole.power.sum(axis=0)
    assert 0 < errors.max() < 2e-5


ALIGNED = SIGNAL | {"tilt_1": 0.0, "tilt_2": 0.0}


@pytest.mark.parametrize(
    ("model", "options", "signal"),
    [
        ("IMRPhenomXPHM", SPIN_TAYLOR, SIGNAL),
        ("IMRPhenomXHM", {"mode_array": [[2, 2], [2, -2], [3, 3], [3, -3]]}, ALIGNED),
        ("IMRPhenomTPHM", {}, SIGNAL),
        ("IMRPhenomPv2_NRTidalv2", {}, SIGNAL | {"mass_1": 12.0, "mass_2": 9.0, "lambda_1": 300.0, "lambda_2": 900.0}),
    ],
)
def test_options_time_domain_models_and_tides_follow_bilby(tmp_path, model, options, signal):
    source = "lal_binary_neutron_star" if "lambda_1" in signal else "lal_binary_black_hole"
    columns = simulate(tmp_path, model, 5, options, signal, source)
    assert_exact(checked(write_run(tmp_path / "run.h5", columns, model, options), strain=[tmp_path]))


def test_a_bare_result_has_a_band_that_ends_with_its_psd_and_a_waveform_that_goes_on(tmp_path):
    model, tides = "IMRPhenomXAS_NRTidalv3", {"mass_1": 6.0, "mass_2": 4.0, "lambda_1": 30.0, "lambda_2": 90.0}
    columns = simulate(tmp_path, model, 5, {}, ALIGNED | tides, "lal_binary_neutron_star")
    columns = {name: values * ("recalib" not in name) for name, values in columns.items()}
    write_result(tmp_path / "run.json", columns, model, tmp_path)
    write_psd(tmp_path / "psd.txt", curve()[curve()[:, 0] <= BAND[1]])
    settings = 'roll_off = 0.4\npsd = { H1 = "psd.txt", L1 = "psd.txt" }\n'
    for more in ("", f"maximum_frequency = {BAND[1]}"):
        (tmp_path / "study.toml").write_text(f'[[source]]\npath = "run.json"\n[[settings]]\n{settings}{more}')
        assert_exact(checked(tmp_path / "study.toml", strain=[tmp_path]))


def test_an_effective_one_body_model_runs_at_the_runs_rate_or_else_at_one_that_holds_its_ringdown():
    import bilby

    frequencies, source = np.arange(3585) / 4, np.array([30, 14, 0, 0, 0.6, 0, 0, 0.3, 0.8, 1.3, 0, 0])
    binary = {name: value for name, value in ALIGNED.items() if name not in ("psi", "ra", "dec", "geocent_time")}
    binary |= {"mass_1": 30, "mass_2": 14, "luminosity_distance": 1, "minimum_frequency": 30, "reference_frequency": 30}
    theirs = bilby.gw.source.lal_binary_black_hole(frequencies, **binary, waveform_approximant="SEOBNRv4_opt")["plus"]
    own, coarse = (
        WholeWaveform(WaveformChoice("SEOBNRv4_opt", 30.0, 30.0), frequencies[120:end], 4.0)(source)[0]
        for end in (None, 400)
    )
    assert np.linalg.norm(own - theirs[120:]) < 1e-4 * np.linalg.norm(own)
    assert np.linalg.norm(coarse) == pytest.approx(np.linalg.norm(theirs[120:400]), rel=0.01, abs=0)


def test_spin_taylor_is_never_taken_for_the_usual_model(tmp_path):
    columns = simulate(tmp_path, "IMRPhenomXPHM", 8, SPIN_TAYLOR)
    first = troubles(checked(write_run(tmp_path / "run.h5", columns, "IMRPhenomXPHM"), strain=[tmp_path]))[0]
    assert first.explanation == "waveform" and "IMRPhenomXPHM-SpinTaylor" in first.message


def test_an_older_default_of_lalsimulation_is_no_fault(tmp_path):
    signal = SIGNAL | {"mass_1": 90.0, "mass_2": 15.0, "theta_jn": 1.4}  # the versions differ in the higher modes
    columns = simulate(tmp_path, "IMRPhenomXPHM", 8, {"PhenomXHMReleaseVersion": 122019}, signal)
    results = checked(write_run(tmp_path / "run.h5", columns, "IMRPhenomXPHM"), strain=[tmp_path])
    assert_exact(results)
    assert "version of 2019" in results.replay[0].message


def test_the_window_factor_is_named_with_the_width_that_it_costs(tmp_path, monkeypatch):
    monkeypatch.setenv("BILBY_INCORRECT_PSD_NORMALIZATION", "TRUE")
    results = checked(write_run(tmp_path / "run.h5", simulate(tmp_path, MODEL, 8), MODEL), strain=[tmp_path])
    assert_exact(results, "window_factor", (1 - 5 / 4 * 0.4 / 4) ** -0.5, within=4e-4)
    assert all(row.status == "warn" and "6.5% too narrow" in row.message for row in results.replay)


def test_the_window_factor_on_the_strain_is_lalinferences_alone(replayed, run):
    factor = (1 - 5 / 4 * 0.4 / 4) ** -0.5
    columns = {name: values * (factor if name.endswith("_abs") else 1) for name, values in run[1].items()}
    del columns["log_likelihood"]
    assert all("divided its strain" in row.message for row in replayed(columns, sampler="lalinferencenest").replay)
    assert "strain" in {row.explanation for row in replayed(columns, sampler="dynesty").replay}


def test_a_changed_psd_is_caught_in_its_detector(replayed):
    frequencies, values = curve().T
    changed = np.column_stack([frequencies, values * np.where(frequencies < 60, 1.5, 1)])
    failed = troubles(replayed(psds={"H1": curve(), "L1": changed}))
    assert {(row.detector, row.explanation) for row in failed} == {("L1", "psd"), ("", "psd")}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": "IMRPhenomPv2"}, "those of IMRPhenomXP, not IMRPhenomPv2"),
        ({"model": "IMRPhenomD"}, "its rows precess"),
        ({"reference_frequency": 50}, "a reference frequency of 20 Hz, not 50"),
    ],
)
def test_another_model_is_caught_and_named(replayed, changes, cause):
    first = troubles(replayed(**changes))[0]
    assert first.explanation == "waveform" and cause in first.message


@pytest.mark.parametrize("name", ["luminosity_distance", "H1_optimal_snr"])
def test_a_shuffled_column_is_caught(replayed, run, name):
    first = troubles(replayed(run[1] | {name: run[1][name][::-1]}))[0]
    assert first.explanation == "shuffled" and name in first.message


def test_shuffled_likelihoods_fail_unless_the_run_marginalised_them(replayed, run):
    columns = run[1] | {"log_likelihood": run[1]["log_likelihood"][::-1]}
    assert [row.quantity for row in troubles(replayed(columns))] == ["log_likelihood"]
    results = replayed(columns, distance_marginalization=True)
    assert results.status() == "pass" and troubles(results, "skip")[0].explanation == "marginalised"


@pytest.mark.parametrize("has_snrs", [True, False])
def test_other_strain_under_the_same_times_is_caught(replayed, run, tmp_path, has_snrs):
    (folder := tmp_path / "other").mkdir()
    for name in DETECTORS:
        write_strain(folder / f"{name}.hdf5", noise(16, 7), name)
    columns = {name: values for name, values in run[1].items() if has_snrs or "snr" not in name}
    failed = troubles(replayed(columns, strain=folder))
    assert {row.explanation for row in failed} == {"strain"} and "another event" in failed[0].message


def test_a_clock_that_is_off_is_measured(replayed, run):
    first = troubles(replayed(run[1] | {"geocent_time": run[1]["geocent_time"] - 0.02}))[0]
    assert first.explanation == "strain" and " ms later" in first.message
    assert float(first.message.split(" ms")[0].split()[-1]) == pytest.approx(20, abs=1)


def test_what_a_sound_file_may_lack_is_no_fault(replayed, run):
    absolute = run[1] | {"log_likelihood": run[1]["log_likelihood"] - 5000}
    rounded = {name: np.round(values, 4 if "time" in name else 2) for name, values in run[1].items()}
    uncalibrated = {name: values for name, values in run[1].items() if "recalib" not in name}
    for columns in (absolute, rounded, uncalibrated):
        results = replayed(columns)
        assert len(results.replay) == 5 and not troubles(results) and not troubles(results, "warn")


def test_a_difference_under_assumed_settings_only_warns(replayed):
    results = replayed(model="IMRPhenomPv2", tukey_roll_off=None)
    assert not troubles(results) and "assumed is wrong: `roll_off`" in troubles(results, "warn")[0].message


def test_strain_at_a_lower_rate_serves_and_is_said_to_fall_short(replayed, run, tmp_path):
    (folder := tmp_path / "coarse").mkdir()
    for name in DETECTORS:
        with h5py.File(shutil.copy(run[0] / f"{name}.hdf5", folder), "r+") as file:
            spectrum = np.fft.rfft(file.pop("strain/Strain")[:])
            file["strain/Strain"] = np.fft.irfft(spectrum[: 2 * RATE + 1]) / 4
            file["strain/Strain"].attrs.update(Xstart=START, Xspacing=4 / RATE)
    results = replayed(strain=folder)
    assert {row.status for row in results.replay} == {"pass"}
    assert all("stops at 106 Hz" in row.origin for row in results.settings_in_use if row.name == "strain")


def test_the_study_completes_and_replaces_settings(replayed, tmp_path):
    lacking = {"psds": {}, "model": "IMRPhenomPv2", "duration": None}
    assert "does not record `duration`, `segment_start`, `psd`" in reasons(replayed(**lacking))[LABEL]
    write_psd(tmp_path / "psd.txt")
    write_psd(tmp_path / "asd.txt", curve() ** [1, 0.5])
    study = f"""
        [[settings]]
        waveform = "IMRPhenomD"
        duration = 4
        segment_start = {SEGMENT}
        psd.H1 = "psd.txt"
        asd.L1 = "asd.txt"
        [[settings]]
        label = "{LABEL}"
        waveform = "{MODEL}"
        [[settings]]
        label = "another"
        duration = 8
    """
    results = replayed(study=study, **lacking)
    assert_exact(results)
    states = {row.name: row.state for row in results.settings_in_use}
    assert (states["waveform"], states["psd"], states["roll_off"]) == ("study", "study", "recorded")
    assert {"H1/psd/psd.txt", "L1/psd/asd.txt"} < {row.source for row in results.inputs}
    assert any("[[settings]] for another" in row.message for row in results.findings if row.status == "warn")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": "IMRPhenomZ"}, "has no model named IMRPhenomZ"),
        ({"options": {"Unheard": 1}}, "cannot take the waveform option Unheard"),
        ({"options": {"NumRelData": "other.h5"}}, "cannot take the waveform option NumRelData"),
        ({"frequency_domain_source_model": "own.eccentric"}, "through eccentric"),
        ({"trigger_time": START + 1000}, "no file holds the strain of H1"),
        ({"calibration_model": "Precomputed"}, "is not a cubic spline"),
        ({"maximum_frequency": 1e12}, "cannot be analysed"),
        ({"psds": dict.fromkeys(DETECTORS, curve() ** [1, 0.5])}, "looks like an ASD"),
    ],
)
def test_what_cannot_be_honoured_is_said_and_nothing_takes_its_place(replayed, changes, cause):
    results = replayed(**changes)
    assert cause in reasons(results)[LABEL] and not results.replay and results.status() == "warn"


def test_a_strain_path_that_is_wrong_blocks(replayed, tmp_path):
    results = replayed(strain=tmp_path / "absent.gwf")
    assert [row.message for row in results.findings if row.status == "fail"] == ["absent.gwf: no such file"]


def test_the_published_run_of_gw151226_replays_with_the_window_factor(data, tmp_path):
    (tmp_path / "study.toml").write_text("[[settings]]\nreplicate = false")
    rows = checked(data / "replication", tmp_path / "study.toml", strain=[data / "strain"]).replay
    assert [row.ratio for row in rows[:4]] == pytest.approx([1.03283, 1.0329, 1.0419, 1.0406], abs=5e-5)
    assert [row.explanation for row in rows] == [*["window_factor"] * 4, "marginalised"]
    assert rows[0].rows == 5000 and rows[0].scatter < 1e-5


def test_every_label_of_an_official_release_gives_its_settings_or_the_reason(data):
    results = checked(data / "official", strain=[data / "strain"])
    said = reasons(results)
    assert said.keys() == {row.label for row in results.analyses} and "mixture" in said.pop("C01:Mixed")
    assert all("`psd`" in reason for reason in said.values())
    models = {row.label: row.value for row in results.settings_in_use if row.name == "waveform"}
    assert models == {label: label.removeprefix("C01:") for label in said}
    priors = {row.label: row.state for row in results.settings_in_use if row.name == "prior.masses"}
    assert priors == dict.fromkeys(said, "recorded") | {"C01:SEOBNRv4PHM": "missing"}  # RIFT declares none
    assert [row.value for row in results.settings_in_use if row.name == "prior.mass_2"] == ["0.5 to 3"] * 2
    assert all("`psd`" in row.message for row in results.replication) and len(results.replication) == len(said)


@pytest.mark.parametrize("cause", ["psd", "strain"])
def test_gw151226_with_a_changed_psd_or_the_strain_of_gw150914_is_caught(data, tmp_path, cause):
    release = shutil.copyfile(next((data / "replication").iterdir()), tmp_path / "GW151226.h5")
    with h5py.File(release, "r+") as file:
        rows = file.pop("C01:IMRPhenomPv2/posterior_samples")[::10]
        file["C01:IMRPhenomPv2/posterior_samples"], psd = rows, file["C01:IMRPhenomPv2/psds/L1"]
        if cause == "psd":
            psd[:, 1] = psd[:, 1] * np.where(psd[:, 0] < 100, 1.2, 1)
    (folder := tmp_path / "strain").mkdir()
    for path in (data / "strain").glob("*1126259446*" if cause == "strain" else "*1135136334*"):
        with h5py.File(shutil.copyfile(path, folder / path.name), "r+") as file:
            file["strain/Strain"].attrs["Xstart"] = file["meta/GPSstart"][()] = 1135136334
    results = checked(release, strain=[folder])
    assert {row.explanation for row in troubles(results)} == {cause} and results.status() == "fail"
    assert "do not replay" in results.replication[0].message
