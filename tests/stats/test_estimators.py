import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.spatial.distance import jensenshannon

from gwaudit.analysis.stats import weights
from gwaudit.analysis.stats.bins import coarsen, is_resolved, shared_edges
from gwaudit.analysis.stats.js import (
    _DOUBT,
    _DOUBT_BITS,
    Replicates,
    _rough_bits,
    js_bits,
    js_contributions,
    js_percentiles,
)
from gwaudit.analysis.stats.kl import kl_bits, kl_contributions
from gwaudit.analysis.stats.marginal import Marginal
from gwaudit.analysis.stats.seeds import generator

seeded = settings(derandomize=True, max_examples=40, deadline=None)


def js_replicates(first, second):
    """Each row as the only replicate. Empty bins make up the 80."""
    pairs = np.pad([first, second], [(0, 0), (0, 0), (0, 80 - first.shape[1])]).swapaxes(0, 1)
    return np.array([js_percentiles(Replicates(a[None]), Replicates(b[None]), 0.5)[80][0] for a, b in pairs])


def binned(*marginals):
    edges = shared_edges(marginals)
    return [marginal.masses(edges) for marginal in marginals]


def evenly(distribution, rows=200_000):
    return Marginal(distribution.ppf((np.arange(rows) + 0.5) / rows))


def test_kl_of_two_gaussians_is_the_closed_form():
    posterior, prior = evenly(stats.norm(0.5, 0.6)), evenly(stats.norm(0, 1))
    exact = (np.log(1 / 0.6) + (0.6**2 + 0.5**2) / 2 - 0.5) / np.log(2)
    assert kl_bits(*(masses * 200_000 for masses in binned(posterior, prior))) == pytest.approx(exact, abs=0.003)


def test_kl_of_a_quarter_of_a_uniform_prior_is_two_bits():
    masses = binned(evenly(stats.uniform(0, 0.25)), evenly(stats.uniform(0, 1)))
    assert kl_bits(*(coarsen(each, 40) * 200_000 for each in masses)) == pytest.approx(2, abs=0.002)


def test_kl_adds_half_a_count_to_every_bin():
    p, q = np.array([3.5, 0.5]) / 4, np.array([0.5, 1.5]) / 2
    assert kl_contributions(np.array([3, 0]), np.array([0, 1])) == pytest.approx(p * np.log2(p / q))


def test_js_of_shifted_gaussians_is_the_integral():
    a, b = stats.norm(0, 1), stats.norm(1, 1)
    exact = integrate.quad(lambda x: a.pdf(x) * np.log2(2 * a.pdf(x) / (a.pdf(x) + b.pdf(x))), -9, 9)[0]
    assert js_bits(*binned(evenly(a), evenly(b))) == pytest.approx(exact, abs=5e-4)


@pytest.mark.parametrize(("shift", "bits"), [(0, 0), (0.5, 0.25), (3, 1)])
def test_js_of_uniforms_is_their_share_of_no_overlap(shift, bits):
    masses = binned(evenly(stats.uniform(0, 2)), evenly(stats.uniform(shift, 2)))
    assert js_bits(*masses) == pytest.approx(bits, abs=1e-4)


def test_masses_equal_up_to_round_off_have_no_divergence():
    masses = np.random.default_rng(0).dirichlet(np.ones(40), 200)
    nudged = masses * 3 / (masses * 3).sum(axis=1, keepdims=True)
    assert (masses != nudged).any()
    assert [js_bits(*pair) for pair in zip(masses, nudged, strict=True)] == [0] * 200
    assert not js_replicates(masses, nudged).any()


def test_the_smallest_mass_leaves_js_finite():
    first, second = np.array([5e-324, 0.5, 0.5]), np.array([0, 0.5, 0.5])
    assert js_bits(first, second) == js_replicates(first[None], second[None])[0] == 0


def test_an_outlier_of_zero_weight_does_not_widen_the_bins():
    random = np.random.default_rng(1)
    values, other = random.normal(size=1000), Marginal(random.normal(1, size=1000))
    padded = Marginal(np.append(values, 1e9), weights.from_linear(np.append(np.ones(1000), 0), 1001))
    assert js_bits(*binned(padded, other)) == js_bits(*binned(Marginal(values), other)) > 0.1


def test_extreme_and_single_precision_weights():
    assert weights.effective_size(weights.from_linear(np.full(1000, 1e306), 1000)) == pytest.approx(1000)
    assert weights.from_linear(np.full(3, 0.1, np.float32), 3).sum() == pytest.approx(1, abs=1e-15)
    assert weights.from_logarithms(np.array([1e5, 1e5 + np.log(3)]), 2) == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ([1, -1, 1], "negative, the first in row 2"),
        ([1, 1, np.nan], "not finite, the first in row 3"),
        ([0, 0, 0], "all weights are zero"),
        ([1, 1], "2 weights for 3 rows"),
        ([[1], [1], [1]], "2 dimensions"),
    ],
)
def test_bad_weights_are_refused(stored, cause):
    with pytest.raises(weights.WeightError, match=cause):
        weights.from_linear(np.array(stored, float), 3)


def test_infinite_log_weights_are_refused():
    with pytest.raises(weights.WeightError, match="not finite"):
        weights.from_logarithms(np.array([0, -np.inf]), 2)


