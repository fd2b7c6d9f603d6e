"""Small releases to read, written with h5py alone."""

import h5py
import numpy as np
import pytest

from gwaudit.analysis.errors import SourceError
from gwaudit.analysis.sources.discovery import plan_events
from gwaudit.analysis.sources.model import SourceFile
from gwaudit.analysis.sources.reading import read_release
from gwaudit.analysis.study.model import SourceSpec, Study


def draws(rows=50, seed=0, **extra):
    rng = np.random.default_rng(seed)
    mass_1, mass_ratio = rng.normal(35, 2, rows), rng.uniform(0.4, 1, rows)
    columns = {"mass_1": mass_1, "mass_2": mass_1 * mass_ratio, "luminosity_distance": rng.normal(500, 50, rows)}
    return columns | {name: np.broadcast_to(values, rows) for name, values in extra.items()}


def compound(columns):
    return np.rec.fromarrays(list(columns.values()), names=list(columns)).view(np.ndarray)


def write_hdf5(path, datasets, **attributes):
    """A dictionary becomes a compound table, and an empty one an empty group."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        file.attrs.update(attributes)
        for name, value in datasets.items():
            if isinstance(value, dict) and not value:
                file.create_group(name)
            else:
                file[name] = compound(value) if isinstance(value, dict) else value
    return path


def write_metafile(path, labels=None, **others):
    tables = {f"{label}/posterior_samples": columns for label, columns in (labels or {"model": draws()}).items()}
    return write_hdf5(path, tables | others)


def table_text(columns, separator=","):
    rows = zip(*(map(repr, values.tolist()) for values in columns.values()), strict=True)
    return "".join(separator.join(row) + "\n" for row in [list(columns), *rows])


def write_table(path, columns=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(table_text(columns or draws()))
    return path


def read(path, **settings):
    return read_release(SourceFile(path.name, path, SourceSpec(path=path, **settings)))


def only(path, **settings):
    (analysis,) = read(path, **settings).analyses
    return analysis


def refusal(path, **settings):
    with pytest.raises(SourceError) as caught:
        read(path, **settings)
    message = str(caught.value)
    assert path.name in message and str(path.parent) not in message
    return message


def said(analysis):
    return "\n".join(note.message for note in analysis.notes)


def assert_same(columns, expected):
    assert columns.keys() == expected.keys()
    for name, values in expected.items():
        assert columns[name].dtype == np.float64 and columns[name].flags.c_contiguous
        np.testing.assert_array_equal(columns[name], values, err_msg=name)


def plan(*paths, **settings):
    return plan_events(Study(source=tuple(SourceSpec(path=path, **settings) for path in paths)))


def outline(plans):
    return {event.name: [file.name for file in event.files] for event in plans}
