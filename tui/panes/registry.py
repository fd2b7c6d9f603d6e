"""The panes. Each one's views are imported when first shown, since most need numpy and the first frame does not."""

from importlib import import_module
from typing import Any, NamedTuple

from gwaudit.analysis.records.base import Stage
from gwaudit.tui.panes.model import View


class Pane(NamedTuple):
    name: str
    key: str
    title: str
    short: str
    stage: Stage | None = None

    @property
    def views(self) -> tuple[View[Any], ...]:
        views: tuple[View[Any], ...] = import_module(f"gwaudit.tui.panes.{self.name}").VIEWS
        return views


NUMBERED = (
    Pane("preflight", "1", "Preflight", "Pre", "preflight"),
    Pane("verify", "2", "Verify", "Verify", "verify"),
    Pane("information", "3", "KL", "KL", "information"),
    Pane("divergence", "4", "JS", "JS", "divergence"),
    Pane("followup", "5", "Follow-up", "Follow", "followup"),
    Pane("report", "6", "Report", "Report"),
)
PANES = {
    pane.name: pane for pane in (*NUMBERED, Pane("overview", "o", "Overview", ""), Pane("events", "l", "Events", ""))
}
