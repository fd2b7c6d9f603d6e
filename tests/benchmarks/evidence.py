"""The cost of follow-ups, as whole processes."""

import os
import subprocess
import tempfile
from pathlib import Path

from msgspec.structs import replace

from gwaudit.analysis.evidence.fast.marginal import compile_kernels
from gwaudit.analysis.study.files import read_study, save_study
from gwaudit.analysis.study.followup import MapSpec
from gwaudit.analysis.study.model import Study
from tests.benchmarks.timing import GWAUDIT, cost_of, peer_python, report
from tests.evidence.events import MAP_RANGES, data_folder
from tests.stages.followup.real_events import real_event

ROOT = Path(__file__).parents[2]
EFFECTIVE_SAMPLES = 1000


def cost_of_study(study, *options):
    compile_kernels()
    with tempfile.TemporaryDirectory() as scratch:
        save_study(study, path := Path(scratch, "study.toml"))
        command = GWAUDIT, "run", path, "--out", "{out}", "--no-plots", *options
        return cost_of("env", f"XDG_CACHE_HOME={scratch}", *command, repeats=1)  # with no checkpoint at hand


def the_papers_study():
    return read_study(data_folder().resolve().parent / "studies/gw151226.toml")


def cogwheel_at_b(how):
    python = peer_python("cogwheel", "cogwheel-pe==1.6.0", "nautilus-sampler", "msgspec", "threadpoolctl")
    environment = os.environ | {"PYTHONPATH": str(ROOT / ".links"), "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [python, "-m", "tests.benchmarks.evidence_cogwheel", how]
    printed = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    return map(float, printed.split()[-2:])


def points():
    cost = cost_of_study(the_papers_study(), "--jobs", 1)
    report("GW151226, both points and their verdict, CPU", cost.cpu, "s", "target 8")
    report("  on every core, wall", cost_of_study(the_papers_study()).wall, "s")
    ln_evidence, peer = cogwheel_at_b("1")
    report(f"  cogwheel with nautilus at B alone (ln Z {ln_evidence:.2f})", peer, "s")
    report("  ratio, for two such points", 2 * peer / cost.cpu, "x", "target 50")


def posteriors():
    data = data_folder().resolve()
    names = sorted(path.name for path in (data / "events").iterdir())
    specs = [real_event(data, name, effective_samples=EFFECTIVE_SAMPLES) for name in names]
    cost = cost_of_study(Study(followup=tuple(specs)))
    report(f"{len(specs)} events from one command, wall ({cost.megabytes:.0f} MB)", cost.wall, "s", "target 60")
    report(f"  CPU each, {EFFECTIVE_SAMPLES:,} samples and the noise fit", cost.cpu / len(specs), "s", "target 5")


def overhead():
    """All but the sampler, for which checkpoints answer."""
    spec = real_event(data_folder().resolve(), "GW190503_185404", effective_samples=EFFECTIVE_SAMPLES)
    with tempfile.TemporaryDirectory() as scratch:

        def cost(events, repeats, *variables):
            specs = tuple(replace(spec, event=f"E{number}") for number in range(events))
            save_study(Study(followup=specs), path := Path(tempfile.mkdtemp(dir=scratch), "study.toml"))
            command = GWAUDIT, "run", path, "--out", "{out}", "--no-plots", "--jobs", min(events, 2)
            return cost_of("env", f"XDG_CACHE_HOME={scratch}", *variables, *command, repeats=repeats)

        cost(1, 1)
        report("A follow-up in three detectors without its sampler, CPU", cost(1, 5).cpu, "s")
        few, many = cost(4, 3), cost(24, 1)
        report(
            f"  each further event ({few.megabytes:.0f} MB for 4, {many.megabytes:.0f} for 24)",
            (many.cpu - few.cpu) / 20,
            "s",
        )
        report("  compiling, in a first run", cost(4, 1, f"NUMBA_CACHE_DIR={scratch}/numba").cpu - few.cpu, "s")


def plane():
    study = the_papers_study()
    mapped = replace(study.followups[0], points={}, map=MapSpec(mass_ratio=MAP_RANGES[0], chi_eff=MAP_RANGES[1]))
    cost = cost_of_study(replace(study, followup=mapped))
    report("The GW151226 map, wall", cost.wall, "s", "target 90")
    report("  largest process", cost.megabytes, "MB", "target 600")
