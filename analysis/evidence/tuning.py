"""Making the fast likelihood accurate where the signal lies."""

import numpy as np

from gwaudit.analysis.evidence.binaries import Binaries, as_binaries, columns_of
from gwaudit.analysis.evidence.correction import ln_exact_over_fast
from gwaudit.analysis.evidence.fast.marginal import MarginalLikelihood
from gwaudit.analysis.evidence.fast.resolution import resolve
from gwaudit.analysis.evidence.posterior import matched_snr
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.priors.binary import Range

LEAST_SNR = 15.0  # that a resolution is chosen for; most events are fainter
TUNING_SAMPLES = 96  # posterior samples on which the fast likelihood is tuned
MOST_EFFORT = 10_000  # extrinsic draws for one binary
_LIGHT_SHARE, _SPREAD = 0.05, 0.5  # too few nodes would need a reference for every light binary
_ACCURACY = 0.12  # standard deviation of ln(exact / fast); the correction then needs only some dozens of samples
_REFINEMENTS = (1.0, 1.4, 2.0, 3.0, 4.5)  # factors on the number of frequency nodes, tried in turn


def refined(
    problem: Problem,
    rows: Binaries,
    effort: int,
    rng: np.random.Generator,
    current: MarginalLikelihood | None = None,
    times: Range | None = None,
) -> MarginalLikelihood:
    """A fast likelihood that matches the exact one at these posterior samples: the current one, if that does."""
    snr, typical = max(float(np.median(matched_snr(rows))), LEAST_SNR), typical_binary(rows)
    tried: dict[MarginalLikelihood, float] = {}
    for refinement in _REFINEMENTS:
        if tried or not current:
            current = MarginalLikelihood(problem, resolve(problem, typical, snr, refinement, times))
        current.add_references(rows[:32])
        current.learn(rows)
        checked = current(rows[:10], rng)
        checked = checked[np.isfinite(checked["ln_marginal"])]
        error = float(ln_exact_over_fast(checked, problem).std(ddof=1)) if len(checked) > 1 else 0.0
        stalled = refinement >= 2 and error > 0.7 * min(tried.values())  # what is left is not the nodes'
        tried[current] = error
        if error < _ACCURACY or stalled:
            break
    best = min(tried, key=tried.__getitem__)
    best.tune(rows, effort, rng)
    return best


def typical_binary(binaries: Binaries) -> Binaries:
    """The median, to choose a resolution for; but a light one where the chirp masses spread, as a faint signal's do."""
    typical = {name: np.median(values) for name, values in columns_of(binaries).items()}
    if (light := np.quantile(binaries["chirp_mass"], _LIGHT_SHARE)) < _SPREAD * typical["chirp_mass"]:
        typical["chirp_mass"] = light
    return as_binaries(typical)
