"""How parameters follow from one another. This one table derives missing columns and verifies stored ones."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache

import numpy as np
from msgspec import Struct

from gwaudit.analysis.arrays import Floats
from gwaudit.analysis.parameters import formulas
from gwaudit.analysis.parameters.catalogue import EPOCHS
from gwaudit.analysis.parameters.cosmology import Cosmology

COSMOLOGY = "cosmology"


class Relation(Struct, frozen=True, eq=False):
    """`target` = `function`(*`inputs`). With a `tolerance` class it is also an identity; without, a mere inverse."""

    target: str
    inputs: tuple[str, ...]
    function: Callable[..., Floats]
    text: str = ""
    tolerance: str = ""
    # The fit or model that it assumes. Such a relation is used on request alone.
    method: str = ""

    @property
    def needs_cosmology(self) -> bool:
        """Such a function takes the cosmology before its inputs."""
        return self.tolerance == COSMOLOGY or self.function is Cosmology.redshift

    @property
    def compares_frames(self) -> bool:
        return self.function is formulas.redshift_between_frames


def _masses_in_frame(frame: str) -> Iterator[Relation]:
    m1, m2, chirp, total = (name + frame for name in ("mass_1", "mass_2", "chirp_mass", "total_mass"))
    q, mark = "mass_ratio", " (source frame)" if frame else ""
    yield Relation(q, (m2, m1), np.divide, "m2/m1" + mark, "mass")
    yield Relation(chirp, (m1, m2), formulas.chirp_mass, "(m1 m2)^(3/5)/(m1+m2)^(1/5)", "mass")
    yield Relation(total, (m1, m2), np.add, "m1+m2", "mass")
    yield Relation(m1, (chirp, q), formulas.primary_mass)
    yield Relation(m1, (total, q), lambda mass, ratio: mass / (1 + ratio))
    yield Relation(m1, (m2, q), np.divide)
    yield Relation(m2, (m1, q), np.multiply)


def _masses() -> Iterator[Relation]:
    yield from _masses_in_frame("")
    yield from _masses_in_frame("_source")
    yield Relation("symmetric_mass_ratio", ("mass_ratio",), formulas.symmetric_mass_ratio, "q/(1+q)^2", "mass")
    yield Relation("inverted_mass_ratio", ("mass_ratio",), np.reciprocal, "1/q", "mass")
    yield Relation("mass_ratio", ("inverted_mass_ratio",), np.reciprocal)
    yield Relation("mass_ratio", ("symmetric_mass_ratio",), formulas.mass_ratio_from_symmetric)


def _frames() -> Iterator[Relation]:
    remnants = [(f"final_mass{variety}", f"final_mass_source{variety}") for variety in ("", "_non_evolved")]
    binary = [(name, f"{name}_source") for name in ("mass_1", "mass_2", "chirp_mass", "total_mass")]
    for detector, source in binary + remnants:
        yield Relation(source, (detector, "redshift"), lambda mass, z: mass / (1 + z), "m/(1+z)", "frame")
        yield Relation(detector, (source, "redshift"), lambda mass, z: mass * (1 + z))
    # Two frames of one mass give the redshift that was really used, so they come before any cosmology.
    for detector, source in binary:
        yield Relation("redshift", (detector, source), formulas.redshift_between_frames)
    yield Relation("redshift", ("luminosity_distance",), Cosmology.redshift)
    yield Relation("luminosity_distance", ("redshift",), Cosmology.luminosity_distance, "dL(z)", COSMOLOGY)
    yield Relation("comoving_distance", ("redshift",), Cosmology.comoving_distance, "dC(z)", COSMOLOGY)
    yield Relation("comoving_volume", ("redshift",), Cosmology.comoving_volume, "VC(z)", COSMOLOGY)


def _angle_and_cosine(angle: str) -> Iterator[Relation]:
    yield Relation(f"cos_{angle}", (angle,), np.cos, f"cos({angle})", "cosine")
    yield Relation(angle, (f"cos_{angle}",), formulas.angle_from_cosine, f"arccos(cos_{angle})", "angle")


def _spin_components(body: str) -> Iterator[Relation]:
    x, y, z = (f"spin_{body}{axis}" for axis in "xyz")
    yield Relation(f"a_{body}", (x, y, z), formulas.spin_magnitude, "sqrt(sx^2+sy^2+sz^2)", "spin")
    yield Relation(f"chi_{body}_in_plane", (x, y), np.hypot, "sqrt(sx^2+sy^2)", "spin")
    yield Relation(f"phi_{body}", (x, y), formulas.azimuth, "atan2(sy, sx)", "angle")


def _spins_at(epoch: str) -> Iterator[Relation]:
    for body in "12":
        a, cosine, z = f"a_{body}", f"cos_tilt_{body}{epoch}", f"spin_{body}z{epoch}"
        yield from _angle_and_cosine(f"tilt_{body}{epoch}")
        yield Relation(z, (a, cosine), np.multiply, "a cos(tilt)", "spin")
        yield Relation(cosine, (z, a), np.divide)
        yield Relation(f"chi_{body}_in_plane{epoch}", (a, cosine), formulas.in_plane_spin, "a sin(tilt)", "spin")
    aligned = (f"spin_1z{epoch}", f"spin_2z{epoch}")
    in_plane = (f"chi_1_in_plane{epoch}", f"chi_2_in_plane{epoch}")
    chi_eff = f"chi_eff{epoch}"
    yield Relation(chi_eff, ("mass_1", "mass_2", *aligned), _chi_eff_from_masses, "(m1 s1z+m2 s2z)/(m1+m2)", "spin")
    yield Relation(chi_eff, ("mass_ratio", *aligned), formulas.chi_eff, "(s1z+q s2z)/(1+q)", "spin")
    yield Relation(f"chi_p{epoch}", ("mass_ratio", *in_plane), formulas.chi_p, "max(s1p, q(4q+3)/(3q+4) s2p)", "spin")


def _chi_eff_from_masses(mass_1: Floats, mass_2: Floats, spin_1z: Floats, spin_2z: Floats) -> Floats:
    return formulas.chi_eff(mass_2 / mass_1, spin_1z, spin_2z)


def _chi_p_2spin_off_its_jump(mass_ratio: Floats, *in_plane: Floats) -> Floats:
    """The formula jumps where both bodies' in-plane spins are equal, so rounding can put a row on either side."""
    gap = np.hypot(*in_plane[:2]) - mass_ratio**2 * np.hypot(*in_plane[2:])
    return np.where((gap == 0) | (np.abs(gap) > 2e-3), formulas.chi_p_2spin(mass_ratio, *in_plane), np.nan)


