"""What an evidence is asked of: the data, the waveform model and the prior."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gwaudit.analysis.arrays import Complexes, Flags, Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.calibration import Calibration
from gwaudit.analysis.priors.binary import Prior

Point = Mapping[str, float]  # the fixed parameters: `mass_ratio` and `chi_eff`, or none for the whole prior


def band_frequencies(duration: float, minimum_frequency: float, maximum_frequency: float) -> Floats:
    """The Fourier frequencies k / duration inside the band, both ends included."""
    first = int(np.ceil(minimum_frequency * duration - 1e-9))
    last = int(np.floor(maximum_frequency * duration + 1e-9))
    return np.arange(first, last + 1, dtype=np.float64) / duration


@dataclass(frozen=True, eq=False)
class DetectorData:
    """One detector at `band_frequencies`.

    `strain` is rfft(tapered segment) / sample rate. `psd` is one-sided, and infinite where a frequency is left out.
    A fitted PSD has `psd_errors`: independent errors of one standard deviation in ln PSD, by error and frequency.
    The exact likelihood is marginalised over a `calibration` whose prior is known.
    """

    name: str
    strain: Complexes
    psd: Floats
    psd_errors: Floats | None = None
    calibration: Calibration | None = None

    def within(self, used: Flags) -> Self:
        """With the other frequencies left out."""
        return replace(self, psd=np.where(used, self.psd, np.inf))


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that fixes the likelihood and the prior. Times are GPS seconds. `waveform` is a `full_name`."""

    detectors: tuple[DetectorData, ...]
    segment_start: float
    duration: float
    trigger_time: float
    minimum_frequency: float
    maximum_frequency: float
    prior: Prior
    waveform: str = "IMRPhenomXPHM"
    reference_frequency: float = 20.0
    sky_refinement: float = 1.0  # times the lattice points that an evidence needs, where the sky itself is wanted

    def __post_init__(self) -> None:
        if not 0 < self.minimum_frequency < self.maximum_frequency or len(self.frequencies) < 16:
            raise UsageError(
                f"the band from {self.minimum_frequency:g} to {self.maximum_frequency:g} Hz holds too few frequencies"
            )
        margin = self.prior.time_window / 2
        if not margin < self.trigger_time - self.segment_start < self.duration - margin:
            raise UsageError(f"the time window around {self.trigger_time} is not inside the segment")
        for detector in self.detectors:
            if not np.isfinite(detector.strain).all():
                raise UsageError(f"{detector.name}: the strain is not finite")
            if not (detector.psd > 0).all() or not np.isfinite(detector.psd).any():
                raise UsageError(f"{detector.name}: the PSD must be positive throughout the band, and finite somewhere")

    @property
    def frequencies(self) -> Floats:
        return band_frequencies(self.duration, self.minimum_frequency, self.maximum_frequency)

    def below(self, frequency: float) -> Self:
        """With the band ended there, or as near as keeps every detector, and with no errors of PSD or calibration."""
        starts = (self.frequencies[np.isfinite(detector.psd).argmax()] for detector in self.detectors)
        frequency = min(max(frequency, 2 * max(starts) + 16 / self.duration), self.maximum_frequency)
        count = len(band_frequencies(self.duration, self.minimum_frequency, frequency))
        detectors = tuple(DetectorData(each.name, each.strain[:count], each.psd[:count]) for each in self.detectors)
        return replace(self, detectors=detectors, maximum_frequency=frequency)

    @property
    def is_calibrated(self) -> bool:
        return any(detector.calibration for detector in self.detectors)

    @property
    def inner_product_weights(self) -> Floats:
        """4 df / S, by detector and frequency."""
        return np.array([4 / self.duration / detector.psd for detector in self.detectors])
