"""Tasks for the workers' tests, in a module that worker processes can import."""

import os
import signal
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.execution.child import Child


def square_slowly(number):
    time.sleep(0.05 * (number % 3 == 0))
    return number**2


def misbehave(action):
    if action == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if action == "refuse":
        raise SourceError("a.h5: is empty")
    if action == "divide":
        return 1 / 0
    if action == "unpicklable":
        return lambda: None
    return action


def die_once(marker):
    if not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return "survived"


def wait_for(marker, report):
    """Reports its process, and ends only when the caller has seen that and made the marker."""
    while not Path(marker).exists():
        report(os.getpid())
        time.sleep(0.02)
    return Path(marker).name


def blas_threads(_):
    np.ones((2, 2)) @ np.ones((2, 2))
    return {library["num_threads"] for library in threadpool_info()}


def sleep_after_reporting(seconds, report):
    report(os.getpid())
    time.sleep(seconds)


def leave_pid(path, _):
    path.write_text(str(os.getpid()))


LOADED = []


def loaded_in_a_fork(_):
    """What the parent loaded, as a child of the worker sees it: readers are such children."""
    child = Child(lambda report: LOADED)
    try:
        return child.result(print)
    finally:
        child.end()
