import errno
import hashlib
import io
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile

import pytest

from gwaudit.analysis.sources import archives
from gwaudit.analysis.sources.archives import cache_folder
from gwaudit.analysis.sources.limits import LIMITS
from gwaudit.analysis.sources.reading import read_release
from tests.sources.helpers import assert_same, draws, outline, plan, said, table_text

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
    monkeypatch.setattr(archives, "_CLOCK_STEP", -1)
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
    path = pack(tmp_path / name)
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
from gwaudit.analysis.sources import archives
from gwaudit.analysis.sources.archives import unpack
shutil.copyfileobj = lambda source, output, length: (output.write(source.read(9999)), os.kill(os.getpid(), 9))
unpack(pathlib.Path(sys.argv[1]))
"""


def test_a_kill_leaves_nothing_that_is_taken_for_finished(tmp_path):
    path = pack(tmp_path / "a.tar.gz")
    assert subprocess.run([sys.executable, "-c", DIE_WHILE_UNPACKING, path]).returncode == -signal.SIGKILL
    assert [event.files[0].path.read_bytes() for event in plan(path)] == [TABLE, TABLE]
    assert not list(cache_folder().glob("*.part"))
