"""Odds from two point evidences against the odds from the density of a run with q and chi_eff free."""

import numpy as np
from scipy.stats import gaussian_kde

from gwaudit.analysis.priors.binary import Prior
from tests.evidence.events import PAPER_PRIOR, SOURCE, at_snr, data_folder, gw150914, point_at, point_of, simulated
from tests.validation.common import finish, header, row, shown, timed

NETWORK = ("H1", "L1", "V1")


def kde_odds(samples, points, rng):
    """ln odds and its bootstrap error. The kernel is half Scott's, which would blur a thin curved ridge."""
    plane = np.array([samples["mass_ratio"], samples["chi_eff"]])
    at = np.array([(point["mass_ratio"], point["chi_eff"]) for point in points]).T

    def ln_odds(rows):
        return -np.diff(gaussian_kde(rows, 0.5 * rows.shape[1] ** (-1 / 6)).logpdf(at))[0]

    return ln_odds(plane), np.std([ln_odds(rng.choice(plane, plane.shape[1], axis=1)) for _ in range(100)])


def point_odds(problem, points, **settings):
    first, second = (timed(problem, point, 1, **settings)[0] for point in points)
    prior_odds = np.divide(*(problem.prior.density(**point) for point in points))
    error = np.hypot(first.ln_evidence_error, second.ln_evidence_error)
    return first.ln_evidence - second.ln_evidence + np.log(prior_odds), error, (first, second)


def on_the_ridge(samples, quantile):
    """The posterior's typical chi_eff at a quantile of its mass ratio."""
    mass_ratio = np.quantile(samples["mass_ratio"], quantile)
    near = np.argsort(np.abs(samples["mass_ratio"] - mass_ratio))[: len(samples["chi_eff"]) // 10]
    return point_at(round(float(mass_ratio), 3), round(float(np.median(samples["chi_eff"][near])), 3))


def with_chi_eff(source, chi_eff):
    """The source with its primary tilted to give this chi_eff."""
    rest = point_of(source | {"a_1": 0.0})["chi_eff"]
    return source | {"tilt_1": np.arccos((chi_eff - rest) * (1 + source["mass_ratio"]) / source["a_1"])}


def injections():
    light = {"duration": 8.0, "band": (20.0, 1024.0)}
    source = with_chi_eff(SOURCE | {"chirp_mass": 9.70, "mass_ratio": 0.265, "luminosity_distance": 800.0}, 0.25)
    prior = PAPER_PRIOR.changed(luminosity_distance=(20.0, 3000.0))
    yield "GW151226-like", simulated(prior, source, 1, **light), source
    yield "GW151226-like, three detectors", simulated(prior, source, 1, names=NETWORK, **light), source
    source = with_chi_eff(SOURCE | {"chirp_mass": 9.5, "mass_ratio": 0.3, "a_1": 0.78}, 0.5)
    source = at_snr(35, prior, source, names=NETWORK, **light)
    # A loud, light binary's two spins give its posterior a fine structure, which costs 50 evaluations a sample.
    yield "GW241011-like, SNR 35", simulated(prior, source, 2, names=NETWORK, **light), source, 4000
    prior = Prior(chirp_mass=(40.0, 250.0), mass_ratio=(0.1, 1.0), luminosity_distance=(100.0, 25_000.0))
    heavy = {"names": NETWORK, "band": (11.0, 512.0)}
    source = with_chi_eff(
        SOURCE | {"chirp_mass": 115.0, "mass_ratio": 0.78, "a_1": 0.7, "a_2": 0.7, "tilt_2": 1.5}, 0.08
    )
    source = at_snr(15, prior, source, **heavy)
    yield "GW190521-like, SNR 15", simulated(prior, source, 3, **heavy), source


def compare(name, problem, source=None, samples=20_000, points=None):
    free, cost = timed(problem, {}, 1, min_effective_samples=samples)
    points = points or [on_the_ridge(free.samples, quantile) for quantile in (0.8, 0.2)]
    ln_odds, error, runs = point_odds(problem, points, target_error=0.03)
    ln_kde, kde_error = kde_odds(free.samples, points, np.random.default_rng(1))
    sigmas = (ln_odds - ln_kde) / np.hypot(error, kde_error)
    where = " / ".join(f"({point['mass_ratio']}, {point['chi_eff']})" for point in points)
    odds = (
        f"{np.exp(value):.2f} ± {np.exp(value) * spread:.2f}"
        for value, spread in ((ln_odds, error), (ln_kde, kde_error))
    )
    names = ("chirp_mass", "mass_ratio", "luminosity_distance")
    truth = ", ".join(f"{np.mean(free.samples[name] < source[name]):.2f}" for name in names) if source else ""
    row(name, where, " / ".join(map(shown, runs)), *odds, f"{sigmas:+.1f}", truth, f"{cost:.0f}")
    return abs(sigmas) < 3 and not any(run.flags for run in (free, *runs))


def main():
    header("Signal", "Points", "ln Z", "Point odds", "KDE odds", "Sigmas", "Quantiles of the truth", "Free run, CPU s")
    passed = [compare("GW150914", gw150914(data_folder()), points=[point_at(0.7, 0.02), point_at(0.78, -0.04)])]
    passed += [compare(*case) for case in injections()]
    finish(all(passed))


if __name__ == "__main__":
    main()
