"""Runs tasks in a child process, so that an event loop never waits for them and can really stop them."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.service.wire import HEADER_BYTES, Kind, frame, unframe

Result = TypeVar("Result")
Update = TypeVar("Update")

STOP_SECONDS = 0.3
_KEPT_STDERR_BYTES = 4096
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Child:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.process, self.requests, self.replies = process, process.stdin, process.stdout
        self._stderr = b""
        self._draining = asyncio.create_task(self._drain(process.stderr))

    async def _drain(self, stream: asyncio.StreamReader) -> None:
        while chunk := await stream.read(65536):
            self._stderr = (self._stderr + chunk)[-_KEPT_STDERR_BYTES:]

    async def receive(self) -> tuple[Kind, Any]:
        size = int.from_bytes(await self.replies.readexactly(HEADER_BYTES))
        return unframe(await self.replies.readexactly(size))

    async def end(self) -> None:
        if not self.requests.is_closing():
            self.requests.transport.abort()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.replies.read(), STOP_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        await asyncio.gather(self.replies.read(), self.process.wait(), self._draining)

    def cause_of_death(self) -> str:
        code = self.process.returncode or 0
        how = f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit status {code}"
        hint = " It may have run out of memory." if code == -signal.SIGKILL else ""
        said = self._stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return f"The background process died ({how}).{hint}" + (f" Its last words: {said}" if said else "")


class Service:
    """One child process, started when first needed and again after a crash. Tasks are picklable and take turns.

    Cancelling a call ends the child and its workers. Whatever goes wrong in a task is raised here as `AuditError`.
    """

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._turn = asyncio.Lock()
        self._callers: set[asyncio.Task[Any] | None] = set()

    @property
    def pid(self) -> int | None:
        return self._child.process.pid if self._child else None

    async def call(self, task: Callable[[], Result]) -> Result:
        result: Result = await self._ask("call", task, lambda _: None)
        return result

    async def stream(
        self, task: Callable[[Callable[[Update], None]], Result], on_update: Callable[[Update], None]
    ) -> Result:
        """`task(report)`, where each `report(update)` in the child becomes `on_update(update)` here."""
        result: Result = await self._ask("stream", task, on_update)
        return result

    async def close(self) -> None:
        """Calls that are under way or waiting are cancelled."""
        for caller in filter(None, self._callers):
            caller.cancel()
        async with self._turn:
            await self._end()

    async def _end(self) -> None:
        child, self._child = self._child, None
        if child:
            await asyncio.shield(child.end())

    async def _ask(self, kind: Kind, task: Callable[..., Any], on_update: Callable[[Any], None]) -> Any:
        self._callers.add(caller := asyncio.current_task())
        try:
            return await self._exchange(kind, task, on_update)
        finally:
            self._callers.discard(caller)

    async def _exchange(self, kind: Kind, task: Callable[..., Any], on_update: Callable[[Any], None]) -> Any:
        async with self._turn:
            child = await self._started()
            try:
                child.requests.write(frame(kind, task))
                while (reply := await child.receive())[0] == "update":
                    on_update(reply[1])
                    await asyncio.sleep(0)  # a flood of buffered updates must not keep keys waiting
            except asyncio.IncompleteReadError:
                await self._end()
                raise AuditError(child.cause_of_death()) from None
            except BaseException:
                await self._end()
                raise
        if reply[0] == "error":
            raise AuditError(reply[1])
        return reply[1]

    async def _started(self) -> _Child:
        if self._child and self._child.process.returncode is not None:
            await self._end()
        if self._child is None:
            # -P keeps files in the user's folder from shadowing a module.
            command = (sys.executable, "-P", "-m", "gwaudit.analysis.service.server")
            try:
                process = await asyncio.create_subprocess_exec(
                    *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True, env=os.environ | _ONE_THREAD
                )
            except OSError as error:
                raise AuditError(f"The background process could not start: {error.strerror}") from None
            self._child = _Child(process)
        return self._child
