"""Adaptive importance sampling of the mean of f(x) over a standard normal x.

Every round draws from a proposal that is fixed before the round begins, so each round's mean is unbiased. The search
rounds only shape the proposal; the estimate comes from the rounds after them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend, fit, standard_normal
from gwaudit.analysis.evidence.sampling.weights import effective_size, relative, resample, thin

Integrand = Callable[[Floats, np.random.Generator], tuple[Floats, Floats]]  # ln f, and columns to keep with each point
Emphasis = Callable[[Floats, Floats], Floats]  # points and ln weights to the ln weights that the proposal should follow

_SEARCH_ROUND = 1200
_SEARCH_SIZE = 200  # effective points that a proposal is fitted to, at the least
_LONGEST_SEARCH = 60
_LESSON = 400
_FIT_POINTS = 3000
_SMALLEST_ROUND = 2000
_FEWEST_ROUNDS = 3
_MEMORY = 24  # rounds that shape the proposal
_BROAD_SHARE, _PRIOR_SHARE = 0.22, 0.03


@dataclass(frozen=True, eq=False)
class Draws:
    """Points with weights f x normal density / proposal density, whose mean estimates the integral."""

    points: Floats
    ln_weights: Floats
    columns: Floats


@dataclass(eq=False)
class _Round:
    proposal: Mixture
    draws: Draws
    ln_target: Floats
    ln_pooled: Floats  # ln of the summed count x density of every remembered proposal


class Sampler:
    def __init__(
        self,
        integrand: Integrand,
        dimensions: int,
        rng: np.random.Generator,
        emphasis: Emphasis | None = None,
        learn: Callable[[Floats], None] | None = None,
    ) -> None:
        """Between rounds, `learn` gets the columns of draws that are typical of the new proposal's target."""
        self.evaluations = 0
        self._learn = learn
        self.proposal = self._prior = standard_normal(dimensions)
        self._integrand, self._rng, self._emphasis = integrand, rng, emphasis
        self._rounds: list[_Round] = []

    def seed(self, count: int, hints: Sequence[Mixture] = ()) -> None:
        """Draw from the prior, then from the proposals of similar integrals if there are any."""
        self._draw(count)
        if hints:
            self.proposal = blend([(1.0, hint.widened(width)) for hint in hints for width in (1.0, 1.5)])
            self._draw(2 * _SEARCH_ROUND)

    def search(self, budget: int, on_round: Callable[[Draws], None]) -> None:
        """Close in on the integrand, flattening the weights while too few of them count."""
        for _ in range(_LONGEST_SEARCH):
            on_round(self.pool())
            if self._adapt() == 1 or self.evaluations + _SEARCH_ROUND > budget:
                return
            self._draw(_SEARCH_ROUND)

    def integrate(self, shortfall: Callable[[Draws], float], budget: int) -> Draws:
        """Draw until `shortfall`, the variance reached over the variance wanted, is at most one, or the budget ends."""
        kept: list[Draws] = []
        count = _SMALLEST_ROUND
        while True:
            kept.append(self._draw(max(min(count, budget - self.evaluations), 100)))
            draws = _join(kept)
            excess = shortfall(draws)
            if (excess <= 1 and len(kept) >= _FEWEST_ROUNDS) or self.evaluations >= budget:
                return draws
            self._adapt()
            size = len(draws.points)
            count = int(max(_SMALLEST_ROUND, min(size / 3, size * (excess - 1))))
            if len(kept) >= _FEWEST_ROUNDS and self._should_restart(kept, excess, budget):
                kept = []

    def pool(self) -> Draws:
        """Every remembered round, weighted as draws from all their proposals. Steady, but a little biased."""
        draws = _join([item.draws for item in self._rounds])
        ln_weights = np.concatenate([item.ln_target - item.ln_pooled for item in self._rounds])
        return Draws(draws.points, ln_weights + np.log(len(ln_weights)), draws.columns)

    def _should_restart(self, kept: list[Draws], excess: float, budget: int) -> bool:
        """Whether a find by an early proposal, which later ones cover, costs far more to dilute than a fresh start."""
        size = sum(len(draws.points) for draws in kept)
        weights, pooled = relative(_join(kept).ln_weights), relative(self.pool().ln_weights)
        covered = effective_size(pooled) > 4 * effective_size(weights)
        return covered and excess > 4 and budget - self.evaluations > 2 * size

    def _draw(self, count: int) -> Draws:
        points = self.proposal.draw(count, self._rng)
        ln_values, columns = self._integrand(points, self._rng)
        ln_target, ln_proposal = ln_values + self._prior.ln_density(points), self.proposal.ln_density(points)
        new = _Round(self.proposal, Draws(points, ln_target - ln_proposal, columns), ln_target, ln_proposal)
        new.ln_pooled = ln_proposal + np.log(count)
        for old in self._rounds:
            _pool_with(old, new)
            _pool_with(new, old)
        self._rounds.append(new)
        if len(self._rounds) > _MEMORY:
            self._forget()
        self.evaluations += count
        return new.draws

    def _forget(self) -> None:
        self._rounds = self._rounds[_MEMORY // 3 :]
        for item in self._rounds:
            item.ln_pooled = np.full(len(item.ln_target), -np.inf)
            for other in self._rounds:
                _pool_with(item, other)

    def _adapt(self) -> float:
        """Refit the proposal, and return the power to which the weights had to be lowered."""
        pool = self.pool()
        ln_weights = self._emphasis(pool.points, pool.ln_weights) if self._emphasis else pool.ln_weights
        if np.isfinite(ln_weights).sum() < 4 * pool.points.shape[1]:
            return 0.0
        power = _flattening(ln_weights, _SEARCH_SIZE)
        weights = relative(power * ln_weights)
        if self._learn:
            self._learn(pool.columns[resample(weights, _LESSON, self._rng)])
        close = self._fit(pool.points, weights, fits=3)
        broad = self._fit(pool.points, relative(power / 2 * ln_weights), fits=1)
        close_share = 1 - _BROAD_SHARE - _PRIOR_SHARE
        self.proposal = blend(
            [(close_share, close.widened(1.05)), (_BROAD_SHARE, broad.widened(1.2)), (_PRIOR_SHARE, self._prior)]
        )
        return power

    def _fit(self, points: Floats, weights: Floats, fits: int) -> Mixture:
        """An average of fits from different starts, which leaves fewer gaps than any one of them."""
        components = int(np.clip(effective_size(weights) / (6 * points.shape[1]), 4, 16))
        parts = []
        for _ in range(fits):
            rows, thinned = thin(weights, _FIT_POINTS, self._rng)
            parts.append((1.0, fit(points[rows], thinned, components, self._rng)))
        return blend(parts)


def _pool_with(item: _Round, other: _Round) -> None:
    ln_density = other.proposal.ln_density(item.draws.points)
    item.ln_pooled = np.logaddexp(item.ln_pooled, np.log(len(other.ln_target)) + ln_density)


def _flattening(ln_weights: Floats, size: float) -> float:
    """The largest power up to one that leaves the weights this effective size."""
    if effective_size(relative(ln_weights)) >= size:
        return 1.0
    low, high = 1e-9, 1.0
    for _ in range(12):
        middle = float(np.sqrt(low * high))
        low, high = (middle, high) if effective_size(relative(middle * ln_weights)) >= size else (low, middle)
    return low


def _join(parts: Sequence[Draws]) -> Draws:
    return Draws(*(np.concatenate([getattr(part, name) for part in parts]) for name in Draws.__annotations__))
