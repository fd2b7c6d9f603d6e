"""Stage 2: is each analysis consistent with itself, with what it declares and with what was printed?"""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

from gwaudit.analysis.execution.forks import side_by_side
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.stages import tolerances
from gwaudit.analysis.stages.checks.cosmology import check_cosmology
from gwaudit.analysis.stages.checks.mixtures import check_mixtures
from gwaudit.analysis.stages.checks.physics.laws import check_physics
from gwaudit.analysis.stages.checks.prior_samples import check_prior_samples
from gwaudit.analysis.stages.checks.priors import check_priors
from gwaudit.analysis.stages.checks.ranges import check_ranges
from gwaudit.analysis.stages.checks.strays import check_strays
from gwaudit.analysis.stages.checks.support import check_edges
from gwaudit.analysis.stages.doubts import faulty_columns, suspects
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stages.identities import check_identities
from gwaudit.analysis.stages.published import check_published
from gwaudit.analysis.stages.sky import fit_sky, locate
from gwaudit.analysis.stages.summaries import doubted, missing_headline_tilt, summarise


def verify(
    event: Event, selected: Event, processes: int = 1, meanwhile: Callable[[], object] = lambda: None
) -> Results:
    """The checks are of the rows as stored, and the summaries of those that the study selects.

    This process does `meanwhile` and the summaries, since the later stages use what those leave in it.
    """

    def here() -> Results:
        meanwhile()
        return summarise(selected)

    steps: list[Callable[[], Any]] = [
        here,
        *(partial(check_analysis, event, analysis) for analysis in event.analyses),
        *(partial(fit_sky, selected, analysis) for analysis in selected.analyses),
        lambda: Results(findings=list(check_mixtures(event))),
        partial(check_published, event),
    ]
    results, fitted = Results(), []
    for _, done in sorted(side_by_side(steps, processes), key=itemgetter(0)):
        results.extend(done) if isinstance(done, Results) else fitted.append(done)
    doubts = {analysis: suspects(analysis, results) for analysis in selected.analyses}
    by_name = {(analysis.source, analysis.label): causes for analysis, causes in doubts.items()}
    results.summaries = [
        *(row for analysis in selected.analyses for row in missing_headline_tilt(selected, analysis)),
        *(doubted(row, by_name[row.source, row.label].get(row.parameter, "")) for row in results.summaries),
    ]
    results.extend(locate(selected, dict(zip(selected.analyses, fitted, strict=True)), doubts))
    results.summaries.sort(key=lambda summary: (summary.source, summary.label, summary.parameter))
    return results


def check_analysis(event: Event, analysis: Analysis) -> Results:
    results = Results()
    for check in (check_ranges, check_cosmology, check_priors, check_prior_samples, check_edges, check_strays):
        results.findings += check(analysis)
    results.identities += check_identities(analysis)
    if results.identities:
        message = f"identities are judged by version {tolerances.VERSION} of the tolerances"
        results.findings.append(analysis.finding("verify", "identities", "pass", message))
    else:
        message = "no stored column follows from the others, so there is no identity to check"
        results.findings.append(analysis.finding("verify", "identities", "skip", message))
    results.findings += check_physics(event, analysis, faulty_columns(analysis, results))
    return results
