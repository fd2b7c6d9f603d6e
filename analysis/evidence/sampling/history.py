"""Past rounds of draws, weighted as if all came from the mixture of their proposals (Owen and Zhou 2000)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.sampling.mixture import Mixture, around, blend
from gwaudit.analysis.evidence.sampling.ridge import Curved
from gwaudit.analysis.evidence.sampling.weights import effective_size, relative, resample

_MEMORY = 24  # rounds; the cost of pooling grows as their square


@dataclass(frozen=True, eq=False)
class Draws:
    """Points with weights f x normal density / proposal density, whose mean estimates the integral."""

    points: Floats
    ln_weights: Floats
    rows: Binaries  # what the integrand keeps of each point

    @property
    def effective_size(self) -> float:
        return effective_size(relative(self.ln_weights))

    def resampled(self, count: int, rng: np.random.Generator) -> Binaries:
        return self.rows[resample(relative(self.ln_weights), count, rng)]


@dataclass(frozen=True, eq=False)
class Proposal:
    """A fitted mixture, and probes around a few earlier points."""

    fitted: Mixture | Curved
    probed: Floats = field(default_factory=lambda: np.empty((0, 1)))
    probe_share: float = 0.0

    @cached_property
    def mixture(self) -> Mixture | Curved:
        fitted, share = self.fitted, self.probe_share
        if not share:
            return fitted
        if isinstance(fitted, Mixture):
            return blend([(1.0, fitted), (share, around(self.probed))])
        plain = blend([(1 - fitted.share, fitted.plain), (share, around(self.probed))])
        return replace(fitted, share=fitted.share / (1 + share), plain=plain)

    def probes(self, points: Floats) -> Flags:
        return np.isin(points[:, 0], self.probed[:, :1])


@dataclass(eq=False)
class _Round:
    proposal: Proposal
    draws: Draws
    ln_target: Floats
    ln_pooled: Floats  # ln of count x density, summed over the remembered proposals
    tried: float  # draws, with those that fell outside the integrand's support

    def pool_with(self, other: _Round) -> None:
        points = self.draws.points
        ln_density = other.proposal.mixture.ln_density(points)
        centres = other.proposal.probes(points)  # a probe must not explain away the point that it was made for
        ln_density[centres] = other.proposal.fitted.ln_density(points[centres])
        self.ln_pooled = np.logaddexp(self.ln_pooled, np.log(other.tried) + ln_density)


class History:
    def __init__(self) -> None:
        self._rounds: list[_Round] = []

    def add(self, proposal: Proposal, draws: Draws, ln_proposal: Floats, tried: float) -> None:
        """`ln_proposal` is normalised over the support."""
        new = _Round(proposal, draws, draws.ln_weights + ln_proposal, ln_proposal + np.log(len(ln_proposal)), tried)
        for old in self._rounds:
            old.pool_with(new)
            new.pool_with(old)
        self._rounds.append(new)
        if len(self._rounds) > _MEMORY:
            self._rounds = self._rounds[_MEMORY // 3 :]
            for item in self._rounds:
                item.ln_pooled = np.full(len(item.ln_target), -np.inf)
                for other in self._rounds:
                    item.pool_with(other)

    def draws(self) -> Draws:
        """Steadier than any one round, but biased low, since later proposals were fitted to earlier points."""
        draws = join([item.draws for item in self._rounds])
        ln_weights = np.concatenate([item.ln_target - item.ln_pooled for item in self._rounds])
        return Draws(draws.points, ln_weights + np.log(len(ln_weights)), draws.rows)

    def already_probed(self, points: Floats) -> Flags:
        return np.asarray(np.any([item.proposal.probes(points) for item in self._rounds], axis=0))


def join(parts: Sequence[Draws]) -> Draws:
    return Draws(*(np.concatenate([getattr(part, name) for part in parts]) for name in Draws.__annotations__))
