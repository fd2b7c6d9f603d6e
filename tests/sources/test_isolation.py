import ctypes
import itertools
import json
import mmap
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest

from gwaudit.analysis.api import audit
from gwaudit.analysis.diff.releases import diff_releases
from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources import isolation
from gwaudit.analysis.sources.browse import list_node
from gwaudit.analysis.sources.discovery import plan_events
from gwaudit.analysis.sources.faults import ForeignFileError
from gwaudit.analysis.sources.isolation import isolated, started_early
from gwaudit.analysis.sources.psd import read_psd
from gwaudit.analysis.sources.reading import read_release, reading_ahead
from gwaudit.analysis.sources.strain import read_strain
from gwaudit.analysis.study.files import load_study
from tests.releases import metafile, posterior
from tests.tui.terminal import survivors

CRASHES, LOOPS = "is damaged: the HDF5 library crashes on it", "is damaged: the HDF5 library loops without end on it"


def crash(*_):
    ctypes.string_at(0)


def loop(*_):
    """Like the library's, it holds the interpreter and heeds no signal."""
    sum(itertools.repeat(0))


def release(path):
    return metafile(path, {"A": posterior(only=["mass_1", "mass_2"])})


@pytest.fixture
def sound(tmp_path):
    return release(tmp_path / "release/GW200101.h5")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(isolation, "STALLED_CPU_SECONDS", 0.3)
    monkeypatch.setattr(isolation, "_LOOK_SECONDS", 0.02)


@pytest.fixture
def damaged(sound, monkeypatch):
    """A file on which the library crashes. No file at all may be opened in this process."""
    path, opening, here = release(sound.with_name("GW200202.h5")), h5py.File.__init__, os.getpid()

    def guarded(self, name, *args, **kwargs):
        if isinstance(name, str | Path):
            if os.getpid() == here:
                pytest.fail(f"{name} was opened by a function that is not isolated")
            if Path(name).name == path.name:
                crash()
        opening(self, name, *args, **kwargs)

    monkeypatch.setattr(h5py.File, "__init__", guarded)
    return path


@pytest.mark.parametrize(("fault", "message"), [(crash, CRASHES), (loop, LOOPS)])
def test_a_fault_becomes_an_error_and_leaves_no_process(sound, impatient, fault, message):
    before = set(psutil.Process().children())
    with pytest.raises(SourceError, match=message):
        isolated(fault)(sound)
    assert set(psutil.Process().children()) <= before


def test_a_reader_that_is_killed_does_not_make_its_file_damaged(sound):
    with pytest.raises(SourceError, match=r"^could not be read.*out of memory"):
        isolated(lambda _: os.kill(os.getpid(), signal.SIGKILL))(sound)


def test_results_and_errors_come_back_as_they_were(sound):
    def refuse(_, cause):
        raise ForeignFileError(cause)

    values = isolated(lambda _: np.arange(1e6))(sound)
    assert values.flags.writeable and np.array_equal(values, np.arange(1e6))
    with pytest.raises(ForeignFileError) as raised:
        isolated(refuse)(sound, cause="is a figure")
    assert str(raised.value) == "is a figure"


def test_a_read_that_started_early_is_not_repeated_unless_the_file_has_changed(sound, monkeypatch):
    (file,) = plan_events(study := load_study([sound]))[0].files
    with reading_ahead(study), monkeypatch.context() as patch:
        patch.delattr(os, "fork")
        assert [analysis.label for analysis in read_release(file).analyses] == ["A"]
    before = set(psutil.Process().children())
    with reading_ahead(study):
        (reader,) = set(psutil.Process().children()) - before
        while str(sound) in {each.path for each in reader.open_files()} or reader.status() != "sleeping":
            time.sleep(0.01)
        metafile(sound.with_suffix(".new"), {"B": posterior(only=["mass_1", "mass_2"])}).replace(sound)
        assert [analysis.label for analysis in read_release(file).analyses] == ["B"]
    assert not reader.is_running()


def test_a_crash_in_an_early_read_is_reported_by_the_call_that_wants_it(sound):
    read = isolated(crash)
    with started_early(read, sound):
        assert isolated(lambda _: "another")(sound) == "another"
        with pytest.raises(SourceError, match=CRASHES):
            read(sound)


def wait_for_a_slow_disk(_):
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)  # no beats, as inside the library
    time.sleep(1)


def compute_in_python(_):
    while time.process_time() < 1.5:
        sum(range(10_000))


def fill_memory_in_one_call(_):
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)  # no beats, as inside the library
    kept = []
    while time.process_time() < 1.5:
        kept.append(mmap.mmap(-1, sum(itertools.repeat(1, 500_000))))  # fresh pages, as a huge dataset gets
        kept[-1].write(b"x" * 500_000)


@pytest.mark.parametrize("work", [wait_for_a_slow_disk, compute_in_python, fill_memory_in_one_call])
def test_long_work_is_no_endless_loop(sound, impatient, work):
    assert isolated(work)(sound) is None


@pytest.mark.parametrize("given", ["files", "folder", "archive"])
def test_a_crash_blocks_its_event_alone(sound, damaged, given):
    archive = shutil.make_archive(sound.parents[1] / "all", "tar", sound.parent)
    paths = {"files": [sound, damaged], "folder": [sound.parent], "archive": [archive]}[given]
    results = audit(*paths, stages=["preflight"], jobs=1)
    assert {run.event: run.state for run in results.stages} == {"GW200101": "done", "GW200202": "blocked"}
    assert [row.message for row in results.findings if row.status == "fail"] == [f"GW200202.h5: {CRASHES}"]


def test_every_other_reader_is_isolated(sound, damaged):
    assert diff_releases(sound, sound).identical
    for read in (list_node, lambda path: diff_releases(sound, path)):
        with pytest.raises(SourceError, match=re.escape(f"GW200202.h5: {CRASHES}")):
            read(damaged)
    for read in (lambda path: read_psd(path, "H1"), lambda path: read_strain(path, "H1", 0, 4)):
        with pytest.raises(SourceError, match=CRASHES):
            read(damaged)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_looping_reader_ends_with_the_command(sound, number, status):
    program = (
        "import h5py, itertools, os, signal, sys; from gwaudit.tui.cli import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a shell's background job ignores it
        "told = os.dup(1)\n"
        "h5py.File.__init__ = lambda *_, **__: os.write(told, b'%d\\n' % os.getpid()) + sum(itertools.repeat(0))\n"
        "sys.exit(main())"
    )
    command = [sys.executable, "-c", program, "run", sound, "--out", sound.with_name("out")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        reader = psutil.Process(int(process.stdout.readline()))
        process.send_signal(number)
    assert process.returncode == status and not survivors([reader])


def test_files_that_really_crash_and_hang_the_library(data, sound):
    for event, fault in (("GW200202", "crash"), ("GW200303", "hang")):
        shutil.copy(data / f"cases/damaged_{fault}.h5", sound.with_name(f"{event}.h5"))
    out, command = sound.parents[1] / "out", Path(sys.executable).with_name("gwaudit")
    options = ["--out", out, "--jobs", "2", "--no-plots", "--stages", "preflight"]
    done = subprocess.run([command, "run", *sound.parent.iterdir(), *options], capture_output=True, text=True)
    states = {run["event"]: run["state"] for run in json.loads((out / "results.json").read_text())["stages"]}
    assert done.returncode == 3 and states == {"GW200101": "done", "GW200202": "blocked", "GW200303": "blocked"}
    assert "GW200202.h5: is damaged" in done.stderr and "GW200303.h5: is damaged" in done.stderr
