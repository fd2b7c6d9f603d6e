"""Whether an event's analyses differ, by how much, and how much of it their priors explain."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from itertools import combinations

from msgspec.structs import replace

from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.priors.joint import PARTS, part_of
from gwaudit.analysis.priors.wording import describe_form, describe_range
from gwaudit.analysis.records.base import Cause
from gwaudit.analysis.records.comparison import Difference, JointDifference, PriorComparison
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.stages.binned import cautioned, comparable_marginals, joined, why_not_alike
from gwaudit.analysis.stages.common_prior import CommonPart, Factors, TwoAnalyses, common_part, effective_rows, together
from gwaudit.analysis.stages.comparability import why_incomparable, why_unlike_spins
from gwaudit.analysis.stages.doubts import suspects
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stages.independence import blocks_of
from gwaudit.analysis.stages.within import check_within
from gwaudit.analysis.stats.differences import (
    BlockedMarginal,
    Separation,
    copula,
    joint_separation,
    marginal_bits,
    marginal_separation,
    threshold,
)
from gwaudit.analysis.stats.marginal import Marginal

# Shares of an event's 5% of false alarms. What is left covers the bootstrap's own error with few effective rows.
_MARGINAL_ALARMS, _JOINT_ALARMS = 0.025, 0.008
_FEWEST_ROWS = 20
_FEWEST_COMMON_ROWS = 50
_MOST_OF_IT = 0.5
# Each stands for the first of its names that both analyses have.
_JOINT_PARAMETERS = (
    *((name, f"{name}_source") for name in ("chirp_mass", "mass_1", "mass_2")),
    *(("mass_ratio",), ("chi_eff",), ("chi_p",), ("a_1",), ("a_2",), ("tilt_1", "spin_1z"), ("tilt_2", "spin_2z")),
    *(("luminosity_distance",), ("theta_jn", "iota"), ("ra",), ("dec",), ("lambda_tilde",)),
)


def differences(event: Event, verified: Results) -> Results:
    results = Results()
    for step in difference_steps(event, verified):
        results.extend(step())
    return results


def difference_steps(event: Event, verified: Results) -> list[Callable[[], Results]]:
    """Every parameter is tested whatever the study asks to see, so that no answer depends on that choice."""
    comparison = _Comparison(event, verified)
    return [partial(_marginal, event, comparison), partial(_joint, event, comparison)]


def _joint(event: Event, comparison: _Comparison) -> Results:
    shown = set(event.parameters())
    return Results(joint_differences=[row for row in comparison.joint() if {row.parameter_x, row.parameter_y} <= shown])


def _marginal(event: Event, comparison: _Comparison) -> Results:
    measured = [row for name in event.every_parameter for row in comparison.measure(name)]
    limit = threshold((found for _, _, found in measured if found), _MARGINAL_ALARMS)
    results, shown = Results(), set(event.parameters())
    for pair in comparison.pairs:
        rows = [
            replace(row, differs=found.score > limit) if found else row for of, row, found in measured if of == pair
        ]
        results.extend(comparison.explain(pair, rows, limit))
    results.differences = [row for row in results.differences if row.parameter in shown]
    if event.study.within is not None:
        check_within(event, results, event.study.within)
    return results


class _Comparison:
    def __init__(self, event: Event, verified: Results) -> None:
        self.analyses = event.individuals
        self.pairs: list[TwoAnalyses] = list(combinations(self.analyses, 2))
        self._blocks = {analysis: blocks_of(event, analysis) for analysis in self.analyses}
        self._doubts = {analysis: suspects(analysis, verified) for analysis in self.analyses}
        self._on_common_prior: dict[tuple[TwoAnalyses, str], Separation] = {}

    @cached_property
    def _parts(self) -> dict[TwoAnalyses, list[CommonPart]]:
        return {pair: [common_part(pair, part) for part in PARTS] for pair in self.pairs}

    @cached_property
    def _common(self) -> dict[TwoAnalyses, Factors | None]:
        return {pair: self._usable(pair, together(parts)) for pair, parts in self._parts.items()}

    @cached_property
    def _testable(self) -> dict[TwoAnalyses, dict[str, Factors]]:
        return {
            pair: {part.part: factors for part in parts if (factors := self._usable(pair, part.factors))}
            for pair, parts in self._parts.items()
        }

    def _sides(self, name: str) -> dict[Analysis, BlockedMarginal]:
        having = [analysis for analysis in self.analyses if name in analysis.posterior]
        marginals = comparable_marginals([analysis.posterior for analysis in having], name)[0]
        return {
            each: BlockedMarginal(marginal, self._blocks[each])
            for each, marginal in zip(having, marginals, strict=True)
        }

    @staticmethod
    def _usable(pair: TwoAnalyses, factors: Factors | None) -> Factors | None:
        return factors if factors and min(effective_rows(pair, factors)) >= _FEWEST_COMMON_ROWS else None

    def measure(self, name: str) -> Iterator[tuple[TwoAnalyses, Difference, Separation | None]]:
        sides = self._sides(name) if self.pairs else {}
        for pair in self.pairs:
            if not all(analysis in sides for analysis in pair):
                continue
            first, second = (sides[analysis] for analysis in pair)
            blank = Difference(**pair[0].paired_with(pair[1]), parameter=name, status="skip")
            if cause := _why_not(pair, name, sides):
                yield pair, replace(blank, message=cause), None
            else:
                if (factors := self._common[pair]) and (both := _reweighted(first, second, factors)):
                    self._on_common_prior[pair, name] = marginal_separation(*both)
                found, shift = marginal_separation(first, second), _shift(name, first.marginal, second.marginal)
                row = replace(
                    blank, js_bits=found.bits, lower_bits=found.lower, upper_bits=found.upper, shift_sigma=shift
                )
                doubt = joined(*(self._doubts[analysis].get(name, "") for analysis in pair))
                remark = "depends on each model's conventions" if _is_conventional(name) else ""
                yield pair, cautioned(row, {Cause.INHERITED: doubt}, remark), found

    def explain(self, pair: TwoAnalyses, rows: list[Difference], limit: float) -> Results:
        """Each difference again on the common prior, and under each part of that alone."""
        measured = {part_of(row.parameter) for row in rows if row.js_bits is not None}
        parts = [part for part in self._parts[pair] if part.part in measured or part.factors]
        explained, alone = [], {}
        for row in rows:
            if common := self._on_common_prior.get((pair, row.parameter)):
                row = replace(row, common_prior_js_bits=common.bits, common_prior_differs=common.score > limit)
                row = replace(row, common_prior_lower_bits=common.lower, common_prior_upper_bits=common.upper)
            elif parts and all(part.state == "same" for part in parts):
                row = replace(row, common_prior_js_bits=row.js_bits, common_prior_differs=row.differs)
            if row.differs and row.js_bits and not _is_conventional(row.parameter):
                alone[row], causes = self._under_each(pair, row.parameter, row.js_bits)
                if best := min(causes, key=alone[row].__getitem__, default=""):
                    row = replace(row, explained_by=best, js_bits_without_cause=alone[row][best])
            explained.append(row)
        return Results(differences=explained, prior_comparisons=[_prior_row(pair, part, alone) for part in parts])

    def _under_each(self, pair: TwoAnalyses, name: str, whole: float) -> tuple[dict[str, float], list[str]]:
        """The bits that are left with each part made common, and the parts that remove most of the `whole`."""
        tested = self._testable[pair]
        common = self._on_common_prior.get((pair, name)) if len(tested) == 1 else None
        sides = self._sides(name) if tested else {}
        left, causes = {}, []
        for part, factors in tested.items():
            if both := _reweighted(sides[pair[0]], sides[pair[1]], factors):
                left[part] = common.bits if common else marginal_bits(*both)
                # With few rows left, a small estimate may be only noise.
                if left[part] < _MOST_OF_IT * whole and (common or marginal_separation(*both)).upper < whole:
                    causes.append(part)
        return left, causes

    def joint(self) -> list[JointDifference]:
        sides = cache(self._sides)

        def is_comparable(pair: TwoAnalyses, name: str) -> bool:
            return sides(name).keys() >= set(pair) and not _why_not(pair, name, sides(name))

        def chosen_for(pair: TwoAnalyses) -> list[str]:
            firsts = (next(filter(partial(is_comparable, pair), names), "") for names in _JOINT_PARAMETERS)
            return list(filter(None, firsts))

        chosen = {pair: chosen_for(pair) for pair in self.pairs}
        found = []
        for x, y in dict.fromkeys(both for names in chosen.values() for both in combinations(names, 2)):
            pairs = [pair for pair in self.pairs if x in chosen[pair] and y in chosen[pair]]
            copulas = {
                each: copula(sides(x)[each], sides(y)[each]) for each in {each for pair in pairs for each in pair}
            }
            for pair in pairs:
                if (a := copulas[pair[0]]) and (b := copulas[pair[1]]):
                    found.append((pair, x, y, a.correlation, b.correlation, joint_separation(a, b)))
        limit = threshold((each[-1] for each in found), _JOINT_ALARMS)
        return [
            JointDifference(
                **pair[0].paired_with(pair[1]),
                status="pass",
                parameter_x=x,
                parameter_y=y,
                js_bits=joint.bits,
                differs=joint.score > limit,
                correlation_a=a,
                correlation_b=b,
            )
            for pair, x, y, a, b, joint in found
        ]


def _why_not(pair: TwoAnalyses, name: str, sides: dict[Analysis, BlockedMarginal]) -> str:
    """Empty if the two can be compared in this parameter."""
    few = min(sides[each].rows for each in pair) < _FEWEST_ROWS
    return (
        why_incomparable(*pair, name)
        or why_unlike_spins(*pair, name)
        or why_not_alike(name, [(each.label, sides[each].marginal) for each in pair])
        or (f"comparing needs {_FEWEST_ROWS} effective rows in each" if few else "")
    )


def _is_conventional(name: str) -> bool:
    return bool((parameter := describe(name)) and parameter.conventional)


def _reweighted(
    first: BlockedMarginal, second: BlockedMarginal, factors: Factors
) -> tuple[BlockedMarginal, BlockedMarginal] | None:
    a, b = first.reweighted(factors[0]), second.reweighted(factors[1])
    return (a, b) if a and b else None


def _shift(name: str, first: Marginal, second: Marginal) -> float | None:
    """A width on a circle has no simple meaning, so periodic angles have none."""
    width = (first.without_strays().standard_deviation + second.without_strays().standard_deviation) / 2
    periodic = (parameter := describe(name)) and parameter.period
    return None if periodic or not width else (second.quantiles(0.5)[0] - first.quantiles(0.5)[0]) / width


def _prior_row(pair: TwoAnalyses, part: CommonPart, alone: dict[Difference, dict[str, float]]) -> PriorComparison:
    (form_a, form_b), (range_a, range_b) = (
        [say(each, part.part) for each in part.priors] for say in (describe_form, describe_range)
    )
    row = PriorComparison(
        **pair[0].paired_with(pair[1]),
        status="pass",
        part=part.part,
        state=part.state,
        form_a=form_a,
        form_b=form_b,
        range_a=range_a,
        range_b=range_b,
    )
    if part.factors is None:
        return replace(row, message="no reweighting leads from one to the other") if part.state == "differs" else row
    rows_a, rows_b = effective_rows(pair, part.factors)
    row = replace(row, effective_rows_a=rows_a, effective_rows_b=rows_b)
    if (fewest := min(rows_a, rows_b)) < _FEWEST_COMMON_ROWS:
        return replace(row, message=f"a common prior leaves only {fewest:.0f} effective rows, too few to test it")
    left = {each: under[part.part] for each, under in alone.items() if part.part in under and part_of(each.parameter)}
    if (most := max(left, key=lambda each: (each.js_bits or 0) - left[each], default=None)) is None:
        return replace(row, tested=True)
    return replace(row, tested=True, parameter=most.parameter, js_bits=most.js_bits, common_prior_js_bits=left[most])
