"""The child process: runs one task at a time until its standard input closes.

Only the parent holds the other end of that pipe, so a cancel, a quit, a kill and a lost terminal look alike here.
"""

import os
import signal
import sys
import time
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, NoReturn

from gwaudit.analysis.execution.jobs import failure
from gwaudit.analysis.service.wire import HEADER_BYTES, Kind, frame, unframe

CLEAN_UP_SECONDS = 0.25


def _end_with_workers() -> None:
    os.killpg(os.getpid(), signal.SIGKILL)  # the client made this process the leader of its own group


def _unwind(*_: object) -> NoReturn:
    raise SystemExit


def _listen(requests: BinaryIO, inbox: "SimpleQueue[bytes]") -> None:
    while header := requests.read(HEADER_BYTES):
        inbox.put(requests.read(int.from_bytes(header)))
    # Unwinding lets an export remove what it had begun; compiled code that cannot be interrupted is killed.
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(CLEAN_UP_SECONDS)
    _end_with_workers()


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    def send(kind: Kind, value: Any) -> None:
        replies.write(frame(kind, value))
        replies.flush()

    inbox: SimpleQueue[bytes] = SimpleQueue()
    signal.signal(signal.SIGTERM, _unwind)
    Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    while True:
        body = inbox.get()
        try:
            kind, task = unframe(body)
            send("result", task(lambda update: send("update", update)) if kind == "stream" else task())
        except Exception as error:
            send("error", failure(error).message)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the replies
    try:
        serve(sys.stdin.buffer, replies)
    finally:
        _end_with_workers()


if __name__ == "__main__":
    main()
