"""The `gwaudit` command in a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import psutil

_ESCAPES = re.compile(r"\x1b\[[0-9;?<>=$]*[ -/]*[@-~]|\x1b\][^\x07]*\x07")


def _take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Terminal:
    def __init__(self, *arguments, folder, size=(80, 24), **environment):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [Path(sys.executable).with_name("gwaudit"), *arguments],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=folder,
            env=inherited | {"TERM": "xterm-256color"} | environment,
            start_new_session=True,
            preexec_fn=_take_terminal,
        )
        os.close(slave)
        self.output = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def read(self, seconds):
        if not select.select([self.master], [], [], seconds)[0]:
            return b""
        try:
            chunk = os.read(self.master, 65536)
        except OSError:  # the other end has closed
            time.sleep(0.01)
            return b""
        self.output += chunk
        return chunk

    def settle(self, quiet=0.3):
        while self.read(quiet):
            pass

    def send(self, keys):
        """Also forgets the output so far."""
        self.output = b""
        os.write(self.master, keys.encode())

    def expect(self, *patterns, seconds=120):
        deadline = time.monotonic() + seconds
        while not all(re.search(pattern, self.text) for pattern in patterns):
            assert time.monotonic() < deadline, f"no {patterns} in {self.text[-3000:]}"
            self.read(0.05)

    @property
    def text(self):
        return _ESCAPES.sub("", self.output.decode(errors="replace"))

    def wait(self):
        while self.process.poll() is None:
            self.read(0.05)
        self.settle(0.05)
        return self.process.returncode

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


def survivors(processes, seconds=20):
    """Those that still run after a wait. A zombie has ended, whether or not anything has reaped it."""

    def runs(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + seconds
    while (alive := list(filter(runs, processes))) and time.monotonic() < deadline:
        time.sleep(0.005)
    return alive
