"""Tasks for the child process to import."""

import os
import signal
import subprocess
import sys
import time

from gwaudit.analysis.execution.forks import side_by_side
from tests.execution.test_forks import meeting


def count_noisily(report):
    for number in range(100):
        os.write(1, b"noise" * 1000)
        report(number)
    return b"x" * 5_000_000


def share_out(folder, seconds, report):
    """Each of two processes leaves its number in the folder, and then waits."""
    here = os.getpid()

    def wait():
        if os.getpid() == here:
            report(None)
        time.sleep(seconds)
        return os.getpid()

    return {pid for _, pid in side_by_side(meeting(folder, wait), 2)}


def fail(error):
    raise error


def crash():
    os.write(2, b"out of luck\n")
    os._exit(7)


def linger(unfinished, stubborn, report):
    if stubborn:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    worker = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    try:
        unfinished.touch()
        report(worker.pid)
        time.sleep(100)
    finally:
        unfinished.unlink()
