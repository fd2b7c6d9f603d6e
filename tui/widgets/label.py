from textual.widgets import Static

from gwaudit.tui.widgets.styles import Line, as_paragraphs


class Label(Static):
    """Lines of plain text. It takes no room while empty, and is redrawn only when it changes."""

    def __init__(self, *lines: Line, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(as_paragraphs(lines), id=id, classes=classes, markup=False)
        self._lines = lines
        self.display = bool(lines)

    def show(self, *lines: Line) -> None:
        if lines != self._lines:
            self._lines = lines
            self.display = bool(lines)
            self.update(as_paragraphs(lines), layout=not self.has_class("line"))
