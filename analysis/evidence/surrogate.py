"""A guess at the likelihood of binaries not yet tried, learnt from those that were."""

from collections.abc import Callable

import lal
import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.evidence.binaries import Binaries
from gwaudit.analysis.evidence.sampling.history import Draws
from gwaudit.analysis.evidence.sampling.network import regression
from gwaudit.analysis.evidence.sampling.ridge import Shear
from gwaudit.analysis.evidence.sampling.weights import relative, resample, tempering
from gwaudit.analysis.evidence.space import Space

_DEPTH, _SOFTNESS = 7.0, 2.0  # in ln L; values this far below the posterior's need not be told apart
_TYPICAL = 200  # effective points that set the features' scales
_FREQUENCY = 40.0  # Hz, at which the orbit's tilt is taken


def learn_surrogate(
    space: Space, past: Draws, current: Flags, shear: Shear | None, rng: np.random.Generator
) -> Callable[[Floats], tuple[Floats, Binaries]]:
    """For new points, a guess at ln(prior weight x L), and their binaries.

    The `current` draws had the likelihood that is to be guessed, and the others one like it.
    """

    def features(points: Floats, binaries: Binaries) -> Floats:
        straight = shear.straighten(points) if shear else points
        distance = [np.log(binaries[name]) for name in binaries.dtype.names or () if name == "luminosity_distance"]
        return np.column_stack([straight[:, space.chirp_axes], *_physics(binaries), *distance])

    known = features(past.points, past.rows)
    typical = resample(relative(tempering(past.ln_weights, _TYPICAL) * past.ln_weights), 1000, rng)
    low, middle, high = np.quantile(known[typical], [0.1, 0.5, 0.9], axis=0)
    width = 1.2 * (high - low) + 1e-9  # three standard deviations, beyond which the scale is logarithmic

    def scaled(values: Floats, now: Flags) -> Floats:
        return np.column_stack([3 * np.arcsinh((values - middle) / width), now / 2])

    floor = np.median(past.rows["ln_marginal"][typical]) - _DEPTH
    heights = _SOFTNESS * np.logaddexp(0, (past.rows["ln_marginal"] - floor) / _SOFTNESS)
    weights = (0.15 + np.minimum(heights / _DEPTH, 1) ** 2) * (1 + current) * np.isfinite(past.ln_weights)
    network = regression(scaled(known, current), heights, weights, rng)

    def guess(points: Floats) -> tuple[Floats, Binaries]:
        binaries, ln_weights = space.binaries(points)
        height = np.maximum(network(scaled(features(points, binaries), np.ones(len(points), dtype=bool))), 0.05)
        return ln_weights + floor + height + _SOFTNESS * np.log(-np.expm1(-height / _SOFTNESS)), binaries

    return guess


def _physics(binaries: Binaries) -> list[Floats]:
    """What the waveform depends on most simply. All but the side of the orbit seen are alike in the mirror image.

    The orbit precesses on a cone of half-angle atan(S_perp / (L + S_z)), with L = eta / v in units of M^2.
    """
    q, chirp_mass, theta_jn, phi_jl = (binaries[name] for name in ("mass_ratio", "chirp_mass", "theta_jn", "phi_jl"))
    first, second = (binaries[f"a_{body}"] * np.exp(1j * binaries[f"tilt_{body}"]) for body in "12")
    eta, side = q / (1 + q) ** 2, np.tanh(3 * np.cos(theta_jn))
    across = np.abs(first.imag + q**2 * second.imag * np.exp(1j * binaries["phi_12"]))
    orbital = q / np.cbrt(np.pi * chirp_mass * eta**-0.6 * lal.MTSUN_SI * _FREQUENCY)
    cone = np.arctan2(across, orbital + first.real + q**2 * second.real)
    wobble = np.sin(cone) * np.sin(theta_jn) * side
    masses_and_spins = np.log(chirp_mass), binaries["chi_eff"], q * second.real, first.imag, cone
    return [*masses_and_spins, np.abs(np.cos(theta_jn)), side, wobble * np.cos(phi_jl), wobble * np.sin(phi_jl)]
