"""The fast likelihood of a binary, averaged over everything that does not change its waveform."""

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.fast.binning import Carriers
from gwaudit.analysis.evidence.fast.distance import distance_table
from gwaudit.analysis.evidence.fast.extrinsic import EXTRINSIC, Setting, average
from gwaudit.analysis.evidence.fast.guide import learn_guide, no_guide, sky_tree
from gwaudit.analysis.evidence.fast.resolution import Resolution
from gwaudit.analysis.evidence.fast.sky import sky_lattice
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.waveforms import Waveform, model

_BATCH = 64
_LOOSE, _TIGHT = 1.3, 0.25  # radians per node between a binary and its carrier: anywhere, and in the posterior
_LEAST_EFFORT, _WAVEFORM_EFFORT, _FINALIST_EFFORT = 140.0, 1400.0, 6.0  # in units of one scored draw
# Trust in the dominant harmonic, and the share of draws that get the rest. Strong higher harmonics need the later ones.
_STRATEGIES = ((0.85, 0.08), (0.45, 0.2), (0.15, 0.6))
_PREFERENCE = 0.2  # for the earlier strategies, where the trials cannot tell them apart
_TIME = EXTRINSIC.index("time")


class MarginalLikelihood:
    def __init__(self, problem: Problem, resolution: Resolution) -> None:
        self.resolution = resolution
        self._waveform = Waveform(problem.waveform, model(problem.waveform), problem.reference_frequency)
        orders = self._waveform.model.orders
        self._carriers = Carriers(problem, orders, resolution)
        names = tuple(problem.detectors[index].name for index in resolution.detector_order)
        sky = sky_lattice(names, resolution.sky_points, resolution.rate)
        self._lattice = sky_tree(sky.position)
        window = problem.prior.time_window * resolution.rate
        self._setting = Setting(sky, no_guide(sky), distance_table(problem.prior), np.array(orders), window, 1.0, 0, 0)
        self._adopt(_STRATEGIES[0], _LEAST_EFFORT)

    def __call__(self, binaries: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """ln of an unbiased estimate for each binary, and `EXTRINSIC` with the time in seconds after the trigger."""
        ln_likelihood, extrinsic = np.empty(len(binaries)), np.empty((len(binaries), len(EXTRINSIC)))
        carriers = self._carriers.assign(binaries, _LOOSE)
        for carrier in np.unique(carriers).tolist():
            weights, members = self._carriers.weights(carrier), np.flatnonzero(carriers == carrier)
            _, detectors, times, nodes = weights.overlap.shape
            for batch in np.array_split(members, -(-len(members) // _BATCH)):
                harmonics = self._waveform.harmonics(binaries[batch], self.resolution.nodes)
                ratios = (harmonics * weights.remove_carrier[:, None]).astype(np.complex64)
                series = ratios[:, 0].reshape(-1, nodes) @ weights.overlap[0].reshape(-1, nodes).T
                ln_likelihood[batch], extrinsic[batch] = average(
                    ratios, series.reshape(-1, 2, detectors, times), weights, self._setting, rng
                )
            extrinsic[members, _TIME] = (extrinsic[members, _TIME] - (times - 1) / 2) / self.resolution.rate
        return np.where(ln_likelihood > -1e29, ln_likelihood, -np.inf), extrinsic

    def focus(self, binaries: Floats) -> None:
        """Place carriers close to these binaries, which are typical of the posterior."""
        self._carriers.assign(binaries, _TIGHT)

    def learn(self, extrinsic: Floats) -> None:
        """Aim half of the draws at the sky positions and polarisations of these posterior rows of `EXTRINSIC`."""
        guide = learn_guide(self._lattice, extrinsic[:, :2], extrinsic[:, EXTRINSIC.index("psi")])
        self._setting = self._setting._replace(guide=guide)

    def tune(self, binaries: Floats, most: float, rng: np.random.Generator) -> None:
        """Choose the strategy and effort that suit these binaries. Effort is in units of one scored draw."""

        def estimates(strategy: tuple[float, float]) -> Floats:
            self._adopt(strategy, self._effort)
            return np.maximum(self(binaries, rng)[0], -1e3)

        for _ in range(3):
            # Noise lowers the mean logarithm of an unbiased estimate, even noise too rare to show in its variance.
            trials = {strategy: estimates(strategy) for strategy in _STRATEGIES}
            best = max(trials, key=lambda strategy: trials[strategy].mean() + _PREFERENCE * strategy[0])
            variance = float(np.mean(np.minimum((trials[best] - estimates(best)) ** 2, 25))) / 2 * self._effort
            wanted = float(np.clip(max(np.sqrt(2 * _WAVEFORM_EFFORT * variance), 3 * variance), _LEAST_EFFORT, most))
            settled = wanted < 2.5 * self._effort
            self._adopt(best, wanted)
            if settled:
                return

    def _adopt(self, strategy: tuple[float, float], effort: float) -> None:
        trust, finalist_share = strategy
        draws = 2 * round(effort / (1 + _FINALIST_EFFORT * finalist_share) / 2)
        self._setting = self._setting._replace(trust=trust, draws=draws, finalists=round(draws * finalist_share))
        self._effort = effort
