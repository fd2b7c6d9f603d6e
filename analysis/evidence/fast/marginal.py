"""The fast likelihood of a binary, marginalised over the extrinsic parameters, which leave its harmonics as they are.

The approach is that of Roulet et al., arXiv:2404.02435.
"""

import numpy as np

from gwaudit.analysis.arrays import Complexes, Flags, Floats
from gwaudit.analysis.evidence.binaries import Binaries, as_binaries, columns_of
from gwaudit.analysis.evidence.fast.binning import References
from gwaudit.analysis.evidence.fast.distance import at_unit_distance, distance_table
from gwaudit.analysis.evidence.fast.extrinsic import EXTRINSIC, NOTHING, Marginalisation, marginalise
from gwaudit.analysis.evidence.fast.resolution import Resolution, resolve
from gwaudit.analysis.evidence.fast.sky import learned_proposal, no_proposal, sky_lattice, sky_tree
from gwaudit.analysis.evidence.problem import DetectorData, Problem
from gwaudit.analysis.evidence.space import Space
from gwaudit.analysis.evidence.waveforms import Waveform
from gwaudit.analysis.priors.binary import Prior

_BATCH = 64  # binaries to a matrix product
# Radians per node between a binary and its reference waveform: what the spline can follow, and what it follows well.
_LOOSE, _TIGHT = 1.3, 0.25
# Costs in units of one scored draw: the least spent on a binary, its waveform, and a resampled draw.
_LEAST_EFFORT, _WAVEFORM_EFFORT, _RESAMPLED_EFFORT = 140.0, 1400.0, 6.0
# The score's inverse temperature, and the share of draws resampled. Strong higher harmonics need the later ones.
_STRATEGIES = ((0.85, 0.08), (0.45, 0.2), (0.15, 0.6))
_PREFERENCE = 0.2  # for the earlier strategies, where the trials cannot tell them apart


