from dataclasses import replace

import lal
import lalsimulation
import numpy as np
import pytest

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.binaries import as_binaries
from gwaudit.analysis.evidence.injection import inject
from gwaudit.analysis.evidence.likelihood import ExactLikelihood
from gwaudit.analysis.evidence.replay_waveforms import lal_options
from gwaudit.analysis.evidence.waveforms import MODELS, Waveform, full_name, model
from gwaudit.analysis.parameters.formulas import primary_mass
from gwaudit.analysis.priors.binary import Prior
from tests.evidence.events import SOURCE, ln_likelihood, quiet, simulated

PRIOR = Prior(chirp_mass=(15, 40))


def bilby_likelihood(problem):
    import bilby

    grid = np.arange(1024 * problem.duration + 1) / problem.duration
    band = np.isin(grid, problem.frequencies)
    network = bilby.gw.detector.InterferometerList([detector.name for detector in problem.detectors])
    for interferometer, detector in zip(network, problem.detectors, strict=True):
        strain = np.zeros(len(grid), dtype=complex)
        strain[band] = detector.strain
        interferometer.minimum_frequency = problem.minimum_frequency
        interferometer.maximum_frequency = problem.maximum_frequency
        interferometer.set_strain_data_from_frequency_domain_strain(
            strain, 2048, problem.duration, problem.segment_start
        )
        interferometer.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(
            frequency_array=problem.frequencies, psd_array=detector.psd
        )
    settings = {
        name: getattr(problem, name) for name in ("reference_frequency", "minimum_frequency", "maximum_frequency")
    }
    generator = bilby.gw.WaveformGenerator(
        problem.duration,
        2048,
        frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
        waveform_arguments={"waveform_approximant": problem.waveform, **settings},
    )
    return bilby.gw.GravitationalWaveTransient(network, generator)


@pytest.mark.parametrize("names", [("L1",), ("H1", "L1"), ("H1", "L1", "V1"), ("L1", "V1", "K1")])
def test_exact_likelihood_agrees_with_bilby(names):
    problem, rng = simulated(PRIOR, seed=1, names=names), np.random.default_rng(2)
    theirs = bilby_likelihood(problem)
    angles = ("tilt_1", "tilt_2", "phi_12", "phi_jl", "theta_jn", "phase", "psi", "ra")
    anywhere = [
        SOURCE
        | {name: rng.uniform(0, np.pi) for name in angles}
        | {name: rng.uniform(0.15, 0.95) for name in ("mass_ratio", "a_1", "a_2", "dec")}
        for _ in range(6)
    ]
    for parameters in (SOURCE, *anywhere):
        # Both get the same component masses: the last bit of a mass can move IMRPhenomXPHM's ln L by 5e-3.
        mass_1 = primary_mass(np.array([parameters["chirp_mass"]]), np.array([parameters["mass_ratio"]]))[0]
        masses = {"mass_1": mass_1, "mass_2": mass_1 * parameters["mass_ratio"]}
        assert ln_likelihood(problem, parameters) == pytest.approx(
            theirs.log_likelihood_ratio(parameters | masses), abs=1e-3
        )


