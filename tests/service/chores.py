"""Tasks for the child process to import."""

import os
import signal
import subprocess
import sys
import time


def count_noisily(report):
    for number in range(100):
        os.write(1, b"noise" * 1000)
        report(number)
    return b"x" * 5_000_000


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
