"""Whether a parameter means the same in two analyses, and whether their priors allow the same values."""

from msgspec import Struct

from gwaudit.analysis.parameters.catalogue import PARAMETERS, describe
from gwaudit.analysis.priors.distribution import CONSTRAINT
from gwaudit.analysis.stages.binned import why_unusable
from gwaudit.analysis.stages.checks.priors import distance_prior
from gwaudit.analysis.stages.checks.support import CUT_ENDS, declared_prior, support
from gwaudit.analysis.stages.doubts import spread_through_prior
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stats.marginal import Marginal

_NOTABLE_SHARE = 0.01


class CommonSupport(Struct, frozen=True):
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
    if parameter and parameter.group in ("tilt_1", "tilt_2") and (first.is_aligned or second.is_aligned):
        return "with aligned spins a tilt is 0 or pi, and gives only the sign of the aligned component"
    frequencies = first.stored.reference_frequency, second.stored.reference_frequency
    # chi_eff is the one spin direction that precession conserves.
    precesses = (
        parameter and parameter.epoch == "" and name != "chi_eff" and not (first.is_aligned and second.is_aligned)
    )
    if precesses and all(frequencies) and len(set(frequencies)) > 1:
        return "defined at different reference frequencies ({:g} and {:g} Hz)".format(*frequencies)
    return ""


def why_unlike_spins(first: Analysis, second: Analysis, name: str) -> str:
    """Such a difference is one of definition, and would be read as one of data."""
    if name in ("a_1", "a_2") and first.is_aligned != second.is_aligned:
        return f"an aligned spin's magnitude is only that of its aligned component: compare spin_{name[-1]}z"
    return ""


def prior_differences(first: Analysis, second: Analysis) -> dict[str, str]:
    """By parameter, why its prior differs between the two: in a declared shape, an end, or a parameter behind it."""
    faults = []
    for name, parameter in PARAMETERS.items():
        if name not in first.posterior or name not in second.posterior or parameter.conventional:
            continue
        shapes = _declared_shape(first, name), _declared_shape(second, name)
        if all(shapes) and shapes[0] != shapes[1]:
            faults.append(({name}, f"the priors of {name} differ: {shapes[0]} against {shapes[1]}"))
        elif name in CUT_ENDS or any(shapes):
            common = common_support(name, {each: each.posterior.marginal(name) for each in (first, second)})
            faults += [({name}, common.cause)] if common else []
    return spread_through_prior(second, faults) | spread_through_prior(first, faults)


def _declared_shape(analysis: Analysis, name: str) -> str:
    """Such as `PowerLaw(alpha=2)`; empty if none is declared. Bounds matter only where a posterior reaches them."""
    if name == "luminosity_distance" and not analysis.is_selected and (shape := distance_prior(analysis)):
        return shape
    declared = analysis.known_prior.factors.get(name) if analysis.is_selected else declared_prior(analysis, name)
    return str(declared) if declared and declared.kind != CONSTRAINT else ""


def common_support(name: str, marginals: dict[Analysis, Marginal]) -> CommonSupport | None:
    """None unless one of two posteriors reaches well past where the other's prior ends."""
    parameter = describe(name)
    if not parameter or parameter.conventional or parameter.period or not all(map(len, marginals.values())):
        return None
    bounds = {analysis: support(analysis, name) for analysis in marginals}
    first, second = marginals
    for narrow, wide in ((first, second), (second, first)):
        if (share := bounds[narrow].share_outside(marginals[wide])) > _NOTABLE_SHARE:
            low = max(min(each.low for each in marginals.values()), *(each.low for each in bounds.values()))
            high = min(max(each.high for each in marginals.values()), *(each.high for each in bounds.values()))
            end = bounds[narrow].high if marginals[wide].high > bounds[narrow].high else bounds[narrow].low
            cause = f"the priors of {name} differ: {narrow.label} ends at {end:.3g}"
            cause += f", and {share:.0%} of {wide.label} lies beyond"
            cut = marginals[first].within(low, high), marginals[second].within(low, high)
            return CommonSupport(low, high, None if any(why_unusable(each, name) for each in cut) else cut, cause)
    return None
