"""What the sampler is given: a function of standard normal coordinates, and where it may be other than zero."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.sampling.history import Draws
from gwaudit.analysis.evidence.sampling.mixture import Mixture
from gwaudit.analysis.evidence.sampling.ridge import Curved, Ridge, Shear

Emphasis = Callable[[Draws], Floats]
Guess = Callable[[Floats], Floats]  # a cheap stand-in for ln f, with its emphasis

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
    # From the past draws, their emphasised ln weights, which had the present f, and the shear of their ridge.
    surrogate: Callable[[Draws, Floats, Flags, Shear | None, np.random.Generator], Guess] | None = None
    # The draws that lie where its peaks are narrowest, and easily missed. It is asked until f takes its final form.
    rugged: Callable[[Draws], Flags] | None = None

    def emphasised(self, draws: Draws) -> Floats:
        return self.emphasis(draws) if self.emphasis else draws.ln_weights