class MarginalLikelihood:
    def __init__(self, problem: Problem, resolution: Resolution, effort: float = _LEAST_EFFORT) -> None:
        self._resolution, self._at_unit_distance = resolution, at_unit_distance(problem.prior)
        self.times = resolution.times
        self._waveform = Waveform(problem.waveform, problem.reference_frequency)
        orders, self.precessing = self._waveform.model.orders, self._waveform.model.precessing
        self._references = References(problem, orders, resolution)
        names = tuple(problem.detectors[index].name for index in resolution.detector_order)
        self._drawn = (*EXTRINSIC, *(f"{name}_{product}" for name in names for product in EXTRINSIC[-2:]))
        sky = sky_lattice(names, resolution.sky_points, resolution.rate)
        self._lattice = sky_tree(sky)
        table, window = distance_table(problem.prior), float(np.ptp(resolution.times)) * resolution.rate
        self._ln_window_share = np.log(np.ptp(resolution.times) / problem.prior.time_window)
        self._setting = Marginalisation(sky, no_proposal(sky), table, np.array(orders), window)
        self._adopt(_STRATEGIES[0], effort)
        self._tuned_on: dict[bytes, Complexes] | None = None

    def __call__(self, binaries: Binaries, rng: np.random.Generator, wanted: Flags | None = None) -> Binaries:
        """The binaries with `ln_marginal`, the ln of an unbiased estimate, `EXTRINSIC`, and each
        detector's share of the inner products, as in `H1_d_inner_h`.

        The time is in seconds after the trigger. Binaries that are not `wanted` get -inf at no cost. Binaries
        that have a `luminosity_distance` stay at it.
        """
        setting, distance = self._setting, np.ones(len(binaries))
        if "luminosity_distance" in (binaries.dtype.names or ()):
            setting = setting._replace(distance=distance_table(self._at_unit_distance))
            distance = binaries["luminosity_distance"]
        ln_marginal, extrinsic = np.full(len(binaries), -np.inf), np.zeros((len(binaries), len(self._drawn)))
        chosen = np.arange(len(binaries)) if wanted is None else np.flatnonzero(wanted)
        references = self._references.assign(binaries[chosen], _LOOSE) if len(chosen) else chosen
        for reference in np.unique(references).tolist():
            summary, members = self._references.summary(reference), chosen[references == reference]
            _, detectors, times, nodes = summary.d_h.shape
            for batch in np.array_split(members, -(-len(members) // _BATCH)):
                harmonics = self._harmonics(binaries[batch]) / distance[batch, None, None, None]
                ratios = (harmonics * summary.over_reference[:, None]).astype(np.complex64)
                series = ratios[:, 0].reshape(-1, nodes) @ summary.d_h[0].reshape(-1, nodes).T
                series = series.reshape(-1, 2, detectors, times)
                ln_marginal[batch], extrinsic[batch] = marginalise(ratios, series, summary, setting, rng)
        ln_marginal[~(ln_marginal > NOTHING / 10)] = -np.inf
        # By name, since rows are joined across resolutions, which may rank the detectors differently.
        drawn = dict(sorted(zip(self._drawn, extrinsic.T, strict=True)))
        rows = as_binaries(columns_of(binaries) | drawn | {"ln_marginal": ln_marginal + self._ln_window_share})
        rows["time"] = (rows["time"] - self._references.trigger_sample) / self._resolution.rate
        for name in self._drawn[len(EXTRINSIC) - 2 :]:
            rows[name] *= distance if name.endswith("d_inner_h") else distance**2
        return rows

    def _harmonics(self, batch: Binaries) -> Complexes:
        """Tuning tries the same binaries up to twelve times, and their waveforms are most of the cost."""
        known = {} if self._tuned_on is None else self._tuned_on
        if (key := batch.tobytes()) not in known:
            known[key] = self._waveform.harmonics(batch, self._resolution.nodes)
        return known[key]

    def add_references(self, samples: Binaries) -> None:
        """Place reference waveforms close to these posterior samples."""
        self._references.assign(samples, _TIGHT)

    def learn(self, samples: Binaries) -> None:
        """Aim half of the draws at the sky positions of these posterior samples."""
        self._setting = self._setting._replace(proposal=learned_proposal(self._lattice, samples))

    def tune(self, binaries: Binaries, most: float, rng: np.random.Generator) -> None:
        """Choose the strategy and effort that suit these binaries. Effort is in units of one scored draw.

        Effort e leaves a variance v / e in ln L. The cost of a given error in Z is taken as (waveform + e)(1 + 2v / e),
        which is least at e = sqrt(2 v waveform). An effort of at least 3 v keeps that variance below 1/3.
        """

        def estimates(strategy: tuple[float, float]) -> Floats:
            self._adopt(strategy, self._effort)
            return np.asarray(np.maximum(self(binaries, rng)["ln_marginal"], -1e3))

        self._tuned_on = {}
        for _ in range(3):
            # Noise lowers the mean logarithm of an unbiased estimate, even noise too rare to show in its variance.
            trials = {strategy: estimates(strategy) for strategy in _STRATEGIES}
            best = max(trials, key=lambda strategy: trials[strategy].mean() + _PREFERENCE * strategy[0])
            variance = float(np.mean(np.minimum((trials[best] - estimates(best)) ** 2, 25))) / 2 * self._effort
            wanted = float(np.clip(max(np.sqrt(2 * _WAVEFORM_EFFORT * variance), 3 * variance), _LEAST_EFFORT, most))
            settled = wanted < 2.5 * self._effort
            self._adopt(best, wanted)
            if settled:
                break
        self._tuned_on = None

    def _adopt(self, strategy: tuple[float, float], effort: float) -> None:
        beta, resampled_share = strategy
        draws = 2 * round(effort / (1 + _RESAMPLED_EFFORT * resampled_share) / 2)
        self._setting = self._setting._replace(beta=beta, draws=draws, resampled=round(draws * resampled_share))
        self._effort = effort


def compile_kernels() -> None:
    """By using them once, on a problem of no size."""
    silence = DetectorData("H1", np.zeros(41, dtype=np.complex128), np.full(41, 1e-46))
    problem = Problem((silence,), 1e9, 1.0, 1e9 + 0.5, 20.0, 60.0, Prior(chirp_mass=(20.0, 30.0)), "IMRPhenomXAS")
    binary = Space.at(problem.prior, {}).lightest_binary()
    MarginalLikelihood(problem, resolve(problem, binary, 3.0))(binary, np.random.default_rng(0))