def whole_waveform(name, source, phase, frequencies, options):
    mass_1 = primary_mass(np.array([source["chirp_mass"]]), np.array([source["mass_ratio"]]))[0]
    masses = mass_1 * lal.MSUN_SI, mass_1 * source["mass_ratio"] * lal.MSUN_SI
    angles = [source[key] for key in ("theta_jn", "phi_jl", "tilt_1", "tilt_2", "phi_12", "a_1", "a_2")]
    iota, *spins = lalsimulation.SimInspiralTransformPrecessingNewInitialConditions(*angles, *masses, 20.0, phase)
    if not model(name).precessing:
        iota, spins = source["theta_jn"], [0, 0, spins[2], 0, 0, spins[5]]
    sequence = lal.CreateREAL8Sequence(len(frequencies))
    sequence.data = frequencies
    if name.endswith("-SpinTaylor"):
        name, options = name.removesuffix("-SpinTaylor"), {"PhenomXPrecVersion": 320, "PhenomXPFinalSpinMod": 2}
    settings = 20.0, 1e6 * lal.PC_SI, iota, lal_options(options), getattr(lalsimulation, name), sequence
    series = lalsimulation.SimInspiralChooseFDWaveformSequence(phase, *masses, *spins, *settings)
    return np.array([polarisation.data.data for polarisation in series])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in MODELS if "ROM" not in name),
        ("IMRPhenomXPHM", {"PhenomXPrecVersion": 102}),
        ("IMRPhenomXPHM", {"mode_array": [[2, 2], [3, 3]]}),
        ("IMRPhenomXHM", {"mode_array": [[2, 2], [2, -2], [2, 1], [2, -1]]}),
        ("IMRPhenomXP", {"PhenomXPrecVersion": 104}),
        ("IMRPhenomXO4a", {"PhenomXAntisymmetricWaveform": 0}),
    ],
)
@pytest.mark.parametrize("change", [{"mass_ratio": 0.2, "theta_jn": 1.2}, {"a_1": 0.9, "tilt_1": 1.5}])
def test_harmonics_at_a_few_frequencies_add_up_to_the_whole_waveform_at_any_phase(name, options, change):
    waveform, frequencies = Waveform(full_name(name, options), 20.0), np.arange(20, 400, 0.25)
    nodes = np.unique(np.searchsorted(frequencies, np.geomspace(20, 399, 60)))
    binary = as_binaries(SOURCE | change)
    harmonics = waveform.harmonics(binary, frequencies[nodes])[0]
    # LALSimulation smooths the antisymmetric amplitude over neighbouring frequencies, so it depends on the grid.
    tolerance = 2e-3 if name in ("IMRPhenomXO4a", "IMRPhenomXPNR") else 1e-6
    if name.endswith("SpinTaylor") or "PhenomXPrecVersion" in options:
        tolerance = 1e-4  # the last bit of a parameter moves the whole waveform by up to 4e-5
    for phase in (0.9, 2.0):
        whole = whole_waveform(name, SOURCE | change, phase, frequencies, options)[:, nodes]
        summed = np.tensordot(np.exp(1j * phase * np.array(waveform.model.orders)), harmonics, 1)
        assert np.linalg.norm(summed - whole) < tolerance * np.linalg.norm(whole)
        # On an even grid LALSimulation interpolates between bands.
        on_grid = waveform.on_grid(binary, phase, frequencies)[:, nodes]
        assert np.linalg.norm(on_grid - whole) < 5e-3 * np.linalg.norm(whole)


@pytest.mark.parametrize("name", ["IMRPhenomXPHM", "IMRPhenomXP"])
def test_equal_masses_give_the_limit_of_unequal_ones(name):
    waveform, frequencies = Waveform(name, 20.0), np.arange(20, 400, 0.25)
    equal, near = (waveform.on_grid(as_binaries(SOURCE | {"mass_ratio": q}), 0.0, frequencies) for q in (1, 0.99999))
    assert np.linalg.norm(equal - near) < 1e-3 * np.linalg.norm(near)


