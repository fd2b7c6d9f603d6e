"""Numbers, names and lines as people read them. Rounding happens here and nowhere else."""

import re
from collections.abc import Sequence
from math import floor, isfinite, log10
from os.path import commonprefix

from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.records.base import Judged

MISSING = "-"
_GPS_TIMES = (1e8, 1e10)
_GPS_DECIMALS = 4
_MOST_DECIMALS = 9
_MOST_BIT_DECIMALS = 6
_WHOLE_OFFSETS_FROM = 30  # in a narrower interval, one offset may have a single digit
# Text and its tone: FAINT, STRONG, a status, or an analysis's colour.
Styled = tuple[str, str]
Line = str | Styled | list[str | Styled]
FAINT = "dim"
STRONG = "bold"


def plain(text: str) -> str:
    """Text from a file with its control characters spelled out, so that no terminal or viewer obeys them."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def shortened(text: str, longest: int = 48) -> str:
    """Both ends are kept, since labels often differ only in their last characters."""
    return text if len(text) <= longest else f"{text[: longest // 2 - 1]}…{text[-(longest // 2) :]}"


def without_shared_prefix(names: Sequence[str]) -> list[str]:
    """Less a prefix such as C01:, if all that have one have the same, and they still differ without it."""
    prefixes = {found[0] for name in names if (found := re.search(r"\S+:(?=\S)", name))}
    short = [name.replace(min(prefixes), "", 1) for name in names] if len(prefixes) == 1 else names
    return list(short if len(set(short)) == len(set(names)) else names)


def telling_parts(names: Sequence[str]) -> dict[str, str]:
    """Each less the words that all start and end with, such as run1 of run1/result.json, if that leaves enough."""
    words = {name: re.findall(r"[^/_.-]+|[/_.-]", name) for name in names}
    start, end = (len(commonprefix([own[::step] for own in words.values()])) for step in (1, -1))  # noqa: RUF071
    parts = {name: "".join(own[start : len(own) - end]).strip("/_.-") for name, own in words.items()}
    enough = len(set(parts.values())) == len(parts) and all(len(part) > 2 for part in parts.values())
    return parts if enough else {name: name for name in names}


def number(value: float | None, digits: int = 4) -> str:
    """To `digits` significant digits; whole parts are never rounded away, and GPS times keep their fractions."""
    if value is None or not isfinite(value):
        return MISSING
    if _GPS_TIMES[0] <= abs(value) < _GPS_TIMES[1]:
        return _fixed(value, _GPS_DECIMALS)
    if 10**digits - 1 <= abs(value) < 1e6:
        return _fixed(value, 0)
    return f"{value + 0.0:.{digits}g}"


def bits(value: float | None) -> str:
    """A divergence, with three decimals, or as many more as two significant digits need."""
    if value is None or not isfinite(value):
        return MISSING
    return _fixed(value, min(max(_decimals(value, 2), 3), _MOST_BIT_DECIMALS) if value else 3)


def bits_range(lower: float | None, upper: float | None) -> str:
    return MISSING if lower is None or upper is None else f"{bits(lower)} to {bits(upper)}"


def interval_decimals(lower: float, upper: float) -> int | None:
    """The decimals that show an interval's width to three digits; None where fixed notation will not do."""
    width = abs(upper - lower)
    if not width or not isfinite(width) or max(abs(lower), abs(upper)) >= _GPS_TIMES[1]:
        return None
    decimals = _decimals(width, 3)
    return decimals if decimals <= _MOST_DECIMALS else None


def estimate(median: float | None, lower: float | None, upper: float | None) -> tuple[str, str, str]:
    """A median and the ends of its interval, to the same decimal."""
    if median is None or lower is None or upper is None or (decimals := interval_decimals(lower, upper)) is None:
        return number(median, 6), number(lower, 6), number(upper, 6)
    return _fixed(median, decimals), _fixed(lower, decimals), _fixed(upper, decimals)


def offset_decimals(lower: float | None, upper: float | None) -> int | None:
    """The decimals that show an interval's width to two digits; None where fixed notation will not do."""
    if lower is None or upper is None or interval_decimals(lower, upper) is None:
        return None
    width = abs(upper - lower)
    return max(_decimals(width, 2), int(width < _WHOLE_OFFSETS_FROM))


def with_offsets(median: float, lower: float | None, upper: float | None, decimals: int | None) -> tuple[str, ...]:
    """As papers print it, such as 27.5 +4.7 -4.1."""
    if lower is None or upper is None or lower == upper:
        return (number(median),)
    if decimals is None or interval_decimals(lower, upper) is None:
        return number(median, 6), f"+{upper - median:.2g}", f"-{median - lower:.2g}"
    return _fixed(median, decimals), f"+{_fixed(upper - median, decimals)}", f"-{_fixed(median - lower, decimals)}"


def with_error(value: float | None, error: float | None) -> str:
    """A value to the second digit of its standard error."""
    if value is None or not error or not isfinite(error):
        return number(value)
    decimals = _decimals(error, 2)
    if decimals > 5 or abs(value) >= 1e6:
        return f"{value:.3g} ± {error:.2g}"
    return f"{_fixed(value, decimals)} ± {_fixed(error, decimals)}"


def percent(share: float | None) -> str:
    """Only nothing reads 0%, and only everything reads 100%."""
    if share is None:
        return MISSING
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{100 * share:.3g}%"


def file_size(size: int) -> str:
    for unit, step in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= step:
            return f"{size / step:.1f} {unit}"
    return f"{size} B"


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def axis_label(parameter: str, unit: str | None = None) -> str:
    """The unit goes in parentheses, since terminal widgets take square brackets for markup."""
    unit = getattr(describe(parameter), "unit", "") if unit is None else unit
    return plain(f"{parameter} ({unit})" if unit else parameter)


def _decimals(value: float, digits: int) -> int:
    return max(digits - 1 - floor(log10(abs(value))), 0)


def _fixed(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}"


def badge(status: str) -> Styled:
    return status.upper(), status


def cause(record: Judged) -> list[Line]:
    """Why it has its status. This comes first in a detail, so that a small terminal never hides it."""
    return explained(record.status, record.message)


def explained(status: str, message: str) -> list[Line]:
    """A remark on something that passed needs no badge."""
    if not message:
        return []
    return [message if status == "pass" else [badge(status), f" {message}"]]


def facts(*pairs: tuple[str, str]) -> list[Line]:
    width = max((len(name) for name, value in pairs if value), default=0)
    return [[(name.ljust(width), FAINT), f"  {value}"] for name, value in pairs if value]


def heading(text: str) -> list[Line]:
    return ["", (text, STRONG)]


def listed(*parts: str, by: str = ", ") -> str:
    """The parts that are not empty."""
    return by.join(filter(None, parts))


def in_words(parts: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return listed(", ".join(parts[:-1]), *parts[-1:], by=" and ")
