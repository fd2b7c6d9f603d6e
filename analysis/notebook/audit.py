"""An audit's records, with what a notebook wants of them: DataFrames, figures and a short display."""

# Or `inspect.signature` would look for pandas and matplotlib, which are imported only on demand.
from __future__ import annotations

import warnings
from collections.abc import Iterable
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self, get_args, get_type_hints

import msgspec

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.notebook.display import html, text
from gwaudit.analysis.queries.rows import standard_rows
from gwaudit.analysis.queries.samples import load_audited
from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.report.sample_files import analyses_called, cautions
from gwaudit.analysis.sources.faults import listing
from gwaudit.analysis.study.model import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

_MOST_NAMES = 40


class Audit(Results, kw_only=True, dict=True):
    """One list of records for each table, under the table's name. `event` may be left out where there is only one."""

    @classmethod
    def of(cls, results: Results, study: Study | None, keeps: object = None) -> Self:
        """`keeps` lives as long as the audit does."""
        audit = cls(**results.tables())
        vars(audit).update(study=study, keeps=keeps)
        return audit

    def select(self, event: str | None = None, stage: Stage | None = None) -> Self:
        part = super().select(event, stage)
        vars(part).update(vars(self))
        return part

    def table(self, name: str) -> DataFrame:
        """A table as a DataFrame, with a column for each field."""
        records = self.tables()[_one_of(name, self.tables(), "table")]
        (kind,) = get_args(get_type_hints(Results)[name])
        return _pandas().DataFrame(list(map(msgspec.structs.astuple, records)), columns=kind.__struct_fields__)

    def samples(self, label: str | None = None, *, event: str | None = None, resample: bool = False) -> DataFrame:
        """An analysis's rows, as `gwaudit samples` writes them. Weighted rows and doubtful columns bring a warning."""
        pandas = _pandas()
        inventory = load_audited(vars(self).get("study"), self, _one_of(event, self.events(), "event"))
        found = analyses_called(inventory, [label] if label else [])
        if len(found) != 1:
            _one_of(label, found or analyses_called(inventory, ()), "label")
        (rows,) = standard_rows(inventory, list(found.values()), resample=resample)
        for caution in cautions(rows):
            warnings.warn(f"{rows.analysis.label}: {caution}", stacklevel=2)
        return pandas.DataFrame(rows.columns)

    def figure(self, name: str | None = None, *parameters: str, event: str | None = None, row: Any = None) -> Figure:
        """A figure of the report by its name; or that of some parameters, or of a record as the app draws it."""
        from gwaudit.analysis.notebook.figures import NAMES, catalogue_plot, plot_of
        from gwaudit.analysis.report.figures.drawing import drawn  # matplotlib is slow to import
        from gwaudit.analysis.report.figures.sheet import encoded, paper_style

        if (name := _one_of(name, NAMES, "figure")) == "catalogue" and not (parameters or row):
            plot = catalogue_plot(self.select(event))
        else:
            event = _one_of(event or getattr(row, "event", None), self.events(), "event")
            load = partial(load_audited, vars(self).get("study"), self, event)
            plot = plot_of(name, self.select(event), parameters, row, load)
        with paper_style():
            figure = drawn(plot)
            figure.draw_without_rendering()  # ticks take their style when they are first drawn
        # Jupyter shows a figure by itself only once pyplot has been used.
        vars(figure)["_repr_png_"] = partial(encoded, figure, "png")
        return figure

    def __repr__(self) -> str:
        return text(self)

    def _repr_html_(self) -> str:
        return html(self)

    def __rich_repr__(self) -> Any:
        yield text(self)


def _one_of(given: str | None, names: Iterable[str], what: str) -> str:
    known = list(names)
    if given in known or (given is None and len(known) == 1):
        return given or known[0]
    problem = f"say which {what}" if given is None else f"no one {what} is called {given!r}"
    raise UsageError(f"{problem}; choose from {listing(known, _MOST_NAMES)}")


def _pandas() -> ModuleType:
    try:
        import pandas
    except ImportError as error:
        raise UsageError("a DataFrame needs pandas: pip install pandas") from error
    module: ModuleType = pandas
    return module
