import errno
import hashlib
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile
from random import Random

import numpy as np
import pytest

from gwaudit.analysis.api import audit
from gwaudit.analysis.report.check import check_report
from gwaudit.analysis.sources import archives, cache
from gwaudit.analysis.sources.cache import cache_folder
from gwaudit.analysis.sources.limits import LIMITS
from gwaudit.analysis.sources.reading import read_release
from tests.releases import one, rows_of
from tests.sources.helpers import assert_same, draws, outline, plan, said, table_text, write_hdf5

TABLE = table_text(draws(500)).encode()
MEMBERS = {"data/GW241011.csv": TABLE, "data/GW241110.csv": TABLE, "figures/plot.py": b"1/0", "README": b"Hello"}
EVENTS = {"GW241011": ["GW241011.csv"], "GW241110": ["GW241110.csv"]}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def pack(path, members=MEMBERS):
    """A member whose content is text is a symbolic link to that path."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return path
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def fault(path, **settings):
    (event,) = plan(path, **settings)
    assert event.files[0].fault.startswith(f"{path.name}: ")
    assert not [left for left in cache_folder().glob("*") if left.is_dir()]
    return event.files[0].fault


@pytest.mark.parametrize("name", ["GW241011_GW241110.tar.gz", "release.tar", "release.zip"])
def test_members_are_read_from_the_cache(tmp_path, name):
    path = pack(tmp_path / name)
    events = plan(path, sha256=hashlib.sha256(path.read_bytes()).hexdigest().upper())
    file = events[1].files[0]
    assert outline(events) == EVENTS and "figures/plot.py" in said(events[0])
    assert (file.archive, file.spec.sha256) == (path, None) and file.path.is_relative_to(cache_folder())
    assert_same(read_release(file).analyses[0].posterior.columns, draws(500))
    assert {entry.name for entry in tmp_path.iterdir()} == {name, "cache"} and not list(tmp_path.rglob("*.py"))


def test_the_archive_names_the_event_of_a_nameless_member(tmp_path):
    assert outline(plan(pack(tmp_path / "GW231123.tar.gz", {"./run.csv": TABLE}))) == {"GW231123": ["run.csv"]}


def test_the_cache_is_reused_until_it_is_touched(tmp_path):
    path = pack(tmp_path / "a.tar.gz")
    copy = plan(path)[0].files[0].path
    written = copy.stat().st_mtime_ns
    assert plan(path)[0].files[0].path.stat().st_mtime_ns == written
    copy.write_bytes(TABLE[:99])
    assert plan(path)[0].files[0].path.read_bytes() == TABLE


def test_a_replaced_archive_is_unpacked_anew(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_CLOCK_STEP", -1)
    path = pack(tmp_path / "a.tar.gz")
    assert outline(plan(path)) == outline(plan(path)) == EVENTS
    assert list(outline(plan(pack(path, {"GW150914.csv": TABLE})))) == ["GW150914"]


def test_an_overlong_header_is_not_loaded(tmp_path):
    assert "a header claims" in fault(pack(tmp_path / "a.tar.gz", {"a" * 2**23: TABLE}))


def test_a_wrong_hash_unpacks_nothing(tmp_path):
    assert "the study expects" in fault(pack(tmp_path / "a.zip"), sha256="0" * 64)


@pytest.mark.parametrize(
    ("name", "length"), [("a.tar.gz", -4), ("a.tar.gz", -3000), ("a.tar", 512 * (2 + len(TABLE) // 512))]
)
def test_a_cut_archive_is_not_taken_for_a_shorter_one(tmp_path, name, length):
    # Longer than a read's buffer, or the cut shows before the file is known for an archive.
    path = pack(tmp_path / name, MEMBERS | {"notes.log": b"x" * 2**20 + bytes(Random(0).randbytes(9000))})
    path.write_bytes(path.read_bytes()[:length])
    assert "truncated" in fault(path)


@pytest.mark.parametrize("name", ["a.tar", "a.zip"])
def test_members_cannot_land_outside(tmp_path, name):
    for member in ("../../../../escaped.csv", str(tmp_path / "escaped.csv")):
        assert "outside the release" in fault(pack(tmp_path / name, {member: TABLE}))
    assert not list(tmp_path.rglob("escaped.csv"))


def test_links_are_never_made(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (event,) = plan(pack(tmp_path / "a.tar", {"door": str(tmp_path / "elsewhere"), "door/GW150914.csv": TABLE}))
    assert "links, which are not followed: door" in said(event) and not list((tmp_path / "elsewhere").iterdir())


@pytest.mark.parametrize("name", ["a.tar.gz", "a.zip"])
@pytest.mark.parametrize(("limit", "most"), [("unpacked bytes", len(TABLE) + 1), ("archive members", 3)])
def test_limits(tmp_path, monkeypatch, name, limit, most):
    monkeypatch.setitem(LIMITS, limit, most)
    assert limit in fault(pack(tmp_path / name))


def test_a_full_disk_leaves_nothing(tmp_path, monkeypatch):
    def fill(source, output, length):
        output.write(source.read(99))
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = pack(tmp_path / "a.tar.gz")
    monkeypatch.setattr(shutil, "copyfileobj", fill)
    assert "no space left on device" in fault(path)


DIE_WHILE_UNPACKING = """
import os, pathlib, shutil, sys
from gwaudit.analysis.sources.archives import unpack
from gwaudit.analysis.study.model import SourceSpec
shutil.copyfileobj = lambda source, output, length: (output.write(source.read(9999)), os.kill(os.getpid(), 9))
unpack(pathlib.Path(sys.argv[1]), SourceSpec(path=pathlib.Path()))
"""


def test_a_kill_leaves_nothing_that_is_taken_for_finished(tmp_path):
    path = pack(tmp_path / "a.tar.gz")
    assert subprocess.run([sys.executable, "-c", DIE_WHILE_UNPACKING, path]).returncode == -signal.SIGKILL
    assert [event.files[0].path.read_bytes() for event in plan(path)] == [TABLE, TABLE]
    assert not list(cache_folder().glob("*.part"))


def cached_files():
    return {path.name: path.stat().st_size for path in cache_folder().glob("*/content/**/*") if path.is_file()}


def test_only_posteriors_stay_and_large_bystanders_are_not_unpacked(tmp_path, monkeypatch):
    strain = write_hdf5(tmp_path / "strain.h5", {"strain/Strain": np.zeros(9)}).read_bytes()
    large = {"H1.gwf": b"IGWD" + bytes(2**22), "blob.bin": bytes(2**22), "psd.dat": b"20.0 1e-46\n" * 2**19}
    members = {"GW150914.csv": TABLE, "GW151226.h5": bytes(2**22), "strain.h5": strain, **large}
    path, copied, copy = pack(tmp_path / "a.tar.gz", members), [], shutil.copyfileobj
    monkeypatch.setattr(shutil, "copyfileobj", lambda *args: (copied.append(args[1].name), copy(*args)))
    results = audit(path, stages=["preflight"], jobs=1)
    assert {os.path.basename(name) for name in copied} == {"GW150914.csv", "strain.h5"}  # noqa: PTH119
    assert set(cached_files()) == {"GW150914.csv", "GW151226.h5"}
    assert "zero bytes" in one(results.findings, event="GW151226", status="fail").message
    passed_over = " ".join(row.message for row in rows_of(results.findings, check="passed over"))
    assert all(name in passed_over for name in (*large, "strain.h5"))


def test_a_large_posterior_is_unpacked_whole_and_named_columns_bring_back_a_bare_table(tmp_path):
    table, bare = table_text(draws(30_000)).encode(), b"30 20 400\n" * 200_000
    assert min(len(table), len(bare)) > archives._BLOCK_BYTES
    path = pack(tmp_path / "a.zip", {"GW150914.csv": table, "GW151226.dat": bare})
    assert [event.files[0].path.read_bytes() for event in plan(path)] == [table]
    assert [event.files[0].path.read_bytes() for event in plan(path, columns=("m1", "m2", "dl"))] == [table, bare]


def test_the_longest_unused_archives_leave_a_full_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "LARGEST_CACHE", 2.5 * len(TABLE))
    monkeypatch.setattr(cache, "_IN_USE_SECONDS", -1)
    paths = [pack(tmp_path / f"{name}.tar", {f"{name}.csv": TABLE}) for name in "abc"]
    for age, path in zip((50, 90), paths, strict=False):
        os.utime(plan(path)[0].files[0].path.parents[1], (0, 1000 - age))
    plan(paths[2])
    assert set(cached_files()) == {"a.csv", "c.csv"}
    assert all(file.path.exists() for event in plan(*paths) for file in event.files) and len(cached_files()) == 3


def median_mass(path):
    return one(audit(path, stages=["verify"], jobs=1).summaries, parameter="mass_1").median


@pytest.mark.parametrize("target", ["*.digest", "*/index.json", "*/content/*.csv"])
@pytest.mark.parametrize("damage", [b"", b"\xff\xfe", b"[]", b"0" * 64, "digits"])
def test_a_damaged_cache_changes_no_number(tmp_path, monkeypatch, target, damage):
    monkeypatch.setattr(cache, "_CLOCK_STEP", -1)
    path = pack(tmp_path / "a.tar", {"GW150914.csv": TABLE})
    right = median_mass(path)
    (file,) = cache_folder().glob(target)
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"3", b"4") if damage == "digits" else damage)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert median_mass(path) == right


def test_a_copy_that_rots_unnoticed_is_refused_and_then_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_stamps", lambda folder: {path.name: [0] for path in folder.glob("*.csv")})
    path = pack(tmp_path / "a.tar", {"GW150914.csv": TABLE})
    right = median_mass(path)
    plan(path)[0].files[0].path.write_bytes(TABLE.replace(b"3", b"4"))
    results = audit(path, stages=["verify"])
    assert "cache is damaged" in one(results.findings, status="fail").message and not results.summaries
    assert median_mass(path) == right


def test_a_cache_that_cannot_be_written_blocks_with_advice(tmp_path):
    (tmp_path / "cache").write_text("not a folder")
    assert "XDG_CACHE_HOME" in one(audit(pack(tmp_path / "a.tar")).findings, status="fail").message


@pytest.mark.parametrize("lists_the_archive", [True, False])
def test_check_hashes_the_archive_and_not_its_copy(tmp_path, lists_the_archive):
    path, report = pack(tmp_path / "a.tar"), tmp_path / "report"
    results = audit(path, stages=["preflight"], jobs=1, out=report, formats=["json"])
    assert {row.sha256 for row in rows_of(results.inputs, source="a.tar")} == {
        hashlib.sha256(path.read_bytes()).hexdigest()
    }
    if not lists_the_archive:
        manifest = json.loads((report / "manifest.json").read_bytes())
        manifest["inputs"] = [item for item in manifest["inputs"] if item["source"] != "a.tar"]
        (report / "manifest.json").write_text(json.dumps(manifest))
    copy = plan(path)[0].files[0].path
    copy.write_bytes(b"edited")
    assert check_report(report) == (True, ["PASS: 1 of 1 file match the manifest; 1 of 1 input unchanged"])
    copy.write_bytes(TABLE)
    pack(path, {"GW241011.csv": TABLE[:999]})
    ok, lines = check_report(report)
    assert not ok and lines[0] == f"input changed since the report was made: {path}"
    path.unlink()
    assert check_report(report).lines[-1].endswith("0 of 1 input unchanged, 1 not at hand")
