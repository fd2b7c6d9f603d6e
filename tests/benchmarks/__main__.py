"""gwaudit beside its peers: `uv run python -m tests.benchmarks [NAME...]`, on an otherwise idle machine."""

import argparse
import os
import subprocess
import sys

# Each runs in a process of its own, so that none inherits another's imports or peak memory.
BENCHMARKS = {
    "release": "audit.release",
    "catalogue": "audit.catalogue",
    "commands": "audit.commands",
    "readers": "readers.main",
    "app": "app.main",
    "points": "evidence.points",
    "posteriors": "evidence.posteriors",
    "overhead": "evidence.overhead",
    "map": "evidence.plane",
    "strain": "release_check.main",
}

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
names = parser.parse_args().names or list(BENCHMARKS)
if unknown := set(names) - BENCHMARKS.keys():
    parser.error(f"no benchmark is called {min(unknown)}")
if not os.environ.get("GWAUDIT_DATA") and set(names) - {"catalogue", "readers"}:
    parser.error("set GWAUDIT_DATA to the folder of real releases, strain and PSDs")
for name in names:
    module, function = BENCHMARKS[name].split(".")
    subprocess.run(
        [sys.executable, "-c", f"from tests.benchmarks.{module} import {function}; {function}()"], check=True
    )