@pytest.mark.parametrize("name", [name for name, each in MODELS.items() if each.slow])
def test_a_slow_model_takes_a_reference_frequency_below_the_band(name):
    waveform, binary, frequencies = Waveform(name, 10.0), as_binaries(SOURCE), np.arange(20, 400, 0.25)
    whole = waveform.on_grid(binary, 0.0, frequencies)
    summed = waveform.harmonics(binary, frequencies)[0].sum(axis=0)
    assert np.linalg.norm(summed - whole) < 5e-3 * np.linalg.norm(whole)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"Unheard": 1}, "cannot take the waveform option Unheard"),
        ({"mode_array": [[3, 3]]}, "must hold"),
        ({"PhenomXPrecVersion": 7}, "check its options"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(options, cause):
    with pytest.raises(UsageError, match=cause):
        model(full_name("IMRPhenomXPHM", options))


@pytest.mark.parametrize("name", ["SEOBNRv4PHM", "TaylorF2", "IMRPhenomPv2_NRTidal", "imrphenomxphm"])
def test_other_models_are_refused_with_the_choices(name):
    with pytest.raises(UsageError, match="choose one of IMRPhenomXPHM"):
        model(name)


def test_zero_noise_injection_peaks_at_half_its_squared_snr():
    likelihood = ExactLikelihood(simulated(PRIOR))
    assert ln_likelihood(simulated(PRIOR), SOURCE) == pytest.approx(likelihood.optimal_snr(SOURCE) ** 2 / 2)
    assert likelihood.optimal_snr(SOURCE) > 5


def test_injected_noise_follows_the_psd_and_the_seed():
    noisy, again, clean = (simulated(PRIOR, seed=seed).detectors[0] for seed in (3, 3, None))
    assert np.array_equal(noisy.strain, again.strain)
    assert np.mean(np.abs(noisy.strain - clean.strain) ** 2 / noisy.psd) == pytest.approx(4.0 / 2, rel=0.07)


def test_an_injection_outside_the_segment_is_refused():
    with pytest.raises(UsageError, match="geocent_time"):
        inject(quiet(PRIOR), SOURCE | {"geocent_time": 0.0}, None)


def test_problems_refuse_bad_data():
    problem = quiet(PRIOR)
    first = problem.detectors[0]
    for change, message in [
        ({"detectors": (replace(first, psd=first.psd * 0),)}, "PSD must be positive"),
        ({"detectors": (replace(first, strain=first.strain + np.nan),)}, "not finite"),
        ({"trigger_time": problem.segment_start + problem.duration}, "not inside the segment"),
    ]:
        with pytest.raises(UsageError, match=message):
            replace(problem, **change)


@pytest.mark.parametrize("name", [name for name, each in MODELS.items() if not (each.slow or "ROM" in name)])
def test_a_sparse_grid_gives_the_whole_signal(name, monkeypatch):
    sources = [SOURCE | {"chirp_mass": 12.0, "luminosity_distance": 900.0, "phase": phase} for phase in (0.3, 1.1, 4.0)]
    problem = simulated(PRIOR, sources[0], waveform=name, duration=8.0)
    exact, calls, whole = ExactLikelihood(problem), [], Waveform.on_grid
    wanted = np.array([exact.signal(source) for source in sources])
    monkeypatch.setattr(Waveform, "on_grid", lambda *arguments: calls.append(1) or whole(*arguments))
    found = np.array(list(exact.signals(np.concatenate([as_binaries(source) for source in sources]))))
    assert len(calls) == 1
    assert (np.abs(found - wanted) ** 2 * problem.inner_product_weights).sum(axis=(1, 2)).max() < 0.04**2


@pytest.mark.parametrize("name", [name for name, each in MODELS.items() if each.harmonics and not each.slow])
def test_rough_signals_follow_binaries_far_apart_from_their_harmonics_alone(name, monkeypatch):
    changes = [{"chirp_mass": 12.0 + k, "mass_ratio": 0.2 + k / 25, "phase": k / 3, "ra": k / 4} for k in range(20)]
    sources = [SOURCE | {"luminosity_distance": 900.0} | change for change in changes]
    problem = simulated(PRIOR, sources[0], waveform=name, duration=8.0)
    exact, rows = ExactLikelihood(problem), np.concatenate([as_binaries(source) for source in sources])
    wanted = np.array([exact.signal(source) for source in sources])
    monkeypatch.delattr(Waveform, "at")
    found = np.array(list(exact.signals(rows, rough=True)))
    assert 0 < (np.abs(found - wanted) ** 2 * problem.inner_product_weights).sum(axis=(1, 2)).max() < 0.15**2


@pytest.mark.parametrize("name", ["IMRPhenomXPHM", "IMRPhenomXAS"])
def test_the_whole_call_and_the_sparse_grid_agree_at_the_highest_frequency(name):
    exact = ExactLikelihood(simulated(PRIOR, waveform=name, band=(20.0, 128.0)))
    first, second = exact.signals(as_binaries(SOURCE).repeat(2))
    assert not np.array_equal(first, second)
    assert np.abs(second - first)[:, -1].max() < 0.05 * np.abs(first[:, -2]).max()


@pytest.mark.parametrize("rough", [False, True])
def test_a_sparse_grid_that_errs_is_not_used(monkeypatch, rough):
    monkeypatch.setattr("gwaudit.analysis.evidence.likelihood._PER_TURN", 0.5)
    exact = ExactLikelihood(simulated(PRIOR))
    assert np.array_equal(list(exact.signals(as_binaries(SOURCE).repeat(2), rough=rough)), [exact.signal(SOURCE)] * 2)
