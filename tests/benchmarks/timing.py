"""Whole processes on the clock, and peers in environments of their own."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

GWAUDIT = Path(sys.executable).with_name("gwaudit")


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # of the largest process


def cost_of(*command, repeats=5):
    """Medians over the repeats. `{out}` in the command stands for a new folder.

    One BLAS thread is the faster setting for gwaudit and for its peers alike.
    """
    environment = os.environ | {"MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}
    # As in an installed copy, modules are compiled once and not in every run.
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"):
        environment.pop(name, None)
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
            words = [str(word).replace("{out}", f"{scratch}/out") for word in command]
            start = time.perf_counter()
            process = subprocess.Popen(words, stdout=output, stderr=output, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            costs.append(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                output.seek(0)
                sys.exit(f"{words} ended with status {process.returncode}:\n{output.read().decode()[-2000:]}")
    return median_of(costs)


def median_of(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def peer_python(name, *requirements):
    """The interpreter of an environment that holds the peer alone, with compiled bytecode."""
    folder = user_cache_path("gwaudit-benchmarks") / name
    python = folder / "bin/python"
    if not python.exists():
        subprocess.run(["uv", "venv", "-q", "--python", sys.executable, folder], check=True)
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", python, *requirements]
    subprocess.run(install, cwd=folder, check=True)  # away from the project, whose overrides would apply
    return python


def report(what, value, unit, target=""):
    print(f"{what:<66}{value:>10.3g} {unit:<4}{target}", flush=True)
