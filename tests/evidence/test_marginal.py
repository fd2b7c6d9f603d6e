from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate
from scipy.special import logsumexp

from gwaudit.analysis.evidence.binaries import as_binaries
from gwaudit.analysis.evidence.correction import ln_exact_over_fast
from gwaudit.analysis.evidence.detectors import response
from gwaudit.analysis.evidence.fast.distance import distance_prior, distance_table, integrate_distance, look_up
from gwaudit.analysis.evidence.fast.marginal import MarginalLikelihood
from gwaudit.analysis.evidence.fast.resolution import resolve
from gwaudit.analysis.evidence.sampling.weights import estimate, relative, resample
from gwaudit.analysis.evidence.space import Space
from gwaudit.analysis.evidence.waveforms import INTRINSIC, Waveform, model
from gwaudit.analysis.priors.binary import Prior
from tests.evidence.events import PAPER_PRIOR, SOURCE, TRIGGER, at_snr, simulated

PRIOR = Prior(chirp_mass=(15, 40), distance="euclidean", luminosity_distance=(500, 6000), time_window=0.02)
LOPSIDED = SOURCE | {"mass_ratio": 0.2, "theta_jn": 1.1, "geocent_time": TRIGGER}
BINARY = as_binaries({name: LOPSIDED[name] for name in INTRINSIC})


@pytest.mark.parametrize(("snr", "best"), [(12, 400), (12, 1600), (30, 19), (5, 100), (2, 3000), (-3, 500)])
def test_distance_average_against_quadrature(snr, best):
    amplitude = abs(snr) * best

    def integrand(distance):
        return 3 * distance**2 / (1500**3 - 20**3) * np.exp(-((snr - amplitude / distance) ** 2) / 2)

    breaks = [np.clip(best, 21, 1499)]
    mean = integrate.quad(integrand, 20, 1500, points=breaks, epsabs=0)[0]
    centre = (
        integrate.quad(lambda distance: distance * integrand(distance), 20, 1500, points=breaks, epsabs=0)[0] / mean
    )
    expected, overlap, power = (
        np.log(mean) + snr**2 / 2,
        np.full(4000, 1.0 * snr * amplitude),
        np.full(4000, amplitude**2.0),
    )
    quantiles = np.random.default_rng(1).random(4000)
    ln_means, distances = integrate_distance(overlap, power, distance_prior(PAPER_PRIOR), quantiles)
    assert ln_means[0] == pytest.approx(expected, abs=2e-3)
    assert look_up(distance_table(PAPER_PRIOR), float(snr), float(amplitude)) == pytest.approx(expected, abs=0.15)
    assert distances.mean() == pytest.approx(centre, rel=0.03)


def plain_average(problem, count, rng):
    """ln(mean L) over prior draws of all seven extrinsic parameters, with the waveform at every frequency."""
    frequencies, orders = problem.frequencies, np.array(model(problem.waveform).orders)
    modes = Waveform(problem.waveform, 20.0).harmonics(BINARY, frequencies)[0]
    modes = modes.reshape(-1, len(frequencies))
    longitude, psi, phase = rng.uniform(0, 2 * np.pi, (3, count))
    declination, time = np.arcsin(rng.uniform(-1, 1, count)), rng.uniform(-0.01, 0.01, count)
    distance = rng.uniform(500**3, 6000**3, count) ** (1 / 3)
    times, turns, ln_likelihood = np.linspace(-0.035, 0.035, 1401), np.exp(1j * np.outer(phase, orders)), 0
    shifts = np.exp(-2j * np.pi * np.outer(frequencies, times + TRIGGER - problem.segment_start))
    for detector, weights in zip(problem.detectors, problem.inner_product_weights, strict=True):
        plus, cross, delay = response(detector.name, longitude, declination).T
        pattern = (plus + 1j * cross) * np.exp(-2j * psi) / distance
        factors = (turns[:, :, None] * np.column_stack([pattern.real, pattern.imag])[:, None]).reshape(count, -1)
        series = (modes * weights * detector.strain.conj()) @ shifts
        overlap = (factors * series.T[np.rint((time + delay + 0.035) / 5e-5).astype(int)]).sum(axis=1)
        power = (factors @ ((modes * weights) @ modes.conj().T) * factors.conj()).sum(axis=1)
        ln_likelihood = ln_likelihood + overlap.real - power.real / 2
    return logsumexp(ln_likelihood) - np.log(count)


