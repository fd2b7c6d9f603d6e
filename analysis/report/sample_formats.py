"""Rows as CSV, Parquet, a PESummary metafile or a Bilby result."""

import io
import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.execution.forks import processes_for
from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.queries.rows import Rows
from gwaudit.analysis.report.csv_tables import lines
from gwaudit.analysis.sources.tree import Array

# A path, the rows under each name, and a sentence on where each came from.
Writer = Callable[[Path, Mapping[str, tuple[Rows, str]]], None]
_ROWS_PER_BLOCK, _BLOCKS_AT_ONCE = 1024, 16
_TAKEN_BY_PESUMMARY = ("version", "history", "strain", "posterior_samples", ".")


def structured(columns: Mapping[str, Array]) -> Array:
    """Columns of one length as one array with a field for each."""
    table = np.empty(len(next(iter(columns.values()))), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        table[name] = column
    return table


def _arrow_table(rows: Rows) -> Any:
    import pyarrow as pa

    # Given NumPy's arrays themselves, Arrow would import pandas where that is installed.
    buffers = (pa.py_buffer(np.ascontiguousarray(column, np.float64)) for column in rows.columns.values())
    arrays = [pa.Array.from_buffers(pa.float64(), len(rows), [None, buffer]) for buffer in buffers]
    return pa.Table.from_arrays(arrays, list(rows.columns))


def _csv(path: Path, analyses: Mapping[str, tuple[Rows, str]]) -> None:
    ((rows, _),) = analyses.values()
    # Arrow lets other threads run while it prints numbers.
    with path.open("wb") as file, ThreadPoolExecutor(processes_for(None)) as printers:
        file.write(lines([rows.columns]))
        blocks = _arrow_table(rows).to_batches(_ROWS_PER_BLOCK)
        for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
            file.writelines(printers.map(_printed, blocks[start : start + _BLOCKS_AT_ONCE]))


def _printed(block: Any) -> bytes:
    from pyarrow import csv

    text = io.BytesIO()
    csv.write_csv(block, text, csv.WriteOptions(include_header=False))
    return text.getvalue()


def _parquet(path: Path, analyses: Mapping[str, tuple[Rows, str]]) -> None:
    from pyarrow import parquet

    ((rows, description),) = analyses.values()
    table = _arrow_table(rows).replace_schema_metadata({"description": description})
    with path.open("wb") as file:
        parquet.write_table(table, file, use_dictionary=False)


def _metafile(path: Path, analyses: Mapping[str, tuple[Rows, str]]) -> None:
    import h5py

    # Through a Python file, a full disk is an OSError and no crash in the library.
    with path.open("w+b") as stream, h5py.File(stream, "w") as file:
        file["version/writer"] = [b"gwaudit"]
        for name, (rows, description) in analyses.items():
            label = f"{name}_" if name in _TAKEN_BY_PESUMMARY else name.replace("/", "_")
            if label in file:
                raise UsageError(f"two analyses would both be called {label}; give one an alias in a study file")
            group, stored, cosmology = file.create_group(label), rows.analysis.stored, rows.analysis.posterior.cosmology
            group["posterior_samples"] = structured(rows.columns)
            facts = {
                "description": description,
                "approximant": stored.waveform,
                "meta_data/meta_data/f_ref": stored.reference_frequency,
                "meta_data/meta_data/cosmology": cosmology and cosmology.name,
            }
            for key, fact in facts.items():
                if fact:
                    group[key] = np.array([fact.encode() if isinstance(fact, str) else fact])


def _bilby_result(path: Path, analyses: Mapping[str, tuple[Rows, str]]) -> None:
    ((name, (rows, description)),) = analyses.items()
    if rows.weights is not None:
        raise UsageError(
            f"the rows of {name} are weighted, and Bilby would count them equally; resample them (--resample), "
            "or write .csv, .parquet or .h5"
        )
    stored = rows.analysis.stored
    varying = [name for name, column in rows.columns.items() if describe(name) and np.ptp(column) > 0]
    waveform = {"waveform_approximant": stored.waveform, "reference_frequency": stored.reference_frequency}
    document = {
        "label": name,
        "sampler": "gwaudit",
        "version": "gwaudit, in the result format of bilby",  # PESummary tells the format by that word
        **dict.fromkeys(("search_parameter_keys", "parameter_labels", "parameter_labels_with_unit"), varying),
        **dict.fromkeys(("fixed_parameter_keys", "constraint_parameter_keys"), ()),
        "priors": {"__prior_dict__": True, "__module__": "bilby.core.prior.dict", "__name__": "PriorDict"},
        "sampler_kwargs": {},
        "meta_data": {
            "description": description,
            "likelihood": {"waveform_arguments": {key: value for key, value in waveform.items() if value}},
        },
        "posterior": {"__dataframe__": True, "content": {key: _numbers(each) for key, each in rows.columns.items()}},
    }
    path.write_bytes(msgspec.json.encode(document))


def _numbers(column: Array) -> msgspec.Raw:
    """Bilby's JSON spells NaN and Infinity out, as the standard library's does; the fast encoder cannot."""
    values = column.tolist()
    return msgspec.Raw(msgspec.json.encode(values) if np.isfinite(column).all() else json.dumps(values))


WRITERS: dict[str, Writer] = {
    ".csv": _csv,
    ".parquet": _parquet,
    ".h5": _metafile,
    ".hdf5": _metafile,
    ".json": _bilby_result,
}
HOLDS_SEVERAL = (".h5", ".hdf5")
