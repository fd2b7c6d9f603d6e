"""The app under Pilot, driven by keys and read as the text on its screen."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

from textual.events import Paste

from gwaudit.analysis.service.tasks import Cores
from gwaudit.tui.app import AuditApp
from gwaudit.tui.state.origin import Origin


class User:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def words(self):
        """The screen with its line breaks and frames taken out, for text that wraps."""
        return " ".join(re.sub("[│▌]", " ", self.screen).split())

    @property
    def row(self):
        """The cells of the row under the cursor."""
        return next(line for line in self.screen.splitlines() if line.startswith(">"))[1:].split()

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    async def type(self, text):
        """Paste it, in place of whatever the field has selected."""
        self.app.focused.post_message(Paste(text))
        await self.pilot.pause()

    async def sees(self, pattern, seconds=120):
        deadline = time.monotonic() + seconds
        while not (found := re.search(pattern, self.words)):
            assert time.monotonic() < deadline, f"no {pattern!r} on the screen:\n{self.screen}"
            await asyncio.sleep(0.05)
        return found

    async def waits(self):
        """Until nothing runs, and the screen says so."""
        while self.app.session.jobs.active:
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.1)
        await self.pilot.pause()

    async def run(self, *keys):
        await self.press(*keys)
        await self.waits()

    async def turn_to(self, title):
        """The tab of this title in the pane on screen."""
        for _ in self.app.review.browser.pane.views:
            if self.app.review.browser.view.title == title:
                return
            await self.press("tab")
        raise AssertionError(f"no tab {title} on the screen:\n{self.screen}")

    async def filter(self, words):
        await self.press("slash")
        await self.type(words)
        await self.press("enter")


@asynccontextmanager
async def opened(*paths, size=(80, 24), jobs=1, **options):
    asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)  # as in a terminal
    app = AuditApp(Origin(paths, **options), Cores(jobs))
    async with app.run_test(size=size) as pilot:
        user = User(app, pilot)
        await user.waits()
        yield user