@pytest.mark.parametrize("names", [("L1",), ("H1", "L1"), ("H1", "L1", "V1"), ("H1", "L1", "V1", "K1")])
def test_extrinsic_average_matches_plain_monte_carlo(names):
    settings = {"names": names, "duration": 2.0, "band": (25.0, 300.0)}
    # Plain Monte Carlo converges only for a faint signal.
    problem, rng = simulated(PRIOR, at_snr(3.5, PRIOR, LOPSIDED, **settings), **settings), np.random.default_rng(1)
    likelihood, expected = (
        MarginalLikelihood(problem, resolve(problem, BINARY, 15)),
        plain_average(problem, 600_000, rng),
    )
    for _ in ("unguided", "guided"):
        rows = likelihood(BINARY.repeat(3000), rng)
        assert logsumexp(rows["ln_marginal"]) - np.log(3000) == pytest.approx(expected, abs=0.06)
        likelihood.learn(rows[:50])


def test_a_learned_proposal_cuts_the_noise_of_a_loud_signal_and_keeps_its_mean():
    problem, rng = simulated(PRIOR, at_snr(14, PRIOR, LOPSIDED), 1), np.random.default_rng(1)
    likelihood = MarginalLikelihood(problem, resolve(problem, BINARY, 15))
    unguided = likelihood(BINARY.repeat(6000), rng)
    likelihood.learn(unguided[resample(relative(unguided["ln_marginal"]), 400, rng)])
    guided = likelihood(BINARY.repeat(6000), rng)
    before, after = estimate(unguided["ln_marginal"]), estimate(guided["ln_marginal"])
    assert after.error < 0.7 * before.error
    assert abs(after.ln_mean - before.ln_mean) < 3 * np.hypot(before.error, after.error)


@pytest.mark.parametrize("waveform", ["IMRPhenomXPHM", "IMRPhenomXHM", "IMRPhenomPv2", "IMRPhenomD"])
def test_fast_likelihood_matches_the_exact_one(waveform):
    prior = PRIOR.changed(time_window=0.2)
    source = LOPSIDED | {"luminosity_distance": 900}
    problem, rng = simulated(prior, source, 4, names=("H1", "L1", "V1"), waveform=waveform), np.random.default_rng(1)
    nearby = (BINARY.view(float) * (1 + 0.003 * rng.standard_normal((12, len(INTRINSIC))))).view(BINARY.dtype)[:, 0]
    rows = MarginalLikelihood(problem, resolve(problem, BINARY, 20))(nearby, rng)
    assert rows["ln_marginal"].max() > 50
    assert np.abs(ln_exact_over_fast(rows, problem)).max() < 0.15


def test_rows_can_be_joined_whichever_detector_leads():
    problem, binaries = simulated(Prior(chirp_mass=(20, 30)), waveform="IMRPhenomXAS"), as_binaries(SOURCE)
    resolution, rng = resolve(problem, binaries, 15.0), np.random.default_rng(0)
    first, second = (
        MarginalLikelihood(problem, replace(resolution, detector_order=order))(binaries, rng)
        for order in ((0, 1), (1, 0))
    )
    assert first.dtype == second.dtype


def test_a_window_narrowed_to_the_signal_keeps_its_likelihood_and_its_times():
    prior = PRIOR.changed(time_window=0.4)
    source = at_snr(12, prior, LOPSIDED | {"geocent_time": TRIGGER + 0.11})
    problem, rng = simulated(prior, source, 1), np.random.default_rng(1)
    whole, narrow = (
        MarginalLikelihood(problem, resolve(problem, BINARY, 15, times=times))(BINARY.repeat(2000), rng)
        for times in (None, (0.06, 0.17))
    )
    assert logsumexp(narrow["ln_marginal"]) == pytest.approx(logsumexp(whole["ln_marginal"]), abs=0.08)
    assert narrow["time"].mean() == pytest.approx(whole["time"].mean(), abs=0.002)
    assert np.abs(ln_exact_over_fast(narrow[:10], problem)).max() < 0.15


def test_a_detector_whose_band_starts_after_the_ringdown_changes_nothing():
    prior, rng = Prior(chirp_mass=(140, 240), luminosity_distance=(100, 20_000)), np.random.default_rng(1)
    source = SOURCE | {"chirp_mass": 150.0}
    both = simulated(prior, at_snr(10, prior, source, waveform="IMRPhenomXP"), waveform="IMRPhenomXP")
    hearing, deaf = both.detectors[0], both.detectors[1].within(both.frequencies >= 100)
    space = Space.at(prior, {"mass_ratio": 0.5, "chi_eff": 0.0})
    binaries = space.binaries(rng.standard_normal((200, len(space.axes))))[0]
    alone, together = (
        MarginalLikelihood(problem, resolve(problem, binaries[:1], 15.0), 2000)(binaries, rng)["ln_marginal"]
        for problem in (replace(both, detectors=(hearing,)), replace(both, detectors=(hearing, deaf)))
    )
    assert np.isfinite(together).all()
    assert logsumexp(together) == pytest.approx(logsumexp(alone), abs=0.06)
