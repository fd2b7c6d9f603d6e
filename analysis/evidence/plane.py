"""The evidence over the (q, chi_eff) plane, as strips of fixed q that are refined from coarse to fine.

The first strips search on their own. Each later one lies between two finished strips, starts from their proposals,
and is added only where the ridge moves too far between them to interpolate.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.priors import Prior, Range
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.results import NOT_CONVERGED, EvidenceMap
from gwaudit.analysis.evidence.space import chirp_mass_span
from gwaudit.analysis.evidence.strip import RELEVANT_DEPTH, Strip, StripTask, run_strip

Mapper = Callable[[Callable[[StripTask], Strip], Sequence[StripTask]], Iterable[Strip]]

_SLOTS = 128  # strips sit on this many even steps in ln q
_FIRST_GAP = 32
_WIDEST_STEP = 0.2  # in ln q
_LARGEST_SHIFT = 0.6  # of the ridge between strips, in its own widths; interpolating then loses at most 0.05 in ln Z
_FAULT_DEPTH = 3.0  # in ln Z below the best; a deeper strip's pressed edges cannot move the map's posterior
_THINNEST_PRIOR = 0.05  # of the widest range of ln chirp mass
_FEWEST_COLUMNS, _MOST_COLUMNS = 41, 401


@dataclass(frozen=True)
class _Plan:
    problem: Problem
    mass_ratio: Range
    chi_eff: Range
    seed: int
    target_error: float

    def task(self, slot: int, neighbours: Sequence[Strip], best: float) -> StripTask:
        mass_ratio = float(np.geomspace(*self.mass_ratio, _SLOTS + 1)[slot])
        chirp_mass = chirp_mass_span(self.problem.prior, self.mass_ratio)
        settings = (self.chi_eff, chirp_mass, (self.seed, slot), self.target_error)
        hints = tuple(strip.proposal for strip in neighbours)
        return StripTask(f"strip-{slot:03d}", self.problem, mass_ratio, *settings, hints, best)

    def peak(self, strip: Strip) -> float:
        return float(strip.profile.at(np.linspace(*self.chi_eff, _MOST_COLUMNS))[0].max())

    def needs_splitting(self, left: Strip, right: Strip, best: float) -> bool:
        if np.log(right.mass_ratio / left.mass_ratio) > _WIDEST_STEP:
            return True
        peaks = self.peak(left), self.peak(right)
        centres, widths = zip(left.profile.ridge(self.chi_eff), right.profile.ridge(self.chi_eff), strict=True)
        moves = abs(centres[0] - centres[1]) > _LARGEST_SHIFT * np.mean(widths) or abs(peaks[0] - peaks[1]) > 1
        return bool(moves and max(peaks) > best - RELEVANT_DEPTH)


def evidence_map(
    problem: Problem,
    mass_ratio: Range,
    chi_eff: Range,
    seed: int,
    mapper: Mapper = map,
    on_update: Callable[[EvidenceMap], None] | None = None,
    target_error: float = 0.1,
) -> EvidenceMap:
    """The map over the part of the ranges that the prior allows. `target_error` is for cells on the ridge.

    `mapper` must return strips in the order of its tasks. The result does not depend on how it runs them.
    """
    plan = _Plan(problem, *allowed_ranges(problem.prior, mass_ratio, chi_eff), seed, target_error)
    strips: dict[int, Strip] = {}
    tasks = {slot: plan.task(slot, (), -np.inf) for slot in range(0, _SLOTS + 1, _FIRST_GAP)}
    while tasks:
        expected = max(len(strips) + len(tasks) + 4, 2 * np.log(plan.mass_ratio[1] / plan.mass_ratio[0]) / _WIDEST_STEP)
        for slot, strip in zip(tasks, mapper(run_strip, list(tasks.values())), strict=True):
            strips[slot] = strip
            if on_update:
                on_update(_assemble(plan, strips, len(strips) / max(expected, 32)))
        best = max(plan.peak(strip) for strip in strips.values())
        tasks = {
            (left + right) // 2: plan.task((left + right) // 2, (strips[left], strips[right]), best)
            for left, right in pairwise(sorted(strips))
            if right - left > 1
            and (right - left == _FIRST_GAP or plan.needs_splitting(strips[left], strips[right], best))
        }
    return _assemble(plan, strips, 1.0)


def allowed_ranges(prior: Prior, mass_ratio: Range, chi_eff: Range) -> tuple[Range, Range]:
    """The ranges cut down to what the prior allows, or a refusal if nothing is left."""
    if not (0 < mass_ratio[0] < mass_ratio[1] <= 1 and -1 <= chi_eff[0] < chi_eff[1] <= 1):
        raise UsageError("a map needs 0 < low < high <= 1 in mass_ratio and -1 <= low < high <= 1 in chi_eff")
    candidates = np.geomspace(*mass_ratio, 2001)
    lightest, heaviest = prior.chirp_mass_range(candidates)
    # Where the bounds on the masses pinch the prior to a sliver, a strip finds nothing to sample.
    widths = np.log(heaviest / lightest) * (prior.density(candidates, 0.0) > 0)
    allowed = candidates[widths > max(_THINNEST_PRIOR * widths.max(), 0)]
    limit = prior.spin_magnitude * 0.999
    spins = max(chi_eff[0], -limit), min(chi_eff[1], limit)
    if len(allowed) < 2 or spins[0] >= spins[1]:
        raise UsageError("the prior forbids the whole of the map's range")
    return (float(allowed[0]), float(allowed[-1])), spins


def _assemble(plan: _Plan, by_slot: dict[int, Strip], fraction_done: float) -> EvidenceMap:
    strips = [by_slot[slot] for slot in sorted(by_slot)]
    depths = np.array([-plan.peak(strip) for strip in strips])
    depths -= depths.min()
    mass_ratio = np.array([strip.mass_ratio for strip in strips])
    chi_eff = _columns(
        plan.chi_eff, [strip for strip, depth in zip(strips, depths, strict=True) if depth < RELEVANT_DEPTH]
    )
    ln_evidence, error = np.array([strip.profile.at(chi_eff) for strip in strips]).transpose(1, 0, 2)
    density = np.exp(ln_evidence - ln_evidence.max()) * plan.problem.prior.density(mass_ratio[:, None], chi_eff)
    by_strip = np.trapezoid(density, chi_eff)
    weighty = (depths < _FAULT_DEPTH) & (by_strip > by_strip.max() * np.exp(-_FAULT_DEPTH))
    flags = {
        code: f"at mass ratio {strips[index].mass_ratio:.3g}, {message}"
        for index in np.argsort(-depths)
        for code, message in strips[index].flags.items()
        if (depths[index] < RELEVANT_DEPTH if code == NOT_CONVERGED else weighty[index])
    }
    return EvidenceMap(
        mass_ratio=mass_ratio,
        chi_eff=chi_eff,
        ln_evidence=ln_evidence,
        ln_evidence_error=np.hypot(error, [[strip.closure_error] for strip in strips]),
        posterior_density=density / (np.trapezoid(by_strip, mass_ratio) if len(strips) > 1 else by_strip[0]),
        strip_error=np.array([strip.error for strip in strips]),
        evaluations=sum(strip.evaluations for strip in strips),
        flags=flags,
        fraction_done=fraction_done,
    )


def _columns(chi_eff: Range, strips: Sequence[Strip]) -> Floats:
    """Two columns to a standard deviation of the ridge where it is narrowest."""
    narrowest = min(strip.profile.ridge(chi_eff)[1] for strip in strips)
    steps = np.clip(10 * np.ceil((chi_eff[1] - chi_eff[0]) / narrowest / 5), _FEWEST_COLUMNS - 1, _MOST_COLUMNS - 1)
    return np.linspace(*chi_eff, int(steps) + 1)
