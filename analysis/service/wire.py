"""Messages between the app and its own child process. Nothing that is read from a file is ever unpickled."""

import pickle
from typing import Any, Literal

HEADER_BYTES = 8
Kind = Literal["call", "stream", "update", "result", "error"]


def frame(kind: Kind, value: Any) -> bytes:
    body = pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL)
    return len(body).to_bytes(HEADER_BYTES) + body


def unframe(body: bytes) -> tuple[Kind, Any]:
    kind, value = pickle.loads(body)
    return kind, value
