from dataclasses import replace

import numpy as np
import pytest
from scipy.signal.windows import tukey
from scipy.special import logsumexp

from gwaudit.analysis.evidence import noise
from gwaudit.analysis.evidence.coherence import coherence
from gwaudit.analysis.evidence.likelihood import ExactLikelihood
from gwaudit.analysis.evidence.noise_fit import fit_psd
from gwaudit.analysis.evidence.problem import DetectorData, band_frequencies
from gwaudit.analysis.evidence.shares import mean_shares, noise_error
from gwaudit.analysis.evidence.transients import find_transients, whitened
from gwaudit.analysis.priors.binary import Prior
from tests.evidence.events import at_snr, ln_likelihood, simulated
from tests.sources import strain_files
from tests.sources.strain_files import RATE, true_psd

BAND = band_frequencies(4.0, 20.0, 448.0)
PRIOR = Prior(chirp_mass=(15.0, 40.0))


def segment(seed):
    return noise.spectrum(strain_files.noise(8, seed)[: 4 * RATE], RATE, BAND, 0.4, 0.0)


@pytest.mark.parametrize("roll_off", [0.0, 0.001, 0.4, 2.0, 3.0])
def test_the_taper_is_scipys(roll_off):
    values = np.random.default_rng(0).standard_normal(4 * RATE)
    expected = np.fft.rfft(values * tukey(len(values), roll_off / 2))[np.rint(4 * BAND).astype(int)] / RATE
    assert noise.spectrum(values, RATE, BAND, roll_off, 0.0) == pytest.approx(expected, abs=1e-13)


def fitted(strain, psd):
    return fit_psd(DetectorData("H1", strain, psd), 0 * strain, BAND, 4.0, 0.4)


@pytest.mark.parametrize("factor", [1.0, 0.35, 3.0])
def test_the_fit_mends_a_band_and_its_errors_are_honest(factor):
    wrong = true_psd(BAND) * factor ** np.exp(-((np.log(BAND / 25) / 0.3) ** 2))
    fits = [fitted(segment(seed), wrong) for seed in range(60)]
    for low, high in ((22, 30), (70, 140)):
        mean = ((low <= BAND) & (high > BAND)) / (4 * (high - low))
        misses = np.array([np.log(fit.psd / true_psd(BAND)) @ mean for fit in fits])
        errors = np.array([np.linalg.norm(fit.psd_errors @ mean) for fit in fits])
        assert abs(misses.mean()) < 0.2 * max(abs(np.log(factor)), 0.25)
        # Where the estimate is exact, the prior draws the fit to the truth, and the errors err on the safe side.
        assert 0.5 < np.sqrt(np.mean((misses / errors) ** 2)) < 1.4


def test_a_line_that_the_estimate_lacks_does_not_lift_its_neighbours():
    strain, at = segment(0), np.searchsorted(BAND, 100.0)
    clean = fitted(strain, true_psd(BAND))
    strain[at] = 60 * np.sqrt(true_psd(100.0))
    ratios = fitted(strain, true_psd(BAND)).psd / clean.psd
    assert ratios[at] > 1000 and np.delete(ratios, at).max() < 1.1


def test_scattered_light_beside_the_segment_is_left_out_of_its_band_alone():
    stretches = np.array([strain_files.noise(8, seed)[: 4 * RATE] for seed in range(24)])
    clean, time = noise.estimate_psd(stretches, RATE, BAND, 0.4), np.arange(4 * RATE) / RATE
    # Over the whole band this adds a tenth to a stretch's power.
    stretches[:6] += 1e-21 * np.exp(-(((time - 2) / 0.1) ** 2)) * np.sin(2 * np.pi * 25 * time) * 1.6
    ratios = noise.estimate_psd(stretches, RATE, BAND, 0.4) / clean
    assert ratios[(BAND > 23) & (BAND < 27)].mean() == pytest.approx(1, abs=0.15)
    assert ratios[BAND > 50] == pytest.approx(1, abs=1e-3)


def test_the_chance_of_a_bands_power_is_uniform_in_noise():
    share, chances = noise.independent_share(4.0, 0.4), []
    for seed in range(200):
        ratios = noise.periodogram(segment(seed), 4.0, 0.4) / true_psd(BAND)
        chances += [noise.band_power(part, share).chance for part in np.array_split(ratios[BAND > 70], 20)]
    assert np.mean(np.array(chances) < 0.1) == pytest.approx(0.1, abs=0.012)


@pytest.mark.parametrize(("frequency", "quality"), [(33.0, 23.0), (90.0, 3.0), (260.0, 11.0)])
def test_a_wavelet_is_found_at_its_time_frequency_and_snr(frequency, quality):
    shape = np.exp(-((quality * (BAND / frequency - 1) / 2) ** 2) - 2j * np.pi * BAND * 1.234)
    (found,) = find_transients(30 * shape / np.linalg.norm(shape), BAND, (0, 4))
    assert 27.5 < found.snr <= 30 and found.frequency == pytest.approx(frequency, rel=0.7 / quality)
    assert found.time == pytest.approx(1.234, abs=found.half_length / 2)


def test_gaussian_noise_has_peaks_but_no_transient():
    whites = [whitened(segment(seed), true_psd(BAND), 4.0) for seed in range(20)]
    loudest = [find_transients(white, BAND, (0, 4), 3.8)[0].snr for white in whites]
    assert 4.0 < np.median(loudest) < 4.8 and max(loudest) < 6


def test_the_noise_error_is_the_change_in_ln_evidence_for_that_change_in_the_psd():
    """The prior is a handful of sources, whose evidence is a plain sum and whose posterior is known exactly."""
    source = at_snr(12, PRIOR)
    problem = simulated(PRIOR, source, 0, waveform="IMRPhenomXAS")
    sources = [source | {"luminosity_distance": source["luminosity_distance"] * f} for f in (0.85, 1.0, 1.15, 1.3)]
    weights = np.exp([ln_likelihood(problem, each) - ln_likelihood(problem, source) for each in sources])
    shares = [mean_shares({name: np.array([value]) for name, value in each.items()}, problem) for each in sources]
    assert shares[1].sum() == pytest.approx(ln_likelihood(problem, source))
    error, (first, second) = 1e-3 * (problem.frequencies < 80), problem.detectors
    changed = replace(problem, detectors=(first, replace(second, psd=second.psd * np.exp(error))))
    before, after = (logsumexp([ln_likelihood(each, one) for one in sources]) for each in (problem, changed))
    uncertain = replace(problem, detectors=(first, replace(second, psd_errors=error[None])))
    gradient = np.average(shares, axis=0, weights=weights)
    assert noise_error(uncertain, gradient) == pytest.approx(abs(after - before), rel=0.01)
    assert noise_error(problem, gradient) is None


@pytest.mark.parametrize(("deafness", "chances"), [(1, (0, 0.01)), (400, (0.9, 1))])
def test_a_signal_in_one_detector_is_unlikely_only_if_the_other_could_hear_it(deafness, chances):
    source = at_snr(28, PRIOR)
    problem = simulated(PRIOR, source)
    signals, (first, second) = ExactLikelihood(problem).signal(source), problem.detectors
    both = coherence(problem, signals)
    assert both.witnessed and np.linalg.norm(both.snrs) == pytest.approx(28)
    silent = replace(second, strain=0 * second.strain, psd=deafness * second.psd)
    alone = coherence(replace(problem, detectors=(first, silent)), signals * [[1], [0]])
    assert not alone.witnessed and alone.loudest == 0 and chances[0] <= alone.chance <= chances[1]
