"""Which column, if any, weights the rows."""

import re

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.faults import listing
from gwaudit.analysis.sources.model import Note, Samples
from gwaudit.analysis.sources.names import split_unit
from gwaudit.analysis.study.model import SourceSpec

_LINEAR = re.compile(r"weights?")
_LOG = re.compile(r"(log|ln)_?(weights?|wts?|w)")
_WEIGHT_LIKE = re.compile(r".*weight.*|(.*_)?(wts?|wgts?)(_.*)?|w|(log|ln)(10)?_?(wts?|w)")
_ADVICE = (
    'in a study file, set `weights` or `log_weights` to the column, or `weights = "none"` if it is already applied'
)


def is_weight_like(stored: str) -> bool:
    return _WEIGHT_LIKE.fullmatch(split_unit(stored)[0]) is not None


def take_weights(columns: dict[str, Floats], spec: SourceSpec, notes: list[Note]) -> Samples:
    """Move the weights out of the columns."""
    if spec.weights == "none":
        if unused := [name for name in columns if is_weight_like(name)]:
            notes.append(Note("weights", f"{listing(unused)} left unapplied, as the study asks"))
        return Samples(columns)
    name = spec.weights or spec.log_weights or _recognised(columns)
    if name is None:
        return Samples(columns)
    if name not in columns:
        raise SourceError(f"has no numeric column {name}, which the study names as the weights")
    logarithmic = bool(spec.log_weights or (not spec.weights and _LOG.fullmatch(split_unit(name)[0])))
    notes.append(Note("weights", f"{name} read as {'natural-log' if logarithmic else 'linear'} weights"))
    values = columns.pop(name)
    return Samples(columns, log_weights=values) if logarithmic else Samples(columns, weights=values)


def _recognised(columns: dict[str, Floats]) -> str | None:
    candidates = {name: split_unit(name)[0] for name in columns if is_weight_like(name)}
    linear = [name for name, plain in candidates.items() if _LINEAR.fullmatch(plain)]
    known = linear + [name for name, plain in candidates.items() if _LOG.fullmatch(plain)]
    if len(known) == 2 and len(linear) == 1 and _agree(columns[known[0]], columns[known[1]]):
        del candidates[known.pop()]
    doubtful = [name for name in candidates if name not in known[:1] and np.ptp(columns[name]) != 0]
    if doubtful:
        names = listing([*known[:1], *doubtful])
        raise SourceError(f"cannot tell whether the rows are to be weighted by {names}; {_ADVICE}")
    return known[0] if known else None


def _agree(linear: Floats, logarithmic: Floats) -> bool:
    return bool(np.allclose(linear / linear.max(), np.exp(logarithmic - logarithmic.max()), rtol=1e-4, atol=1e-9))
