import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from gwaudit.analysis.evidence.sampling.history import History
from gwaudit.analysis.evidence.sampling.integrand import Integrand
from gwaudit.analysis.evidence.sampling.network import regression
from gwaudit.analysis.evidence.sampling.ridge import Ridge, Shear
from gwaudit.analysis.evidence.sampling.sampler import Sampler
from gwaudit.analysis.evidence.sampling.weights import estimate, relative, tail_shape, thin

DIMENSIONS = 7


def integrate(ln_function, seed=1, target=0.03, budget=200_000, **knowledge):
    integrand = Integrand(DIMENSIONS, lambda x, rng: (ln_function(x, rng), x), **knowledge)
    sampler = Sampler(integrand, np.random.default_rng(seed))
    sampler.seed(2000)
    sampler.settle(budget)
    sampler.pilot()
    sampler.settle(budget)
    draws = sampler.integrate(lambda draws: (sampler.result(draws).error / target) ** 2, budget)
    return sampler.result(draws), draws


def over_prior(ln_density):
    """The function whose mean over the standard normal is the integral of this density."""
    return lambda x, rng: ln_density(x) - stats.norm.logpdf(x).sum(axis=1)


def gaussian(x, mean=0.5, width=(0.003, 0.1, 0.1, 0.3, 0.3, 1, 1)):
    return stats.norm.logpdf(x, mean, width).sum(axis=1)


def two_modes(x):
    width = (0.003, 0.3, 0.3, 0.5, 0.5, 1, 1)
    return logsumexp([gaussian(x, 0.8, width) + np.log(0.8), gaussian(x, -0.6, width) + np.log(0.2)], axis=0)


def funnel(x):
    return stats.norm.logpdf(x[:, 0], 0, 0.5) + stats.norm.logpdf(x[:, 1:], 0, 0.1 * np.exp(x[:, :1])).sum(axis=1)


@pytest.mark.parametrize("ln_density", [gaussian, two_modes, funnel])
def test_normalised_densities_have_unit_evidence(ln_density):
    result, _ = integrate(over_prior(ln_density))
    assert result.error <= 0.03
    assert abs(result.ln_mean) < 3.5 * result.error


def test_separated_modes_keep_their_weights():
    _, draws = integrate(over_prior(two_modes), seed=2)
    assert np.average(draws.points[:, 0] < 0, weights=relative(draws.ln_weights)) == pytest.approx(0.2, abs=0.03)


def test_a_needle_beside_a_broad_peak_is_found_where_the_integrand_is_known_to_be_rugged():
    needle = stats.multivariate_t(np.full(4, 1.6), np.diag([0.04, 0.04, 0.1, 0.1]) ** 2, df=12)

    def ln_density(x):
        broad = gaussian(x[:, 1:5], (-0.5, -0.5, 0, 0), (0.2, 0.2, 0.3, 0.3))
        return gaussian(x[:, [0, 5, 6]], (0.5, 0, 0), (0.003, 1, 1)) + np.logaddexp(broad, needle.logpdf(x[:, 1:5]))

    assert integrate(over_prior(ln_density))[0].ln_mean == pytest.approx(0, abs=0.1)
    result, _ = integrate(over_prior(ln_density), rugged=lambda draws: draws.points[:, 1] > 0.8)
    assert result.ln_mean == pytest.approx(np.log(2), abs=3.5 * result.error)


def test_a_constant_is_its_own_evidence():
    result, _ = integrate(lambda x, rng: np.full(len(x), -3.0))
    assert result.ln_mean == pytest.approx(-3, abs=0.02)


def test_noisy_unbiased_values_and_a_hard_edge():
    def ln_function(x, rng):
        return np.where(x[:, 0] > 1.5, rng.normal(-0.5, 1, len(x)), -np.inf)

    result, _ = integrate(ln_function)
    assert abs(result.ln_mean - stats.norm.logsf(1.5)) < 3.5 * result.error


def test_the_budget_ends_a_run_with_its_error_unmet():
    result, draws = integrate(over_prior(gaussian), target=1e-4, budget=20_000)
    assert result.error > 1e-4
    assert len(draws.points) < 20_000


@pytest.mark.parametrize("shape", [0.2, 0.8])
def test_tail_shape_of_pareto_weights(shape):
    samples = stats.genpareto.rvs(shape, size=(20, 20_000), random_state=1)
    assert np.mean([tail_shape(weights) for weights in samples]) == pytest.approx(shape, abs=0.06)


def test_thinning_keeps_the_total_and_the_heavy_rows():
    rng = np.random.default_rng(1)
    weights = rng.lognormal(0, 2, 10_000)
    rows, kept = thin(weights, 500, rng)
    assert len(rows) == 500
    assert kept.sum() == pytest.approx(weights.sum())
    assert kept.max() == weights.max()


