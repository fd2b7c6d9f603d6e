"""The audit beside PESummary, how it grows, and every other command."""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmarks.catalogue import write_event
from tests.benchmarks.timing import GWAUDIT, cost_of, median_of, peer_python, report

# What no audit of a metafile can do without: the interpreter, NumPy, h5py, and its posterior and prior samples.
_FLOOR = """
import sys, h5py
with h5py.File(sys.argv[1]) as file:
    for label in file.values():
        for table in filter(None, map(label.get, ("posterior_samples", "priors/samples"))):
            [column[()] for column in (table.values() if isinstance(table, h5py.Group) else [table])]
"""


def _ours(path, *options, repeats=5):
    return cost_of(GWAUDIT, "run", path, "--out", "{out}", *options, repeats=repeats)


def _peer(path):
    python = peer_python("pesummary", "pesummary==1.8.1")
    return cost_of(python, "-P", Path(__file__).with_name("pesummary_job.py"), path, repeats=1)


def _beside_peer(name, path, target, turns):
    # In turns, since a shared machine's speed drifts.
    costs = [
        (_ours(path, "--no-plots", repeats=3), _peer(path), _ours(path, "--no-plots", "--jobs", 1, repeats=1))
        for _ in range(turns)
    ]
    ours, peer, alone = map(median_of, zip(*costs, strict=True))
    report(f"{name}, whole audit, --no-plots", ours.wall, "s")
    report("  on one core", alone.wall, "s")
    report("  Python and h5py reading the samples alone", cost_of(sys.executable, "-c", _FLOOR, path).wall, "s")
    report("  PESummary's smaller job", peer.wall, "s")
    report("  ratio", peer.wall / ours.wall, "x", target)
    report("  ratio on one core, in CPU time", peer.cpu / alone.cpu, "x")
    report("  figures add", _ours(path, repeats=3).wall - ours.wall, "s", "target 5")
    return ours, peer


def release():
    data = Path(os.environ["GWAUDIT_DATA"])
    _beside_peer("GW190412.h5", data / "releases/GW190412.h5", "target 10", 5)
    _beside_peer("GW200105 from GWTC-3", data / "official/GW200105_162426_GWTC-3_cut.h5", "target 25", 3)


def catalogue():
    # Events are made in other processes, since a child's peak memory starts at this one's.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as makers:
        folder = Path(scratch)
        paths = list(makers.map(write_event, [folder / f"all/{seed // 20}" for seed in range(100)], range(100)))
        one, peer = _beside_peer(f"One catalogue-sized event ({paths[0].stat().st_size / 1e6:.0f} MB)", paths[0], "", 1)
        some, hundred = (_ours(folder / part, "--no-plots", repeats=1) for part in ("all/0", "all"))
        report("100 such events, each", hundred.wall / 100, "s")
        report("  ratio to PESummary", peer.wall / (hundred.wall / 100), "x", "target 25")
        report("  ratio in CPU time", peer.cpu / (hundred.cpu / 100), "x")
        report("  largest process", hundred.megabytes, "MB", "target 1000")
        report("  time over that of 20 events", hundred.wall / some.wall, "x", "target 5")
        report("  memory over that of 20 events", hundred.megabytes / some.megabytes, "x", "target 1")
        tall = _ours(makers.submit(write_event, folder / "tall", rows=200_000).result(), "--no-plots", repeats=1)
        report("Ten times the rows, time", tall.wall / one.wall, "x", "target 10")
        report("  memory", tall.megabytes / one.megabytes, "x", "target 10")


def commands():
    """CPU seconds on one core, for a small Bilby result and for a catalogue-sized event."""
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as maker:
        small = Path(os.environ["GWAUDIT_DATA"]) / "formats/odw24_GW150914_result.json"
        for size, path in (("small", small), ("large", maker.submit(write_event, Path(scratch)).result())):
            kept, run = Path(scratch) / size, (GWAUDIT, "run", path, "--jobs", 1, "--out")
            cost_of(*run, kept, "--no-plots", repeats=1)
            python = (sys.executable, "-c")
            timed = {
                "run --no-plots": (*run, "{out}", "--no-plots"),
                "run": (*run, "{out}"),
                "run on a report": (GWAUDIT, "run", kept, "--out", "{out}", "--no-plots"),
                **{
                    f"samples to {kind}": (GWAUDIT, "samples", path, "--out", "{out}{label}." + kind)
                    for kind in ("csv", "parquet", "h5")
                },
                "diff": (GWAUDIT, "diff", path, path),
                "check": (GWAUDIT, "check", kept),
                "api.audit": (*python, f"from gwaudit.analysis.api import audit; audit({str(path)!r}, jobs=1)"),
                "api.read_report": (*python, f"from gwaudit.analysis.api import read_report as r; r({str(kept)!r})"),
            }
            for name, command in timed.items():
                report(f"{name}, {size}", cost_of(*command, repeats=3).cpu, "s")
