"""Finding the header and the separator of a text table, from its first lines."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from gwaudit.analysis.sources.faults import ForeignFileError
from gwaudit.analysis.sources.names import standard_name

Line = tuple[int, str]  # its number, and its text
SPACES = " "
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_NUMBER = re.compile(r"\(?[-+\N{MINUS SIGN}]?(\d|[.,]\d)[\d.,eEdDj+-]*\)?|[-+]?(nan|inf)", re.I)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
# A spreadsheet's #N/A or #VALUE! in the first column does not make its row a comment.
_COMMENT = re.compile(r'[ \t"]*(%|//|```|#(?!N/A|[A-Z/0]+[!?]))')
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
    return _COMMENT.match(line) is not None


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _is_data(line: str) -> bool:
    words = re.findall(r'[^\s,;|"]+', line)
    return not is_comment(line) and 2 * sum(map(is_number, words)) >= len(words) > 0


def find_layout(lines: Sequence[Line]) -> TextLayout:
    """Titles and comments may come before the header, which is the line that names the most parameters."""
    content = [line for line in lines if not is_comment(line[1])]
    start = _start_of_numbers(content)
    headers = [
        _Header(line, separator, next((text for number, text in content if number > line[0]), None))
        for line in lines
        if not (start and line[0] >= start[0])
        for separator in _SEPARATORS
    ]
    best = max(filter(_Header.is_plausible, headers), key=_Header.merit, default=None)
    if best and (start or best.has_rows or best.line == lines[-1]):
        number, separator = best.line[0], best.separator
        return TextLayout(
            separator, best.names, len(best.names), number + 1, _decimal_point(content, number, separator)
        )
    if start is None:
        raise ForeignFileError("is text with no table of numbers in it")
    number, text = start
    separator = next((mark for mark in _SEPARATORS if mark in text and _fits_numbers(text, mark)), SPACES)
    width = len(_trimmed(text, separator))
    return TextLayout(separator, (), width, number, _decimal_point(content, number - 1, separator))


def _start_of_numbers(lines: Sequence[Line]) -> Line | None:
    """The first of several rows of numbers running. One alone may be a title, such as a date."""
    run: list[Line] = []
    for line in lines:
        run = [*run, line] if _is_data(line[1]) else []
        if len(run) == _ROWS_TO_BE_SURE:
            break
    return run[0] if run else None


class _Header:
    """A line read as the header with one separator, judged by the line below it."""

    def __init__(self, line: Line, separator: str, below: str | None) -> None:
        self.line, self.separator = line, separator
        names = [name.strip("'") for name in _trimmed(line[1].lstrip(" ").lstrip("#%/"), separator)]
        self.names = tuple(name or f"unnamed column {position}" for position, name in enumerate(names, 1))
        self.known = sum(standard_name(name) is not None for name in names)
        cells = [] if below is None else cells_of(below, separator)
        self.has_rows = any(map(is_number, cells))
        self.fits = self.has_rows and len(names) in (len(cells), len(_trimmed(below or "", separator)))

    def is_plausible(self) -> bool:
        if self.known:
            return self.has_rows or 2 * self.known > len(self.names)
        # A comment or a row of numbers may have as many words as there are columns by chance.
        return self.fits and not is_comment(self.line[1]) and not _is_data(self.line[1])

    def merit(self) -> tuple[int, bool, bool, int, int]:
        """Of equals the first wins, so that a header repeated further down hides no rows."""
        return (
            self.known + self.fits * bool(self.known),
            self.fits,
            not is_comment(self.line[1]),
            len(self.names),
            -self.line[0],
        )


def _fits_numbers(line: str, separator: str) -> bool:
    return all(map(is_number, _trimmed(line, separator)))


def _trimmed(line: str, separator: str) -> list[str]:
    cells = cells_of(line, separator)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _decimal_point(lines: Sequence[Line], header: int, separator: str) -> str:
    """A comma only where some number has one and none has a point: a mixture of the two is refused when read."""
    rows = [text for number, text in lines if number > header][:20]
    numbers = [cell for row in rows for cell in cells_of(row, separator) if is_number(cell)]
    commas = any(map(_DECIMAL_COMMA.fullmatch, numbers))
    return "," if commas and not any("." in number for number in numbers) else "."
