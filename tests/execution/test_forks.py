"""Steps shared with forks."""

import os
import signal
import threading
import time
from functools import partial

import pytest

from gwaudit.analysis.execution.child import may_fork
from gwaudit.analysis.execution.forks import side_by_side


@pytest.fixture
def alone(monkeypatch):
    """Other tests may have left idle threads."""
    monkeypatch.setattr(threading, "active_count", lambda: 1)


def meeting(folder, then=os.getpid):
    """Two steps that cannot end until two processes have each started one."""

    def step():
        (folder / str(os.getpid())).touch()
        deadline = time.monotonic() + 20
        while len(list(folder.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.005)
        return then()

    return [step, step]


def test_every_step_runs_once_and_two_processes_share_them(alone, tmp_path):
    done = sorted(side_by_side([*meeting(tmp_path), *(partial(int, number) for number in range(3000))], 2))
    assert [index for index, _ in done] == list(range(3002))
    assert [result for _, result in done[2:]] == list(range(3000))
    assert done[0][1] != done[1][1]


def test_the_first_step_runs_here_and_the_fork_is_gone_before_the_next(alone, tmp_path):
    done = dict(side_by_side(meeting(tmp_path), 2))
    assert done[0] == os.getpid() and may_fork()
    with pytest.raises(ProcessLookupError):
        os.kill(done[1], 0)


def test_the_steps_of_a_fork_that_dies_are_run_here(alone, tmp_path):
    here = os.getpid()
    steps = meeting(tmp_path, lambda: here if os.getpid() == here else os.kill(os.getpid(), signal.SIGKILL))
    assert dict(side_by_side(steps, 2)) == {0: here, 1: here}


def test_a_fault_is_raised_as_itself(alone, tmp_path):
    with pytest.raises(ZeroDivisionError):
        list(side_by_side(meeting(tmp_path, lambda: 1 / 0), 2))


def test_nothing_is_forked_beside_other_threads(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    monkeypatch.delattr(os, "fork")
    assert dict(side_by_side([os.getpid] * 4, 2)) == dict.fromkeys(range(4), os.getpid())
