"""Records, messages and studies as strict JSON with sorted keys."""

from pathlib import Path
from typing import Any

import msgspec


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value.item()  # the other case is a numpy scalar


encode = msgspec.json.Encoder(enc_hook=_plain, order="sorted").encode


def decode(text: bytes | str, kind: Any) -> Any:
    return msgspec.json.decode(text, type=kind, dec_hook=lambda path_type, value: path_type(value))
