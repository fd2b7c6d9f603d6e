"""When two names, or two GPS times, are the same merger. Files, printed values and follow-ups are all matched here."""

import re
from datetime import datetime, timedelta
from functools import cache

from msgspec import Struct

UNNAMED = "unnamed"
# Detectors see a merger within 0.04 s of each other, and a name drops the fraction of its second.
_SAME_MERGER_SECONDS = 2.0
_GPS_EPOCH = datetime(1980, 1, 6)
# The months in which GPS time drew one more second ahead of UTC, which it led by 13 s before.
_LEAP_SECONDS = [datetime(year, month, 1) for year, month in ((2006, 1), (2009, 1), (2012, 7), (2015, 7), (2017, 1))]
_NAME = re.compile(r"GW(?P<day>\d{6})(?:_(?P<clock>\d{6}))?")
_GPS_NAME = re.compile(r"GPS(\d{9,10})")
# The mergers that catalogues and discovery papers call by their day alone, from GWOSC's event list.
_FULL_NAMES = {
    name[:8]: name
    for name in (
        *("GW150914_095045", "GW151012_095443", "GW151226_033853", "GW170104_101158", "GW170608_020116"),
        *("GW170729_185629", "GW170809_082821", "GW170814_103043", "GW170817_124104", "GW170818_022509"),
        *("GW170823_131358", "GW190412_053044", "GW190425_081805", "GW190521_030229", "GW190814_211039"),
        *("GW200105_162426", "GW200115_042309", "GW230529_181500", "GW231123_135430", "GW241011_233834"),
        *("GW241110_124123", "GW250114_082203"),
    )
}
# The days on which that list has several mergers, up to GWTC-5.0.
_BUSY_DAYS = """
    190413 190426 190521 190707 190814 190828 190910 191204 200208 200220 200311 230606 230609 230624 230630 230702
    230704 230708 230709 230723 230814 230824 230831 230902 230904 230920 230922 230927 231005 231102 231113 231118
    231127 231206 231223 231231 240407 240426 240512 240525 240527 240531 240601 240615 240619 240621 240630 240701
    240907 240908 240915 240919 240920 240923 240925 240930 241009 241101 241102 241109 241114 241129 241130 241201
    241210 241225 241230 250109 250116 250118 250119
""".split()  # noqa: SIM905 - a list would take a line for each


def same_time(one: float, other: float) -> bool:
    """True if two GPS times are those of one merger."""
    return abs(one - other) <= _SAME_MERGER_SECONDS


def day_of(gps_time: float) -> str:
    """The UTC day, as names write it: yymmdd."""
    moment = _GPS_EPOCH + timedelta(seconds=min(gps_time, 1e10))
    return f"{moment - _lead_of_gps(moment):%y%m%d}"


def name_at(gps_time: float) -> str:
    """What a nameless merger is called."""
    return f"GPS{int(gps_time)}"


class Merger(Struct, frozen=True):
    """What is known of a merger: a name, and the GPS time that its samples or its follow-up give."""

    name: str = UNNAMED
    measured: float | None = None

    @property
    def is_nameless(self) -> bool:
        return self.name == UNNAMED or bool(_GPS_NAME.fullmatch(self.name))

    @property
    def is_short(self) -> bool:
        return bool((match := _NAME.fullmatch(self.name)) and not match["clock"])

    @property
    def is_free_form(self) -> bool:
        """A name of the user's own, such as that of a simulation, which may share a real merger's time."""
        return not self.is_nameless and not _NAME.fullmatch(self.name)

    @property
    def named_day(self) -> str | None:
        return match["day"] if (match := _NAME.fullmatch(self.name)) else None

    @property
    def day(self) -> str | None:
        return self.named_day or (day_of(self.times[0]) if self.times else None)

    @property
    def settled_time(self) -> float | None:
        """The GPS time, where the name alone leaves no doubt of it."""
        return None if self.is_short and self.day in _BUSY_DAYS else _time_in(self.name)

    @property
    def times(self) -> list[float]:
        """On a busy day, a short name means the catalogue's merger only if no samples say otherwise."""
        known = [time for time in (self.settled_time, self.measured) if time is not None]
        return known or [time for time in (_time_in(self.name),) if time is not None]

    def is_same(self, other: Merger) -> bool:
        """By name, else by time, else by a day that is not known to have had several."""
        if self.name == other.name != UNNAMED:
            return True
        if self.times and other.times:
            return self.may_be(other) and any(same_time(one, two) for one in self.times for two in other.times)
        if self.is_free_form or other.is_free_form:
            return False
        return self.day is not None and self.day == other.day and self.day not in _BUSY_DAYS

    def may_be(self, other: Merger) -> bool:
        """False where no GPS time could make two different names one merger."""
        if self.is_free_form or other.is_free_form:
            return self.is_nameless or other.is_nameless
        return None in (self.day, other.day) or self.day == other.day


@cache
def _time_in(name: str) -> float | None:
    """The middle of the second that a name gives."""
    if match := _GPS_NAME.fullmatch(name):
        return int(match[1]) + 0.5
    if not (match := _NAME.fullmatch(_FULL_NAMES.get(name, name))) or not match["clock"]:
        return None
    try:
        moment = datetime.strptime(match["day"] + match["clock"], "%y%m%d%H%M%S")
    except ValueError:
        return None
    return (moment + _lead_of_gps(moment) - _GPS_EPOCH).total_seconds() + 0.5


def _lead_of_gps(moment: datetime) -> timedelta:
    return timedelta(seconds=13 + sum(moment >= leap for leap in _LEAP_SECONDS))
