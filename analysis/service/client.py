"""Runs tasks in a child process, so that an event loop never waits for them and can really stop them."""

import asyncio
from collections.abc import Callable
from typing import Any

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.execution.child import Child
from gwaudit.analysis.execution.jobs import Failed, Function, Report


class Service:
    """One child process, started when first needed and again after a crash. Tasks are picklable and take turns.

    Cancelling a call ends the child and its workers. Whatever goes wrong in a task is raised here as `AuditError`.
    """

    def __init__(self) -> None:
        self._child: Child | None = None
        self._turn = asyncio.Lock()
        self._callers: set[asyncio.Task[Any] | None] = set()

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    async def call[Result](self, task: Callable[[], Result]) -> Result:
        return await self._ask(task, None)

    async def stream[News, Result](
        self, task: Callable[[Callable[[News], None]], Result], on_update: Callable[[News], None]
    ) -> Result:
        """`task(report)`, where each `report(update)` in the child becomes `on_update(update)` here."""
        return await self._ask(task, on_update)

    async def close(self) -> None:
        """Calls that are under way or waiting are cancelled."""
        for caller in filter(None, self._callers):
            caller.cancel()
        async with self._turn:
            await self._end()

    async def _end(self) -> None:
        child, self._child = self._child, None
        if child:
            await asyncio.shield(asyncio.to_thread(child.end))

    async def _ask[Result](self, task: Callable[..., Result], on_update: Report | None) -> Result:
        self._callers.add(caller := asyncio.current_task())
        try:
            async with self._turn:
                result: Result | Failed = await self._exchange(task, on_update)
        finally:
            self._callers.discard(caller)
        if isinstance(result, Failed):
            raise AuditError(result.message)
        return result

    async def _exchange(self, task: Function, on_update: Report | None) -> Any:
        if self._child and not self._child.alive:
            await self._end()
        child = self._child = self._child or Child(leader=True)
        try:
            await asyncio.to_thread(child.send, task, on_update is not None)
            while not (reply := await asyncio.to_thread(child.receive))[0] and on_update:
                on_update(reply[1])
        except BaseException:
            await self._end()
            raise
        return reply[1]
