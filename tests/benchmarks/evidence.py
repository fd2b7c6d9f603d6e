"""CPU time of the GW151226 evidences: `uv run python -m tests.benchmarks.evidence [--map] [--peer]`."""

import os
import subprocess
import sys
import time
from pathlib import Path

from gwaudit.analysis.evidence.plane import evidence_map
from gwaudit.analysis.evidence.point import PointTask, run_point
from gwaudit.analysis.evidence.problem import Point
from tests.benchmarks.timing import peer_python, report
from tests.evidence.events import MAP_RANGES, A, B, data_folder, gw151226

POINTS = (Point(0.15, 0.5), B, A, Point(0.9, 0.14))
ROOT = Path(__file__).parents[2]


def cpu_seconds(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def cogwheel_at_b():
    python = peer_python("cogwheel", "cogwheel-pe==1.6.0", "nautilus-sampler")
    environment = os.environ | {"PYTHONPATH": str(ROOT / ".links"), "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [python, "-m", "tests.benchmarks.evidence_cogwheel"]
    printed = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return map(float, printed.split()[-2:])


def main():
    problem, costs = gw151226(data_folder()), {}
    run_point(PointTask(problem, A, 0, max_evaluations=1000))  # compiles, the first time
    for point in POINTS:
        evidence, costs[point] = cpu_seconds(run_point, PointTask(problem, point, 1))
        result = f"ln Z {evidence.ln_evidence:.2f} ± {evidence.ln_evidence_error:.2f}"
        report(f"evidence at q = {point.mass_ratio}, search included ({result})", costs[point], "s", "under 20")
    if "--map" in sys.argv:
        report("map", cpu_seconds(evidence_map, problem, *MAP_RANGES, 1)[1], "s", "under 600")
    if "--peer" in sys.argv:
        ln_evidence, cost = cogwheel_at_b()
        report(f"cogwheel with nautilus at q = {B.mass_ratio} (ln Z {ln_evidence:.2f})", cost, "s")
        report("cogwheel over gwaudit", cost / costs[B], "x", "at least 10")


if __name__ == "__main__":
    main()
