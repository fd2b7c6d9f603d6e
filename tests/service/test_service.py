import asyncio
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest

from gwaudit.analysis.errors import AuditError, UsageError
from gwaudit.analysis.service.client import Service
from tests.service import chores
from tests.tui.terminal import survivors


@pytest.fixture
async def service(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    service = Service()
    yield service
    await service.close()


async def test_updates_arrive_in_order_whatever_the_task_prints(service):
    updates = []
    assert await service.stream(chores.count_noisily, updates.append) == b"x" * 5_000_000
    assert updates == list(range(100))


async def test_a_task_that_raises_gives_one_message_and_keeps_its_process(service):
    pid = await service.call(os.getpid)
    with pytest.raises(AuditError, match=r"^no such event$"):
        await service.call(partial(chores.fail, UsageError("no such event")))
    with pytest.raises(AuditError, match=r"^KeyError: 'q'$"):
        await service.call(partial(chores.fail, KeyError("q")))
    assert await service.call(os.getpid) == pid != os.getpid()


async def test_a_crash_is_reported_and_the_next_task_gets_a_new_process(service):
    with pytest.raises(AuditError, match=r"died \(exit status 7\).*out of luck"):
        await service.call(chores.crash)
    assert await service.call(partial(pow, 2, 5)) == 32


@pytest.mark.parametrize("stubborn", [False, True])
async def test_cancelling_lets_a_task_clean_up_and_ends_its_workers_either_way(service, tmp_path, stubborn):
    started = asyncio.Queue()
    call = asyncio.create_task(service.stream(partial(chores.linger, tmp_path / "part", stubborn), started.put_nowait))
    processes = [psutil.Process(await started.get()), psutil.Process(service.pid)]
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert not survivors(processes) and (tmp_path / "part").exists() == stubborn


async def test_steps_are_shared_with_a_fork(service, tmp_path):
    pids = await service.stream(partial(chores.share_out, tmp_path, 0), lambda _: None)
    assert len(pids) == 2 and service.pid in pids


async def test_cancelling_ends_the_fork_too(service, tmp_path):
    started = asyncio.Queue()
    call = asyncio.create_task(service.stream(partial(chores.share_out, tmp_path, 100), started.put_nowait))
    await started.get()
    processes = [psutil.Process(int(path.name)) for path in tmp_path.iterdir()]
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert len(processes) == 2 and not survivors(processes)


def test_the_service_imports_no_terminal_library():
    modules = ", ".join(f"gwaudit.analysis.service.{name}" for name in ("client", "tasks"))
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True, check=True).stdout
    assert "msgspec" in loaded.split() and not {"textual", "rich"} & set(loaded.split())
