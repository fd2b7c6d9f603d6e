"""The next proposal: fits to the past draws, with broader ones that defend against what those missed."""

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.evidence.sampling.integrand import Integrand
from gwaudit.analysis.evidence.sampling.mixture import Mixture, blend, fit, single_gaussian
from gwaudit.analysis.evidence.sampling.ridge import Curved, Shear
from gwaudit.analysis.evidence.sampling.weights import effective_size, relative, tempering, thin

_FIT_POINTS, _SHEAR_POINTS = 3000, 1500
_TIGHT_SHARE, _BROAD_SHARE = 0.75, 0.22
_TAIL_SHARE, _TAIL_WIDTH = 0.06, 2.0  # a posterior's tails are seldom as light as a Gaussian's
_OTHER_MODE_SHARES = (0.15, 0.4)  # once the search has settled, and while it has not
_FOCUS_SIZE, _FOCUS_COMPONENTS, _FOCUS_SHARE = 30, 3, 1.5  # the share fades as the search settles
_RUGGED_SIZE, _RUGGED_SHARE = 50, 0.6
_CURVED_FROM = 0.1  # the inverse temperature above which one ridge is likely to be all that is left
_STRETCHED_SHARE, _STRETCH = 0.15, 0.7  # of the fit smeared along the ridge, in units of the prior's width


def fit_proposal(
    integrand: Integrand,
    points: Floats,
    ln_weights: Floats,
    beta: float,
    defences: list[tuple[float, Mixture]],
    rugged: Flags | None,
    rng: np.random.Generator,
) -> Mixture | Curved:
    """To the weights at the inverse temperature `beta`. The `defences` are added at their shares.

    The `rugged` points also get a fit of their own, which climbs a narrow peak that a broad one elsewhere outweighs.
    """
    weights, shear = relative(beta * ln_weights), None
    sharper = relative(tempering(ln_weights, _FOCUS_SIZE) * ln_weights) if beta < 1 and integrand.sharp else None
    if integrand.ridge and beta > _CURVED_FROM:
        rows, thinned = thin(weights if sharper is None else np.sqrt(weights * sharper), _SHEAR_POINTS, rng)
        shear = Shear.fitted(integrand.ridge, points[rows], thinned)
    straight = shear.straighten(points) if shear else points
    # Fits from different starts leave fewer gaps together than any one of them.
    first, second, third = (_fit(each, weights, rng).widened(1.05) for each in (straight, straight, points))
    followers = [(_TIGHT_SHARE / 3, first), (_TIGHT_SHARE / 3, second)]
    followers.append((_BROAD_SHARE, _fit(straight, np.sqrt(weights), rng).widened(1.2)))
    followers.append((_TAIL_SHARE, second.widened(_TAIL_WIDTH)))
    if integrand.other_modes:
        followers.append((_OTHER_MODE_SHARES[beta < 1], integrand.other_modes(first)))
    if sharper is not None:
        # Few points suffice for the sharp axes alone, so these can run some rounds ahead of the rest.
        rows, thinned = thin(sharper, 8 * _FOCUS_SIZE, rng)
        peaks = fit(straight[rows][:, integrand.sharp], thinned, _FOCUS_COMPONENTS, rng).widened(1.2)
        followers.append((_FOCUS_SHARE * (1 - beta), peaks.beside(integrand.sharp, single_gaussian(straight, weights))))
    if rugged is not None and rugged.sum() > _RUGGED_SIZE and weights @ rugged < weights.sum() / 2:
        own = relative(tempering(ln_weights[rugged], _RUGGED_SIZE) * ln_weights[rugged])
        followers.append((_RUGGED_SHARE, _fit(straight[rugged], own, rng).widened(1.1)))
    plain = [(_TIGHT_SHARE / 3, third), *defences]
    if not shear:
        return blend(followers + plain)
    followers.append((_STRETCHED_SHARE, second.smeared(shear.ridge.along, _STRETCH)))
    share = sum(share for share, _ in followers) / sum(share for share, _ in followers + plain)
    return Curved(shear, blend(followers), share, blend(plain))


def _fit(points: Floats, weights: Floats, rng: np.random.Generator) -> Mixture:
    size = effective_size(weights)
    components = int(np.clip(size / (6 * points.shape[1]), 4, 16))
    rows, thinned = thin(weights, min(round(3 * size), _FIT_POINTS), rng)
    return fit(points[rows], thinned, components, rng)
