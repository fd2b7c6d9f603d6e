"""What every result record shares. Records import no numerical library, so that the app starts at once."""

from collections.abc import Iterable
from typing import Literal, get_args

import msgspec

Status = Literal["pass", "warn", "fail", "skip"]
Stage = Literal["preflight", "verify", "information", "divergence", "followup"]
STAGES: tuple[Stage, ...] = get_args(Stage)
SEVERITY: dict[Status, int] = {"fail": 3, "warn": 2, "pass": 1, "skip": 0}
BIN_COUNTS = (20, 40, 80)
PRIMARY_BINS = 40
FINEST_BINS = 80


class Record(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """One flat row of a result table. A number that could not be computed is None."""

    event: str


class Judged(Record, frozen=True, kw_only=True):
    """A record with a verdict; every status but `pass` has a message giving the cause."""

    status: Status
    message: str = ""


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=SEVERITY.__getitem__, default="skip")
