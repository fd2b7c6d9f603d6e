"""Draws at the level of bins against plain resampling of rows."""

import numpy as np
import pytest
from scipy import stats

from gwaudit.analysis.stats.bins import shared_edges
from gwaudit.analysis.stats.js import js_contributions
from gwaudit.analysis.stats.marginal import Marginal
from gwaudit.analysis.stats.resampling import (
    RankDraws,
    _poisson,
    bootstrap_counts,
    bootstrap_draws,
    random_sides,
    split_equal_rows,
    split_units,
)
from gwaudit.analysis.stats.weights import normalise

ROWS = 1500
VALUES = np.random.default_rng(0).gamma(3, size=ROWS)
WEIGHTS = normalise(np.random.default_rng(1).gamma(2, size=ROWS))
EDGES = shared_edges([Marginal(VALUES)])


def plain_masses(rows, weights=None):
    sums = np.histogram(VALUES[rows], EDGES, weights=None if weights is None else weights[rows])[0]
    return sums / sums.sum()


def js_replicates(first, second):
    return js_contributions(first, second).sum(axis=-1)


def both_sides(first, whole):
    return [side / side.sum(axis=1, keepdims=True) for side in (first, np.maximum(whole - first, 0))]


def assert_same_distribution(fast, plain):
    assert stats.ks_2samp(fast, plain).pvalue > 0.001
    assert np.mean(fast) == pytest.approx(np.mean(plain), rel=0.03)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_bootstrap_is_row_resampling(weights):
    marginal, random = Marginal(VALUES, weights), np.random.default_rng(2)
    masses, size = marginal.masses(EDGES), round(marginal.effective_size)
    counts = np.concatenate([bootstrap_counts(masses, marginal.effective_size, random) for _ in range(4)])
    plain = np.array([plain_masses(random.choice(ROWS, size, p=weights)) for _ in range(2000)])
    assert counts.shape == (2000, 80)
    assert set(counts.sum(axis=1)) == {size}
    assert not counts[:, masses == 0].any()
    assert_same_distribution(js_replicates(counts / size, masses), js_replicates(plain, masses))


@pytest.mark.parametrize(
    ("size", "shared"),
    [(2, False), (30, False), (5000, False), (3_000_000, False), (2, True), (30, True), (1100, True)],
)
def test_bootstrap_counts_have_the_multinomial_distribution(size, shared):
    masses, random = np.array([0.5, 0, 0.3, 0.199, 0.001, 5e-324]), np.random.default_rng(3)
    if shared:
        rows = np.diff(np.round(size * np.cumsum(masses)).astype(int), prepend=0)
        masses = rows / size
        counts = np.concatenate([RankDraws(bootstrap_draws(size, random)).counts(rows) for _ in range(60)])
    else:
        counts = np.concatenate([bootstrap_counts(masses, size, random) for _ in range(60)])
    assert set(counts.sum(axis=1)) == {size}
    covariance = size * (np.diag(masses) - np.outer(masses, masses))
    assert np.cov(counts.T) == pytest.approx(covariance, abs=0.008 * size)
    for column, mass in zip(counts.T, masses, strict=True):
        seen = np.unique(column)
        below = np.searchsorted(np.sort(column), seen, "right") / len(column)
        assert np.abs(below - stats.binom.cdf(seen, size, mass)).max() < 1.95 / len(column) ** 0.5
    assert abs(np.corrcoef(counts[1:, 0], counts[:-1, 0])[0, 1]) < 0.025


def test_poisson_counts_are_exact_into_the_tail():
    seen = np.bincount(_poisson(0.97, 8_000_000, np.random.default_rng(6)))[:9]
    expected = 8_000_000 * stats.poisson.pmf(np.arange(9), 0.97)
    assert np.abs((seen - expected) / np.sqrt(expected)).max() < 4


@pytest.mark.parametrize(("weights", "by"), [(None, "bins"), (None, "ranks"), (None, "units"), (WEIGHTS, "units")])
def test_halves_are_row_halves(weights, by):
    marginal, random = Marginal(VALUES, weights), np.random.default_rng(4)

    def halves():
        counts = marginal.counts(EDGES)
        if by == "ranks":
            return both_sides(RankDraws(random_sides(ROWS, random)).counts(counts), counts)
        if by == "units":
            return both_sides(*split_units(marginal, EDGES, random_sides(ROWS, random), np.arange(ROWS)))
        return both_sides(split_equal_rows(counts, random), counts)

    orders = [random.permutation(ROWS) for _ in range(1000)]
    plain = [np.array([plain_masses(order[side::2], weights) for order in orders]) for side in (0, 1)]
    assert_same_distribution(np.concatenate([js_replicates(*halves()) for _ in range(5)]), js_replicates(*plain))


def test_every_halving_takes_exactly_half():
    sides = random_sides(1001, np.random.default_rng(5))
    assert set(sides.sum(axis=0)) == {500}
    assert np.std(sides.mean(axis=1)) == pytest.approx(0.5 / 200**0.5, rel=0.1)


def test_every_halving_is_equally_likely():
    random = np.random.default_rng(7)
    codes = np.concatenate([2 ** np.arange(7) @ random_sides(7, random) for _ in range(100)])
    seen = np.unique(codes, return_counts=True)[1]
    assert len(seen) == 35 and stats.chisquare(seen).pvalue > 0.001


def test_repeated_rows_go_to_the_side_of_their_unit():
    random, marginal = np.random.default_rng(8), Marginal(VALUES)
    sides, units = random_sides(700, random), random.integers(700, size=ROWS)
    first, second = both_sides(*split_units(marginal, EDGES, sides, units[marginal.rows]))
    for split in range(0, 200, 9):
        assert first[split] == pytest.approx(plain_masses(sides[units, split] == 1))
        assert second[split] == pytest.approx(plain_masses(sides[units, split] == 0))
