"""Adaptive importance sampling of the mean of f(x) over a standard normal x.

Every round draws from a proposal that is fixed before the round begins, so each round's mean is unbiased. The search
rounds only shape the proposal; the estimate comes from the rounds after them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend, fit, standard_normal
from gwaudit.analysis.evidence.sampling.pool import Draws, Pool, Proposal, join
from gwaudit.analysis.evidence.sampling.weights import effective_size, flattening, relative, resample, thin

Emphasis = Callable[[Floats, Floats], Floats]

_SEARCH_ROUND, _SMALLEST_ROUND = 1200, 2000
_LONGEST_SEARCH, _SETTLED_ROUNDS, _FEWEST_ROUNDS = 60, 2, 4
_SEARCH_SIZE = 250  # effective points that a proposal is fitted to, at the least
_FIT_POINTS, _LESSON_POINTS, _PROBED_POINTS = 3000, 400, 6
_CLOSE_SHARE, _BROAD_SHARE, _PRIOR_SHARE = 0.75, 0.22, 0.03
# Added to those: the least once the search has settled, and the most while it has not.
_LEAD_SHARES, _PROBE_SHARES = (0.15, 0.4), (0.03, 0.25)


@dataclass(frozen=True)
class Target:
    """The function to integrate, with what its owner knows that can help."""

    dimensions: int
    evaluate: Callable[[Floats, np.random.Generator], tuple[Floats, Floats]]  # ln f, and columns to keep for each point
    emphasis: Emphasis | None = None  # points and ln weights to the ln weights that the proposal should follow
    leads: Callable[[Mixture], Mixture] | None = None  # from the modes found, where others are likely to be
    learn: Callable[[Floats], None] | None = None  # told the columns of typical draws between rounds


class Sampler:
    def __init__(self, target: Target, rng: np.random.Generator) -> None:
        self._target, self._rng, self._prior = target, rng, standard_normal(target.dimensions)
        self.evaluations, self.pool = 0, Pool()
        self.proposal = Proposal(self._prior)

    def seed(self, count: int, hints: Sequence[Mixture] = ()) -> None:
        """Draw from the prior, then from the proposals of similar integrals if there are any."""
        self.proposal = Proposal(self._prior)
        self._draw(count)
        if hints:
            self.proposal = Proposal(blend([(1.0, hint.widened(width)) for hint in hints for width in (1.0, 1.5)]))
            self._draw(2 * _SEARCH_ROUND)

    def search(self, budget: int, on_round: Callable[[Draws], None]) -> None:
        """Close in on the integrand, flattening the weights while too few of them count."""
        settled = 0
        for _ in range(_LONGEST_SEARCH):
            on_round(self.pool.draws())
            settled = settled + 1 if self._adapt() == 1 else 0
            if settled == _SETTLED_ROUNDS or self.evaluations + _SEARCH_ROUND > budget:
                return
            self._draw(_SEARCH_ROUND)

    def integrate(self, shortfall: Callable[[Draws], float], budget: int) -> Draws:
        """Draw until `shortfall`, the variance reached over the variance wanted, is at most one, or the budget ends."""
        kept: list[Draws] = []
        count = _SMALLEST_ROUND
        while True:
            kept.append(self._draw(max(min(count, budget - self.evaluations), 100)))
            draws = join(kept)
            excess, size = shortfall(draws), len(draws.points)
            if (excess <= 1 and len(kept) >= _FEWEST_ROUNDS) or self.evaluations >= budget:
                return draws
            self._adapt()
            count = int(max(_SMALLEST_ROUND, min(size / 3, size * (excess - 1))))
            if len(kept) >= _FEWEST_ROUNDS and excess > 4 and budget - self.evaluations > 2 * size:
                # An early round found something late. If the proposal covers it by now, starting afresh is cheaper
                # than diluting that weight.
                latest, pooled = (effective_size(relative(item.ln_weights)) for item in (kept[-1], self.pool.draws()))
                kept = [] if min(latest, pooled) > 4 * effective_size(relative(draws.ln_weights)) else kept

    def _draw(self, count: int) -> Draws:
        points = self.proposal.mixture.draw(count, self._rng)
        ln_values, columns = self._target.evaluate(points, self._rng)
        ln_proposal = self.proposal.mixture.ln_density(points)
        draws = Draws(points, ln_values + self._prior.ln_density(points) - ln_proposal, columns)
        self.pool.add(self.proposal, draws, ln_proposal)
        self.evaluations += count
        return draws

    def _adapt(self) -> float:
        """Refit the proposal, and return the power to which the weights had to be lowered."""
        pool, target = self.pool.draws(), self._target
        ln_weights = target.emphasis(pool.points, pool.ln_weights) if target.emphasis else pool.ln_weights
        if np.isfinite(ln_weights).sum() < 4 * target.dimensions:
            return 0.0
        power = flattening(ln_weights, _SEARCH_SIZE)
        weights = relative(power * ln_weights)
        if target.learn:
            target.learn(pool.columns[resample(weights, _LESSON_POINTS, self._rng)])
        # Fits from different starts leave fewer gaps together than any one of them.
        close = [self._fit(pool.points, weights).widened(1.05) for _ in range(3)]
        parts = [(_CLOSE_SHARE / len(close), part) for part in close]
        parts += [(_BROAD_SHARE, self._fit(pool.points, np.sqrt(weights)).widened(1.2)), (_PRIOR_SHARE, self._prior)]
        if target.leads:
            parts.append((_LEAD_SHARES[power < 1], target.leads(close[0])))
        # The heaviest points mark what the fits cover worst, perhaps a peak that one draw alone has touched.
        unprobed = relative(ln_weights) * ~self.pool.already_probed(pool.points)
        share = float(np.clip(10 * unprobed.max() / relative(ln_weights).sum(), *_PROBE_SHARES))
        self.proposal = Proposal(blend(parts), pool.points[np.argsort(unprobed)[-_PROBED_POINTS:]], share)
        return power

    def _fit(self, points: Floats, weights: Floats) -> Mixture:
        components = int(np.clip(effective_size(weights) / (6 * points.shape[1]), 4, 16))
        rows, thinned = thin(weights, _FIT_POINTS, self._rng)
        return fit(points[rows], thinned, components, self._rng)
