"""The evidence over the (q, chi_eff) plane, as strips of fixed q that are refined from coarse to fine.

The first strips search on their own. Each later one lies between two finished strips, starts from their proposals,
and is added only where the ridge moves too far between them to be followed. Further rows are interpolated along it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.results import NOT_CONVERGED, EvidenceMap
from gwaudit.analysis.evidence.sampling.mixture import Mixture
from gwaudit.analysis.evidence.space import chirp_mass_span
from gwaudit.analysis.evidence.strip import RELEVANT_DEPTH, Strip, StripTask, run_strip
from gwaudit.analysis.priors.binary import Prior, Range

_SLOTS = 128  # strips sit on this many even steps in ln q
_FIRST_GAP = 32
_WIDEST_STEP = 0.2  # in ln q
_ROW_SHIFT = 0.6  # of the ridge between rows, in its own widths; interpolating then loses at most 0.05 in ln Z
_STRIP_SHIFT, _FARTHEST_SHIFT = 3.0, 0.08  # between strips: likewise, and in chi_eff, twice a strip's margin
_FAULT_DEPTH = 3.0  # in ln Z below the best; a deeper strip's pressed edges cannot move the map's posterior
_THINNEST_PRIOR, _THINNEST_SPINS = 0.05, 0.005  # of the widest range of ln chirp mass, and of the spin limit
_FEWEST_COLUMNS, _MOST_COLUMNS = 41, 401


def evidence_map(
    problem: Problem,
    mass_ratio: Range,
    chi_eff: Range,
    seed: int,
    run_strips: Callable[[Sequence[StripTask]], Iterable[Strip]] = lambda tasks: map(run_strip, tasks),
    on_update: Callable[[EvidenceMap], None] = lambda _: None,
    target_error: float = 0.1,
) -> EvidenceMap:
    """The map over the part of the ranges that the prior allows. `target_error` is for cells on the ridge.

    `run_strips` must return strips in the order of its tasks. The result does not depend on how it runs them.
    """
    mass_ratio, chi_eff = allowed_ranges(problem.prior, mass_ratio, chi_eff)
    nodes, chirp_mass = np.geomspace(*mass_ratio, _SLOTS + 1).tolist(), chirp_mass_span(problem.prior, mass_ratio)
    strips: dict[int, Strip] = {}
    hints: dict[int, tuple[Mixture, ...]] = dict.fromkeys(range(0, _SLOTS + 1, _FIRST_GAP), ())  # by slot to be run
    best = -np.inf
    while hints:
        expected = max(len(strips) + len(hints) + 4, 2 * np.log(mass_ratio[1] / mass_ratio[0]) / _WIDEST_STEP, 17)
        tasks = [
            StripTask(problem, nodes[slot], chi_eff, chirp_mass, (seed, slot), target_error, hints[slot], best)
            for slot in hints
        ]
        for slot, strip in zip(hints, run_strips(tasks), strict=True):
            strips[slot] = strip
            on_update(_assemble(problem.prior, chi_eff, strips, len(strips) / expected))
        best = max(_peak(strip, chi_eff) for strip in strips.values())
        hints = {
            (left + right) // 2: (Mixture(**strips[left].proposal), Mixture(**strips[right].proposal))
            for left, right in pairwise(sorted(strips))
            if right - left > 1
            and (right - left == _FIRST_GAP or _needs_splitting(strips[left], strips[right], chi_eff, best))
        }
    return _assemble(problem.prior, chi_eff, strips, 1.0)


def _peak(strip: Strip, chi_eff: Range) -> float:
    return float(strip.at(np.linspace(*chi_eff, _MOST_COLUMNS))[0].max())


def _needs_splitting(left: Strip, right: Strip, chi_eff: Range, best: float) -> bool:
    if np.log(right.mass_ratio / left.mass_ratio) > _WIDEST_STEP:
        return True
    peaks, shift = (_peak(left, chi_eff), _peak(right, chi_eff)), _shift(left, right)
    far = shift > _STRIP_SHIFT or (shift > _ROW_SHIFT and abs(left.ridge_centre - right.ridge_centre) > _FARTHEST_SHIFT)
    return (far or abs(peaks[0] - peaks[1]) > 1) and max(peaks) > best - RELEVANT_DEPTH


def _shift(left: Strip, right: Strip) -> float:
    return 2 * abs(left.ridge_centre - right.ridge_centre) / (left.ridge_width + right.ridge_width)


class _Row(NamedTuple):
    mass_ratio: float
    ln_evidence: Floats
    error: Floats
    sum_error: float


def rows_of(strips: Sequence[Strip], chi_eff: Floats) -> Iterator[_Row]:
    """Each strip's row, and rows between: ln Z(chi_eff) = sum of weight x ln Z_strip(chi_eff - centre + its centre).

    The k rows from one strip to the next share their errors, so each counts with sqrt(k) times the error of its sum.
    """
    ln_q = np.log([strip.mass_ratio for strip in strips])
    for index, (left, right) in enumerate(pairwise([*strips, strips[-1]])):
        step, shift = np.log(right.mass_ratio / left.mass_ratio), _shift(left, right)
        count = max(int(np.ceil(shift / _ROW_SHIFT)), 1) if step <= _WIDEST_STEP and shift <= _STRIP_SHIFT else 1
        ln_evidence, error = left.at(chi_eff)
        yield _Row(left.mass_ratio, ln_evidence, np.hypot(error, left.exact_error), left.error * count**0.5)
        for share in np.arange(1, count) / count:
            centre = PchipInterpolator(ln_q, [strip.ridge_centre for strip in strips])(ln_q[index] + share * step)
            below, above = (
                np.array(strip.at(np.clip(chi_eff - centre + strip.ridge_centre, *strip.chi_eff[[0, -1]])))
                for strip in (left, right)
            )
            ln_evidence, error = (1 - share) * below + share * above
            error, sum_error = np.hypot(error, left.exact_error), max(left.error, right.error) * count**0.5
            yield _Row(left.mass_ratio * np.exp(share * step), ln_evidence, error, sum_error)


def allowed_ranges(prior: Prior, mass_ratio: Range, chi_eff: Range) -> tuple[Range, Range]:
    """The ranges cut down to what the prior allows, or a refusal if nothing is left."""
    candidates = np.geomspace(*mass_ratio, 2001)
    lightest, heaviest = prior.chirp_mass_range(candidates)
    # Where the bounds on the masses or spins pinch the prior to a sliver, a strip finds nothing to sample.
    least_spin = abs(np.clip(0, *chi_eff)) + _THINNEST_SPINS * max(prior.spin_limits)
    widths = np.log(heaviest / lightest) * (prior.density(candidates, least_spin) > 0)
    allowed = candidates[widths > max(_THINNEST_PRIOR * widths.max(), 0)]
    limit = max(prior.spin_limits) * 0.999
    spins = max(chi_eff[0], -limit), min(chi_eff[1], limit)
    if len(allowed) < 2 or spins[0] >= spins[1]:
        raise UsageError("the prior forbids the whole of the map's range")
    return (float(allowed[0]), float(allowed[-1])), spins


def _assemble(prior: Prior, span: Range, by_slot: dict[int, Strip], fraction_done: float) -> EvidenceMap:
    strips = [by_slot[slot] for slot in sorted(by_slot)]
    depths = np.array([-_peak(strip, span) for strip in strips])
    depths -= depths.min()
    # Two columns to a standard deviation of the ridge where it is narrowest.
    narrowest = min(strip.ridge_width for strip, depth in zip(strips, depths, strict=True) if depth < RELEVANT_DEPTH)
    steps = np.clip(10 * np.ceil((span[1] - span[0]) / narrowest / 5), _FEWEST_COLUMNS - 1, _MOST_COLUMNS - 1)
    chi_eff = np.linspace(*span, int(steps) + 1)
    mass_ratio, ln_evidence, error, sum_error = map(np.array, zip(*rows_of(strips, chi_eff), strict=True))
    forbidden = np.abs(chi_eff) >= prior.largest_chi_eff(mass_ratio[:, None])
    ln_evidence[forbidden], error[forbidden] = -np.inf, np.inf
    density = np.exp(ln_evidence - ln_evidence.max()) * prior.density(mass_ratio[:, None], chi_eff)
    by_row = np.trapezoid(density, chi_eff)
    by_strip = np.interp([strip.mass_ratio for strip in strips], mass_ratio, by_row)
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
        ln_evidence_error=error,
        posterior_density=density / (np.trapezoid(by_row, mass_ratio) if len(strips) > 1 else by_row[0]),
        strip_error=sum_error,
        evaluations=sum(strip.evaluations for strip in strips),
        flags=flags,
        fraction_done=fraction_done,
    )
