import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence import correction
from gwaudit.analysis.evidence.plane import _assemble, allowed_ranges, evidence_map, rows_of
from gwaudit.analysis.evidence.point import PointTask, run_point
from gwaudit.analysis.evidence.strip import Strip, StripTask, profile_of, run_strip
from gwaudit.analysis.priors.binary import Prior
from tests.evidence.events import point_at, quiet, simulated

PRIOR = Prior(chirp_mass=(15, 40), mass_ratio=(0.4, 1.0))
RANGES = (0.4, 1.0), (-0.4, 0.6)


@pytest.fixture(scope="module")
def problem():
    return simulated(PRIOR, seed=1, waveform="IMRPhenomXAS", duration=2.0, band=(25.0, 400.0))


@pytest.fixture(scope="module")
def mapped(problem):
    """The map, its updates, and each strip by its seed. Tasks run in reverse, as a pool might run them."""
    updates, done = [], {}

    def backwards(tasks):
        done.update({task.seed: run_strip(task) for task in reversed(tasks)})
        return [done[task.seed] for task in tasks]

    return evidence_map(problem, *RANGES, 1, backwards, updates.append), updates, done


def test_the_map_interpolates_to_single_points(problem, mapped):
    result = mapped[0]
    interpolate = RegularGridInterpolator((result.mass_ratio, result.chi_eff), result.ln_evidence)
    assert not result.flags
    for point in (point_at(0.43, 0.05), point_at(0.9, 0.25)):
        assert interpolate((point["mass_ratio"], point["chi_eff"])) == pytest.approx(
            run_point(PointTask(problem, point, 1)).ln_evidence, abs=0.3
        )


def test_the_map_integrates_to_the_free_run(problem, mapped):
    result, free = mapped[0], run_point(PointTask(problem, {}, 1))

    def integral(values):
        return np.trapezoid(np.trapezoid(values, result.chi_eff), result.mass_ratio)

    joint = np.exp(result.ln_evidence) * PRIOR.density(result.mass_ratio[:, None], result.chi_eff)
    assert np.log(integral(joint)) == pytest.approx(free.ln_evidence, abs=0.1)
    assert integral(result.posterior_density) == pytest.approx(1)
    assert integral(result.posterior_density * result.chi_eff) == pytest.approx(
        free.samples["chi_eff"].mean(), abs=0.01
    )


def test_the_map_fills_in_strip_by_strip_and_covers_every_cell(mapped):
    result, updates, done = mapped
    rows = [len(update.mass_ratio) for update in updates]
    assert rows[:5] == [1, 2, 3, 4, 5] and rows[-1] == len(result.mass_ratio) >= len(updates) == len(done)
    assert all(0 < update.fraction_done < 1 for update in updates)
    assert np.isfinite(result.ln_evidence).all()
    assert np.isfinite(result.ln_evidence_error).all()


def test_a_map_resumed_from_stored_strips_is_the_same(problem, mapped):
    result, _, done = mapped

    def stored(tasks):
        return [run_strip(task) if task.seed == (1, 16) else done[task.seed] for task in tasks]

    assert np.array_equal(evidence_map(problem, *RANGES, 1, stored).ln_evidence, result.ln_evidence)


def test_a_profile_recovers_a_known_curve_within_its_errors():
    chi_eff = np.random.default_rng(1).uniform(0, 1, 200_000)
    profile = profile_of(chi_eff, 40 - ((chi_eff - 0.3) / 0.02) ** 2 / 2, (0, 1), (0, 1))
    grid = np.linspace(0.26, 0.34, 9)
    ln_evidence, error = profile.at(grid)
    assert (np.abs(ln_evidence - 40 + ((grid - 0.3) / 0.02) ** 2 / 2) < 3 * error + 0.04).all()
    assert error.max() < 0.04


def test_rows_between_strips_follow_a_curved_ridge():
    def truth(q, chi_eff):
        return 40 + np.log(q) - ((chi_eff - 0.1 - 0.15 * np.log(q) ** 2) / 0.02) ** 2 / 2

    drawn, grid = np.linspace(0, 1, 200_000), np.linspace(0, 1, 201)
    profiles = {q: profile_of(drawn, truth(q, drawn), (0, 1), (0, 1)) for q in np.geomspace(0.3, 0.6, 6)}
    rows = list(rows_of([Strip(*vars(each).values(), q, 0.0, 0.03, 0, {}, {}) for q, each in profiles.items()], grid))
    assert len(rows) > 2 * len(profiles)
    for row in rows:
        wanted = truth(row.mass_ratio, grid)
        near = wanted > wanted.max() - 1
        assert row.ln_evidence[near] == pytest.approx(wanted[near], abs=0.05)
    assert np.linalg.norm([row.sum_error for row in rows]) / len(rows) > 0.95 * 0.03 / len(profiles) ** 0.5


def test_a_map_holds_up_to_the_largest_chi_eff_that_unequal_spin_limits_allow():
    prior = PRIOR.changed(spins="uniform_chi_eff", spin_magnitude_2=0.05, luminosity_distance=(1e5, 2e5))
    silence = quiet(prior, waveform="IMRPhenomXAS", duration=2.0, band=(25.0, 400.0))
    span, limit = (0.45, 0.6), (0.99 + 0.05) / 2
    result = _assemble(prior, span, {0: run_strip(StripTask(silence, 1.0, span, (15, 40), (1,), 0.05))}, 1.0)
    allowed = result.chi_eff < limit
    assert result.ln_evidence[0, allowed] == pytest.approx(0, abs=0.15)
    assert np.isneginf(result.ln_evidence[0, ~allowed]).all()
    (_, highest), _ = allowed_ranges(prior, (0.4, 1.0), (0.6, 0.7))
    assert (0.99 + 0.05 * highest) / (1 + highest) == pytest.approx(0.6, abs=0.01)


def test_a_strip_carries_the_exact_likelihoods_correction(problem, monkeypatch):
    task, chi_eff = StripTask(problem, 0.5, (0.0, 0.2), (15, 40), (1,), 0.5), np.array([0.1])
    plain = run_strip(task).at(chi_eff)[0]
    monkeypatch.setattr(correction, "ln_exact_over_fast", lambda rows, *_: np.ones(len(rows)))
    assert run_strip(task).at(chi_eff)[0] == pytest.approx(plain + 1, abs=0.05)


def test_a_profiles_error_allows_for_a_heavy_tail():
    weights = (1 - (np.arange(4000) + 0.5) / 4000) ** -1.5
    error = profile_of(np.full(4000, 0.5), np.log(weights), (0, 1), (0, 1)).at(np.array([0.5]))[1]
    assert error == pytest.approx(2 * np.linalg.norm(weights) / weights.sum())


def test_ranges_are_cut_to_the_prior_or_refused():
    mass_ratio, chi_eff = allowed_ranges(PRIOR, (0.1, 1.0), (-1.0, 0.5))
    assert (*mass_ratio, *chi_eff) == pytest.approx((0.4, 1.0, -0.99, 0.5), abs=2e-3)
    with pytest.raises(UsageError, match="forbids the whole"):
        allowed_ranges(PRIOR, (0.1, 0.3), (0.0, 0.5))