def test_bins_hold_the_extremes_even_of_floats():
    marginal = Marginal(np.array([-1.7e308, 0, 1.7e308]))
    assert marginal.counts(shared_edges([marginal])).sum() == 3


def test_a_posterior_in_two_bins_is_unresolved():
    assert not is_resolved(np.array([0.01, 0.6, 0.38, 0.01]))
    assert is_resolved(np.array([0.1, 0.5, 0.3, 0.1]))


def test_streams_depend_on_every_identifier_and_on_their_boundaries():
    identifiers = [(0, "a", "b"), (0, "a", "b"), (1, "a", "b"), (0, "ab", ""), (0, "b", "a")]
    assert len({generator(*each).random() for each in identifiers}) == 4


@seeded
@given(st.integers(0, 2**32), st.sampled_from([20, 40, 80]))
def test_coarsened_bins_are_numpy_histograms(seed, bins):
    random = np.random.default_rng(seed)
    values, stored = random.standard_t(3, 500), random.exponential(size=500)
    ends = np.nextafter(values.min(), -np.inf), np.nextafter(values.max(), np.inf)
    plain = np.histogram(values, np.linspace(*ends, bins + 1), weights=stored)[0]
    (masses,) = binned(Marginal(values, weights.from_linear(stored, 500)))
    assert coarsen(masses, bins) == pytest.approx(plain / plain.sum())


@seeded
@given(st.integers(0, 2**32), st.floats(-5, 5), st.floats(-250, 250))
def test_divergences_are_bounded_and_ignore_row_order_and_weight_scale(seed, shift, log_scale):
    random = np.random.default_rng(seed)
    values, stored, order = random.normal(size=300), random.exponential(size=300), random.permutation(300)
    other = Marginal(random.normal(shift, 2, size=200))
    p, q = binned(Marginal(values, weights.from_linear(stored, 300)), other)
    moved, _ = binned(Marginal(values[order], weights.from_linear(stored[order] * 10**log_scale, 300)), other)
    assert moved == pytest.approx(p, abs=1e-14)
    assert 0 <= js_bits(p, q) <= 1
    assert js_bits(p, q) == pytest.approx(js_bits(q, p)) == pytest.approx(js_contributions(p, q).sum())
    assert kl_contributions(p * 300, q * 200).sum() >= 0


@pytest.mark.parametrize("apart", [0, 1e-6, 1e-2, 1])
def test_js_is_the_square_of_scipys_distance(apart):
    random = np.random.default_rng(1)
    first, other = random.dirichlet(np.full(80, 0.3), (2, 200)) * (random.random((2, 200, 80)) > 0.2)
    first, other = (each / each.sum(axis=1, keepdims=True) for each in (first, other))
    second = (1 - apart) * first + apart * other
    with np.errstate(invalid="ignore"):
        expected = np.nan_to_num(jensenshannon(first, second, base=2.0, axis=1) ** 2)
    assert list(map(js_bits, first, second, strict=True)) == pytest.approx(expected, rel=0, abs=2e-15)
    assert js_replicates(first, second) == pytest.approx(expected, rel=0, abs=1e-13)


@pytest.mark.parametrize("rows", [3, 100, 20_000, 10**9])
@pytest.mark.parametrize("apart", [0, 1e-2, 0.5, 1])
def test_js_percentiles_are_those_of_every_replicate(rows, apart):
    random = np.random.default_rng(rows)
    for first, other in random.dirichlet(np.full(80, 0.1), (5, 2)):
        counts = (
            random.multinomial(rows, first, 500),
            random.multinomial(2 * rows, first + apart * (other - first), 500),
        )
        for bins, found in js_percentiles(*map(Replicates, counts), 0.05, 0.95).items():
            every = np.nan_to_num(jensenshannon(*(coarsen(each, bins) for each in counts), base=2.0, axis=1) ** 2)
            assert found == pytest.approx(np.percentile(every, [5, 95]), rel=0, abs=1e-14)


def test_rough_js_keeps_within_its_doubt_at_every_ratio_of_masses():
    shares = np.concatenate([[0], np.geomspace(1e-12, 0.5, 50_000), 0.5 - np.geomspace(1e-9, 0.1, 5000)])
    first = np.tile(np.c_[shares, 1 - shares], 40) / 40
    exact = js_contributions(first, first[:, ::-1]).sum(axis=1)
    rough = _rough_bits(Replicates(first).rough, Replicates(first[:, ::-1]).rough)[0]
    assert (np.abs(rough - exact) < 0.45 * (_DOUBT * exact + _DOUBT_BITS)).all()


def test_an_empty_replicate_is_as_far_as_any_can_be():
    counts = np.ones((200, 80)) * (np.arange(200) >= 20)[:, None]
    found = js_percentiles(Replicates(counts), Replicates(np.ones((200, 80))), 0.5, 0.95)
    assert found == {bins: [0, 1] for bins in (20, 40, 80)}


@pytest.mark.parametrize("bins", [20, 40, 80])
def test_js_is_scipys_to_the_last_bit(bins):
    random = np.random.default_rng(bins)
    for rows in (30, 3000, 10**7):
        for shapes in random.dirichlet(np.full(bins, 0.3), (100, 2)):
            for other in shapes:  # the same distribution, and another
                p, q = (random.multinomial(rows, shape) / rows for shape in (shapes[0], other))
                assert js_bits(p, q) == float(jensenshannon(p, q, base=2.0)) ** 2
