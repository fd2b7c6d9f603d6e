"""The most that a source may hold. Sizes are checked as declared, before memory or disk is spent on them."""

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.model import StoredAnalysis

GIB = 2**30
LIMITS = {
    "rows": 20_000_000,
    "columns": 5_000,
    "values": 1_000_000_000,
    "labels": 500,
    "levels of nesting": 32,
    "groups and datasets": 100_000,
    "characters in a line": 1_000_000,
    "bytes of text": 8 * GIB,
    "bytes of JSON": 4 * GIB,
    "bytes in an array": 8 * GIB,
    "archive members": 100_000,
    "unpacked bytes": 200 * GIB,
}


def check_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise SourceError(f"holds more than the limit of {LIMITS[what]:,} {what}")


def check_table(rows: int, columns: int) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("values", rows * columns)


def check_analyses(analyses: list[StoredAnalysis]) -> None:
    check_limit("values", sum(one.posterior.size + (one.prior.size if one.prior else 0) for one in analyses))
