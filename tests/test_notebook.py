import gc
import inspect
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace

from gwaudit.analysis.api import AuditError, Results, audit, read_report
from gwaudit.analysis.notebook.audit import Audit
from tests.releases import one, posterior

SAMPLED = ["mass_1", "mass_2", "luminosity_distance"]
A, B = (posterior(label, 500, SAMPLED) for label in "AB")


@pytest.fixture(scope="module")
def both():
    return audit({"<i>C01:A": pd.DataFrame(A), "run.b": B}, event="GW200101", parameters=["q", "m1"])


def test_tables_and_samples(both):
    table = both.table("summaries").set_index(["label", "parameter"])
    assert table.loc[("run.b", "mass_1"), "median"] == pytest.approx(np.median(B["mass_1"]), rel=1e-3)
    assert isinstance(both, Results) and all(len(both.table(name)) == len(rows) for name, rows in both.tables().items())
    assert np.allclose(both.select("GW200101").samples("<i>C01:A")["mass_ratio"], A["mass_2"] / A["mass_1"])
    with pytest.raises(AuditError, match=r"say which label; choose from <i>C01:A, run\.b"):
        both.samples()
    with pytest.warns(UserWarning, match="WEIGHTED"):
        assert "weights" in audit(A | {"weights": A["mass_1"]}, stages=["preflight"]).samples()


def test_display_is_short_and_labels_stay_text(both):
    assert repr(both).startswith("<Audit of GW200101: ") and len(repr(both)) < 80
    broken = audit({"<i>": A | {"mass_ratio": np.full(500, 0.5)}}, event="<i>", stages=["verify"])._repr_html_()
    assert "&lt;i&gt;" in broken and "<i>" not in broken and "FAIL" in broken


def test_figures(both):
    figure = both.figure("posteriors", "q")
    assert isinstance(figure, Figure) and figure._repr_png_().startswith(b"\x89PNG")
    assert [axes.get_xlabel() for axes in figure.axes] == ["$q$"]
    assert len(both.figure("corner", "q", "m1").axes) == 3 and both.figure("catalogue").axes
    assert both.figure("density", "q", "m1").axes and both.figure("divergence").axes
    for arguments, message in [(["nothing"], "choose from"), (["evidence_map"], "nothing"), (["trace"], "`row`")]:
        with pytest.raises(AuditError, match=message):
            both.figure(*arguments)


def test_a_report_is_an_audit_too(tmp_path):
    pd.DataFrame(A).to_csv(tmp_path / "a.csv", index=False)
    results = audit(tmp_path / "a.csv", stages=["verify"], out=tmp_path / "report", formats=["json"])
    assert read_report(tmp_path / "report").samples().equals(results.samples())


def test_a_bilby_result_gives_what_its_file_gives(data):
    import bilby

    path = data / "formats/odw24_GW150914_result.json"
    held, stored = (
        audit(each, event="E", stages=["kl"], parameters=["q", "mc"]) for each in (bilby.read_in_result(path), path)
    )
    for table in ("summaries", "resolved_information", "settings"):
        values = [
            [
                (getattr(row, "name", ""), row.value) if table == "settings" else replace(row, source="", label="")
                for row in getattr(each, table)
            ]
            for each in (held, stored)
        ]
        if table == "resolved_information":  # the label seeds the draws from the prior
            assert [row.kl_bits for row in values[0]] == pytest.approx([row.kl_bits for row in values[1]], abs=0.05)
            assert {row.prior_origin for row in values[0]} == {"declared"}
        else:
            assert values[0] == values[1] != []


def test_units_masks_and_missing_values():
    from astropy import units

    columns = {"luminosity_distance": A["luminosity_distance"] / 1000 * units.Gpc, "note": ["text"] * 500}
    columns |= {
        "mass_1": np.ma.masked_greater(A["mass_1"], 40),
        "mass_2": pd.array([None, *A["mass_2"][1:]], "Float64"),
    }
    rows = audit(columns, stages=["preflight"]).samples()
    assert np.allclose(rows["luminosity_distance"], A["luminosity_distance"])
    assert np.array_equal(rows["mass_1"].isna(), A["mass_1"] > 40) and rows["mass_2"].isna().sum() == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.ones((3, 3)), "cannot audit a ndarray"),
        (A | {"a_1": [0.1]}, "a_1 has 1 rows"),
        (A | {"a_1": 0.1}, "a_1 has shape"),
        ({}, "has no columns"),
        ({"../a": A}, "cannot be a label"),
        ({"a": A, "b": "file.h5"}, "b is not a table"),
        (pd.DataFrame([[1, 2]], columns=["q", "q"]), "same name"),
    ],
)
def test_what_is_no_table_is_refused(source, message):
    with pytest.raises(AuditError, match=message):
        audit(source)


def test_the_gate_holds_and_no_copy_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    results = audit(A | {"weights": -A["mass_1"]})
    assert one(results.stages).state == "blocked" and any(tmp_path.iterdir())
    with pytest.raises(AuditError, match="preflight blocks"):
        results.samples()
    del results
    gc.collect()
    assert not any(tmp_path.iterdir())


def test_arrays_need_neither_pandas_nor_bilby():
    program = (
        "import sys; from gwaudit.analysis.api import audit\n"
        "results = audit({'mass_1': [30, 31, 32], 'mass_2': [9, 8, 7]}, stages=['verify']); results._repr_html_()\n"
        "assert results.summaries and not {'pandas', 'bilby', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-W", "error", "-c", program], check=True)


def test_signatures_can_be_read_without_the_libraries_that_they_name():
    returned = [inspect.signature(each).return_annotation for each in (Audit.table, Audit.samples, Audit.figure)]
    assert returned == ["DataFrame", "DataFrame", "Figure"]
