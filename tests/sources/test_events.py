"""One merger is one event, and no file goes missing on the way to it."""

import json
import os
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from astropy.time import Time

from gwaudit.analysis.api import audit, load_study, read_report
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.report.check import check_report
from gwaudit.analysis.sources import grouping
from gwaudit.analysis.sources.discovery import plan_events
from gwaudit.analysis.sources.exports import is_report
from gwaudit.analysis.stages import preflight
from gwaudit.analysis.study.files import save_study
from gwaudit.analysis.study.mergers import _BUSY_DAYS, _FULL_NAMES, Merger, day_of
from gwaudit.analysis.study.model import SourceSpec, Study
from tests.releases import one, rows_of
from tests.sources.helpers import draws, outline, plan, table_text, write_table

GW170608, GW190521, GW190521_074359 = 1180922494.5, 1242442967.4, 1242459857.4
NOON = datetime(2031, 3, 4, 12, tzinfo=UTC).timestamp() - 315964800 + 18.3  # on a day that no catalogue has


def files(folder, times):
    return [
        write_table(folder / f"{name}.csv", draws(seed=seed, **({"geocent_time": time} if time else {})))
        for seed, (name, time) in enumerate(times.items())
    ]


def warned(events):
    return [event.name for event in events if any(note.status == "warn" for note in event.notes)]


@pytest.mark.parametrize("utc", ["2010-09-16 06:42:23", "2015-09-14 09:50:45", "2016-12-31 23:59:50", "2017-01-01"])
def test_a_full_name_gives_the_gps_time(utc):
    time = Time(utc)
    assert Merger(time.strftime("GW%y%m%d_%H%M%S")).settled_time == pytest.approx(time.gps + 0.5, abs=1e-3)
    assert day_of(time.gps + 0.5) == time.strftime("%y%m%d")


def test_names_and_busy_days_are_those_of_the_portal(data):
    listed = json.loads((data / "catalog/gwtc_catalog.json").read_bytes())["results"]
    times = {event["name"]: event["gps"] for event in listed if event["name"].startswith("GW")}
    for short, full in _FULL_NAMES.items():
        assert Merger(short).is_same(Merger(measured=times.get(short) or times[full]))
    days = [name[2:8] for name in times]
    assert {day for day in days if days.count(day) > 1} == set(_BUSY_DAYS)


@pytest.mark.parametrize(
    ("times", "events", "warnings"),
    [
        ({"GW170608": None, "GW170608_020116": None}, {"GW170608_020116": 2}, []),
        ({"GW190814_211038": None, "GW190814_211039": None, "GW190814": None}, {"GW190814_211038": 3}, []),
        ({"GW170608": None, "GW170608_120000": None}, {"GW170608": 1, "GW170608_120000": 1}, []),
        ({"GW190521": None, "GW190521_074359": None}, {"GW190521": 1, "GW190521_074359": 1}, []),
        ({"GW190521": GW190521, "GW190521_074359": GW190521_074359}, {"GW190521": 1, "GW190521_074359": 1}, []),
        ({"GW190521": GW190521_074359, "GW190521_074359": None}, {"GW190521_074359": 2}, []),
        (
            {"GW190521": None, "GW190521_030229": None, "GW190521_074359": None},
            {"GW190521_030229": 2, "GW190521_074359": 1},
            [],
        ),
        ({"GW190828": None, "GW190828_063405": None}, {"GW190828": 1, "GW190828_063405": 1}, ["GW190828"]),
        ({"GW310304": None, "GW310304_120000": None}, {"GW310304_120000": 2}, []),
        ({"GW310304": NOON + 99, "GW310304_120000": None}, {"GW310304": 1, "GW310304_120000": 1}, []),
        (
            {"GW310304": None, "GW310304_120000": None, "GW310304_130000": None},
            {"GW310304": 1, "GW310304_120000": 1, "GW310304_130000": 1},
            ["GW310304"],
        ),
        ({"GW170608": None, "mine": GW170608}, {"GW170608": 2}, []),
        ({"GW310304": NOON, "mine": NOON + 0.1}, {"GW310304": 2}, []),
        ({"GW190521": None, "GW190521_074359": None, "mine": GW190521}, {"GW190521": 2, "GW190521_074359": 1}, []),
    ],
)
def test_names_join_by_time_or_by_an_unambiguous_day(tmp_path, times, events, warnings):
    paths = files(tmp_path, times)
    planned = plan(*paths)
    assert {event.name: len(event.files) for event in planned} == events and warned(planned) == warnings
    assert planned == plan(*reversed(paths)) and outline(plan(tmp_path)) == outline(planned)


