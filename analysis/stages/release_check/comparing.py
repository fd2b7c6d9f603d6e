"""Stored values against recomputed ones: how far apart they are, and how far is too far."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from gwaudit.analysis.arrays import Complexes, Floats
from gwaudit.analysis.evidence.replay import Products
from gwaudit.analysis.evidence.replay_data import Normalisation, RunData
from gwaudit.analysis.stages.release_check.rows import StoredRows

# The optimal SNR needs no strain, so it repeats to 1e-7, or 5e-4 where a PSD was printed or interpolated otherwise.
OPTIMAL_LIMITS = 1e-3, 5e-3
# Another calibration or resampling of the same data moves every matched-filter SNR by about 1%, and all rows alike.
_SNR_OFFSET, _SNR_SCATTER = (0.1, 0.02), (0.05, 0.005)  # a constant, and a share of the SNR
_STRAY_ROWS = 0.01  # LALSimulation's versions disagree about a few corners of a model


class Agreement(IntEnum):
    EXACT = 0
    NEAR = 1
    APART = 2


@dataclass(frozen=True)
class Comparison:
    """`ratio` is stored over recomputed, and `scatter` the spread about it, as a share of the recomputed value."""

    rows: int
    ratio: float
    scatter: float
    expected: float
    agreement: Agreement
    # Of a matched-filter SNR, as a complex number.
    complex_scatter: float = 0.0

    @property
    def offset(self) -> float:
        return self.ratio / self.expected - 1


def scales(data: RunData, normalisation: Normalisation) -> tuple[float, float]:
    """What the run multiplied its strain and its PSD by."""
    power = data.window_power
    return power**-0.5 if normalisation == "data" else 1.0, power if normalisation == "psd" else 1.0


def spread(residuals: Floats | Complexes) -> float:
    """The root mean square, less the largest hundredth."""
    squares = np.sort(np.abs(residuals) ** 2)
    return float(np.sqrt(squares[: len(squares) - int(_STRAY_ROWS * len(squares))].mean()))


def _fit(stored: Floats, recomputed: Floats) -> tuple[int, float, float] | None:
    """The least-squares ratio, which stays stable where an SNR is near zero."""
    both = np.isfinite(stored) & np.isfinite(recomputed)
    stored, recomputed = stored[both], recomputed[both]
    if len(stored) < 2:
        return None
    ratio = float(stored @ recomputed / (recomputed @ recomputed))
    return len(stored), ratio, spread(stored - ratio * recomputed) / float(np.sqrt(np.mean(recomputed**2)))


def compare_optimal(
    stored: Floats | None, recomputed: Floats, expected: float, slack: float = 0.0
) -> Comparison | None:
    """`slack` is the share by which the rounding of the stored rows can move an SNR."""
    if stored is None or (fit := _fit(stored, recomputed)) is None:
        return None
    rows, ratio, scatter = fit
    misfit = max(abs(ratio / expected - 1), scatter) - slack
    return Comparison(rows, ratio, scatter, expected, Agreement(sum(misfit > limit for limit in OPTIMAL_LIMITS)))


def compare_matched(
    stored: StoredRows, products: Products, index: int, detector: str, expected: float, slack: float = 0.0
) -> Comparison | None:
    """In absolute value, and in phase too where that is stored. A column with no suffix may be the real part."""
    snr = products.matched_filter_snr[index]
    absolute, plain = stored.absolute_snr(detector), stored.column(f"{detector}_matched_filter_snr")
    if absolute is None and plain is None:
        return None
    given = absolute if absolute is not None else plain
    assert given is not None
    readings = [np.abs(snr)] if absolute is not None else [np.abs(snr), snr.real]
    fits = [fit for reading in readings if (fit := _fit(given, reading))]
    if not fits:
        return None
    rows, ratio, scatter = min(fits, key=lambda fit: fit[2])
    size = float(np.sqrt(np.nanmean(np.abs(snr) ** 2)))
    wobble = scatter * size
    if absolute is not None and (angle := stored.column(f"{detector}_matched_filter_snr_angle")) is not None:
        wobble = max(wobble, min(_turned(absolute * np.exp(1j * sign * angle), snr) for sign in (1, -1)))
    # The noise that the file at hand lacks adds this much, at one standard deviation.
    unheard = float(np.sqrt(np.nanmean(products.unheard[index] / products.power[index])))
    limits = [constant + (share + slack) * size + 3 * unheard for constant, share in (_SNR_OFFSET, _SNR_SCATTER)]
    is_exact = abs(ratio - expected) * size <= limits[0] and wobble <= limits[1]
    return Comparison(rows, ratio, scatter, expected, Agreement.EXACT if is_exact else Agreement.APART, wobble / size)


def _turned(stored: Complexes | Floats, recomputed: Complexes) -> float:
    """The spread about the best complex multiple. Codes differ in the sign of the angle."""
    both = np.isfinite(stored) & np.isfinite(recomputed)
    stored, recomputed = stored[both], recomputed[both]
    return spread(stored - recomputed * np.vdot(recomputed, stored) / np.vdot(recomputed, recomputed))


def compare_likelihood(
    stored: Floats, products: Products, scale: tuple[float, float], has_zero: bool, slack: float = 0.0
) -> Comparison | None:
    """Without `has_zero` the stored values hold an unknown constant, and only their differences are compared."""
    own, plain = products.ln_likelihood(*scale), products.ln_likelihood()
    both = np.isfinite(stored) & np.isfinite(own)
    if both.sum() < 2:
        return None
    stored, own, level = stored[both], own[both], float(np.mean(plain[both]))
    offset = float(np.median(stored - own))
    wobble = spread(stored - own - offset)
    # ln L is about SNR^2 / 2, so it moves by the SNR times the SNR's own change.
    size = float(np.sqrt(np.nanmean(products.power.sum(axis=0))))
    unheard = float(np.sqrt(np.nanmean(products.unheard.sum(axis=0))))
    limit = size * (_SNR_OFFSET[0] + (_SNR_OFFSET[1] + slack) * size) + 3 * unheard
    # Above the strain at hand each row is its own data, which adds half its power there.
    lacking = unheard + float(np.nanstd(products.unheard.sum(axis=0)))
    is_exact = wobble <= 0.1 + 0.02 * size + slack * size**2 + lacking and (abs(offset) <= limit or not has_zero)
    ratio = float(np.mean(stored)) / level if has_zero else np.nan
    agreement = Agreement.EXACT if is_exact else Agreement.APART
    return Comparison(len(own), ratio, wobble / abs(level), float(np.mean(own)) / level, agreement)
