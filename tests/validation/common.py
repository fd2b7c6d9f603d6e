"""What the validation scripts share. Run each from the repository as `python -m tests.validation.NAME`."""

import sys
import time

import numpy as np

from gwaudit.analysis.evidence.point import PointTask, run_point
from gwaudit.analysis.parameters.cosmology import PLANCK15
from tests.evidence.events import TRIGGER


def timed(problem, point, seed, **settings):
    start = time.process_time()
    evidence = run_point(PointTask(problem, point, seed, **settings))
    return evidence, time.process_time() - start


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def shown(evidence):
    flags = "".join(f" ({code})" for code in evidence.flags)
    return f"{evidence.ln_evidence:.2f} ± {evidence.ln_evidence_error:.2f}{flags}"


def finish(passed):
    print("PASS" if passed else "FAIL")
    sys.exit(not passed)


def draw_source(prior, rng):
    """A draw from uniform component masses, isotropic spins and comoving volume that uses none of the engine's code."""
    while True:
        mass_2, mass_1 = np.sort(rng.uniform(0, 20 * prior.chirp_mass[1], 2))
        chirp_mass = (mass_1 * mass_2) ** 0.6 / (mass_1 + mass_2) ** 0.2
        if prior.chirp_mass[0] < chirp_mass < prior.chirp_mass[1] and mass_2 / mass_1 > prior.mass_ratio[0]:
            break
    distances = np.array(prior.luminosity_distance, dtype=float)
    comoving = rng.uniform(*PLANCK15.comoving_distance(PLANCK15.redshift(distances)) ** 3) ** (1 / 3)
    redshifts = np.linspace(0, 3, 30_001)
    source = {
        "chirp_mass": chirp_mass,
        "mass_ratio": mass_2 / mass_1,
        "luminosity_distance": comoving * (1 + np.interp(comoving, PLANCK15.comoving_distance(redshifts), redshifts)),
        "geocent_time": TRIGGER + prior.time_window * rng.uniform(-0.5, 0.5),
        "dec": np.arcsin(rng.uniform(-1, 1)),
        "psi": rng.uniform(0, np.pi),
    }
    source |= {name: rng.uniform(0, prior.spin_magnitude) for name in ("a_1", "a_2")}
    source |= {name: np.arccos(rng.uniform(-1, 1)) for name in ("tilt_1", "tilt_2", "theta_jn")}
    return source | {name: rng.uniform(0, 2 * np.pi) for name in ("phi_12", "phi_jl", "phase", "ra")}
