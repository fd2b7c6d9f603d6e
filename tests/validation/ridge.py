"""The GW151226 map against separate runs along and across its ridge, and against one run with q and chi_eff free.

An optional argument names an .npz file to save the map in.
"""

import sys
import time

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from gwaudit.analysis.evidence.plane import evidence_map
from tests.evidence.events import MAP_RANGES, data_folder, gw151226, point_at
from tests.validation.common import finish, header, row, shown, timed

ON_RIDGE = [(0.1, 0.6), (0.11, 0.57), (0.13, 0.53), (0.15, 0.5), (0.2, 0.41), (0.3, 0.3), (0.4, 0.25), (0.52, 0.2)]
ON_RIDGE += [(0.7, 0.16), (0.9, 0.14), (1.0, 0.13)]
OFF_RIDGE = [(0.15, 0.44), (0.3, 0.38), (0.7, 0.08), (0.7, 0.3), (0.2, 0.2), (0.7, 0.55)]
DIVIDE = 0.4


def mass_between(result, prior, low, high):
    """The evidence integrated over the prior between two mass ratios."""
    by_strip = np.trapezoid(
        np.exp(result.ln_evidence) * prior.density(result.mass_ratio[:, None], result.chi_eff), result.chi_eff
    )
    grid = np.linspace(low, high, 1000)
    return np.trapezoid(np.interp(grid, result.mass_ratio, by_strip), grid)


def main():
    problem, start = gw151226(data_folder()), time.process_time()
    result = evidence_map(problem, *MAP_RANGES, seed=1)
    print(f"{result.ln_evidence.shape} cells, {result.evaluations:,} binaries, {time.process_time() - start:.0f} CPU s")
    if sys.argv[1:]:
        np.savez(sys.argv[1], **{name: value for name, value in vars(result).items() if name != "flags"})
    cells = np.stack([result.ln_evidence, result.ln_evidence_error], axis=-1)
    interpolate, worst, sigmas = RegularGridInterpolator((result.mass_ratio, result.chi_eff), cells), 0.0, []
    header("q", "chi_eff", "Map", "Single point", "Difference")
    for point in ON_RIDGE + OFF_RIDGE:
        (value, error), (single, _) = interpolate(point), timed(problem, point_at(*point), 1)
        row(*point, f"{value:.2f} ± {error:.2f}", shown(single), f"{value - single.ln_evidence:+.2f}")
        worst = max(worst, abs(value - single.ln_evidence) * (point in ON_RIDGE))
        sigmas.append(abs(value - single.ln_evidence) / np.hypot(error, single.ln_evidence_error))
    low, high = (mass_between(result, problem.prior, *ends) for ends in ((0.1, DIVIDE), (DIVIDE, 1.0)))
    free, _ = timed(problem, {}, 1, target_error=0.02)
    q, chi_eff = free.samples["mass_ratio"], free.samples["chi_eff"]
    q = q[(q > 0.1) & (chi_eff > 0) & (chi_eff < 0.65)]
    header("", "Map", "Free run")
    row("ln Z over the map", f"{np.log(low + high):.2f}", f"{free.ln_evidence + np.log(len(q) / len(chi_eff)):.2f}")
    row(f"Odds of q < {DIVIDE}", f"{low / high:.3f}", f"{np.sum(q < DIVIDE) / np.sum(q > DIVIDE):.3f}")
    print(f"largest difference on the ridge {worst:.2f}, anywhere {max(sigmas):.1f} errors; free run {shown(free)}")
    finish(worst < 0.3 and max(sigmas) < 3.5 and not result.flags)


if __name__ == "__main__":
    main()
