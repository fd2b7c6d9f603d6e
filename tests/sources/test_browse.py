import h5py
import msgspec
import numpy as np

from gwaudit.analysis.sources.browse import MOST_ENTRIES, Entry, list_node
from tests.sources.helpers import draws, write_hdf5, write_table


def test_a_tree_is_listed_node_by_node(tmp_path):
    datasets = {
        "run/posterior_samples": {"m1": np.array([1.0, np.nan, 3.0])},
        "run/config_file/duration": [b"8"],
        "run/psd": np.ones((5000, 2)),
        "run/essay": [b"word " * 9999],
        "run/empty": {},
        "run/gone": h5py.ExternalLink("../elsewhere.h5", "/"),
    }
    path = write_hdf5(tmp_path / "a.h5", datasets, model="XPHM")
    attribute, group = list_node(path)
    assert (attribute.kind, attribute.summary, group.expandable) == ("attribute", "XPHM", True)
    entries = {entry.name: entry for entry in list_node(path, group.node)}
    assert (entries["psd"].summary, entries["empty"].summary) == ("5,000 x 2 values", "empty")
    assert entries["gone"].kind == "unreadable" and max(len(entry.preview) for entry in entries.values()) <= 4000
    assert [entry.summary for entry in list_node(path, entries["config_file"].node)] == ["8"]
    columns = list_node(path, entries["posterior_samples"].node)
    assert [(entry.name, entry.summary) for entry in columns] == [("m1", "3 values from 1 to 3, 1 not finite")]
    assert msgspec.json.decode(msgspec.json.encode(columns), type=list[Entry]) == columns


def test_tables_and_json(tmp_path):
    assert [entry.name for entry in list_node(write_table(tmp_path / "a.csv"))] == list(draws())
    (tmp_path / "a.json").write_text(msgspec.json.encode({f"k{n}": n for n in range(MOST_ENTRIES + 5)}).decode())
    entries = list_node(tmp_path / "a.json")
    assert (entries[7].summary, entries[-1].summary) == ("7", "5 more not shown")
