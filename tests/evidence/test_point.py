import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence import correction
from gwaudit.analysis.evidence.fast import marginal
from gwaudit.analysis.evidence.likelihood import ExactLikelihood
from gwaudit.analysis.evidence.point import PointTask, run_point
from gwaudit.analysis.evidence.results import NOT_CONVERGED, PRIOR_EDGE, SEGMENT_TOO_SHORT, TOO_FEW_SAMPLES
from gwaudit.analysis.evidence.reweight import ReweightTask, run_reweight
from gwaudit.analysis.evidence.sampling.sampler import Sampler
from gwaudit.analysis.evidence.waveforms import Waveform
from gwaudit.analysis.priors.binary import Prior
from tests.evidence.events import (
    REFERENCE,
    SOURCE,
    TRIGGER,
    A,
    B,
    gw151226,
    ln_likelihood,
    point_at,
    point_of,
    simulated,
)

PRIOR = Prior(chirp_mass=(15, 40))
POINT = point_of(SOURCE)


def cheap(prior=PRIOR, source=SOURCE, **settings):
    return simulated(prior, source, 1, **{"waveform": "IMRPhenomXP", "duration": 2.0, "band": (25.0, 400.0)} | settings)


@pytest.fixture(scope="module")
def baseline():
    return run_point(PointTask(cheap(), POINT, 1, min_effective_samples=2500))


def agree(first, second):
    return abs(first.ln_evidence - second.ln_evidence) < 3.5 * np.hypot(
        first.ln_evidence_error, second.ln_evidence_error
    )


def test_gw151226_gives_the_reference_evidences_under_either_mass_range(data):
    problem = gw151226(data)
    components = replace(problem, prior=problem.prior.changed(chirp_mass=None, component_mass=(3.0, 54.0)))
    runs = [run_point(PointTask(problem, point, 1, 0.025)) for point in (A, B)]
    for reference, run in zip(REFERENCE, runs, strict=True):
        assert not run.flags
        assert run.ln_evidence == pytest.approx(reference, abs=0.08)
        assert run.ln_evidence_error <= 0.05
    wide = run_point(PointTask(components, B, 1, 0.025))
    low, high = components.prior.chirp_mass_range(np.array([B["mass_ratio"]]))
    dilution = np.log((high[0] ** 2 - low[0] ** 2) / (15**2 - 6**2))
    assert wide.ln_evidence + dilution == pytest.approx(REFERENCE[1], abs=0.08)


def test_samples_lie_on_the_point_and_around_the_source(baseline):
    samples, problem = baseline.samples, cheap()
    assert not baseline.flags
    assert samples["mass_ratio"] == pytest.approx(POINT["mass_ratio"])
    assert samples["chi_eff"] == pytest.approx(POINT["chi_eff"])
    assert ((samples["chi_p"] > 0) & (samples["chi_p"] < 0.99)).all()
    for name in ("chirp_mass", "luminosity_distance", "geocent_time"):
        assert samples[name].min() < SOURCE[name] < samples[name].max()
    for index in range(10):
        parameters = {name: samples[name][index] for name in samples}
        assert ln_likelihood(problem, parameters) == pytest.approx(samples["log_likelihood"][index], abs=0.15)
        for detector in problem.detectors:
            d_h, h_h = ExactLikelihood(replace(problem, detectors=(detector,))).inner_products(parameters)
            assert parameters[f"{detector.name}_optimal_snr"] == pytest.approx(h_h**0.5, abs=0.02)
            assert parameters[f"{detector.name}_matched_filter_snr"] == pytest.approx(d_h / h_h**0.5, abs=0.02)


def test_a_pickled_task_repeats_exactly_and_reports_progress(baseline):
    seen = []
    again = run_point(pickle.loads(pickle.dumps(PointTask(cheap(), POINT, 1, min_effective_samples=2500))), seen.append)
    assert again.ln_evidence == baseline.ln_evidence
    assert np.array_equal(again.samples["ra"], baseline.samples["ra"])
    assert list(dict.fromkeys(step.phase for step in seen)) == ["search", "integrate", "correct"]
    assert seen[-1].ln_evidence == pytest.approx(again.ln_evidence - again.exact_correction)


def test_the_run_that_compiles_gives_the_same_bits_as_the_next(tmp_path):
    program = (
        "from tests.evidence.test_point import *\n"
        "print(run_point(PointTask(cheap(waveform='IMRPhenomXPHM'), POINT, 1, max_evaluations=8000)).ln_evidence)"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(Path(__file__).parents[2])}
    fresh, cached = (subprocess.check_output([sys.executable, "-c", program], env=environment) for _ in range(2))
    assert fresh == cached


@pytest.fixture
def too_loud(monkeypatch):
    """A fast likelihood whose <d|h> is 0.5% too large, which adds about 0.005 SNR^2 to ln L."""

    def marginalise(ratios, series, summary, *rest, real=marginal.marginalise):
        return real(ratios, series, summary._replace(d_h=summary.d_h * np.float32(1.005)), *rest)

    monkeypatch.setattr(marginal, "marginalise", marginalise)


