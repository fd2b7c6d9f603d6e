"""A PSD that describes the segment itself: the estimate from beside it, times a smooth correction with its errors.

ln S(f) = ln S0(f) + sum_k c_k B_k(ln f) is fitted to the residual's power P by the Whittle likelihood,
ln L = -sum (ln S + P / S), with a normal prior on each c_k. Splines of several sizes and priors are averaged by their
marginal likelihoods, in Laplace's approximation.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import softmax

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.evidence.noise import independent_share, periodogram
from gwaudit.analysis.evidence.problem import DetectorData

_GRID = 256  # cells, even in ln f, on which the correction is held
_PIECES_PER_E_FOLD = (2.0, 3.0, 4.5)  # fewer cannot follow scattered light, and then understate their errors
_DEGREE = 3
# Prior standard deviations of c_k. Scattered light and ground motion make the lowest frequencies the least steady.
_UNSTEADY_BELOW = 40.0  # Hz
_WIDTHS = ((0.6, 0.1), (1.2, 0.1), (1.2, 0.5))  # below that frequency, and above it
_LINE = 12.0  # power over the PSD that noise reaches at one frequency in 160,000
_KEPT_ERRORS = 16


class _Fit(NamedTuple):
    ln_marginal: float
    ln_correction: Floats
    errors: Floats  # independent ones, by error and cell


def fit_psd(
    detector: DetectorData, signal: Complexes, frequencies: Floats, duration: float, roll_off: float
) -> DetectorData:
    """The detector with its PSD corrected to fit what is left of its strain when `signal` is taken out."""
    used, ln_f = np.isfinite(detector.psd), np.log(frequencies)
    power = periodogram(detector.strain - signal, duration, roll_off)
    grid = np.linspace(ln_f[used][0], ln_f[used][-1], _GRID)
    cells = np.rint((ln_f[used] - grid[0]) / (grid[1] - grid[0])).astype(int)
    share = independent_share(duration, roll_off)
    counts = np.asarray(share * np.bincount(cells, minlength=_GRID))
    level = np.ones(len(frequencies))
    for _ in range(2):  # a line that the estimate lacks must not lift its neighbours, and the level says what is one
        ratios = np.minimum(power / detector.psd, _LINE * level)[used]
        ln_correction, errors = _averaged(grid, counts, np.asarray(share * np.bincount(cells, ratios, _GRID)))
        level = np.exp(np.interp(ln_f, grid, ln_correction))
        if (power < _LINE * detector.psd).all():
            break
    psd = detector.psd * level
    psd_errors = np.array([np.interp(ln_f, grid, error) for error in _main(errors)])
    return replace(detector, psd=np.where(power > _LINE * psd, power, psd), psd_errors=psd_errors)


def _averaged(grid: Floats, counts: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """The mean over the splines, and its errors, which include the splines' disagreement."""
    sizes = sorted({max(round(density * float(np.ptp(grid))), 1) for density in _PIECES_PER_E_FOLD})
    fits = [_spline_fit(basis, counts, sums) for pieces in sizes for basis in _bases(grid, pieces)]
    chances = softmax([fit.ln_marginal for fit in fits])
    mean = chances @ [fit.ln_correction for fit in fits]
    errors = [
        np.sqrt(chance) * np.vstack([fit.errors, fit.ln_correction - mean])
        for chance, fit in zip(chances, fits, strict=True)
    ]
    return mean, np.vstack(errors)


def _main(errors: Floats) -> Floats:
    """The independent combinations that hold most of the variance."""
    return np.asarray(np.linalg.eigh(errors @ errors.T).eigenvectors.T[::-1][:_KEPT_ERRORS] @ errors)


def _bases(grid: Floats, pieces: int) -> list[Floats]:
    """B_k by cell and k, for each prior, scaled so that the prior is a standard normal."""
    knots = np.pad(np.linspace(grid[0], grid[-1], pieces + 1), _DEGREE, mode="edge")
    basis = BSpline.design_matrix(grid, knots, _DEGREE).toarray()
    centres = np.exp(grid @ basis / basis.sum(axis=0))
    return [basis * np.where(centres < _UNSTEADY_BELOW, *widths) for widths in _WIDTHS]


def _spline_fit(basis: Floats, counts: Floats, sums: Floats) -> _Fit:
    """`sums` are of P / S0 over each cell's `counts` frequencies. The posterior is log-concave, so Newton finds it."""
    coefficients = np.zeros(basis.shape[1])
    for _ in range(100):
        scaled = sums * np.exp(-basis @ coefficients)
        curvature = basis.T * scaled @ basis + np.eye(len(coefficients))
        step = np.linalg.solve(curvature, basis.T @ (scaled - counts) - coefficients)
        change = np.abs(basis @ step).max()
        if change < 1e-8:
            break
        coefficients += step / max(change, 1.0)
    ln_correction, root = basis @ coefficients, np.linalg.cholesky(curvature)
    ln_posterior = -counts @ ln_correction - scaled.sum() - coefficients @ coefficients / 2
    return _Fit(ln_posterior - np.log(np.diag(root)).sum(), ln_correction, np.asarray(np.linalg.solve(root, basis.T)))
