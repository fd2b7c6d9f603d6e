"""The likelihood over a part of the prior, as the sampler sees it."""

from functools import partial

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.fast.marginal import MarginalLikelihood
from gwaudit.analysis.evidence.precession import Precession
from gwaudit.analysis.evidence.sampling.history import Draws
from gwaudit.analysis.evidence.sampling.integrand import Emphasis, Integrand
from gwaudit.analysis.evidence.space import Space
from gwaudit.analysis.evidence.surrogate import learn_surrogate

# sin(J to L) sin(J to the line of sight) beyond which a chirp fits only if its precession does too.
_PLAIN_WOBBLE = 0.45
# Precession and higher harmonics can hold so much of a signal that its true chirp has only this share of the best ln L.
_LEAST_MATCH = 0.6


class Target:
    """The prior's weight times a `likelihood`, which a search replaces as it learns what the signal needs."""

    def __init__(self, space: Space, likelihood: MarginalLikelihood) -> None:
        self._space, self.likelihood = space, likelihood

    def integrand(self, emphasis: Emphasis | None) -> Integrand:
        space = self._space
        return Integrand(
            len(space.axes),
            self._evaluate,
            emphasis,
            space.other_orientations,
            lambda rows: self.likelihood.learn(rows),
            space.support,
            space.ridge,
            space.chirp_axes,
            partial(learn_surrogate, space),
            self._wobbling if self.likelihood.precessing else None,
        )

    def _wobbling(self, draws: Draws) -> Flags:
        lean = Precession(draws.rows, self._space.azimuths(draws.points)).lean()
        return partly_matching(draws) & (np.abs(lean) * np.sin(draws.rows["theta_jn"]) > _PLAIN_WOBBLE)

    def _evaluate(self, points: Floats, rng: np.random.Generator) -> tuple[Floats, Binaries]:
        binaries, ln_weights = self._space.binaries(points)
        rows = self.likelihood(binaries, rng, np.isfinite(ln_weights))
        return ln_weights + rows["ln_marginal"], rows


def partly_matching(draws: Draws) -> Flags:
    """The binaries that a better model, or better spins, might put ahead of the best so far."""
    ln_likelihoods = draws.rows["ln_marginal"]
    return np.asarray((ln_likelihoods > _LEAST_MATCH * ln_likelihoods.max()) & np.isfinite(draws.ln_weights))
