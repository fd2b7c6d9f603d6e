"""The audit beside PESummary, and how it grows."""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks.catalogue import write_event
from tests.benchmarks.timing import GWAUDIT, cost_of, peer_python, report


def _ours(path, *options, repeats=5):
    return cost_of(GWAUDIT, "run", path, "--out", "{out}", *options, repeats=repeats)


def _peer(path, repeats=3):
    python = peer_python("pesummary", "pesummary==1.8.1")
    return cost_of(python, "-P", Path(__file__).with_name("pesummary_job.py"), path, repeats=repeats)


def release():
    path = Path(os.environ["GWAUDIT_DATA"]) / "releases/GW190412.h5"
    ours, peer = _ours(path, "--no-plots", repeats=9), _peer(path, 5)
    report("GW190412.h5, whole audit, --no-plots", ours.wall, "s")
    report("  PESummary's smaller job", peer.wall, "s")
    report("  ratio", peer.wall / ours.wall, "x", "target 5")
    report("  ratio in CPU time", peer.cpu / ours.cpu, "x")
    report("  figures add", _ours(path, repeats=3).wall - ours.wall, "s", "target 5")
    script = "import sys; from gwaudit.analysis.api import audit; audit(sys.argv[1])"
    report("  the same records from Python, imports included", cost_of(sys.executable, "-c", script, path).wall, "s")
    report("gwaudit --help", cost_of(GWAUDIT, "--help").wall, "s", "target 0.2")


def catalogue():
    # Events are made in other processes, since a child's peak memory starts at this one's.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as makers:
        folder = Path(scratch)
        paths = [folder / f"all/{seed // 10}/event{seed}.h5" for seed in range(100)]
        list(makers.map(write_event, paths, range(100)))
        peer, one = _peer(paths[0]), _ours(paths[0], "--no-plots")
        report(f"One catalogue-sized event ({paths[0].stat().st_size / 1e6:.0f} MB), --no-plots", one.wall, "s")
        report("  PESummary's smaller job", peer.wall, "s")
        report("  figures add", _ours(paths[0], repeats=3).wall - one.wall, "s", "target 5")
        ten, hundred = _ours(folder / "all/0", "--no-plots", repeats=3), _ours(folder / "all", "--no-plots", repeats=1)
        report("100 such events, each", hundred.wall / 100, "s")
        report("  ratio to PESummary", peer.wall / (hundred.wall / 100), "x", "target 15")
        report("  largest process", hundred.megabytes, "MB", "target 1000")
        report("  time over that of 10 events", hundred.wall / ten.wall, "x", "target 10")
        report("  memory over that of 10 events", hundred.megabytes / ten.megabytes, "x", "target 1")
        tall = _ours(makers.submit(write_event, folder / "tall.h5", rows=200_000).result(), "--no-plots", repeats=3)
        report("Ten times the rows, time", tall.wall / one.wall, "x", "target 10")
        report("  memory", tall.megabytes / one.megabytes, "x", "target 10")
