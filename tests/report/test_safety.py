"""An export damages nothing, and a damaged export is noticed."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from gwaudit.analysis.errors import AuditError, UsageError
from gwaudit.analysis.report.check import check_report
from gwaudit.analysis.report.formats import NO_PLOTS
from gwaudit.analysis.report.reopen import open_report
from gwaudit.analysis.report.writer import ReportWriter, export
from gwaudit.analysis.sources.exports import is_report

WRITER = """
import os, resource, signal, sys
from pathlib import Path
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.report.formats import NO_PLOTS
from gwaudit.analysis.report.reopen import open_report
from gwaudit.analysis.report.writer import ReportWriter
source, target, trouble = sys.argv[1:]
results = open_report(Path(source)).results
if trouble == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    with ReportWriter(Path(target), formats=NO_PLOTS) as writer:
        writer.add(results)
        if trouble == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
except UsageError as error:
    sys.exit(str(error))
assert "matplotlib" not in sys.modules
"""


def write_in_child(report, target, trouble):
    command = [sys.executable, "-B", "-c", WRITER, report.folder, target, trouble]
    return subprocess.run(command, capture_output=True, text=True)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def report(audited, tmp_path):
    source = shutil.copy(audited.path, tmp_path)
    paths = {"GW150914": {audited.path.name: tmp_path / source}}
    return export(audited.results, tmp_path / "report", study=audited.study, paths=paths, formats=NO_PLOTS)


def test_a_folder_in_use_is_refused_before_any_work_and_a_free_one_named(report, tmp_path):
    (tmp_path / "report-2").mkdir()
    before = contents(tmp_path)
    with pytest.raises(UsageError, match=r"report is not empty.*report-3 is free"):
        ReportWriter(report)
    for target in (report / "results.json", report / "results.json" / "deeper"):
        with pytest.raises(UsageError, match=r"results\.json is not a folder"):
            ReportWriter(target)
    assert contents(tmp_path) == before


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_an_unwritable_folder_is_refused(tmp_path):
    (tmp_path / "locked").mkdir(mode=0o500)
    with pytest.raises(UsageError, match="locked is not writable"):
        ReportWriter(tmp_path / "locked" / "report")


def test_an_empty_working_directory_is_filled_in_place(audited, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    here = export(audited.results, type(tmp_path)("."), formats=NO_PLOTS)
    assert check_report(here).lines[0].startswith("PASS")


def test_a_failed_run_leaves_nothing(audited, tmp_path):
    with pytest.raises(KeyboardInterrupt), ReportWriter(tmp_path / "new" / "report", formats=NO_PLOTS) as writer:
        writer.add(audited.results)
        raise KeyboardInterrupt
    assert not contents(tmp_path)


@pytest.mark.parametrize("exists", [False, True])
def test_a_kill_leaves_nothing_that_looks_finished_and_the_same_command_then_works(frozen, tmp_path, exists):
    target = tmp_path / "report"
    if exists:
        target.mkdir()
    assert write_in_child(frozen, target, "kill").returncode == -9
    assert {path.suffix or path.name for path in tmp_path.rglob("*") if path.is_file()} == {".part", ".lock"}
    assert not is_report(target)
    assert write_in_child(frozen, target, "none").returncode == 0
    assert check_report(target).ok
    assert not list(tmp_path.rglob(".*"))


def test_a_disk_that_takes_no_more_gets_a_message_and_keeps_nothing(frozen, tmp_path):
    finished = write_in_child(frozen, tmp_path / "report", "full")
    assert finished.stderr == f"cannot export to {tmp_path / 'report'}: File too large\n"
    assert not contents(tmp_path)


def test_two_exports_cannot_share_a_destination(audited, tmp_path):
    with ReportWriter(tmp_path / "report", formats=NO_PLOTS) as first:
        first.add(audited.results)
        with pytest.raises(UsageError, match="another export is writing"):
            ReportWriter(tmp_path / "report")
    assert check_report(tmp_path / "report").ok


@pytest.mark.parametrize("exists", [False, True])
def test_a_file_that_appears_meanwhile_survives_and_so_does_the_report(audited, tmp_path, exists):
    target = tmp_path / "report"
    if exists:
        target.mkdir()
    with (
        pytest.raises(AuditError, match=r"the export is in .*report-2"),
        ReportWriter(target, formats=NO_PLOTS) as writer,
    ):
        writer.add(audited.results)
        target.mkdir(exist_ok=True)
        (target / "results.json").write_text("mine")
    assert contents(target) == {target / "results.json": b"mine"}
    assert check_report(tmp_path / "report-2").ok


def test_a_stranger_with_the_hidden_name_is_left_alone(tmp_path):
    (tmp_path / ".report.gwaudit-partial").mkdir()
    (tmp_path / ".report.gwaudit-partial" / "notes").write_text("mine")
    with pytest.raises(UsageError, match="is in the way"):
        ReportWriter(tmp_path / "report")
    assert (tmp_path / ".report.gwaudit-partial" / "notes").read_text() == "mine"


def test_check_names_each_changed_and_missing_file(report):
    (report / "notes.txt").write_text("mine")
    assert check_report(report).ok
    (report / "summaries.csv").write_bytes((report / "summaries.csv").read_bytes().replace(b"1", b"2", 1))
    (report / "report.html").unlink()
    ok, lines = check_report(report)
    assert not ok
    assert lines[:3] == [
        "missing: report.html",
        "changed: summaries.csv",
        "not in the manifest, so not checked: notes.txt",
    ]


def test_sources_are_trusted_only_while_they_are_unchanged(audited, report, tmp_path):
    reopened, source = open_report(report / "report.html"), tmp_path / "GW150914.h5"
    assert (reopened.study, reopened.paths) == (audited.study, {"GW150914": {"GW150914.h5": source}})
    source.write_bytes(source.read_bytes()[::-1])
    assert not check_report(report).ok
    source.unlink()
    assert check_report(report).ok
    assert open_report(report).results == audited.results


def test_check_stays_inside_the_report(report):
    manifest = json.loads((report / "manifest.json").read_bytes())
    manifest["artifacts"][0]["path"] = "../report/" + manifest["artifacts"][0]["path"]
    (report / "manifest.json").write_text(json.dumps(manifest))
    assert check_report(report).lines[0].startswith("outside the report")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("results.json", lambda text: text[: len(text) // 2], "results.json is damaged"),
        ("results.json", lambda text: b"", "results.json is damaged"),
        ("results.json", lambda text: text.replace(b'"rows":2000', b'"rows":"x"'), r"damaged.*analyses\[0\]\.rows"),
        ("results.json", lambda text: text.replace(b'"masses":[', b'"masses":[0,'), "does not have 80 bins"),
        ("results.json", lambda text: text.replace(b'"fail"', b'"pass"'), "does not match its manifest"),
        ("results.json", lambda text: b'{"analyses":7,"schema_version":2}', "newer gwaudit"),
        ("manifest.json", lambda text: text.replace(b'"schema_version": 1', b'"schema_version": 2'), "newer gwaudit"),
        ("manifest.json", lambda text: b"\xff[", "manifest.json is damaged"),
    ],
)
def test_a_damaged_or_newer_report_gets_a_clear_message(report, name, change, message):
    (report / name).write_bytes(change((report / name).read_bytes()))
    assert is_report(report)
    with pytest.raises(UsageError, match=message):
        open_report(report)


def test_results_open_alone_and_other_programs_files_are_no_report(audited, report, tmp_path):
    sent = (report / "results.json").rename(tmp_path / "sent.json")
    assert is_report(sent)
    assert open_report(sent).results == audited.results
    (tmp_path / "results.json").write_text('{"posterior": {}}')
    (tmp_path / "manifest.json").write_text('{"name": "theirs"}')
    assert not any(map(is_report, (tmp_path, tmp_path / "results.json", audited.path, tmp_path / "absent")))
    with pytest.raises(UsageError, match=r"has no manifest\.json"):
        check_report(tmp_path / "absent")


def test_a_version_1_report_keeps_opening(frozen):
    assert check_report(frozen.folder).ok
    assert frozen.study.followup.points["B"].mass_ratio == 0.36
    written = json.loads((frozen.folder / "results.json").read_text())
    assert [name for name, table in frozen.results.tables().items() if not table and name in written] == ["published"]
