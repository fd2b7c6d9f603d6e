"""Strain from a file: a segment, and the data around it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.faults import listing, shorten
from gwaudit.analysis.sources.isolation import isolated
from gwaudit.analysis.sources.series import Series, open_series

_SHORTEST_GAP = 1 / 64  # seconds; noise never holds one value for so long
_FEWEST_STRETCHES, _SHORTEST_STRETCH = 7, 2.0  # to estimate a PSD from; the latter in seconds
_ABSENT, UNUSABLE = "DATA", "CBC_CAT1"
DOUBTS = {
    UNUSABLE: "fails the category 1 data-quality test",
    "CBC_CAT2": "fails the category 2 data-quality test",
    "NO_CBC_HW_INJ": "holds a hardware injection of a binary",
    "NO_BURST_HW_INJ": "holds a hardware injection of a burst",
    "NO_DETCHAR_HW_INJ": "holds a hardware injection for detector tests",
}


@dataclass(frozen=True, eq=False)
class Strain:
    """A sound segment that starts at `start`, with the data on either side of it, which may have gaps."""

    start: float
    rate: float
    before: Floats
    segment: Floats
    after: Floats
    doubts: tuple[str, ...] = ()  # keys of `DOUBTS`
    format: str = ""  # of its file

    def unbroken(self, reach: float) -> tuple[float, Floats]:
        """The segment with up to `reach` whole seconds on each side, as far as any gap, and when that starts."""
        counts = []
        for side in (self.before[::-1], self.after):
            gap = _first_gap(side, self.rate)
            counts.append(round(min((len(side) if gap is None else gap) // self.rate, reach) * self.rate))
        values = np.concatenate([self.before[len(self.before) - counts[0] :], self.segment, self.after[: counts[1]]])
        return self.start - counts[0] / self.rate, values

    def stretches(self) -> Floats:
        """Half-overlapping, beside the segment and free of gaps: as long as it if enough fit, else halved until so."""
        length = len(self.segment)
        while True:
            found = [
                side[start : start + length]
                for side in (self.before, self.after)
                if len(side) >= length
                for start in np.linspace(0, len(side) - length, int(np.ceil(2 * len(side) / length)) - 1).astype(int)
                if _first_gap(side[start : start + length], self.rate) is None
            ]
            if len(found) >= _FEWEST_STRETCHES:
                return np.array(found)
            length //= 2
            if length < _SHORTEST_STRETCH * self.rate:
                raise SourceError(
                    "has too little sound data around the segment to estimate a PSD from; give a `psd` or a longer file"
                )


@isolated
def read_strain(
    path: Path, detector: str, start: float, duration: float, margin: float = 0.0, channel: str = ""
) -> Strain:
    """The segment, and `margin` seconds on each side. Messages leave the file's name to the caller."""
    with open_series(path) as every:
        series = _chosen(every, detector, channel)
        file_start, rate = series.extent.start, series.extent.rate
        first, count = _locate(file_start, rate, series.extent.samples, start, duration)
        spare = round(margin * rate)
        lead = min(spare, first)
        values = np.asarray(series.read(slice(first - lead, first + count + spare)), dtype=np.float64)
        unset = series.unset_flags(slice(int(first / rate), int(np.ceil((first + count) / rate))))
    before, segment, after = np.split(values, [lead, lead + count])
    start = file_start + first / rate
    if (gap := _first_gap(segment, rate)) is not None:
        cause = "holds one constant value" if np.isfinite(segment[gap]) else f"is {segment[gap]}"
        raise SourceError(f"has a gap in the segment: from GPS {start + gap / rate:.3f} the strain {cause}")
    if _ABSENT in unset:
        raise SourceError("has a gap in the segment: its quality mask marks part of it as having no data")
    return Strain(
        start, rate, before, segment, after, tuple(name for name in DOUBTS if name in unset), series.extent.format
    )


def _chosen(every: list[Series], detector: str, channel: str) -> Series:
    own = [series for series in every if series.extent.detector in ("", detector)]
    if not own:
        owners = listing(sorted({series.extent.detector for series in every}))
        raise SourceError(f"holds the strain of {owners}, but is given for {detector}")
    channel, names = channel.removeprefix(f"{detector}:"), [series.extent.channel for series in own]
    if channel in names or (len(own) == 1 and not (channel and names[0])):
        return own[names.index(channel) if channel in names else 0]
    if channel:
        raise SourceError(f"has no channel {shorten(channel)}, only {listing(names)}")
    raise SourceError(f"holds several channels of {detector}: {listing(names)}; choose one with `channel`")


def _locate(file_start: float, rate: float, samples: int, start: float, duration: float) -> tuple[int, int]:
    first, count = round((start - file_start) * rate), round(duration * rate)
    if abs(count - duration * rate) > 1e-6:
        raise SourceError(f"is sampled at {rate:g} Hz, so a duration of {duration:g} s is no whole number of samples")
    if first < 0 or first + count > samples:
        raise SourceError(
            f"covers GPS {file_start:.3f} to {file_start + samples / rate:.3f}, "
            f"which does not hold the segment from {start:.3f} to {start + duration:.3f}"
        )
    return first, count


def _first_gap(values: Floats, rate: float) -> int | None:
    """Where the data first stop: GWOSC fills a gap with NaN, and other tools fill it with zeros."""
    if len(missing := np.flatnonzero(~np.isfinite(values))):
        return int(missing[0])
    if (changes := values[1:] != values[:-1]).all():
        return None
    run_starts = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(values)]])
    long = np.flatnonzero(np.diff(run_starts) >= max(_SHORTEST_GAP * rate, 8))
    return int(run_starts[long[0]]) if len(long) else None