@cache
def relations() -> tuple[Relation, ...]:
    table = [*_masses(), *_frames(), *_spin_components("1"), *_spin_components("2")]
    for epoch in EPOCHS:
        table += _spins_at(epoch)
    tides = ("mass_ratio", "lambda_1", "lambda_2")
    in_plane = ("spin_1x", "spin_1y", "spin_2x", "spin_2y")
    return (
        *table,
        *_angle_and_cosine("theta_jn"),
        *_angle_and_cosine("iota"),
        Relation("phi_12", ("phi_2", "phi_1"), lambda two, one: (two - one) % (2 * np.pi), "phi_2-phi_1", "angle"),
        Relation("viewing_angle", ("theta_jn",), lambda t: np.minimum(t, np.pi - t), "min(theta, pi-theta)", "angle"),
        Relation("lambda_tilde", tides, formulas.lambda_tilde, "mass-weighted tidal deformability", "tidal"),
        Relation("delta_lambda", tides, formulas.delta_lambda, "second tidal term", "tidal"),
        Relation("chi_p_2spin", ("mass_ratio", *in_plane), formulas.chi_p_2spin),
        Relation("chi_p_2spin", ("mass_ratio", *in_plane), _chi_p_2spin_off_its_jump, "two-spin chi_p", "spin"),
    )


@lru_cache(maxsize=1024)
def routes(stored: frozenset[str], *, with_cosmology: bool = True, with_frames: bool = True) -> dict[str, Relation]:
    """The relation that gives each missing parameter in the fewest steps; a cosmology is the last resort."""
    chosen: dict[str, Relation] = {}
    known = set(stored)
    table = [each for each in relations() if with_frames or not each.compares_frames]
    while True:
        usable = [each for each in table if each.target not in known and known.issuperset(each.inputs)]
        exact = [each for each in usable if not each.needs_cosmology]
        step = exact or (usable if with_cosmology else [])
        if not step:
            return chosen
        for relation in step:
            chosen.setdefault(relation.target, relation)
        known.update(chosen)
