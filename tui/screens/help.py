"""Help on a pane: what its numbers mean, what they do not, and the keys."""

from collections.abc import Iterable

from gwaudit.analysis.views.methods import METHODS
from gwaudit.tui.panes.common import heading
from gwaudit.tui.screens.dialog import Reading
from gwaudit.tui.widgets.styles import KEY, STRONG, Line


def help_on(title: str, about: str, topic: str, keys: Iterable[tuple[str, str]], brief: Line = "") -> Reading:
    lines: list[Line] = [about, *[brief] * bool(brief)]
    if method := METHODS.get(topic):
        lines += [*heading(f"What it means. {method.question}"), *method.method]
        lines += [*heading("What it does not mean"), *(f"- {caveat}" for caveat in method.caveats)]
    lines += ["", ("Keys", STRONG), *([(f"{key:>7}", KEY), f"  {text}"] for key, text in keys)]
    return Reading(f"Help: {title}", lines)
