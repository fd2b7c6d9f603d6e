"""The prior's weight in a part of it, by importance sampling.

A prior is cheap to evaluate and has no hidden peak, so a proposal is fitted until it serves, and then only drawn from.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from gwaudit.analysis.evidence.binaries import columns_of
from gwaudit.analysis.evidence.problem import Point
from gwaudit.analysis.evidence.restriction import DERIVED, ForbiddenError, Restriction, Sources, restricted_space
from gwaudit.analysis.evidence.results import Parameters
from gwaudit.analysis.evidence.sampling.history import Draws, join
from gwaudit.analysis.evidence.sampling.integrand import admitted
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend, fit, standard_normal
from gwaudit.analysis.evidence.sampling.weights import estimate, relative, resample, tail_allowance, tempering, thin
from gwaudit.analysis.evidence.space import DISTANCE, Space

_ROUND, _MOST_DRAWS, _MOST_TRIED = 2000, 200_000, 10_000_000
_GOOD_EFFICIENCY, _MOST_FITS, _POOLED, _FITTED_SIZE = 0.4, 8, 3, 300
_QUANTILES, _QUANTILE_ROWS = 101, 10_000


@dataclass(frozen=True)
class PriorShareTask:
    sources: Sources
    point: Point
    restriction: Restriction
    seed: int
    target_error: float


@dataclass(frozen=True)
class PriorShare:
    """ln of a probability, or of its density in the pinned parameters. It is -inf where the prior forbids."""

    ln_value: float
    error: float
    quantiles: Parameters = field(default_factory=dict)  # of each parameter there, at even steps from 0 to 1


@dataclass(frozen=True)
class PriorOddsTask:
    sources: Sources
    restriction: Restriction
    seed: int
    target_error: float


@dataclass(frozen=True)
class PriorOdds:
    """Of a restriction against its complement; infinite if the prior forbids either."""

    ln_odds: float
    error: float


def run_prior_share(task: PriorShareTask) -> PriorShare:
    """The error is 1 / sqrt(effective samples), which also bounds the noise of the quantiles."""
    rng, sources = np.random.default_rng(task.seed), task.sources
    with threadpool_limits(1):
        try:
            prior = _PriorDraws(restricted_space(sources, task.point, task.restriction, rng), rng)
        except ForbiddenError:
            return PriorShare(-np.inf, 0.0)
        while prior.draw_more((found := estimate(prior.draws.ln_weights, fixed=0)).error / task.target_error):
            pass
    return PriorShare(prior.ln_weight, found.error, _quantiles(sources, prior.draws, rng))


def run_prior_odds(task: PriorOddsTask) -> PriorOdds:
    """Only the rarer side is integrated. If its weight p has a relative error e, that of ln odds is e / (1 - p)."""
    rng, restriction = np.random.default_rng(task.seed), task.restriction
    with threadpool_limits(1):
        for sign, side in ((1, restriction), (-1, replace(restriction, outside=not restriction.outside))):
            try:
                prior = _PriorDraws(restricted_space(task.sources, {}, side, rng), rng)
            except ForbiddenError:
                return PriorOdds(-sign * np.inf, 0.0)
            if prior.ln_weight < np.log(0.6):
                break
        while prior.draw_more((error := prior.error / -np.expm1(prior.ln_weight)) / task.target_error):
            pass
    return PriorOdds(sign * float(prior.ln_weight - np.log(-np.expm1(prior.ln_weight))), float(error))


class _PriorDraws:
    """`draws` are those that the space's support admits, of all that one fixed proposal gave."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self._space, self._rng, self._normal = space, rng, standard_normal(len(space.axes))
        self._proposal = cover = space.support.cover if space.support else self._normal
        past: list[Draws] = []
        while len(past) < _MOST_FITS:
            past.append(self._draw(_ROUND)[0])
            if past[-1].effective_size > _GOOD_EFFICIENCY * _ROUND:
                break
            self._proposal = self._fitted(past[-_POOLED:], cover)
        self.draws, self._tried = self._draw(_ROUND)

    @property
    def ln_weight(self) -> float:
        return float(np.logaddexp.reduce(self.draws.ln_weights) - np.log(self._tried))

    @property
    def error(self) -> float:
        """Of `ln_weight`."""
        found = estimate(self.draws.ln_weights)
        return float(np.sqrt(1 / found.effective_samples - 1 / self._tried)) * tail_allowance(found.tail_shape)

    def draw_more(self, error_over_target: float) -> bool:
        """Whether more draws were needed, and could be afforded."""
        size = len(self.draws.points)
        if error_over_target <= 1 or size >= _MOST_DRAWS or self._tried >= _MOST_TRIED:
            return False
        more, tried = self._draw(int(np.clip(size * (1.1 * error_over_target**2 - 1), _ROUND, 2 * size)))
        self.draws, self._tried = join([self.draws, more]), self._tried + tried
        return True

    def _draw(self, count: int) -> tuple[Draws, int]:
        points, tried = admitted(self._proposal, self._space.support, count, self._rng)
        binaries, ln_weights = self._space.binaries(points)
        ln_weights += self._normal.ln_density(points) - self._proposal.ln_density(points)
        return Draws(points, ln_weights, binaries), tried

    def _fitted(self, past: list[Draws], cover: Mixture) -> Mixture:
        """The harder the shape proves, the more components. The `cover` stays in, to bound the weights."""
        points = join(past).points
        each = [relative(tempering(draws.ln_weights, _FITTED_SIZE) * draws.ln_weights) for draws in past]
        weights = np.concatenate([own * own.sum() / (own @ own + 1e-300) for own in each])  # by effective size
        if np.count_nonzero(weights) < 4 * points.shape[1]:
            return self._proposal
        tight, broad = (
            fit(points[rows], kept, 3 * len(past), self._rng)
            for rows, kept in (thin(weights**power, _ROUND, self._rng) for power in (1, 0.5))
        )
        # Weight that lies against a bound has the standard normal's tail, however narrow its bulk.
        unit = replace(tight, covariances=np.broadcast_to(self._normal.covariances, tight.covariances.shape))
        return blend([(0.45, tight.widened(1.05)), (0.15, broad.widened(1.2)), (0.35, unit), (0.05, cover)])


def _quantiles(sources: Sources, draws: Draws, rng: np.random.Generator) -> Parameters:
    columns = columns_of(draws.resampled(_QUANTILE_ROWS, rng))
    if DISTANCE not in columns:
        grid = np.geomspace(*sources.prior.luminosity_distance, 2000)
        columns[DISTANCE] = grid[resample(grid * sources.prior.distance_weight(grid), len(columns["a_1"]), rng)]
    table, levels = sources.table(columns), np.linspace(0, 1, _QUANTILES)
    return {name: np.quantile(np.sort(table[name]), levels).astype(float) for name in (*table.stored, *DERIVED)}
