import errno
import os
from dataclasses import dataclass, replace

import numpy as np
import pytest

from gwaudit.analysis.execution.checkpoints import KEPT_SECONDS, Checkpoints


@dataclass(frozen=True)
class Task:
    data: np.ndarray
    bounds: tuple
    seed: int


@dataclass(frozen=True)
class Outcome:
    value: float
    flags: dict
    samples: dict


TASK = Task(np.arange(4.0), (0.1, None), 1)
OUTCOME = Outcome(np.float64(0.1) + 0.2, {"edge": "text"}, {"x": np.array([np.nan, -np.inf, 1 / 3])})


@pytest.fixture
def saved(tmp_path):
    store = Checkpoints("code", tmp_path)
    store.save(TASK, OUTCOME)
    return store


def test_a_result_comes_back_bit_for_bit(saved):
    found = saved.load(replace(TASK, data=TASK.data.copy(), bounds=(np.float64(0.1), None)), Outcome)
    assert (found.value, found.flags) == (OUTCOME.value, OUTCOME.flags)
    assert found.samples["x"].tobytes() == OUTCOME.samples["x"].tobytes()


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"bounds": (np.nextafter(0.1, 1), None)},
        {"bounds": ((0.1,), None)},
        {"data": np.array([0, 1, 2, np.nextafter(3, 4)])},
        {"data": np.arange(4.0).reshape(2, 2)},
    ],
)
def test_any_change_to_the_task_misses(saved, change):
    assert saved.load(replace(TASK, **change), Outcome) is None


def test_other_code_misses(saved, tmp_path):
    assert Checkpoints("other code", tmp_path).load(TASK, Outcome) is None


def test_a_damaged_file_is_a_miss(saved, tmp_path):
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    changed = whole.replace(np.float64(1 / 3).tobytes(), np.float64(0.5).tobytes())
    for content in (b"", whole[: len(whole) // 2], changed):
        path.write_bytes(content)
        assert saved.load(TASK, Outcome) is None


def test_a_pickle_in_the_cache_is_not_opened(saved, tmp_path):
    (path,) = tmp_path.iterdir()
    with np.load(path) as arrays:
        members = dict(arrays)
    np.savez(path, **members | {"array_0": np.array([{}], dtype=object)})
    assert saved.load(TASK, Outcome) is None


def test_a_full_disk_leaves_nothing_half_written(tmp_path, monkeypatch):
    def fill(file, **_):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(np, "savez", fill)
    store = Checkpoints("code", tmp_path)
    store.save(TASK, OUTCOME)
    assert "No space left" in store.trouble and not list(tmp_path.iterdir())


def test_only_long_unused_work_is_forgotten(saved, tmp_path):
    (old,) = tmp_path.iterdir()
    saved.save(recent := replace(TASK, seed=5), OUTCOME)
    os.utime(old, (0, old.stat().st_mtime - KEPT_SECONDS - 60))
    store = Checkpoints("code", tmp_path)
    assert store.load(TASK, Outcome) is None and store.load(recent, Outcome) is not None
