"""What verification means for the later stages: which parameters are in doubt, and why."""

from gwaudit.analysis.parameters.catalogue import PARAMETERS
from gwaudit.analysis.records.audit import Finding, Identity
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.stages.checks.priors import MISMATCH, OUT_OF_BOUNDS
from gwaudit.analysis.stages.event import Analysis

# Everything whose prior changes with the distance prior.
_DISTANCE_DEPENDENT = {
    name
    for name, parameter in PARAMETERS.items()
    if parameter.family == "distance" or parameter.frame == "source" or parameter.group == "radiated_energy"
}


def _about(analysis: Analysis, record: Finding | Identity) -> bool:
    return (record.source, record.label) == (analysis.source, analysis.label)


def _spread(analysis: Analysis, faults: list[tuple[set[str], str]]) -> dict[str, str]:
    """Each fault's cause for its columns and all that follow from them; a column's own fault comes first."""
    causes: dict[str, str] = {}
    for columns, cause in faults:
        causes = dict.fromkeys(columns, cause) | causes
    for columns, cause in faults:
        causes = dict.fromkeys(analysis.posterior.downstream(columns), cause) | causes
    return causes


def suspects(analysis: Analysis, verified: Results) -> dict[str, str]:
    """Parameters that a failed identity, ordering or range touches."""
    faults = [
        (set(identity.columns), f"{analysis.label} failed verification: {identity.message}")
        for identity in verified.identities
        if identity.status == "fail" and _about(analysis, identity)
    ]
    for finding in verified.findings:
        if finding.status == "fail" and finding.check in ("ordering", "range") and _about(analysis, finding):
            columns = {finding.parameter, *analysis.posterior.roots(finding.parameter)}
            if finding.check == "ordering":
                columns.add(finding.parameter.replace("_1", "_2"))
            faults.append((columns, f"{analysis.label} failed verification: {finding.message}"))
    return _spread(analysis, faults)


def mismatched_priors(analysis: Analysis, verified: Results) -> dict[str, str]:
    """Parameters whose stored prior is not the one that the posterior was drawn under."""
    mismatches = [
        finding
        for finding in verified.findings
        if finding.status == "warn" and finding.check in (MISMATCH, OUT_OF_BOUNDS) and _about(analysis, finding)
    ]
    intrinsic = [({each.parameter}, each.message) for each in mismatches if each.parameter not in _DISTANCE_DEPENDENT]
    causes = _spread(analysis, intrinsic)
    for finding in mismatches:
        if finding.parameter in _DISTANCE_DEPENDENT:
            causes |= dict.fromkeys(_DISTANCE_DEPENDENT, finding.message)
    return causes
