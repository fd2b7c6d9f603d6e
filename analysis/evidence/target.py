"""The likelihood over a part of the prior, as the sampler sees it."""

from functools import partial

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.fast.marginal import MarginalLikelihood
from gwaudit.analysis.evidence.sampling.integrand import Emphasis, Integrand
from gwaudit.analysis.evidence.space import Space
from gwaudit.analysis.evidence.surrogate import learn_surrogate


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
        )

    def _evaluate(self, points: Floats, rng: np.random.Generator) -> tuple[Floats, Binaries]:
        binaries, ln_weights = self._space.binaries(points)
        rows = self.likelihood(binaries, rng, np.isfinite(ln_weights))
        return ln_weights + rows["ln_marginal"], rows