def test_the_exact_likelihood_corrects_a_biased_fast_one(baseline, too_loud):
    biased = run_point(PointTask(cheap(), POINT, 1))
    assert biased.exact_correction < -0.4
    assert agree(biased, baseline)
    # A reweighting starts from the fast likelihood's weights, so it must not count the correction twice.
    same = run_reweight(ReweightTask(cheap(), POINT, biased, cheap(), 1))
    assert same.ln_evidence == pytest.approx(baseline.ln_evidence, abs=0.08)


def test_the_correction_is_the_mean_ratio_over_the_posterior_and_is_known_to_its_share_of_the_target(monkeypatch):
    monkeypatch.setattr(correction, "ln_exact_over_fast", lambda rows, *_: rows)
    rng = np.random.default_rng(1)
    ln_ratios = rng.normal(0, 0.6, 100_000)
    # These weights move the mean of ln ratio to 0.36, and the ln of its mean ratio lies 0.18 above that.
    value, error, spread = correction.exact_correction(ln_ratios, np.exp(ln_ratios), None, 0.1, rng)
    assert value == pytest.approx(0.54, abs=0.08) and spread == pytest.approx(0.6, abs=0.05)
    assert 0.02 < error <= 0.03


def test_the_error_allows_for_a_heavy_tail_and_for_the_correction(monkeypatch):
    rng, real = np.random.default_rng(1), Sampler.integrate
    weights = (1 - (np.arange(4000) + 0.5) / 4000) ** -0.75

    def heavy_tailed(sampler, *arguments):
        draws = real(sampler, *arguments)
        return replace(draws, rows=draws.resampled(4000, rng), ln_weights=np.log(weights))

    monkeypatch.setattr(Sampler, "integrate", heavy_tailed)
    monkeypatch.setattr(correction, "ln_exact_over_fast", lambda rows, *_: rng.normal(0, 1, len(rows)))
    evidence = run_point(PointTask(cheap(waveform="IMRPhenomXAS"), POINT, 1, target_error=0.6))
    assert evidence.tail_shape == pytest.approx(0.75, abs=0.03) and evidence.exact_error > 0.08
    standard_error = weights.std() / weights.mean() / np.sqrt(4000)
    assert evidence.ln_evidence_error == pytest.approx(np.hypot(1.5 * standard_error, evidence.exact_error), rel=0.04)


def test_a_heavy_tail_under_a_poor_proposal_is_no_convergence_whatever_the_error(monkeypatch):
    rng, real = np.random.default_rng(1), Sampler.integrate
    weights = np.pad((1 - (np.arange(20_000) + 0.5) / 20_000) ** -0.8, (0, 20_000), constant_values=1e-9)

    def heavy_tailed(sampler, *arguments):
        draws = real(sampler, *arguments)
        return replace(draws, rows=draws.resampled(len(weights), rng), ln_weights=np.log(weights))

    monkeypatch.setattr(Sampler, "integrate", heavy_tailed)
    evidence = run_point(PointTask(cheap(waveform="IMRPhenomXAS"), POINT, 1, target_error=0.3))
    assert evidence.ln_evidence_error < 0.3 and evidence.effective_samples > 200
    assert "tail shape 0.8" in evidence.flags[NOT_CONVERGED]


def test_data_that_cannot_show_a_signal_have_unit_evidence():
    problem = cheap(source=SOURCE | {"luminosity_distance": 1e9})
    deaf = tuple(replace(detector, psd=detector.psd * 1e8) for detector in problem.detectors)
    evidence = run_point(PointTask(replace(problem, detectors=deaf), POINT, 1))
    assert evidence.ln_evidence == pytest.approx(0, abs=0.05)
    assert "no clear signal" in evidence.flags[PRIOR_EDGE]


def test_two_signals_far_apart_in_chirp_mass_both_count():
    sources = [SOURCE | {"chirp_mass": 18.0, "luminosity_distance": 1500.0}, SOURCE | {"chirp_mass": 34.0}]
    sources[1] |= {"geocent_time": TRIGGER + 0.08, "luminosity_distance": 2450.0}
    first, second = (simulated(PRIOR, source, waveform="IMRPhenomXAS") for source in sources)
    pairs = zip(first.detectors, second.detectors, strict=True)
    both = replace(first, detectors=tuple(replace(one, strain=one.strain + two.strain) for one, two in pairs))
    whole = run_point(PointTask(both, POINT, 1))
    halves = [
        run_point(PointTask(replace(both, prior=Prior(chirp_mass=(low, high))), POINT, 1)).ln_evidence
        + np.log((high**2 - low**2) / (40**2 - 15**2))
        for low, high in ((15, 25), (25, 40))
    ]
    light_share = np.exp(halves[0] - np.logaddexp(*halves))
    assert 0.05 < light_share < 0.95
    assert whole.ln_evidence == pytest.approx(np.logaddexp(*halves), abs=0.1)
    assert np.mean(whole.samples["chirp_mass"] < 25) == pytest.approx(light_share, abs=0.05)
    assert not whole.samples["chi_p"].max() > 1e-7  # an aligned-spin model reports no in-plane spin


