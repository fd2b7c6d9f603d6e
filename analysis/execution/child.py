"""The program of a local worker process: run the tasks that arrive on a socket, for as long as the parent lives."""

import os
import pickle
import signal
import sys
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from gwaudit.analysis.execution.jobs import call, failure


def _die_with_parent() -> None:
    # Only the parent holds the other end of standard input, which the kernel closes however the parent ends.
    os.read(0, 1)
    os._exit(0)


def serve(connection: Connection) -> None:
    def report(value: Any) -> None:
        connection.send((False, value))

    while True:
        request = connection.recv_bytes()
        try:
            function, item, reports = pickle.loads(request)
            reply = pickle.dumps((True, call(function, item, report if reports else None)))
        except Exception as error:
            reply = pickle.dumps((True, failure(error)))
        connection.send_bytes(reply)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C stops
    Thread(target=_die_with_parent, daemon=True).start()
    try:
        serve(Connection(int(sys.argv[1])))
    except (EOFError, ConnectionError):
        os._exit(0)
