"""Open the app in this terminal."""

import asyncio
import signal
from collections.abc import Sequence
from pathlib import Path

from gwaudit.analysis.service.tasks import Cores
from gwaudit.tui.app import AuditApp
from gwaudit.tui.state.origin import Origin

_TERMINATED = 128 + signal.SIGTERM


def open_app(
    paths: Sequence[Path],
    *,
    demo: bool = False,
    event: str | None = None,
    published: Sequence[Path] = (),
    parameters: Sequence[str] = (),
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> int:
    """Returns the exit status. A study that cannot be used raises UsageError before the screen is taken over."""
    app = AuditApp(Origin(tuple(paths), demo, event, tuple(published), tuple(parameters), seed), Cores(jobs, scheduler))
    loop = asyncio.new_event_loop()
    # A polite kill gives the terminal back as it was. After any other, the children notice and end by themselves.
    loop.add_signal_handler(signal.SIGTERM, app.exit, None, _TERMINATED)
    # The mouse stays the terminal's, for selecting text. GNU screen also holds Esc back while an app tracks it.
    app.run(mouse=False, loop=loop)
    return app.return_code or 0