def test_a_spent_budget_is_flagged():
    evidence = run_point(PointTask(cheap(), POINT, 1, target_error=0.002, max_evaluations=8000))
    assert "target of 0.002" in evidence.flags[NOT_CONVERGED]
    assert evidence.evaluations <= 8100


@pytest.mark.parametrize(
    ("prior", "edge"),
    [
        (Prior(chirp_mass=(15, 24)), "upper bound of chirp_mass"),
        (Prior(component_mass=(21.5, 80)), "lower bound of component_mass"),
        (Prior(chirp_mass=(15, 40), luminosity_distance=(10, 1000)), "upper bound of luminosity_distance"),
    ],
)
def test_a_pressed_edge_is_named(prior, edge):
    evidence = run_point(PointTask(cheap(prior, waveform="IMRPhenomXAS"), POINT, 1, target_error=0.2))
    assert edge in evidence.flags[PRIOR_EDGE]


def test_a_signal_longer_than_the_segment_is_flagged():
    problem = cheap(duration=1.0, band=(20.0, 400.0), waveform="IMRPhenomXAS")
    assert "lengthen the segment" in run_point(PointTask(problem, POINT, 1, 0.2)).flags[SEGMENT_TOO_SHORT]


def test_a_forbidden_point_is_refused():
    with pytest.raises(UsageError, match="cannot be reached"):
        run_point(PointTask(cheap(), point_at(0.5, 0.995), 1))


def test_masses_that_merge_below_the_band_are_refused():
    with pytest.raises(UsageError, match="no signal in the band"):
        run_point(PointTask(replace(cheap(), prior=Prior(chirp_mass=(3000, 5000))), POINT, 1))


def test_reweighting_matches_a_run_of_its_own(baseline):
    problem = cheap()
    tilted = tuple(replace(item, psd=item.psd * 1.05 * (problem.frequencies / 80) ** 0.1) for item in problem.detectors)
    for other in (
        replace(problem, detectors=tilted, waveform="IMRPhenomPv2"),
        replace(problem, prior=Prior(chirp_mass=(21, 30), spins="uniform_chi_eff", distance="euclidean")),
    ):
        reweighted = run_reweight(ReweightTask(problem, POINT, baseline, other, 1))
        assert not reweighted.flags
        assert 0 < reweighted.efficiency < 1
        assert agree(reweighted, run_point(PointTask(other, POINT, 2)))
        assert not agree(reweighted, baseline)


def test_reweighting_to_a_wider_mass_range_dilutes_the_evidence(baseline):
    reweighted = run_reweight(ReweightTask(cheap(), POINT, baseline, cheap(Prior(chirp_mass=(15, 80))), 1))
    assert not reweighted.flags
    dilution = np.log((80**2 - 15**2) / (40**2 - 15**2))
    fast, fast_before = (run.ln_evidence - run.exact_correction for run in (reweighted, baseline))
    assert fast == pytest.approx(fast_before - dilution, abs=1e-6)
    errors = np.hypot(reweighted.exact_error, baseline.exact_error)  # each draws its own correction
    assert abs(reweighted.exact_correction - baseline.exact_correction) < 3.5 * errors < 0.1


def test_reweighting_refuses_what_the_samples_do_not_cover(baseline):
    problem = cheap()
    for other, cause in (
        (replace(problem, prior=Prior(chirp_mass=(29, 40))), "samples"),
        (cheap(source=SOURCE | {"chirp_mass": 32.0}), "effective samples remain"),
        (replace(problem, prior=PRIOR.changed(spin_magnitude=1.0)), "excluded"),
    ):
        assert cause in run_reweight(ReweightTask(problem, POINT, baseline, other, 1)).flags[TOO_FEW_SAMPLES]


def test_reweighting_refuses_a_prior_that_uncovers_a_new_peak():
    blind = cheap(Prior(chirp_mass=(40, 80)), waveform="IMRPhenomXAS")
    task = ReweightTask(
        blind, POINT, run_point(PointTask(blind, POINT, 1)), replace(blind, prior=Prior(chirp_mass=(15, 80))), 1
    )
    assert "excluded" in run_reweight(task).flags[TOO_FEW_SAMPLES]


def test_a_model_that_fails_everywhere_is_named(monkeypatch):
    def harmonics(self, binaries, frequencies, real=Waveform.harmonics):
        return real(self, binaries, frequencies) * (len(self.model.orders) == 1)

    monkeypatch.setattr(Waveform, "harmonics", harmonics)
    problem = simulated(Prior(chirp_mass=(15, 40)), waveform="IMRPhenomXHM", duration=2.0, band=(25.0, 400.0))
    with pytest.raises(UsageError, match="IMRPhenomXHM cannot generate any"):
        run_point(PointTask(problem, point_of(SOURCE), 1))
