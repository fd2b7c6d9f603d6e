"""A guess at the likelihood of binaries not yet tried, learnt from those that were."""

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.precession import Precession
from gwaudit.analysis.evidence.sampling.history import Draws
from gwaudit.analysis.evidence.sampling.integrand import Guess
from gwaudit.analysis.evidence.sampling.network import regression
from gwaudit.analysis.evidence.sampling.ridge import Shear
from gwaudit.analysis.evidence.sampling.weights import relative, resample, tempering
from gwaudit.analysis.evidence.space import DISTANCE, PLANE, Space

_DEPTH, _SOFTNESS = 7.0, 2.0  # in ln L; values this far below the posterior's need not be told apart
_TYPICAL = 200  # effective points that set the features' scales


def learn_surrogate(
    space: Space, past: Draws, ln_emphasised: Floats, current: Flags, shear: Shear | None, rng: np.random.Generator
) -> Guess:
    """For new points, a guess at ln(prior weight x L x emphasis). The emphasis lifts the flanks into view.

    The `current` draws had the likelihood that is to be guessed, and the others one like it.
    """

    def features(points: Floats, binaries: Binaries) -> Floats:
        straight = shear.straighten(points) if shear else points
        named = dict(zip(space.axes, straight.T, strict=True))
        own = [named[name] for name in ("chirp_mass", *PLANE, DISTANCE) if name in named]
        return np.column_stack([*own, *_physics(binaries, space.azimuths(points))])

    known = features(past.points, past.rows)
    typical = resample(relative(tempering(ln_emphasised, _TYPICAL) * ln_emphasised), 1000, rng)
    low, middle, high = np.quantile(known[typical], [0.1, 0.5, 0.9], axis=0)
    width = 1.2 * (high - low) + 1e-9  # three standard deviations, beyond which the scale is logarithmic

    def scaled(values: Floats, now: Flags) -> Floats:
        return np.column_stack([3 * np.arcsinh((values - middle) / width), now / 2])

    allowed, values = np.isfinite(past.ln_weights), past.rows["ln_marginal"].copy()
    values[allowed] += ln_emphasised[allowed] - past.ln_weights[allowed]
    floor = np.median(values[typical]) - _DEPTH
    heights = _SOFTNESS * np.logaddexp(0, (values - floor) / _SOFTNESS)
    weights = (0.15 + np.minimum(heights / _DEPTH, 1) ** 2) * (1 + current) * allowed
    network = regression(scaled(known, current), heights, weights, rng)

    def guess(points: Floats) -> Floats:
        binaries, ln_weights = space.binaries(points)
        height = np.maximum(network(scaled(features(points, binaries), np.ones(len(points), dtype=bool))), 0.05)
        return np.asarray(ln_weights + height + _SOFTNESS * np.log(-np.expm1(-height / _SOFTNESS)))

    return guess


def _physics(binaries: Binaries, azimuths: Floats) -> list[Floats]:
    """What the waveform depends on most simply. All but the side of the orbit seen are alike in the mirror image."""
    lean, facing = Precession(binaries, azimuths).lean(), np.cos(binaries["theta_jn"])
    side = np.tanh(3 * facing)
    wobble = lean * np.sin(binaries["theta_jn"]) * side
    return [
        np.log(binaries["chirp_mass"]),
        binaries["chi_eff"],
        binaries["mass_ratio"] * binaries["a_2"] * np.cos(binaries["tilt_2"]),
        binaries["a_1"] * np.sin(binaries["tilt_1"]),
        np.abs(lean),
        np.abs(facing),
        side,
        wobble.real,
        wobble.imag,
    ]
