"""Prior samples held to the same standard as the posterior. A fault in them withholds information gain."""

from collections.abc import Iterator
from dataclasses import replace

from gwaudit.analysis.records.audit import Finding
from gwaudit.analysis.stages.checks.priors import MISMATCH, check_declared_bounds
from gwaudit.analysis.stages.checks.ranges import check_ranges, columns_of
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stages.identities import check_identities


def check_prior_samples(analysis: Analysis) -> Iterator[Finding]:
    if analysis.prior is None:
        return
    prior = replace(analysis, posterior=analysis.prior, prior=None)
    faults = [(columns_of(prior, each), each.message) for each in check_ranges(prior) if each.status == "fail"]
    faults += [(set(each.columns), each.message) for each in check_identities(prior) if each.status == "fail"]
    faults += [({each.parameter}, each.message) for each in check_declared_bounds(prior) if each.status == "warn"]
    causes = {name: cause for columns, cause in reversed(faults) for name in columns}
    for name, cause in sorted(causes.items()):
        yield analysis.finding("verify", MISMATCH, "warn", f"in the prior samples, {cause}", name)
    if not causes:
        yield analysis.finding(
            "verify", "prior_samples", "pass", "the prior samples meet the same checks as the posterior"
        )
