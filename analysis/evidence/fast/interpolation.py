"""A model at many frequencies from its harmonics at a few, as in relative binning with each binary its own reference.

Summed, the harmonics beat against each other and need ten times as many frequencies.
"""

from collections.abc import Iterator

import numpy as np
from scipy.interpolate import make_interp_spline

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.fast.binning import DEGREE, STRAIN_UNIT, phasors, reference_phase
from gwaudit.analysis.evidence.fast.resolution import resolve
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.waveforms import Waveform

_BATCH = 16
_SNR, _REFINEMENT = 15.0, 1.4  # that the nodes are planned for; whoever uses the result tests it


def interpolated(problem: Problem, samples: Binaries, frequencies: Floats) -> Iterator[Complexes]:
    """Plus and cross of each sample, or zero where the model fails: sum_m h_m exp(i m phase)."""
    waveform, hardest = Waveform(problem.waveform, problem.reference_frequency), samples[:1].copy()
    for name in ("chirp_mass", "mass_ratio"):
        hardest[name] = samples[name].min()
    nodes, orders = resolve(problem, hardest, _SNR, _REFINEMENT).nodes, np.array(waveform.model.orders)[:, None]
    spline = make_interp_spline(np.log(nodes), np.eye(len(nodes)), k=DEGREE)
    weights = spline(np.log(frequencies)).T.astype(np.complex64)
    for start in range(0, len(samples), _BATCH):
        batch = samples[start : start + _BATCH]
        phase = reference_phase(batch, frequencies, orders)
        turns = phasors(orders * (batch["phase"][:, None, None] - phase(2 * nodes / orders) / 2))
        ratios = (waveform.harmonics(batch, nodes) * turns[:, :, None] / STRAIN_UNIT).astype(np.complex64)
        ratios = (ratios.reshape(-1, len(nodes)) @ weights).reshape(*ratios.shape[:3], -1)
        references = phasors(orders * phase(2 * frequencies / orders) / 2)[:, :, None]
        yield from (ratios * references).sum(axis=1).astype(np.complex128) * STRAIN_UNIT
