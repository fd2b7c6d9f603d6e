"""Whether a parameter means the same in two analyses, and whether their priors allow the same values."""

from dataclasses import dataclass

from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.stages.binned import why_unusable
from gwaudit.analysis.stages.checks.support import support
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stats.marginal import Marginal

_NOTABLE_SHARE = 0.01


@dataclass(frozen=True)
class CommonSupport:
    """The range that both priors allow, each posterior cut to it, and a sentence on who ends where."""

    low: float
    high: float
    marginals: tuple[Marginal, Marginal] | None
    cause: str


def why_incomparable(first: Analysis, second: Analysis, name: str) -> str:
    """Empty if the two may be compared."""
    if first.is_another_merger(second):
        return "their GPS times show different mergers"
    parameter = describe(name)
    frequencies = first.stored.reference_frequency, second.stored.reference_frequency
    # chi_eff is the one spin direction that precession conserves.
    if parameter and parameter.epoch == "" and name != "chi_eff" and all(frequencies) and len(set(frequencies)) > 1:
        return "defined at different reference frequencies ({:g} and {:g} Hz)".format(*frequencies)
    return ""


def common_support(name: str, marginals: dict[Analysis, Marginal]) -> CommonSupport | None:
    """None unless one of two posteriors reaches well past where the other's prior ends."""
    parameter = describe(name)
    if not parameter or parameter.conventional or parameter.period:
        return None
    bounds = {analysis: support(analysis, name) for analysis in marginals}
    first, second = marginals
    for narrow, wide in ((first, second), (second, first)):
        if (share := bounds[narrow].share_outside(marginals[wide])) > _NOTABLE_SHARE:
            low = max(min(each.low for each in marginals.values()), *(each.low for each in bounds.values()))
            high = min(max(each.high for each in marginals.values()), *(each.high for each in bounds.values()))
            end = bounds[narrow].high if marginals[wide].high > bounds[narrow].high else bounds[narrow].low
            cause = f"the priors differ: {narrow.label} ends at {end:.3g}, and {share:.0%} of {wide.label} lies beyond"
            cut = marginals[first].within(low, high), marginals[second].within(low, high)
            return CommonSupport(low, high, None if any(why_unusable(each, name) for each in cut) else cut, cause)
    return None
