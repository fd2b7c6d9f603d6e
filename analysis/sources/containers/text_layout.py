"""Finding the header and the separator of a text table, from its first lines."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gwaudit.analysis.sources.faults import ForeignFileError
from gwaudit.analysis.sources.names import standard_name

Line = tuple[int, str]  # its number, and its text
COMMENT_MARKS = ("#", "%", "//")
SPACES = " "
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_NUMBER = re.compile(r"\(?[-+\N{MINUS SIGN}]?(\d|[.,]\d)[\d.,eEdDj+-]*\)?|[-+]?(nan|inf)", re.I)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_ROWS_TO_BE_SURE = 5


@dataclass(frozen=True)
class TextLayout:
    separator: str
    # Empty for a table with no header.
    names: tuple[str, ...]
    width: int
    first_line: int
    decimal_point: str = "."


def cells_of(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        line = " ".join(line.split())
    cells = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else line.split(separator)
    )
    return [cell.strip() for cell in cells]


def is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith(COMMENT_MARKS)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _is_data(line: str) -> bool:
    words = re.findall(r'[^\s,;|"]+', line)
    return not is_comment(line) and 2 * sum(map(is_number, words)) >= len(words) > 0


def find_layout(lines: Sequence[Line]) -> TextLayout:
    """Titles and comments may come before the header, which is the line that names the most parameters."""
    rows: list[Line] = []
    headers: list[Line] = []
    for line in lines:
        if _is_data(line[1]):
            rows.append(line)
        elif not rows or not is_comment(line[1]):
            headers.append(line)
            rows = []
        if len(rows) == _ROWS_TO_BE_SURE:
            break
    options = [(line, separator) for line in headers for separator in _SEPARATORS]
    best = max(options, key=lambda option: _merit(option[0], option[1], rows), default=None)
    if best and any(_merit(*best, rows)[:2]):
        (number, text), separator = best
        names = _names(text, separator)
        return TextLayout(separator, tuple(names), len(names), number + 1, _decimal_point(lines, number, separator))
    if not rows:
        raise ForeignFileError("is text with no table of numbers in it")
    number, text = rows[0]
    separator = max(_SEPARATORS, key=lambda separator: sum(map(is_number, cells_of(text, separator))))
    separator = next((mark for mark in ("\t", ";") if mark in text and _fits_numbers(text, mark)), separator)
    return TextLayout(
        separator, (), len(_trimmed(text, separator)), number, _decimal_point(lines, number - 1, separator)
    )


def _fits_numbers(line: str, separator: str) -> bool:
    return all(map(is_number, _trimmed(line, separator)))


def _trimmed(line: str, separator: str) -> list[str]:
    cells = cells_of(line, separator)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _names(line: str, separator: str) -> list[str]:
    names = [name.strip("'") for name in _trimmed(line.lstrip(" ").lstrip("#%/"), separator)]
    return [name or f"unnamed column {position}" for position, name in enumerate(names, 1)]


def _merit(line: Line, separator: str, rows: Sequence[Line]) -> tuple[int, int, bool, int, int]:
    number, text = line
    names = _names(text, separator)
    known = sum(standard_name(name) is not None for name in names)
    widths = {len(split(row, separator)) for _, row in rows for split in (cells_of, _trimmed)}
    numeric = any(is_number(cell) for _, row in rows[:1] for cell in cells_of(row, separator))
    fits = numeric and len(names) in widths
    # A comment that happens to have as many words as there are columns is no header.
    plausible = fits and (known > 0 or not is_comment(text))
    return known + fits * (known > 0), plausible, not is_comment(text), len(names), number


def _decimal_point(lines: Sequence[Line], header: int, separator: str) -> str:
    """A comma only where some number has one and none has a point: a mixture of the two is refused when read."""
    rows = [text for number, text in lines if number > header and not is_comment(text)][:20]
    numbers = [cell for row in rows for cell in cells_of(row, separator) if is_number(cell)]
    commas = any(map(_DECIMAL_COMMA.fullmatch, numbers))
    return "," if commas and not any("." in number for number in numbers) else "."
