import numpy as np
import pytest
from scipy import integrate, stats

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.evidence.sampling.weights import relative, resample
from gwaudit.analysis.evidence.space import Space, binary_density
from gwaudit.analysis.priors.binary import Prior
from tests.evidence.events import PAPER_PRIOR, A, B, point_at


def draw(prior, point, count=100_000):
    rng, space = np.random.default_rng(1), Space.at(prior, point, 20.0)
    binaries, ln_weights = space.binaries(rng.standard_normal((count, len(space.axes))))
    return binaries[resample(relative(ln_weights), count // 10, rng)], np.exp(ln_weights).mean()


def columns(binaries, *names):
    return np.array([binaries[name] for name in names])


def chi_eff(q, a_1, a_2, cos_1, cos_2):
    return (a_1 * cos_1 + q * a_2 * cos_2) / (1 + q)


@pytest.mark.parametrize(
    ("prior", "odds"),
    [(PAPER_PRIOR, 1.66066), (Prior(chirp_mass=(6, 15)), 0.91365), (Prior(component_mass=(3, 54)), 1.70000)],
)
def test_prior_odds_of_the_gw151226_points(prior, odds):
    ratio = prior.density(A["mass_ratio"], A["chi_eff"]) / prior.density(B["mass_ratio"], B["chi_eff"])
    assert ratio == pytest.approx(odds, abs=1e-5)


@pytest.mark.parametrize(("q", "chi"), [(1.0, 0.0), (0.52, 0.2), (0.1, -0.6), (0.3, 0.9), (0.05, 0.01)])
def test_chi_eff_density_against_adaptive_quadrature(q, chi):
    def aligned(s):
        return -np.log(abs(s)) / 2 if 0 < abs(s) < 1 else 0.0

    breaks = [s for s in (0, *(((1 + q) * chi + end) / q for end in (-1, 0, 1))) if abs(s) < 1]
    expected = integrate.quad(lambda s: (1 + q) * aligned(s) * aligned((1 + q) * chi - q * s), -1, 1, points=breaks)[0]
    assert PAPER_PRIOR.spin_prior.chi_eff_density(np.array(q), np.array(chi)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("point", [B, point_at(0.9, -0.6)])
def test_conditioned_spins_match_isotropic_draws_kept_near_the_point(point):
    rng = np.random.default_rng(2)
    spins = np.vstack([rng.uniform(0, 0.99, (2, 3_000_000)), rng.uniform(-1, 1, (2, 3_000_000))])
    kept = spins[:, np.abs(chi_eff(point["mass_ratio"], *spins) - point["chi_eff"]) < 0.004]
    binaries, normalisation = draw(PAPER_PRIOR, point)
    ours = np.vstack([columns(binaries, "a_1", "a_2"), np.cos(columns(binaries, "tilt_1", "tilt_2"))])
    assert normalisation == pytest.approx(1, abs=0.02)
    assert chi_eff(point["mass_ratio"], *ours) == pytest.approx(point["chi_eff"])
    assert min(stats.ks_2samp(mine, theirs).pvalue for mine, theirs in zip(ours, kept, strict=True)) > 1e-3


def test_free_space_is_uniform_in_components_with_isotropic_spins():
    binaries, normalisation = draw(Prior(component_mass=(10, 40)), {}, 300_000)
    chirp_mass, q = columns(binaries[:3000], "chirp_mass", "mass_ratio")
    mass_1 = chirp_mass * (1 + q) ** 0.2 / q**0.6
    uniforms = [
        ((mass_1 - 10) / 30) ** 2,
        (mass_1 * q - 10) / (mass_1 - 10),
        *(columns(binaries[:3000], "a_1", "a_2") / 0.99),
        *((np.cos(columns(binaries[:3000], "tilt_1", "tilt_2", "theta_jn")) + 1) / 2),
        *(columns(binaries[:3000], "phi_12", "phi_jl") / (2 * np.pi)),
    ]
    assert normalisation == pytest.approx(1, abs=0.02)
    assert min(stats.kstest(values, "uniform").pvalue for values in uniforms) > 1e-3


def test_flat_chirp_mass_is_flat_in_both_and_cut_by_the_component_bounds():
    rng = np.random.default_rng(3)
    chirp_mass, q = rng.uniform(8, 30, 40_000), rng.uniform(0.05, 1, 40_000)
    mass_1 = chirp_mass * (1 + q) ** 0.2 / q**0.6
    kept = (mass_1 < 50) & (mass_1 * q > 7)
    binaries, normalisation = draw(Prior(masses="flat_chirp_mass", chirp_mass=(8, 30), component_mass=(7, 50)), {})
    assert normalisation == pytest.approx(1, abs=0.03)
    for name, theirs in (("chirp_mass", chirp_mass), ("mass_ratio", q)):
        assert stats.ks_2samp(binaries[name][:3000], theirs[kept]).pvalue > 1e-3


@pytest.mark.parametrize("point", [B, {}])
@pytest.mark.parametrize(
    "change", [{"spins": "uniform_chi_eff"}, {"spin_magnitude": 0.8}, {"masses": "uniform_components"}]
)
def test_density_ratios_carry_one_prior_into_another(point, change):
    other = PAPER_PRIOR.changed(**change)
    drawn, direct = draw(PAPER_PRIOR, point, 200_000)[0], draw(other, point)[0]
    ratio = binary_density(other, drawn, point) / binary_density(PAPER_PRIOR, drawn, point)
    assert ratio.mean() == pytest.approx(1, abs=0.06)
    for name in ("chirp_mass", "mass_ratio", "a_1", "a_2"):
        assert np.average(drawn[name], weights=ratio) == pytest.approx(direct[name].mean(), rel=0.04)


@pytest.mark.parametrize("name", ["comoving_volume", "source_frame"])
def test_distance_priors_match_bilby(name):
    from bilby.gw.prior import UniformComovingVolume, UniformSourceFrame

    kind = UniformComovingVolume if name == "comoving_volume" else UniformSourceFrame
    distance = np.linspace(500, 9000, 20)
    theirs = kind(100, 10_000, cosmology="Planck15", name="luminosity_distance").prob(distance)
    ratio = PAPER_PRIOR.changed(distance=name).distance_weight(distance) / theirs
    assert ratio / ratio.mean() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("point", "cause"), [((0.02, 0), "outside the prior"), ((0.5, 0.995), "cannot be reached"), ((0.2, 0), "no masses")]
)
def test_forbidden_points_name_their_cause(point, cause):
    prior = Prior(component_mass=(10, 40))
    assert cause in prior.forbids(*point)
    assert prior.density(*point) == 0
    assert prior.forbids(1.0, 0.5) is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"chirp_mass": None}, "needs bounds"),
        ({"chirp_mass": (15, 6)}, "`chirp_mass` must be"),
        ({"mass_ratio": (1, 8)}, "mass_ratio"),
        ({"component_mass": (50, 80)}, "no binary"),
        ({"distance": "flat"}, "distance"),
        ({"spin_magnitude": float("nan")}, "spin_magnitude"),
    ],
)
def test_bad_settings_are_refused(change, message):
    with pytest.raises(UsageError, match=message):
        PAPER_PRIOR.changed(**change)
