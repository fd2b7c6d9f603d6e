import itertools
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.execution import cluster as cluster_module
from gwaudit.analysis.execution.jobs import Done, Failed, Update
from gwaudit.analysis.execution.workers import Workers
from tests.execution import tasks
from tests.execution.clusters import local_cluster

everywhere = pytest.mark.parametrize("workers", ["inline", "pool", "cluster"], indirect=True)
in_other_processes = pytest.mark.parametrize("workers", ["pool", "cluster"], indirect=True)


@pytest.fixture(scope="module")
def cluster():
    with local_cluster() as running:
        yield running


@pytest.fixture
def workers(request):
    address = request.getfixturevalue("cluster").scheduler_address if request.param == "cluster" else None
    with Workers(1 if request.param == "inline" else 2, address) as opened:
        yield opened


def ends(pid, seconds=10):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


@everywhere
def test_results_come_in_the_order_of_the_items(workers):
    assert list(workers.map(tasks.square_slowly, range(20))) == [number**2 for number in range(20)]


@everywhere
def test_only_a_few_of_endless_items_are_drawn(workers):
    items = itertools.count()
    results = workers.map(tasks.square_slowly, items)
    assert list(itertools.islice(results, 5)) == [0, 1, 4, 9, 16]
    results.close()
    assert next(items) <= 5 + 16


@everywhere
def test_an_exception_fails_one_task_alone(workers):
    results = list(workers.map(tasks.misbehave, ["a", "refuse", "divide", "b"]))
    assert results == ["a", Failed("a.h5: is empty"), Failed("ZeroDivisionError: division by zero"), "b"]
    assert "misbehave" in results[2].traceback


@everywhere
def test_progress_arrives_while_the_task_runs(workers, tmp_path):
    news = workers.stream(tasks.wait_for, [tmp_path / "go"])
    first = next(news)
    assert isinstance(first, Update) and first.index == 0
    (tmp_path / "go").touch()
    assert list(news)[-1] == Done(0, "go")


@in_other_processes
def test_unordered_results_do_not_wait_for_earlier_ones(workers, tmp_path):
    news = workers.stream(tasks.wait_for, [tmp_path / "go", tmp_path], ordered=False)
    finished = (item.index for item in news if isinstance(item, Done))
    assert next(finished) == 1
    (tmp_path / "go").touch()
    assert list(finished) == [0]


def test_a_slow_task_holds_up_the_rest_only_once_they_are_far_ahead(tmp_path):
    drawn, reports = [], 0
    markers = (drawn.append(index) or (tmp_path if index else tmp_path / "go") for index in range(30))
    with Workers(2) as workers:
        news = workers.stream(tasks.wait_for, markers, ahead=10)
        while len(drawn) < (most := 10 + workers.capacity()) and reports < 500:
            reports += isinstance(next(news), Update)
        assert all(isinstance(each, Update) for each in itertools.islice(news, 5)) and len(drawn) == most
        (tmp_path / "go").touch()
        assert [each.index for each in news if isinstance(each, Done)] == list(range(30))


@pytest.mark.parametrize(("threads", "seen"), [(1, ["engine"]), (2, [])])
def test_workers_are_forks_with_what_was_preloaded_unless_other_threads_run(monkeypatch, threads, seen):
    monkeypatch.setattr(threading, "active_count", lambda: threads)
    monkeypatch.setattr(tasks, "LOADED", [])
    before = set(psutil.Process().children())
    with Workers(3) as workers:
        workers.preload(lambda: tasks.LOADED.append("engine"))
        assert list(workers.map(tasks.loaded_in_a_fork, range(2))) == [seen] * 2
    assert set(psutil.Process().children()) <= before


def test_tasks_in_turn_keep_to_one_worker(tmp_path):
    with Workers(2) as workers:
        for name in "abc":
            workers.meanwhile(partial(tasks.leave_pid, tmp_path / name))()
    assert len({note.read_text() for note in tmp_path.iterdir()}) == 1


@in_other_processes
def test_a_task_whose_worker_dies_is_tried_again(workers, tmp_path):
    assert list(workers.map(tasks.die_once, [tmp_path / "marker", tmp_path])) == ["survived"] * 2


@in_other_processes
def test_a_task_that_always_kills_its_worker_fails_alone(workers):
    first, lost, *rest = workers.map(tasks.misbehave, ["a", "die", "b", "c", "d"])
    assert [first, *rest] == ["a", "b", "c", "d"]
    assert isinstance(lost, Failed) and "died" in lost.message


@everywhere
def test_linear_algebra_keeps_to_one_thread(workers):
    assert list(workers.map(tasks.blas_threads, [0])) == [{1}]


def test_what_cannot_be_pickled_fails_without_hanging():
    with Workers(2) as workers:
        results = list(workers.map(tasks.misbehave, ["unpicklable", lambda: 0, "a"]))
    assert [type(result) for result in results] == [Failed, Failed, str]


def test_iterators_can_be_nested():
    with Workers(2) as workers:
        sums = [sum(workers.map(abs, range(-outer, 0))) for outer in workers.map(abs, range(-5, 0))]
    assert sums == [15, 10, 6, 3, 1]


def test_no_process_starts_until_a_task_is_submitted():
    before = set(psutil.Process().children())
    with Workers(2) as workers:
        assert list(workers.map(abs, [])) == []
        assert set(psutil.Process().children()) <= before


def test_closing_an_iterator_stops_its_task_and_the_pool_goes_on(tmp_path):
    with Workers(2) as workers:
        news = workers.stream(tasks.wait_for, [tmp_path / "never"])
        pid = next(news).value
        news.close()
        assert ends(pid)
        assert list(workers.map(abs, [-1, -2, -3])) == [1, 2, 3]


@pytest.mark.parametrize("start", ["", "workers.preload(int)"])
def test_workers_end_when_their_parent_is_killed(start):
    program = (
        "from gwaudit.analysis.execution.workers import Workers\n"
        "from tests.execution.tasks import sleep_after_reporting\n"
        f"workers = Workers(2)\n{start}\n"
        "for news in workers.stream(sleep_after_reporting, [600, 600]):\n"
        "    print(news.value, flush=True)\n"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, env=environment) as parent:
        pids = [int(parent.stdout.readline()) for _ in range(2)]
        parent.send_signal(signal.SIGKILL)
    assert len(set(pids)) == 2 and all(map(ends, pids))


def test_bad_settings_are_refused(monkeypatch):
    with pytest.raises(UsageError, match="at least 1"):
        Workers(0)
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match="no Dask scheduler answers"):
            Workers(1, f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_work_done_meanwhile_leaves_a_worker_running(tmp_path):
    warm_up = partial(tasks.leave_pid, note := tmp_path / "pid")
    with Workers(1) as workers:
        workers.meanwhile(warm_up)()
    assert not note.exists()
    with Workers(2) as workers:
        workers.meanwhile(warm_up)()
        assert int(note.read_text()) in {child.pid for child in psutil.Process().children()}
