"""Stage 4: where the individual analyses of an event disagree, pair by pair."""

from collections.abc import Callable
from functools import partial
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.records.audit import Divergence, Finding, Kind
from gwaudit.analysis.records.base import BIN_COUNTS, Cause
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.stages.binned import (
    UNRESOLVED,
    cautioned,
    comparable_marginals,
    histogram,
    is_relative_time,
    joined,
    too_few_rows,
    why_unusable,
)
from gwaudit.analysis.stages.comparability import common_support, prior_differences, why_incomparable
from gwaudit.analysis.stages.doubts import mismatched_priors, suspects
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stages.noise import Floors, Resampler, resampler_of
from gwaudit.analysis.stats.bins import at_each_bin_count, coarsen, is_resolved, shared_edges
from gwaudit.analysis.stats.intervals import circular
from gwaudit.analysis.stats.js import Replicates, js_bits, js_percentiles
from gwaudit.analysis.stats.marginal import Marginal

# Two draws of one prior reach the floor now and then, but not twice the floor.
_PRIORS_DIFFER = 2.0
Pair = tuple[str, str, str, str]


class _Side(Struct, frozen=True):
    """One analysis's posterior or prior."""

    analysis: Analysis
    table: Table
    resampler: Resampler
    # For a posterior, why a parameter is suspect; for a prior, why it is not the posterior's.
    doubts: dict[str, str]


class _Binned(Struct, frozen=True):
    """One side's parameter on the shared bins; dictionaries are by bin count."""

    marginal: Marginal
    masses: dict[int, Floats]
    bootstraps: Replicates
    floors: Floors
    grouped_floors: Floors


def divergence_steps(event: Event, verified: Results) -> list[Callable[[], Results]]:
    """Independent pieces of work, whose results together are the stage's."""
    individuals = event.individuals
    if len(individuals) < 2:
        message = f"comparing needs two individual analyses, and there {'is one' if individuals else 'are none'}"
        finding = Finding(event=event.name, stage="divergence", check="pairs", status="skip", message=message)
        return [partial(Results, findings=[finding])]
    posteriors = [_side(event, each, each.posterior, "posterior", suspects(each, verified)) for each in individuals]
    priors = [
        _side(event, each, each.prior, "prior", mismatched_priors(each, verified)) for each in individuals if each.prior
    ]
    message = "no prior samples, so no prior-against-prior check; only differing ends of priors can be noticed"
    findings = [each.finding("divergence", "prior_check", "skip", message) for each in individuals if not each.prior]
    differences = {
        (first.source, first.label, second.source, second.label): prior_differences(first, second)
        for first, second in combinations(individuals, 2)
    }
    steps = [partial(_compare_parameter, name, posteriors, priors, differences) for name in event.parameters()]
    return [partial(Results, findings=findings), *steps]


def _side(event: Event, analysis: Analysis, table: Table, kind: Kind, doubts: dict[str, str]) -> _Side:
    return _Side(analysis, table, resampler_of(event, analysis, kind, table), doubts)


def _compare_parameter(
    name: str, posteriors: list[_Side], priors: list[_Side], differences: dict[Pair, dict[str, str]]
) -> Results:
    results, of_priors = _compare_sides(name, "posterior", posteriors), _compare_sides(name, "prior", priors)
    by_pair = {(_pair(record), record.bins): record for record in of_priors.divergence}
    results.divergence = [
        _beside_prior(record, by_pair.get((_pair(record), record.bins)), differences[_pair(record)].get(name, ""))
        for record in results.divergence
    ]
    results.extend(of_priors)
    return results


def _pair(record: Divergence) -> Pair:
    return record.source_a, record.label_a, record.source_b, record.label_b


def _beside_prior(record: Divergence, prior: Divergence | None, inferred: str) -> Divergence:
    """Where both priors are stored, their own JS decides whether a difference elsewhere reaches this parameter."""
    if record.js_bits is None:
        return record
    cause = "" if record.priors_differ else inferred
    if prior and prior.js_bits is not None:
        record = replace(record, prior_js_bits=prior.js_bits)
        differ = prior.js_bits > _PRIORS_DIFFER * (prior.grouped_noise_floor or 0)
        cause = f"the priors differ too (JS {prior.js_bits:.3f} bits)" if differ else ""
    return _with_differing_priors(record, cause) if cause else record


def _with_differing_priors(record: Divergence, cause: str) -> Divergence:
    return cautioned(replace(record, priors_differ=True), {Cause.PRIORS_DIFFER: cause})


