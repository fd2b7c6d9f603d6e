from collections.abc import Callable
from typing import Any, NamedTuple

from textual.app import App
from textual.screen import Screen

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.presentation.charts import Plot
from gwaudit.tui.panes.model import Scene
from gwaudit.tui.panes.registry import Pane
from gwaudit.tui.state.session import AppSession


class Selection(NamedTuple):
    """What was on screen when a command was given. A flow turns it into the screen to show next, or refuses."""

    app: App[int]
    session: AppSession
    scene: Scene
    pane: Pane
    row: Any = None
    plot: Plot | None = None

    async def start(self, flow: Callable[[Selection], Screen[None]]) -> None:
        try:
            await self.app.push_screen(flow(self))
        except AuditError as error:
            self.session.say(str(error))
