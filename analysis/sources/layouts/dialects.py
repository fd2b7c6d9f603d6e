"""The codes that write plain tables, told apart by their column names."""

from collections.abc import Iterable

import numpy as np

from gwaudit.analysis.parameters.formulas import spin_magnitude
from gwaudit.analysis.sources.model import Note
from gwaudit.analysis.sources.standard import Dialect, Table
from gwaudit.analysis.sources.tree import Columns


def _lalinference(columns: Table, notes: list[Note]) -> None:
    for stored, standard in (("logdistance", "luminosity_distance"), ("logmc", "chirp_mass")):
        if stored in columns and standard not in columns:
            columns[standard] = np.exp(columns.pop(stored))
            notes.append(Note("convention", f"{standard} is the exponential of {stored}", parameter=standard))


def _rift(columns: Table, notes: list[Note]) -> None:
    notes.append(Note("weights", "RIFT's rows are equally weighted: p and ps are not applied again"))


def _cogwheel(columns: Table, notes: list[Note]) -> None:
    for body in "12":
        x, y, z = (columns.get(name) for name in (f"s{body}x_n", f"s{body}y_n", f"spin_{body}z"))
        if x is None or y is None or z is None:
            continue
        columns.setdefault(f"chi_{body}_in_plane", np.hypot(x, y))
        columns.setdefault(f"a_{body}", spin_magnitude(x, y, z))
        message = (
            f"s{body}x_n and s{body}y_n are not along LAL's axes, so they give only a_{body} and chi_{body}_in_plane"
        )
        notes.append(Note("convention", message))


def _ratio_above_one(columns: Table, notes: list[Note]) -> None:
    message = "q is at least 1 in every row, so it is m1/m2; mass_ratio is its inverse"
    notes.append(Note("convention", message, parameter="mass_ratio"))


LALINFERENCE = Dialect(convert=_lalinference)
_CODES = {
    "RIFT": ({"npts", "neff"}, Dialect(convert=_rift)),
    "cogwheel": ({"d_luminosity"}, Dialect({"l1": "lambda_1", "l2": "lambda_2"}, _cogwheel)),
    "GWTC-1": ({"m1_detector_frame_msun"}, Dialect()),
    "LALInference": ({"logl", "logprior"}, LALINFERENCE),
}
USES_LAL_COSMOLOGY = ("GWTC-1", "LALInference")


def code_of(names: Iterable[str]) -> str:
    plain = {name.lower() for name in names}
    return next((code for code, (marks, _) in _CODES.items() if marks <= plain), "")


def dialect_of(stored: Columns) -> Dialect:
    if code := code_of(stored):
        return _CODES[code][1]
    # The bare name `q` promises neither convention; `mass_ratio` does, and is never turned over.
    for name, values in stored.items():
        if name.lower() == "q" and values.dtype.kind == "f" and (values > 1).any() and not (values < 1).any():
            return Dialect({name: "inverted_mass_ratio"}, _ratio_above_one)
    return LALINFERENCE if "logdistance" in stored else Dialect()
