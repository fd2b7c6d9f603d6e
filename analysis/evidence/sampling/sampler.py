"""Adaptive importance sampling of the mean of f(x) over a standard normal x.

Every round draws from a proposal that is fixed before the round begins, so each round's mean is unbiased. The search
rounds only shape the proposal; the estimate comes from the rounds after them. Where f can be guessed, each draw is
evaluated with a chance that follows its guessed weight, and its weight is divided by that chance.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gwaudit.analysis.evidence.sampling.fitting import fit_proposal
from gwaudit.analysis.evidence.sampling.history import Draws, History, Proposal, join
from gwaudit.analysis.evidence.sampling.integrand import Guess, Integrand, admitted
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend, fit, standard_normal
from gwaudit.analysis.evidence.sampling.ridge import Curved
from gwaudit.analysis.evidence.sampling.weights import (
    MeanWeight,
    effective_size,
    estimate,
    fixed_share,
    inclusion,
    relative,
    resample,
    tempering,
)

_ROUND, _SHORT_ROUND, _LAST_ROUND = 1200, 700, 300  # evaluations; a round must outweigh the cost of refitting
_LONGEST_SEARCH, _FEWEST_ROUNDS = 60, 4
_SEARCH_SIZE = 250  # effective points that a proposal is fitted to, at the least
_LEARNING_POINTS, _PROBED_POINTS = 400, 6
_PROBE_SHARES = (0.03, 0.25)  # the least and the most
_PRIOR_SHARE = 0.03  # a share s of prior draws bounds every weight by f / s
# Far-flung draws are the dearest, so fewer are made once a hint, or a similar integrand, has searched the prior.
_SEARCHED_PRIOR_SHARE, _SCOUTED_PRIOR_SHARE = 0.001, 0.005
_HINT_SHARE = 0.25  # it fades as the fits rest on more points
_HINT_COMPONENTS = 80  # a hint holds the hint that it came from, and so on
_EXPORTED_DRAWS, _EXPORTED_COMPONENTS = 2500, 20
# Draws for each evaluation once f can be guessed; the share of evaluations that go by lot, lest the guess be wrong;
# and the power of the guessed weight that the rest follow.
_CANDIDATES, _BY_LOT, _TRUST = 5, 0.3, 0.7
_CREDIT = 0.5  # for a fixed count; runs stop when their error happens to look low, and with all of it scatter 10% more


class Sampler:
    def __init__(self, integrand: Integrand, rng: np.random.Generator, evaluations: int = 0) -> None:
        self.integrand, self._rng = integrand, rng
        self._normal = standard_normal(integrand.dimensions)
        self._prior = integrand.support.cover if integrand.support else self._normal
        self.evaluations, self.history = evaluations, History()
        self.proposal = Proposal(self._prior)
        self._hint: Mixture | None = None
        self._prior_share = _PRIOR_SHARE
        self.fixed = 0.0  # the least `fixed_share` of an integration's rounds
        self._guess: Guess | None = None
        self._final_draws: int | None = None  # how many draws there have been since f took its final form

    def seed(self, count: int) -> None:
        """Draw from the prior."""
        self.proposal = Proposal(self._prior)
        self._draw(count)

    def follow(self, hints: Sequence[Mixture], rounds: int = 1) -> None:
        """Begin anew from the proposals of similar integrals, and a little from the prior, which they may not cover."""
        self._hint = blend([(1.0, hint) for hint in hints]).leading(_HINT_COMPONENTS)
        self._prior_share = _PRIOR_SHARE if self.integrand.support else _SEARCHED_PRIOR_SHARE
        parts = (0.7, self._hint), (0.3, self._hint.widened(1.4)), (self._prior_share, self._prior)
        self.proposal, self._guess = Proposal(blend(parts)), None
        self.history = History()
        self._draw(rounds * _ROUND)

    def pilot(self) -> None:
        """Draw after the integrand has changed a little."""
        self._prior_share = min(self._prior_share, _SCOUTED_PRIOR_SHARE)
        self._final_draws = 0
        self._draw(_ROUND // 2)

    def start_afresh(self) -> None:
        """Draw after it has changed so much that the past draws would mislead."""
        self._hint, self.history = self.as_hint().leading(_HINT_COMPONENTS), History()
        self._prior_share, self._final_draws = min(self._prior_share, _SCOUTED_PRIOR_SHARE), 0
        self._draw(_ROUND)

    def rounds(self, budget: int, between: Callable[[], None] = lambda: None) -> Iterator[float]:
        """Refit, give the inverse temperature that the weights needed, and draw again unless the caller has enough."""
        for _ in range(_LONGEST_SEARCH):
            between()
            yield self._adapt()
            if self.evaluations + _ROUND > budget:
                return
            self._draw(_SHORT_ROUND if self._guess else _ROUND)

    def settle(self, budget: int, between: Callable[[], None] = lambda: None) -> None:
        """Search until the weights need no tempering."""
        for beta in self.rounds(budget, between):
            if beta == 1:
                return

    def integrate(self, shortfall: Callable[[Draws], float], budget: int, rounds: int = _FEWEST_ROUNDS) -> Draws:
        """Draw until `shortfall`, the variance reached over the variance wanted, is at most one, or the budget ends."""
        kept: list[Draws] = []
        self.fixed = 0.0 if self.integrand.support else 1.0
        count = _SHORT_ROUND
        while True:
            kept.append(self._draw(max(min(count, budget - self.evaluations), 100)))
            draws = join(kept)
            excess, size = shortfall(draws), len(draws.points)
            if (excess <= 1 and len(kept) >= rounds) or self.evaluations >= budget:
                return draws
            count = int(np.clip(1.1 * size * (excess - 1), _LAST_ROUND, max(_ROUND, size / 2)))
            if count > _LAST_ROUND:
                self._adapt()
            if len(kept) >= _FEWEST_ROUNDS and excess > 4 and budget - self.evaluations > 2 * size:
                # An early round found something late. If the proposal covers it by now, starting afresh is cheaper
                # than diluting that weight.
                covered = min(kept[-1].effective_size, self.history.draws().effective_size)
                kept = [] if covered > 4 * draws.effective_size else kept

    def result(self, draws: Draws) -> MeanWeight:
        """Of an integration that may stop as soon as its error is small enough."""
        return estimate(draws.ln_weights, _CREDIT * self.fixed)

    def as_hint(self) -> Mixture:
        """The proposal in plain Gaussians, without the prior, for similar integrals to follow."""
        fitted, rng = self.proposal.fitted, np.random.default_rng(0)
        if isinstance(fitted, Curved):
            points = fitted.shear.bend(fitted.straight.draw(_EXPORTED_DRAWS, rng))
            unbent = fit(points, np.ones(len(points)), _EXPORTED_COMPONENTS, rng)
            fitted = blend([(fitted.share, unbent), (1 - fitted.share, fitted.plain)])
        own = ~(fitted.means[:, None] == self._prior.means).all(axis=2).any(axis=1)
        return fitted.only(np.flatnonzero(own)) if own.any() else fitted

    def _draw(self, count: int) -> Draws:
        mixture, support, rng = self.proposal.mixture, self.integrand.support, self._rng
        points, tried = admitted(mixture, support, count * (_CANDIDATES if self._guess else 1), rng)
        admitted_share = len(points) / tried
        ln_proposal = mixture.ln_density(points) - np.log(admitted_share)
        ln_factors = self._normal.ln_density(points) - ln_proposal
        if self._guess:
            chances = inclusion(relative(_TRUST * (self._guess(points) + ln_factors)), round((1 - _BY_LOT) * count))
            chances = np.minimum(chances + _BY_LOT / _CANDIDATES, 1)
            chosen = np.flatnonzero(np.diff(np.floor(np.cumsum(np.insert(chances, 0, rng.random())))))
            ln_factors = ln_factors[chosen] + np.log(len(chosen) / len(points) / chances[chosen])
            points, ln_proposal, chances = points[chosen], ln_proposal[chosen], chances[chosen]
        ln_values, rows = self.integrand.evaluate(points, rng)
        draws = Draws(points, ln_values + ln_factors, rows)
        if self._guess:
            self.fixed = min(self.fixed, fixed_share(draws.ln_weights, chances, tried))
        self.history.add(self.proposal, draws, ln_proposal, len(points) / admitted_share)
        self.evaluations += count
        if self._final_draws is not None:
            self._final_draws += len(points)
        return draws

    def _adapt(self) -> float:
        """Refit the proposal, and return the inverse temperature at which the weights had to be taken."""
        past, integrand, rng = self.history.draws(), self.integrand, self._rng
        ln_weights = integrand.emphasised(past)
        if np.isfinite(ln_weights).sum() < 4 * integrand.dimensions:
            return 0.0
        beta = tempering(ln_weights, _SEARCH_SIZE)
        weights = relative(beta * ln_weights)
        if integrand.learn:
            integrand.learn(past.rows[resample(weights, _LEARNING_POINTS, rng)])
        defences = [(self._prior_share, self._prior)]
        if self._hint:
            defences.append((_HINT_SHARE * _SEARCH_SIZE / effective_size(weights), self._hint))
        rugged = integrand.rugged(past) if integrand.rugged and self._final_draws is None else None
        fitted = fit_proposal(integrand, past.points, ln_weights, beta, defences, rugged, rng)
        # The heaviest points mark what the fits cover worst, perhaps a peak that one draw alone has touched.
        unprobed = relative(ln_weights) * ~self.history.already_probed(past.points)
        share = float(np.clip(10 * unprobed.max() / relative(ln_weights).sum(), *_PROBE_SHARES))
        self.proposal = Proposal(fitted, past.points[np.argsort(unprobed)[-_PROBED_POINTS:]], share)
        if integrand.surrogate and self._final_draws:
            final = np.arange(len(weights)) >= len(weights) - self._final_draws
            self._guess = integrand.surrogate(
                past, ln_weights, final, fitted.shear if isinstance(fitted, Curved) else None, rng
            )
        return beta
