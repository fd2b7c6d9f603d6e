"""Four seeds on each of many faint, light, unequal binaries, whose posteriors may have a narrow second peak.

The later ones precess strongly and are seen from the side. Arguments choose the signals, as in `repeats`.
Signals 1 and 8 are known to have such a peak, with three quarters and a quarter of their evidence.
"""

import sys

import numpy as np

from gwaudit.analysis.priors.binary import Prior
from tests.evidence.events import TRIGGER, at_snr, point_of, simulated
from tests.validation.common import draw_source, finish, header, row, shown, timed
from tests.validation.scatter import summary

PRIOR = Prior(chirp_mass=(5.0, 15.0), luminosity_distance=(20.0, 3000.0))
SEEDS = range(1, 5)
_STRONG_FROM = 10


def case(index):
    rng = np.random.default_rng([11, index])
    source = draw_source(PRIOR, rng)
    source |= {"chirp_mass": rng.uniform(6, 9), "mass_ratio": rng.uniform(0.06, 0.15), "geocent_time": TRIGGER}
    snr = rng.uniform(9.5, 12)
    if index >= _STRONG_FROM:
        source |= {"a_1": rng.uniform(0.6, 0.95), "tilt_1": rng.uniform(0.9, 2.2), "theta_jn": rng.uniform(0.8, 2.3)}
    source = at_snr(snr, PRIOR, source, duration=16.0)
    return simulated(PRIOR, source, index, duration=16.0), source, snr


def main(indices):
    header("Signal", "SNR", "Chirp mass", "q", *(f"ln Z, seed {seed}" for seed in SEEDS), "Ratio", "CPU s")
    ratios = []
    for index in indices:
        problem, source, snr = case(index)
        runs, costs = zip(*(timed(problem, point_of(source), seed) for seed in SEEDS), strict=True)
        _, scatter, error = summary(runs)
        ratios.append(scatter / error)
        described = f"{snr:.0f}", f"{source['chirp_mass']:.1f}", f"{source['mass_ratio']:.2f}"
        row(index, *described, *map(shown, runs), f"{ratios[-1]:.1f}", f"{np.mean(costs):.0f}")
    spread = np.sqrt(np.mean(np.square(ratios)))
    print(f"scatter over reported error: root mean square {spread:.2f}, largest {max(ratios):.1f}")
    finish(spread < 1.5 and max(ratios) < 3)


if __name__ == "__main__":
    main([int(index) for index in sys.argv[1:]] or range(20))
