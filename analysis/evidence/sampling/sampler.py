"""Adaptive importance sampling of the mean of f(x) over a standard normal x.

Every round draws from a proposal that is fixed before the round begins, so each round's mean is unbiased. The search
rounds only shape the proposal; the estimate comes from the rounds after them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.sampling.history import Draws, History, Proposal, join
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend, fit, single_gaussian, standard_normal
from gwaudit.analysis.evidence.sampling.ridge import Curved, Ridge, Shear
from gwaudit.analysis.evidence.sampling.weights import effective_size, inclusion, relative, resample, tempering, thin

Emphasis = Callable[[Draws], Floats]
Guess = Callable[[Floats], tuple[Floats, Binaries]]  # a cheap stand-in for ln f, and the rows that an `Emphasis` reads

_SEARCH_ROUND, _FIRST_ROUND, _ROUND, _LAST_ROUND = (
    1200,
    700,
    1200,
    300,
)  # draws; a round must outweigh the cost of refitting
_LONGEST_SEARCH, _FEWEST_ROUNDS = 60, 4
_SEARCH_SIZE = 250  # effective points that a proposal is fitted to, at the least
_FOCUS_SIZE, _FOCUS_COMPONENTS, _FOCUS_SHARE = 30, 3, 1.5
_CANDIDATES, _BY_LOT, _TRUST = 5, 0.3, 0.7
_FIT_POINTS, _SHEAR_POINTS, _LEARNING_POINTS, _PROBED_POINTS = 3000, 1500, 400, 6
# The last two are defensive: a share s of prior draws bounds every weight by f / s.
_TIGHT_SHARE, _BROAD_SHARE, _PRIOR_SHARE = 0.75, 0.22, 0.03
# Added to those: the least once the search has settled, and the most while it has not.
_OTHER_MODE_SHARES, _PROBE_SHARES = (0.15, 0.4), (0.03, 0.25)
_HINT_SHARE = 0.25  # likewise, for as long as the fits rest on few points
# Far-flung draws are the dearest, so fewer are made once a hint, or a similar integrand, has searched the prior.
_SEARCHED_PRIOR_SHARE, _SCOUTED_PRIOR_SHARE = 0.001, 0.005
_HINT_COMPONENTS = 80  # a hint holds the hint that it came from, and so on
_CURVED_FROM = 0.1  # the inverse temperature above which one ridge is likely to be all that is left
_STRETCHED_SHARE, _STRETCH = 0.15, 0.7  # of the fit smeared along the ridge, in units of the prior's width
_EXPORTED_DRAWS, _EXPORTED_COMPONENTS = 2500, 20
_MOST_TRIES, _LARGEST_BATCH = 300, 20_000  # draws for each one inside the support, and at a time


@dataclass(frozen=True)
class Support:
    """The part of the space to integrate over. A draw outside it costs no evaluation."""

    admits: Callable[[Floats], Flags]
    cover: Mixture  # spread over all of it, however small it is; it takes the place of the prior as a proposal


def admitted(
    mixture: Mixture | Curved, support: Support | None, count: int, rng: np.random.Generator
) -> tuple[Floats, int]:
    """About `count` points of the support, and how many draws that took."""
    if support is None:
        return mixture.draw(count, rng), count
    batches, found, tried = [], 0, 0
    while found < 0.95 * count and tried < _MOST_TRIES * count:
        size = min((count - found) * (tried + 1) // (found + 1), _LARGEST_BATCH)
        points = mixture.draw(size, rng)
        batches.append(points[support.admits(points)])
        found, tried = found + len(batches[-1]), tried + size
    if not found:
        raise AuditError(f"none of {tried:,} binaries meets the condition, which is too narrow to integrate over")
    return np.concatenate(batches), tried


@dataclass(frozen=True)
class Integrand:
    """The function to integrate, with what its owner knows that can help."""

    dimensions: int
    evaluate: Callable[[Floats, np.random.Generator], tuple[Floats, Binaries]]  # ln f, and a row for each point
    emphasis: Emphasis | None = None  # the ln weights that the proposal should follow
    other_modes: Callable[[Mixture], Mixture] | None = None  # from the modes found, where others are likely to be
    learn: Callable[[Binaries], None] | None = None  # told the rows of typical draws between rounds
    support: Support | None = None
    ridge: Ridge | None = None
    sharp: tuple[int, ...] = ()  # the axes on which it is narrowest
    # From the past draws, which of them had the present f, and the shear that straightens their ridge.
    surrogate: Callable[[Draws, Flags, Shear | None, np.random.Generator], Guess] | None = None


class Sampler:
    def __init__(self, integrand: Integrand, rng: np.random.Generator, evaluations: int = 0) -> None:
        self._integrand, self._rng = integrand, rng
        self._normal = standard_normal(integrand.dimensions)
        self._prior = integrand.support.cover if integrand.support else self._normal
        self.evaluations, self.history = evaluations, History()
        self.proposal = Proposal(self._prior)
        self._hint: Mixture | None = None
        self._prior_share = _PRIOR_SHARE
        self._guess: Guess | None = None
        self._final_draws: int | None = None  # how many draws there have been since f took its final form

    def seed(self, count: int) -> None:
        """Draw from the prior."""
        self.proposal = Proposal(self._prior)
        self._draw(count)

    def follow(self, hints: Sequence[Mixture]) -> None:
        """Draw from the proposals of similar integrals, and a little from the prior, which they may not cover."""
        self._hint = blend([(1.0, hint) for hint in hints]).leading(_HINT_COMPONENTS)
        self._prior_share = _PRIOR_SHARE if self._integrand.support else _SEARCHED_PRIOR_SHARE
        parts = (0.7, self._hint), (0.3, self._hint.widened(1.4)), (self._prior_share, self._prior)
        self.proposal, self._guess = Proposal(blend(parts)), None
        self._draw(_SEARCH_ROUND)

    def pilot(self) -> None:
        """Draw after the integrand has changed a little."""
        self._prior_share = min(self._prior_share, _SCOUTED_PRIOR_SHARE)
        self._final_draws = 0
        self._draw(_SEARCH_ROUND // 2)

    def start_afresh(self) -> None:
        """Draw after it has changed so much that the past draws would mislead."""
        self._hint, self.history = self.as_hint().leading(_HINT_COMPONENTS), History()
        self._prior_share, self._final_draws = min(self._prior_share, _SCOUTED_PRIOR_SHARE), 0
        self._draw(_SEARCH_ROUND)

    def rounds(self, budget: int, between: Callable[[], None] = lambda: None) -> Iterator[float]:
        """Refit, give the inverse temperature that the weights needed, and draw again unless the caller has enough."""
        for _ in range(_LONGEST_SEARCH):
            between()
            yield self._adapt()
            if self.evaluations + _SEARCH_ROUND > budget:
                return
            self._draw(_FIRST_ROUND if self._guess else _SEARCH_ROUND)

    def settle(self, budget: int, between: Callable[[], None] = lambda: None) -> None:
        """Search until the weights need no tempering."""
        for beta in self.rounds(budget, between):
            if beta == 1:
                return

    def integrate(self, shortfall: Callable[[Draws], float], budget: int, rounds: int = _FEWEST_ROUNDS) -> Draws:
        """Draw until `shortfall`, the variance reached over the variance wanted, is at most one, or the budget ends."""
        kept: list[Draws] = []
        count = _FIRST_ROUND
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
        mixture = self.proposal.mixture
        points, tried = admitted(
            mixture, self._integrand.support, count * (_CANDIDATES if self._guess else 1), self._rng
        )
        admitted_share = len(points) / tried
        ln_proposal = mixture.ln_density(points) - np.log(admitted_share)
        ln_factors = self._normal.ln_density(points) - ln_proposal
        if self._guess:
            ln_guesses, rows = self._guess(points)
            chances = self._chances(Draws(points, ln_guesses + ln_factors, rows), count)
            chosen = np.flatnonzero(np.diff(np.floor(np.cumsum(np.insert(chances, 0, self._rng.random())))))
            ln_factors = ln_factors[chosen] + np.log(len(chosen) / len(points) / chances[chosen])
            points, ln_proposal = points[chosen], ln_proposal[chosen]
        ln_values, rows = self._integrand.evaluate(points, self._rng)
        draws = Draws(points, ln_values + ln_factors, rows)
        self.history.add(self.proposal, draws, ln_proposal, len(points) / admitted_share)
        self.evaluations += count
        if self._final_draws is not None:
            self._final_draws += len(points)
        return draws

    def _chances(self, foreseen: Draws, count: int) -> Floats:
        """Of being evaluated; dividing by them keeps the mean unbiased. Some go by lot, lest the guess be wrong."""
        chances = inclusion(relative(_TRUST * self._emphasised(foreseen)), round((1 - _BY_LOT) * count))
        return np.minimum(chances + _BY_LOT / _CANDIDATES, 1)

    def _emphasised(self, draws: Draws) -> Floats:
        return self._integrand.emphasis(draws) if self._integrand.emphasis else draws.ln_weights

    def _adapt(self) -> float:
        """Refit the proposal, and return the inverse temperature at which the weights had to be taken."""
        past, integrand = self.history.draws(), self._integrand
        ln_weights = self._emphasised(past)
        if np.isfinite(ln_weights).sum() < 4 * integrand.dimensions:
            return 0.0
        beta = tempering(ln_weights, _SEARCH_SIZE)
        weights = relative(beta * ln_weights)
        if integrand.learn:
            integrand.learn(past.rows[resample(weights, _LEARNING_POINTS, self._rng)])
        sharper = relative(tempering(ln_weights, _FOCUS_SIZE) * ln_weights) if beta < 1 and integrand.sharp else None
        fitted = self._fitted(past.points, weights, beta, sharper)
        # The heaviest points mark what the fits cover worst, perhaps a peak that one draw alone has touched.
        unprobed = relative(ln_weights) * ~self.history.already_probed(past.points)
        share = float(np.clip(10 * unprobed.max() / relative(ln_weights).sum(), *_PROBE_SHARES))
        self.proposal = Proposal(fitted, past.points[np.argsort(unprobed)[-_PROBED_POINTS:]], share)
        if integrand.surrogate and self._final_draws:
            final = np.arange(len(weights)) >= len(weights) - self._final_draws
            self._guess = integrand.surrogate(
                past, final, fitted.shear if isinstance(fitted, Curved) else None, self._rng
            )
        return beta

    def _fitted(self, points: Floats, weights: Floats, beta: float, sharper: Floats | None) -> Mixture | Curved:
        ridge, other_modes, shear = self._integrand.ridge, self._integrand.other_modes, None
        if ridge and beta > _CURVED_FROM:
            rows, thinned = thin(weights if sharper is None else np.sqrt(weights * sharper), _SHEAR_POINTS, self._rng)
            shear = Shear.fitted(ridge, points[rows], thinned)
        straight = shear.straighten(points) if shear else points
        # Fits from different starts leave fewer gaps together than any one of them.
        first, second, third = (self._fit(each, weights).widened(1.05) for each in (straight, straight, points))
        followers = [(_TIGHT_SHARE / 3, first), (_TIGHT_SHARE / 3, second)]
        followers.append((_BROAD_SHARE, self._fit(straight, np.sqrt(weights)).widened(1.2)))
        if other_modes:
            followers.append((_OTHER_MODE_SHARES[beta < 1], other_modes(first)))
        if sharper is not None:
            followers.append((_FOCUS_SHARE * (1 - beta), self._focused(straight, weights, sharper)))
        plain = [(_TIGHT_SHARE / 3, third), (self._prior_share, self._prior)]
        if self._hint:
            plain.append((_HINT_SHARE * _SEARCH_SIZE / effective_size(weights), self._hint))
        if not shear:
            return blend(followers + plain)
        followers.append((_STRETCHED_SHARE, second.smeared(shear.ridge.along, _STRETCH)))
        share = sum(share for share, _ in followers) / sum(share for share, _ in followers + plain)
        return Curved(shear, blend(followers), share, blend(plain))

    def _focused(self, points: Floats, weights: Floats, sharper: Floats) -> Mixture:
        """Few points suffice for the sharp axes alone, so these can follow `sharper` weights, a few rounds ahead."""
        axes = list(self._integrand.sharp)
        rows, thinned = thin(sharper, 8 * _FOCUS_SIZE, self._rng)
        peaks = fit(points[rows][:, axes], thinned, _FOCUS_COMPONENTS, self._rng).widened(1.2)
        return peaks.beside(axes, single_gaussian(points, weights))

    def _fit(self, points: Floats, weights: Floats) -> Mixture:
        size = effective_size(weights)
        components = int(np.clip(size / (6 * points.shape[1]), 4, 16))
        rows, thinned = thin(weights, min(round(3 * size), _FIT_POINTS), self._rng)
        return fit(points[rows], thinned, components, self._rng)
