"""An analysis's rows as they leave gwaudit: under standard names, with derived columns, cuts and weights applied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.sources.weights import WEIGHTED_MARK, WEIGHTS, is_weight_like
from gwaudit.analysis.stages.doubts import suspects
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stages.preflight import Inventory
from gwaudit.analysis.stages.verify import check_analysis


@dataclass(frozen=True)
class Rows:
    """`in_doubt` are the columns that failed verification or rest on one that did."""

    analysis: Analysis
    columns: dict[str, Floats]
    in_doubt: tuple[str, ...]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def weights(self) -> Floats | None:
        return self.columns.get(WEIGHTS)


def standard_rows(inventory: Inventory, analyses: Sequence[Analysis], *, resample: bool = False) -> Iterator[Rows]:
    """Rows of no weight are left out, and so are weights that are all equal."""
    event = inventory.event
    for analysis in analyses:
        table = analysis.posterior
        kept, weights = table.weighted_rows, table.weights
        if weights is not None and (resample or not np.ptp(weights[kept])):
            # Rejection sampling, with P(keep) = w / max w, repeats no row.
            kept, weights = event.random(analysis, "", "rows").random(table.rows) < weights / weights.max(), None
        columns = {name: table[name][kept] for name in _column_names(event, analysis)}
        if weights is not None:
            columns |= {WEIGHTS: weights[kept], WEIGHTED_MARK: np.ones(np.count_nonzero(kept))}
        yield Rows(analysis, columns, _in_doubt(inventory, analysis))


def _column_names(event: Event, analysis: Analysis) -> list[str]:
    """A weight-like column that was not applied stays behind, since the next reader might apply it."""
    table = analysis.posterior
    physical = [name for name in event.parameters(analysis) if name in table.stored or np.isfinite(table[name]).any()]
    others = [name for name in table.stored if not describe(name) and not is_weight_like(name)]
    return physical if event.study.parameters else physical + others


def _in_doubt(inventory: Inventory, analysis: Analysis) -> tuple[str, ...]:
    """The checks are of the rows as stored."""
    whole = inventory.as_stored or inventory.event
    stored = next(each for each in whole.analyses if each.identity == analysis.identity)
    doubted = suspects(analysis, check_analysis(whole, stored)).keys() & inventory.event.parameters(analysis)
    return tuple(name for name in sorted(doubted) if len(analysis.posterior.marginal(name)))
