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
_DRAWS_PER_WAVEFORM = 1000  # extrinsic draws that cost as much as one waveform
_FEWEST_DRAWS = 96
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
        self._setting = Setting(
            sky, no_guide(sky), distance_table(problem.prior), np.array(orders), window, _FEWEST_DRAWS
        )

    @property
    def draws(self) -> int:
        return self._setting.draws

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

    def tune(self, binaries: Floats, most: int, rng: np.random.Generator) -> None:
        """Balance the cost of the extrinsic draws against the noise that they leave at these binaries."""
        for _ in range(4):
            first, second = (np.maximum(self(binaries, rng)[0], -1e3) for _ in range(2))
            variance_of_one = float(np.mean(np.minimum((first - second) ** 2, 25))) / 2 * self.draws
            wanted = np.clip(
                max(np.sqrt(2 * _DRAWS_PER_WAVEFORM * variance_of_one), 3 * variance_of_one), _FEWEST_DRAWS, most
            )
            settled = wanted < 2.5 * self.draws
            self._setting = self._setting._replace(draws=2 * int(wanted / 2))
            if settled:
                return
