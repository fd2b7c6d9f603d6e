import pytest

from gwaudit.analysis.presentation import text
from gwaudit.analysis.presentation.models import PALETTE, Model, Models
from gwaudit.analysis.presentation.source import _headings
from gwaudit.analysis.records.audit import AnalysisRecord


@pytest.mark.parametrize(
    ("value", "shown"),
    [(0.396549, "0.397"), (6.86, "6.860"), (0.0054, "0.0054"), (0.00012, "0.00012"), (0.0, "0.000"), (None, "-")],
)
def test_divergences_have_three_decimals_or_more(value, shown):
    assert text.bits(value) == shown


def test_gps_times_keep_their_digits():
    assert text.number(1239082262.18116) == "1239082262.1812"
    shown = text.estimate(1239082262.18116, 1239082262.17952, 1239082262.18931)
    assert shown == ("1239082262.18116", "1239082262.17952", "1239082262.18931")


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ((30.123, 24.81, 34.77), ("30.12", "24.81", "34.77")),
        ((740.2, 570.9, 871.0), ("740", "571", "871")),
        ((-0.0001, -0.1, 0.1), ("0.000", "-0.100", "0.100")),
        ((3.44616, 3.44616, 3.44616), ("3.44616",) * 3),
        ((2e-22, 1e-22, 3e-22), ("2e-22", "1e-22", "3e-22")),
        ((0.0, -1e308, 1e308), ("0", "-1e+308", "1e+308")),
    ],
)
def test_an_interval_sets_the_decimals(values, shown):
    assert text.estimate(*values) == shown


def test_errors_and_shares():
    assert text.with_error(46.1234, 0.0512) == "46.123 ± 0.051"
    assert text.with_error(3.2e12, 4e11) == "3.2e+12 ± 4e+11"
    assert [text.percent(share) for share in (0, 1e-5, 0.99999, 1)] == ["0%", "0.001%", ">99.9%", "100%"]


def test_control_characters_are_spelled_out_and_other_text_is_kept():
    assert text.plain("a\x1b[2J\n\u202eb\x9b") == "a\\x1b[2J\\n\\u202eb\\x9b"
    assert text.plain("χ [/x] $1") == "χ [/x] $1"


def analysis(label, source="a.h5", role="individual", **fields):
    return AnalysisRecord(
        event="E", source=source, label=label, role=role, rows=1, effective_rows=1, prior_rows=0, **fields
    )


@pytest.mark.parametrize(
    ("analyses", "names"),
    [
        ([("result", "run1/result.json"), ("result", "run2/result.json")], ["run1", "run2"]),
        ([("X", "E_mixed_cosmo.h5"), ("X", "E_mixed_nocosmo.h5")], ["X (cosmo)", "X (nocosmo)"]),
        ([("E_bilby", "a.csv"), ("e_lalinference_reweighted", "b.csv")], ["E_bilby", "lalinference_reweighted"]),
    ],
)
def test_long_names_keep_what_tells_them_apart(analyses, names):
    assert [model.name for model in Models(analysis(*each) for each in analyses)] == names


def test_names_are_unique():
    records = [analysis("run"), analysis("run", "b.h5"), analysis("C01:X", alias="X"), analysis("only")]
    assert sorted(model.name for model in Models(records)) == ["X", "only", "run (a.h5)", "run (b.h5)"]
    same_alias = Models([analysis("one", alias="X"), analysis("two", alias="X")])
    assert [model.name for model in same_alias] == ["X (one)", "X (two)"]


def test_a_waveform_family_keeps_its_colour_from_event_to_event():
    alone = Models([analysis("C01:SEOBNRv4PHM")])
    labels = ["Another", "C00:IMRPhenomXO4a", "C00:IMRPhenomXPHM", "C00:SEOBNRv5PHM"]
    crowded = Models([*map(analysis, labels), analysis("Mixed", role="combined")])
    assert alone.get("a.h5", "C01:SEOBNRv4PHM").colour == crowded.get("a.h5", "C00:SEOBNRv5PHM").colour
    assert len({model.colour for model in crowded}) == 5


def test_more_analyses_than_colours():
    assert {model.colour for model in Models(analysis(f"run{n}") for n in range(20))} == set(PALETTE)


def test_crowded_headings_keep_the_prefix_that_alone_tells_them_apart():
    names = ["C01:IMRPhenomXPHM", "IMRPhenomXPHM"]
    models = [Model("f", name, name, "individual", "", position, "ab"[position]) for position, name in enumerate(names)]
    assert _headings(models, [13, 13]) == ["C01:I…omXPHM", "IMRPhenomXPHM"]