def test_joined_files_are_compared(tmp_path):
    files(tmp_path, {"GW170608": None, "GW170608_020116": None, "mine": GW170608})
    results = audit(tmp_path, stages=["js"], parameters=["mass_1"])
    assert results.events() == ["GW170608_020116"]
    assert len({(row.label_a, row.label_b) for row in results.divergence if row.js_bits is not None}) == 3


def test_files_left_uncompared_warn(tmp_path):
    named, untimed, other = files(tmp_path, {"GW170608": None, "mine": None, "other": GW190521})
    assert warned(plan(named, untimed)) == warned(plan(named, other)) == ["unnamed"]
    assert warned(plan(tmp_path)) == ["mine.csv"] and not warned(plan(untimed, other))
    assert not warned(plan(named, tmp_path / "missing.csv"))
    finding = one(audit(named, untimed, stages=["preflight"], jobs=1).findings, check="event", status="warn")
    assert finding.message.startswith("mine.csv: not compared with GW170608") and "--event" in finding.message


def test_no_file_is_opened_for_its_time_where_names_settle_it(tmp_path, monkeypatch):
    files(tmp_path, dict.fromkeys(["GW170608", "GW170608_020116", "GW190521_030229", "GW190521_074359", "GW310304"]))
    opened, read = [], grouping.read_release
    monkeypatch.setattr(grouping, "read_release", lambda file: opened.append(file.name) or read(file))
    assert len(plan(tmp_path)) == 4 and not opened
    files(tmp_path, {"mine": GW170608})
    assert len(plan(tmp_path)) == 4 and opened == ["mine.csv"]


@pytest.mark.parametrize(
    ("name", "trigger", "events"),
    [
        ("GW190521", GW190521, {"GW190521": ["GW190521_030229.csv", "mine.csv"], "GW190521_074359": 1}),
        ("GW190521", GW190521_074359, {"GW190521": ["GW190521_074359.csv"], "GW190521_030229": 2}),
        ("SIMULATED", GW190521, {"SIMULATED": [], "GW190521_030229": 2, "GW190521_074359": 1}),
    ],
)
def test_a_follow_up_joins_its_merger_and_names_it(tmp_path, name, trigger, events):
    files(tmp_path, {"GW190521_030229": None, "GW190521_074359": None, "mine": GW190521})
    study = Study(source=(SourceSpec(path=tmp_path),), followup=SimpleNamespace(event=name, trigger_time=trigger))
    found = outline(plan_events(study))
    assert {event: names if event == name else len(names) for event, names in found.items()} == events


@pytest.mark.parametrize("form", ["toml", "csv"])
@pytest.mark.parametrize(
    ("file", "time", "printed", "matches"),
    [
        ("GW170608", None, "GW170608_020116", True),
        ("GW170608_020116", None, "GW170608", True),
        ("mine", GW170608, "GW170608", True),
        ("GW310304", None, "GW310304_120000", True),
        ("GW190521", None, "GW190521_030229", True),
        ("GW190521", None, "GW190521_074359", False),
        ("GW190521_074359", None, "GW190521", False),
        ("GW190828", None, "GW190828_063405", False),
    ],
)
def test_printed_values_find_their_merger(tmp_path, form, file, time, printed, matches):
    columns = {"mass_1": np.linspace(30, 40, 101), "chi_eff": np.linspace(0, 1, 101)}
    path = write_table(tmp_path / f"{file}.csv", columns | ({"geocent_time": np.full(101, time)} if time else {}))
    (values := tmp_path / f"values.{form}").write_text(
        f'[[published]]\nevent = "{printed}"\nvalues.chi_eff = "0.50 +0.45 -0.45"'
        if form == "toml"
        else f"name,chi_eff,chi_eff_upper,chi_eff_lower\n{printed},0.5,0.45,-0.45\n"
    )
    if form == "toml" and not matches:
        with pytest.raises(UsageError, match="matches no event"):
            audit(path, published=[values])
        return
    results = audit(path, published=[values], stages=["verify"])
    assert [row.status for row in results.published] == (["pass"] if matches else [])
    assert bool(rows_of(results.findings, check="published", status="warn")) != matches


def test_failed_downloads_block_their_events(tmp_path):
    table = table_text(draws())
    damaged = {
        "GW151012.csv": b"404: Not Found",
        "GW151226.json": b"<html>429</html>",
        "GW170104.dat": bytes(5000),
        "GW170608.csv.gz": b"<html>404</html>",
        "GW170729.csv": table.encode()[:500] + bytes(500),
        "GW170809.txt": table.encode("utf-16"),
        "GW170814.txt": b"",
        "GW170817.tar.gz": b"<!DOCTYPE html>",
        "GW170818/posterior_samples.txt": b"",
    }
    write_table(tmp_path / "GW150914.csv")
    for name, content in damaged.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    stages = audit(tmp_path, stages=["preflight"], jobs=1).stages
    assert {row.event: row.state for row in stages} == {"GW150914": "done"} | {name[:8]: "blocked" for name in damaged}


