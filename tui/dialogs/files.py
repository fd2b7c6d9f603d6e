"""The file picker: a path to type, over the names that it could be."""

import glob
import os
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path

from textual.binding import Binding
from textual.widget import Widget

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.study.files import absolute
from gwaudit.tui.dialogs.choose import Choose, Option
from gwaudit.tui.state.origin import Origin
from gwaudit.tui.widgets.label import Label
from gwaudit.tui.widgets.styles import refusal

_HINTS = (("↑↓", "move"), ("Tab", "complete"), ("Enter", "open"), ("Esc", "close"))
_LISTED_MATCHES, _MOST_ENTRIES = 200, 20_000


def completions(typed: str) -> list[str]:
    """The names in the typed folder that start with the typed name, folders first and with a slash."""
    folder, start = os.path.split(typed)
    try:
        with os.scandir(absolute(folder)) as entries:
            names = [
                entry.name + (os.sep if os.path.isdir(entry) else "")  # noqa: PTH112 (this one never raises)
                for entry in islice(entries, _MOST_ENTRIES)
                if entry.name.startswith(start) and (start or not entry.name.startswith("."))
            ]
    except OSError, ValueError, AuditError:
        return []
    return sorted(names, key=lambda name: (not name.endswith(os.sep), name.casefold()))


def completed(typed: str) -> str:
    """As far as all matching names agree."""
    shared = os.path.commonprefix(completions(typed))  # noqa: RUF071 (by character is what completion wants)
    return os.path.join(os.path.dirname(typed), shared) if shared and shared.isprintable() else typed  # noqa: PTH118, PTH120


class FilePicker(Choose):
    BINDINGS = [Binding("tab", "complete", priority=True)]

    def __init__(self, opened: Callable[[Origin], None]) -> None:
        super().__init__("Open a file, folder, study or report", (), _HINTS)
        self._opened, self._problem = opened, Label()
        self.entry.placeholder = "a path; a pattern such as GW151226* opens several files"

    def body(self) -> Iterable[Widget]:
        yield from (self.entry, self.table, self._problem)

    def narrow(self) -> None:
        self._problem.show()
        try:
            self.offer(self._matches(self.entry.value))
        except AuditError as error:
            self._problem.show(refusal(error))
            self.offer([])

    def _matches(self, typed: str) -> list[Option]:
        (folder, start), path = os.path.split(typed), str(absolute(typed))
        if not os.path.lexists(path) and (matches := sorted(glob.glob(path))):  # noqa: PTH207
            each = (Option(Path(match).name, partial(self._open, [match])) for match in matches[:_LISTED_MATCHES])
            return [Option(f"Open all {len(matches)} matches", partial(self._open, matches)), *each]
        options = [self._option(folder, name) for name in sorted(completions(typed), key=lambda name: name != start)]
        if not start and os.path.isdir(path):  # noqa: PTH112
            options[:0] = [Option("Open this whole folder", partial(self._open, [folder])), self._option(folder, "../")]
        return options

    def _option(self, folder: str, name: str) -> Option:
        path = os.path.join(folder, name)  # noqa: PTH118 (the trailing slash matters)
        if name.endswith(os.sep) and name.isprintable():  # any other cannot be typed, so it is opened whole
            return Option(name, partial(self._type, os.path.normpath(path).rstrip(os.sep) + os.sep))
        return Option(name, partial(self._open, [path]))

    def _type(self, text: str) -> None:
        self.entry.value, self.entry.cursor_position = text, len(text)

    def _open(self, paths: list[str]) -> None:
        try:
            origin = Origin(tuple(map(absolute, paths)))
            origin.read_study()  # a bad study is reported here, and the picker stays open
            self.action_close()
            self._opened(origin)
        except AuditError as error:
            self._problem.show(refusal(error))

    def action_complete(self) -> None:
        self._type(completed(self.entry.value))

    def take(self) -> None:
        if option := self.table.selected:
            option.chosen()
        else:
            self._problem.show(f"There is no {self.entry.value}.")