def test_the_error_is_the_standard_error_and_doubles_for_the_heaviest_tails():
    for shape, factor in ((0.1, 1), (0.75, 1.5), (1.5, 2)):
        weights = stats.genpareto.ppf((np.arange(20_000) + 0.5) / 20_000, shape)
        standard_error = weights.std() / weights.mean() / np.sqrt(len(weights))
        assert estimate(np.log(weights)).error == pytest.approx(factor * standard_error, rel=0.03)


def test_a_curved_ridge_keeps_its_evidence_and_costs_less():
    def banana(x):
        straight = x - np.outer(0.3 * x[:, 1] ** 2, np.eye(DIMENSIONS)[0])
        return gaussian(straight, 0, (0.01, 0.8, 1, 1, 1, 1, 1))

    ridge = Ridge(1, (0,), lambda x, axis: np.vander(x[:, 1], 3))
    (curved, draws), (_, plain) = (integrate(over_prior(banana), ridge=each) for each in (ridge, None))
    assert abs(curved.ln_mean) < 3.5 * curved.error <= 3.5 * 0.03
    assert draws.effective_size / len(draws.points) > 1.5 * plain.effective_size / len(plain.points)


def test_a_ridge_is_fitted_through_points_that_lie_far_from_it():
    rng = np.random.default_rng(1)
    points = rng.standard_normal((1000, 2))
    points[100:, 0] = 0.3 * points[100:, 1] ** 2 + 0.01 * points[100:, 0]
    points[:100, 0] += 3
    shear = Shear.fitted(Ridge(1, (0,), lambda x, axis: np.vander(x[:, 1], 3)), points, np.ones(1000))
    assert shear.coefficients[0] == pytest.approx([0.3, 0, 0], abs=0.005)


def test_a_narrow_peak_on_a_broad_floor_is_learnt_sooner_along_its_sharp_axes():
    def ln_function(x, rng):
        peak = stats.norm.logpdf(x[:, :2], 0.5, (0.003, 0.03)) - stats.norm.logpdf(x[:, :2])
        return np.logaddexp(peak.sum(axis=1), np.log(0.03) + rng.normal(-0.5, 1, len(x)))

    def evaluations(sharp, seed):
        sampler = Sampler(
            Integrand(DIMENSIONS, lambda x, rng: (ln_function(x, rng), x), sharp=sharp), np.random.default_rng(seed)
        )
        sampler.seed(8000)
        sampler.settle(200_000)
        assert estimate(sampler.history.draws().ln_weights).ln_mean == pytest.approx(0.03, abs=0.35)
        return sampler.evaluations - 8000

    assert sum(evaluations((0, 1), seed) for seed in range(3)) < 0.7 * sum(evaluations((), seed) for seed in range(3))


@pytest.mark.parametrize("wrong", [False, True])
def test_a_guess_that_screens_draws_saves_evaluations_if_right_and_biases_nothing_if_wrong(wrong):
    ln_function = over_prior(two_modes)

    def guess(x):
        return ln_function(x, None) - 20 * wrong * (x[:, 0] < 0)

    result, draws = integrate(ln_function, target=0.015, surrogate=lambda *_: guess)
    assert abs(result.ln_mean) < 3.5 * result.error <= 3.5 * 0.015
    assert np.average(draws.points[:, 0] < 0, weights=relative(draws.ln_weights)) == pytest.approx(0.2, abs=0.025)
    if not wrong:
        screened, plain = (len(each.points) / each.effective_size - 1 for each in (draws, integrate(ln_function)[1]))
        assert screened < plain / 4  # the weights' relative variances


def test_the_network_learns_a_curved_function_and_errs_upwards_where_values_scatter():
    rng = np.random.default_rng(1)
    known, new = rng.uniform(-2, 2, (2, 6000, 3))

    def smooth(x):
        return 5 - x[:, 0] ** 2 + np.sin(2 * x[:, 1])

    values = smooth(known) + (known[:, 2] > 0) * rng.normal(0, 1.2, len(known))
    errors = regression(known, values, np.ones(len(known)), rng)(new) - smooth(new)
    assert np.abs(errors[new[:, 2] < -0.5]).mean() < 0.15
    assert errors[new[:, 2] > 0.5].mean() == pytest.approx(0.6 * 1.2**2 / 2, abs=0.15)


def test_the_error_of_screened_draws_is_their_scatter():
    def ln_function(x, rng):
        return -2 * x[:, 0] ** 2 + rng.normal(0, 0.4, len(x))

    sampler = Sampler(Integrand(1, lambda x, rng: (ln_function(x, rng), x)), np.random.default_rng(1))
    sampler._guess, found = lambda x: -2 * x[:, 0] ** 2, []
    for _ in range(400):
        sampler.history = History()
        draws = sampler.integrate(lambda draws: 0, 10**9, rounds=1)
        found.append(estimate(draws.ln_weights, sampler.fixed))
    assert np.mean([each.ln_mean for each in found]) == pytest.approx(0.4**2 / 2 - np.log(5) / 2, abs=0.004)
    assert np.std([each.ln_mean for each in found]) == pytest.approx(np.mean([each.error for each in found]), rel=0.1)