def test_the_shared_failed_downloads(data):
    results = audit(data / "cases/failed_downloads", stages=["preflight"], jobs=1)
    assert [row.state for row in results.stages] == ["done"] + ["blocked"] * 6


@pytest.mark.parametrize(("name", "content"), [("GW151226.h5.part", b"\x89HDF"), ("GW151226.pkl", b"\x80\x04")])
def test_an_event_whose_only_file_is_passed_over_warns(tmp_path, name, content):
    write_table(tmp_path / "GW150914.csv")
    (tmp_path / name).write_bytes(content)
    assert warned(plan(tmp_path)) == ["GW150914"]
    write_table(tmp_path / "GW151226_033853.csv")
    assert not warned(plan(tmp_path))


def test_only_our_own_exports_are_reports(tmp_path):
    theirs, ours = tmp_path / "theirs", tmp_path / "ours"
    source = write_table(theirs / "GW150914.csv")
    (theirs / "results.json").write_text('{"analyses": [{"name": "a"}], "schema_version": 1}')
    (theirs / "manifest.json").write_text('{"artifacts": [], "versions": {"bilby": "2"}}')
    audit(source, stages=["verify"], out=ours, formats=["json", "csv"])
    assert is_report(ours) and not is_report(theirs) and not is_report(theirs / "results.json")
    write_table(ours / "GW151226.csv")
    assert outline(plan(tmp_path)) == {"GW150914": ["GW150914.csv"], "GW151226": ["GW151226.csv"]}
    (theirs / "manifest.json").unlink()
    (theirs / "results.json").write_bytes((ours / "results.json").read_bytes())
    assert not is_report(theirs) and outline(plan(theirs)) == {"GW150914": ["GW150914.csv"]}


def test_names_that_are_not_utf8_reach_a_report(tmp_path):
    folder, odd = tmp_path / os.fsdecode(b"caf\xe9"), os.fsdecode(b"\xff")
    source, prior = write_table(folder / f"GW150914{odd}.csv"), write_table(tmp_path / f"{odd}.csv")
    (folder / f"GW151226{odd}.h5").touch()
    (folder / f"{odd}.py").touch()
    study = Study(source=(SourceSpec(path=folder), SourceSpec(path=source, prior=prior)))
    results = audit(study, stages=["verify"], jobs=1, out=folder / "report", formats=["json", "csv", "html"])
    assert read_report(folder / "report").inputs == results.inputs
    assert check_report(folder / "report").lines[-1].endswith("2 of 2 inputs unchanged")
    assert audit(source, event=odd, stages=["1"], out=tmp_path / "out", formats=["json"]).events() == ["\\udcff"]
    with pytest.raises(UsageError, match="not UTF-8"):
        save_study(study, tmp_path / "study.toml")
    assert not (tmp_path / "study.toml").exists()


def test_a_deleted_working_directory(tmp_path, monkeypatch):
    source = write_table(tmp_path / "GW150914.csv")
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    audit(source, stages=["verify"], out=tmp_path / "report", formats=["json"])
    save_study(load_study([source]), tmp_path / "study.toml")
    assert check_report(tmp_path / "report").ok and load_study([tmp_path / "study.toml"]) == load_study([source])
    for paths, out in ((["a.csv"], None), ([source], "report"), ([source], ".")):
        with pytest.raises(UsageError, match="working directory no longer exists"):
            audit(*paths, out=out)


def test_a_shared_prior_is_hashed_once(tmp_path, monkeypatch):
    prior, *sources = files(tmp_path, dict.fromkeys("pab"))
    hashed, snapshot = [], preflight.snapshot
    monkeypatch.setattr(preflight, "snapshot", lambda path: hashed.append(path) or snapshot(path))
    audit(Study(source=tuple(SourceSpec(path=path, prior=prior) for path in sources)), stages=["preflight"])
    assert sorted(hashed) == [*sources, prior]


def test_a_rewrite_that_keeps_size_and_date_is_noticed_but_not_a_chmod(tmp_path):
    path = write_table(tmp_path / "a.csv")
    taken, state = preflight.snapshot(path), path.stat()
    path.chmod(0o600)
    assert not taken.is_stale()
    (tmp_path / "new").write_bytes(path.read_bytes().replace(b"3", b"4"))
    os.utime(tmp_path / "new", ns=(state.st_atime_ns, state.st_mtime_ns))
    (tmp_path / "new").replace(path)
    assert taken.is_stale()
