import hashlib

import numpy as np
import pytest

from gwaudit.analysis import pipeline
from gwaudit.analysis.api import audit, load_study
from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.execution.workers import Workers
from gwaudit.analysis.queries.samples import load_event
from gwaudit.analysis.records.codec import encode
from gwaudit.analysis.records.messages import StageFinished
from tests.releases import alarms, metafile, one, posterior, prior, rows_of

FEW = ["mass_ratio", "chi_eff"]


def study(folder, lines):
    path = folder / "study.toml"
    path.write_text(f'[[source]]\npath = "GW200101.h5"\n{lines}\n[[source]]\npath = "GW200202.h5"\n')
    return path


@pytest.fixture
def folder(tmp_path):
    for name in ("GW200101.h5", "GW200202.h5"):
        metafile(tmp_path / name, {"A": posterior("A", only=FEW), "B": posterior("B", only=FEW)})
    return tmp_path


def spoil_weights(path):
    metafile(path, {"A": posterior(only=FEW) | {"weights": np.linspace(-1, 5, 2000)}})


@pytest.mark.parametrize(
    ("lines", "spoil", "cause"),
    [
        ("", lambda path: path.unlink(), "no such file"),
        ("", lambda path: path.write_bytes(b""), "empty"),
        ("", lambda path: path.write_bytes(path.read_bytes()[:9000]), "truncated"),
        ("", spoil_weights, "weights are negative"),
        (f'sha256 = "{"0" * 64}"', None, "SHA-256"),
        ('labels = ["A", "a"]', None, "has no label a; it has A, B"),
    ],
)
def test_the_gate_blocks_one_event_and_lets_the_other_through(folder, lines, spoil, cause):
    if spoil:
        spoil(folder / "GW200101.h5")
    results = audit(study(folder, lines), jobs=1)
    (failure,) = alarms(results, ["fail"])
    assert failure.message.startswith("GW200101.h5: ") and cause in failure.message
    assert [(run.stage, run.state) for run in rows_of(results.stages, event="GW200101")] == [("preflight", "blocked")]
    for table in (results.summaries, results.information_gain, results.divergence, results.histograms):
        assert {record.event for record in table} == {"GW200202"}
    with pytest.raises(SourceError, match="preflight blocks"):
        load_event(load_study([folder / "study.toml"]), "GW200101")


def test_the_inventory(folder):
    path = folder / "GW200101.h5"
    weighted = posterior() | {"weights": np.tile([1.0, 3.0], 1000)}
    labels = {
        "X-SpinTaylor": weighted,
        "X": posterior("B"),
        "c01:MIXED": posterior(),
        "Publication_Samples": posterior(),
    }
    metafile(path, labels, {"X": prior()}, {"X/psds": None})
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    lines = f'sha256 = "{digest}"\naliases = {{ X-SpinTaylor = "X" }}\nroles = {{ Publication_Samples = "individual" }}'
    results = audit(study(folder, lines), stages=["preflight"], jobs=1).select(event="GW200101")
    assert one(results.inputs).sha256 == digest
    assert [(row.label, row.alias, row.role, row.prior_rows) for row in results.analyses] == [
        ("Publication_Samples", "", "individual", 0),
        ("X", "", "individual", 3000),
        ("X-SpinTaylor", "X", "individual", 0),
        ("c01:MIXED", "", "combined", 0),
    ]
    assert results.analyses[2].effective_rows == pytest.approx(1600)
    assert results.analyses[1].epochs == ("reference frequency", "infinity")
    assert "empty" in one(results.findings, check="psds", label="X").message
    assert "absent" in one(results.findings, check="psds", label="X-SpinTaylor").message


def test_faults_in_the_rows_are_named(tmp_path):
    columns = {name: np.repeat(column[:1500], [2] * 500 + [1] * 1000) for name, column in posterior().items()}
    columns["chi_p"][:7], columns["mass_2_source"][:], columns["psi"][:] = np.nan, 0, 0.25
    columns["weights"] = np.append(np.ones(1999), 500)
    results = audit(metafile(tmp_path / "GW200101.h5", {"A": columns}), stages=["preflight"])
    found = {(alarm.check, alarm.parameter): alarm.message for alarm in alarms(results)}
    assert found.pop(("non_finite", "chi_p")).startswith("7 of 2000")
    assert "25.0% repeat" in found.pop(("duplicate_rows", ""))
    assert "20.01%" in found.pop(("dominant_weight", ""))
    assert "not on the day" in found.pop(("event_time", ""))
    assert found.keys() == {("zeroed_column", "mass_2_source"), ("constant_column", "psi")}


def test_a_source_that_changes_during_the_run_fails_it(folder):
    path, findings = folder / "GW200101.h5", []
    for message in pipeline.run(load_study([path]), ["verify"], jobs=1):
        if isinstance(message, StageFinished):
            findings += rows_of(message.results.findings, check="source_changed")
            path.write_bytes(path.read_bytes() + b"more")
    assert [(finding.stage, finding.status) for finding in findings] == [("verify", "fail")]


def test_results_depend_on_neither_order_jobs_place_nor_company(folder, tmp_path_factory):
    paths = sorted(folder.glob("*.h5"))
    both = audit(*paths, jobs=1)
    assert encode(audit(*reversed(paths), jobs=2)) == encode(both)
    moved = tmp_path_factory.mktemp("elsewhere") / paths[1].name
    moved.write_bytes(paths[1].read_bytes())
    alone = audit(moved, parameters=["chi_eff"], jobs=2)
    assert alone.divergence == rows_of(both.divergence, event="GW200202", parameter="chi_eff")
    reseeded = audit(moved, parameters=["chi_eff"], seed=1).divergence[0]
    assert reseeded.js_bits == alone.divergence[0].js_bits and reseeded.mc_upper != alone.divergence[0].mc_upper


def test_what_the_caller_does_meanwhile_is_done_once_and_cannot_spoil_a_stage(folder):
    done, study = [], load_study([folder / "GW200101.h5"])
    with Workers(1) as workers:
        messages = pipeline.run_on(workers, study, ["divergence"], jobs=2, meanwhile=lambda: done.append(1) or 1 / 0)
        ((results, _),) = pipeline.finished_events(messages)
    assert done == [1]
    assert results.divergence and {run.state for run in results.stages} == {"done"}


def test_a_crash_in_one_event_is_reported_and_the_rest_finish(folder, monkeypatch):
    from gwaudit.analysis.stages import audit as stages

    real = stages.verify
    monkeypatch.setattr(stages, "verify", lambda *events: real(*events) if events[0].name == "GW200202" else 1 / 0)
    results = audit(folder, jobs=1)
    assert [(alarm.event, alarm.stage, alarm.check) for alarm in alarms(results, ["fail"])] == [
        ("GW200101", "verify", "crash")
    ]
    assert one(results.stages, event="GW200101", stage="preflight").state == "done"
    assert {row.event for row in results.divergence} == {"GW200202"}


@pytest.mark.parametrize(("first", "read"), [(-0.2, True), (0.2, False)])
def test_chi_1_is_an_aligned_spin_only_where_it_has_signs(tmp_path, first, read):
    (tmp_path / "table.csv").write_text(f"mass_1,mass_2,chi_1,chi_2\n30,20,{first},0.1\n31,21,0.3,0.4\n")
    results = audit(tmp_path / "table.csv", stages=["preflight"])
    assert ("chi_eff" in one(results.analyses).derived) == read == (not alarms(results))
