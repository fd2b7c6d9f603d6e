"""The exact likelihood against Gaussian noise: ln L = <d|h> - <h|h> / 2, with <a|b> = 4 df Re sum(a* b / S)."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from gwaudit.analysis.arrays import Complexes
from gwaudit.analysis.evidence.binaries import Binaries, as_binaries, columns_of
from gwaudit.analysis.evidence.detectors import EXTRINSIC, projections, time_shifts
from gwaudit.analysis.evidence.fast.interpolation import interpolated
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.sparse_grid import SparseGrid, chirp_steps
from gwaudit.analysis.evidence.waveforms import INTRINSIC, Waveform

OneSample = Mapping[str, float] | np.void
_PER_TURN, _ORDER = 5, 3  # where the m = 4 harmonic turns faster than this allows, it is deep in the noise
_SPARSE_ERROR, _ROUGH_ERROR = 0.04, 0.15  # in one signal's ln L; the mean over a posterior errs far less


class ExactLikelihood:
    """Evaluates the whole model at every frequency of the band. Parameters follow Bilby's conventions."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._waveform = Waveform(problem.waveform, problem.reference_frequency)
        self._frequencies = problem.frequencies
        self._weights = problem.inner_product_weights
        self._strain = np.array([detector.strain for detector in problem.detectors])

    def signal(self, parameters: OneSample) -> Complexes:
        """The strain that the source leaves, by detector and frequency."""
        sample = as_binaries({name: parameters[name] for name in (*INTRINSIC, *EXTRINSIC)})
        polarisations = self._waveform.on_grid(sample, float(parameters["phase"]), self._frequencies)
        return next(self._detected(sample, [polarisations]))

    def signals(self, samples: Binaries, *, rough: bool = False) -> Iterator[Complexes]:
        """The `signal` of each, or zero where the model fails.

        A sparse grid of frequencies serves if it leaves the first one's ln L as it is. It is five times faster. `rough`
        signals are three times faster again, but share the fast likelihood's approximation and so cannot test it.
        """
        wholes = map(self._signal_or_zero, samples)
        for index, whole in enumerate(wholes):
            yield whole
            if whole.any():
                rest = samples[index:]
                quick = self._quicker(rest, whole, rough) if len(rest) > 1 else None
                yield from quick or wholes
                return

    def _signal_or_zero(self, sample: np.void) -> Complexes:
        try:
            return self.signal(sample)
        except RuntimeError:
            return np.zeros_like(self._strain)

    def _quicker(self, samples: Binaries, first: Complexes, rough: bool) -> Iterator[Complexes] | None:
        """All signals but the first, in the quickest way that gets that one right."""
        if self._waveform.model.slow:  # its cost is not in its frequencies
            return None
        grid = SparseGrid(
            self._frequencies, chirp_steps(self._frequencies, samples["chirp_mass"].min(), _ORDER, _PER_TURN)
        )
        summed = (self._waveform.at(np.atleast_1d(each), float(each["phase"]), grid.nodes) for each in samples)
        ways: list[tuple[Iterator[Complexes], float]] = [(summed, _SPARSE_ERROR)]
        if rough and self._waveform.model.harmonics:
            ways.insert(0, (interpolated(self._problem, samples, grid.nodes), _ROUGH_ERROR))
        # On a grid, multibanding all but drops the highest frequency. A loud signal's ln L can tell by 0.2.
        used, (before, last) = np.ones(len(self._frequencies)), np.abs(first[:, -2:]).sum(axis=0)
        used[-1] = last > before / 2
        for at_nodes, tolerance in ways:
            signals = self._detected(samples, (grid.spread(each) * used for each in at_nodes))
            if self._ln_error(next(signals), first) < tolerance:
                return signals
        return None

    def _ln_error(self, approximate: Complexes, signal: Complexes) -> float:
        """The typical error in ln L is the error's own SNR, with the signal at its best amplitude."""
        weighted, error = signal * self._weights, approximate - signal
        amplitude = abs(np.vdot(self._strain, weighted)) / max(float(np.vdot(signal, weighted).real), 1e-300)
        return float(amplitude * np.sqrt(np.vdot(error, error * self._weights).real))

    def _detected(self, samples: Binaries, polarisations: Iterable[Complexes]) -> Iterator[Complexes]:
        names = [detector.name for detector in self._problem.detectors]
        patterns, arrivals = projections(names, columns_of(samples), self._problem.segment_start)
        for row, each in enumerate(polarisations):
            yield patterns[:, row] @ each * time_shifts(self._frequencies, arrivals[:, row])

    def inner_products(self, parameters: OneSample) -> tuple[float, float]:
        """<d|h> and <h|h>, summed over the detectors."""
        signal = self.signal(parameters)
        weighted = signal * self._weights
        return float(np.vdot(self._strain, weighted).real), float(np.vdot(signal, weighted).real)

    def optimal_snr(self, parameters: OneSample) -> float:
        return float(np.sqrt(self.inner_products(parameters)[1]))