def _compare_sides(name: str, kind: Kind, sides: list[_Side]) -> Results:
    sides = [side for side in sides if name in side.table]
    if len(sides) < 2:
        return Results()
    marginals, remark = comparable_marginals([side.table for side in sides], name)
    causes = [why_unusable(marginal, side.analysis.label) for side, marginal in zip(sides, marginals, strict=True)]
    relative = [is_relative_time(name, marginal) for marginal in marginals]
    for index, side in enumerate(sides):
        if kind == "prior" and name in side.doubts:
            causes[index] = f"withheld, since the stored prior of {side.analysis.label} is not its posterior's"
        if relative[index] and not all(relative):
            causes[index] = f"{side.analysis.label} counts time from the trigger, not from GPS zero"

    results, binned = Results(), {}
    usable = [index for index, cause in enumerate(causes) if not cause]
    if len(usable) > 1:
        edges = shared_edges(marginals[index] for index in usable)
        for index in usable:
            binned[index] = _bin(sides[index], name, marginals[index], edges)
            results.histograms.append(
                histogram(sides[index].analysis, name, kind, "divergence", marginals[index], edges)
            )
    for a, b in combinations(range(len(sides)), 2):
        blank, doubt = _blank(name, kind, sides[a], sides[b]), joined(*(sides[i].doubts.get(name, "") for i in (a, b)))
        if cause := why_incomparable(sides[a].analysis, sides[b].analysis, name) or joined(causes[a], causes[b]):
            results.divergence += [replace(blank, bins=bins, message=joined(cause, doubt)) for bins in BIN_COUNTS]
            continue
        blank = replace(_with_shift(blank, marginals[a], marginals[b]), message=remark)
        intervals = js_percentiles(binned[a].bootstraps, binned[b].bootstraps, 0.05, 0.95)
        records = [
            _at_bins(replace(blank, bins=bins), binned[a], binned[b], intervals[bins], doubt) for bins in BIN_COUNTS
        ]
        pair = {sides[index].analysis: marginals[index] for index in (a, b)}
        results.divergence += _with_common_support(records, pair) if kind == "posterior" else records
    return results


def _bin(side: _Side, name: str, marginal: Marginal, edges: Floats) -> _Binned:
    return _Binned(
        marginal,
        at_each_bin_count(marginal.masses(edges)),
        Replicates(side.resampler.bootstrap(name, marginal, edges)),
        *side.resampler.floors(name, marginal, edges),
    )


def _blank(name: str, kind: Kind, first: _Side, second: _Side) -> Divergence:
    return Divergence(
        **first.analysis.paired_with(second.analysis),
        parameter=name,
        kind=kind,
        bins=0,
        derived=first.table.is_derived(name) or second.table.is_derived(name),
        status="skip",
    )


def _with_shift(record: Divergence, first: Marginal, second: Marginal) -> Divergence:
    parameter = describe(record.parameter)
    if parameter and parameter.period:  # the short way round; a width on a circle has no simple meaning
        period = parameter.period
        shift = circular(second, period).median - circular(first, period).median
        return replace(record, median_shift=(shift + period / 2) % period - period / 2)
    shift = second.quantiles(0.5)[0] - first.quantiles(0.5)[0]
    width = (first.standard_deviation + second.standard_deviation) / 2
    return replace(record, median_shift=shift, shift_in_sigma=shift / width if width else None)


def _at_bins(blank: Divergence, first: _Binned, second: _Binned, interval: list[float], doubt: str) -> Divergence:
    bins, parameter = blank.bins, describe(blank.parameter)
    bits = js_bits(first.masses[bins], second.masses[bins])
    lower, upper = interval
    floor = max(first.floors[bins], second.floors[bins])
    grouped_floor = max(first.grouped_floors[bins], second.grouped_floors[bins], floor)
    resolved = is_resolved(first.masses[bins]) and is_resolved(second.masses[bins])
    cautions = {
        Cause.INHERITED: doubt,
        Cause.UNRESOLVED: "" if resolved else UNRESOLVED.format(f"a {blank.kind}"),
        Cause.FEW_ROWS: joined(
            too_few_rows(first.marginal, bins, blank.label_a), too_few_rows(second.marginal, bins, blank.label_b)
        ),
    }
    convention = "depends on each model's conventions" if parameter and parameter.conventional else ""
    measured = replace(
        blank,
        js_bits=bits,
        mc_lower=lower,
        mc_upper=upper,
        noise_floor=floor,
        grouped_noise_floor=grouped_floor,
        above_noise_floor=bits > grouped_floor,
        resolved=resolved,
    )
    return cautioned(measured, cautions, convention)


def _with_common_support(records: list[Divergence], pair: dict[Analysis, Marginal]) -> list[Divergence]:
    common = common_support(records[0].parameter, pair)
    if common is None:
        return records
    records = [_with_differing_priors(record, common.cause) for record in records]
    if common.marginals is None:
        return records
    edges = shared_edges(common.marginals)
    first, second = (marginal.masses(edges) for marginal in common.marginals)
    return [
        replace(
            record,
            common_support_js_bits=js_bits(coarsen(first, record.bins), coarsen(second, record.bins)),
            common_support_low=common.low,
            common_support_high=common.high,
        )
        for record in records
    ]
