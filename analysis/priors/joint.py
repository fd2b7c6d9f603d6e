"""An analysis's prior, as far as it is known: independent factors, and constraints on what follows from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

import numpy as np

from gwaudit.analysis.arrays import Flags, Floats
from gwaudit.analysis.parameters.catalogue import describe
from gwaudit.analysis.parameters.cosmology import Cosmology
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.priors.distribution import CONSTRAINT, FIXED, UNIFORM_CHI_EFF, Distribution
from gwaudit.analysis.priors.spins import UniformChiEff, in_spin_units, largest_chi_eff, primary_aligned

Part = Literal["masses", "spins", "distance", "tides"]
PARTS: tuple[Part, ...] = get_args(Part)
STATED_PARTS: tuple[Part, ...] = ("masses", "spins", "distance")  # whose form is the study key of that name
_PART_OF_FAMILY: dict[str, Part] = {"mass": "masses", "spin": "spins", "distance": "distance", "tidal": "tides"}
_DRAWS, _MOST_ROUNDS = 20_000, 50
_STEP = 1e-6

Limits = tuple[tuple[str, Distribution], ...]


def part_of(name: str) -> Part | None:
    parameter = describe(name)
    return _PART_OF_FAMILY.get(parameter.family) if parameter else None


@dataclass(frozen=True)
class JointPrior:
    """Keys are standard parameter names. `assumed` holds the factors that the user gave and the file does not."""

    factors: Mapping[str, Distribution] = field(default_factory=dict)
    constraints: Limits = ()
    assumed: frozenset[str] = frozenset()

    @classmethod
    def of(cls, declared: Iterable[tuple[str, Distribution]]) -> Self:
        every = list(declared)
        factors = {name: each for name, each in every if each.kind != CONSTRAINT}
        return cls(factors, tuple((name, each) for name, each in every if each.kind == CONSTRAINT))

    def only(self, part: Part) -> Self:
        factors = {name: each for name, each in self.factors.items() if part_of(name) == part}
        return replace(self, factors=factors, constraints=tuple(c for c in self.constraints if part_of(c[0]) == part))

    @property
    def is_bounded(self) -> bool:
        return all(each.is_bounded for each in self.factors.values())

    def limits(self) -> Limits:
        return (*self.factors.items(), *self.constraints)

    def completed_by(self, assumed: JointPrior) -> Self:
        """What the file declares stands. The user's word fills the parts that it leaves open."""
        known = {part for part in PARTS if self.coordinates(part)}
        added = {name: each for name, each in assumed.factors.items() if part_of(name) not in known}
        replaced = set(map(part_of, added)) - {None}
        kept = {name: each for name, each in self.factors.items() if part_of(name) not in replaced}
        limits = tuple(limit for limit in assumed.constraints if part_of(limit[0]) not in known)
        factors = added | kept
        return replace(
            self, factors=factors, constraints=self.constraints + limits, assumed=frozenset(added.keys() - kept)
        )

    def replaced_by(self, common: JointPrior) -> Self:
        """The prior of rows that were reweighted to `common`. They stay within the bounds that they were drawn in."""
        factors, limits = dict(self.factors), [*self.constraints, *common.constraints]
        for part in filter(common.coordinates, PARTS):
            old = self.only(part).factors
            target = common if self.coordinates(part) == common.coordinates(part) else common.of_aligned_components()
            factors = {name: each for name, each in factors.items() if name not in old}
            limits += [(name, Distribution(CONSTRAINT, each.low, each.high)) for name, each in old.items()]
            for name, new in target.only(part).factors.items():
                own = old.get(name, new)
                factors[name] = (
                    new
                    if new.kind == UNIFORM_CHI_EFF
                    else replace(new, low=max(new.low, own.low), high=min(new.high, own.high))
                )
        return replace(self, factors=factors, constraints=tuple(limits))

    def within(self, limits: Limits) -> Self:
        return replace(self, constraints=self.constraints + limits)

    def coordinates(self, part: Part) -> frozenset[tuple[str, float | None]]:
        """What a part's density is a density of, with any fixed values. Empty unless its whole form is known."""
        factors = self.only(part).factors
        if not all(each.known for each in factors.values()):
            return frozenset()
        found = {
            (name.removeprefix("cos_"), each.low if each.kind == FIXED else None) for name, each in factors.items()
        }
        names = {name for name, _ in found}
        if part == "masses" and len(found) == 2 and all(value is None for _, value in found):
            return frozenset({("chirp_mass", None), ("mass_ratio", None)})
        if "chi_eff" in factors and factors["chi_eff"].kind == UNIFORM_CHI_EFF:
            return frozenset((name, None) for name in ("a_1", "a_2", "tilt_1", "tilt_2"))
        spins = [{f"a_{n}", f"tilt_{n}"} <= names or f"spin_{n}z" in names or (f"a_{n}", 0) in found for n in "12"]
        whole = {"masses": len(found) == 2, "spins": all(spins), "distance": names == {"luminosity_distance"}}
        return frozenset(found if whole.get(part, True) else ())

    def of_aligned_components(self) -> Self:
        """With isotropic spins of uniform magnitude replaced by the prior that they put on each aligned component."""
        factors = dict(self.factors)
        for body in "12":
            size, tilt = factors.get(f"a_{body}"), factors.get(f"tilt_{body}") or factors.get(f"cos_tilt_{body}")
            if size and size.is_bounded and (size.kind, size.low) == ("Uniform", 0) and tilt and tilt.is_isotropic:
                factors = {
                    name: each for name, each in factors.items() if not name.endswith((f"a_{body}", f"tilt_{body}"))
                }
                factors[f"spin_{body}z"] = Distribution("AlignedSpin", -size.high, size.high, (size.high,))
        return replace(self, factors=factors)

    def density(self, part: Part, table: Table) -> Floats | None:
        """Of each row, up to a constant, in (chirp mass, q) or in magnitudes and cosines. None if not known."""
        own = self.only(part)
        free = {name: each for name, each in own.factors.items() if each.kind != FIXED}
        if not self.coordinates(part) or not all(name in table for name in free):
            return None
        density = own.allows(table).astype(np.float64)
        with np.errstate(all="ignore"):
            for name, each in free.items():
                if each.kind == UNIFORM_CHI_EFF:
                    if not all(needed in table for needed in ("a_1", "a_2", "spin_1z", "spin_2z", "mass_ratio")):
                        return None
                    density *= _uniform_chi_eff_density(table, _spin_limits(each))
                else:
                    density *= each.density(table[name]) / (np.sin(table[name]) if name.startswith("tilt") else 1)
            if part == "masses" and len(free) == 2:
                if "chirp_mass" not in table or "mass_ratio" not in table:
                    return None
                density *= _mass_jacobian(table, *free)
        return np.where(np.isfinite(density), density, 0.0)

    def allows(self, table: Table) -> Flags:
        """Rows within every bound on a parameter that the table has."""
        allowed = np.ones(table.rows, dtype=bool)
        for name, each in self.limits():
            if name in table and each.kind != FIXED:
                allowed &= ~((table[name] < each.low) | (table[name] > each.high))
        return allowed

    def draws(self, cosmology: Cosmology | None, random: np.random.Generator) -> tuple[Table, set[str]]:
        """Rows of every part that can be drawn, and the factors that no constraint has changed."""
        factors = {name: each for name, each in self.factors.items() if describe(name) and each.can_be_drawn}
        spoiled = {part_of(name) for name, each in self.factors.items() if not each.known}
        if sum(part_of(name) == "masses" for name in factors) != 2:
            spoiled.add("masses")
        # A constraint that cannot be applied spoils its own part of the prior, or, if it has none, possibly all.
        probe = _drawn(factors, 2, cosmology, random)
        unapplied = {part_of(name) for name, _ in self.constraints if name not in probe}
        factors = {
            name: each
            for name, each in factors.items()
            if None not in unapplied and part_of(name) not in (spoiled | unapplied) - {None}
        }
        limits = [*self.constraints, ("mass_ratio", Distribution(CONSTRAINT, 0, 1))]
        batches: list[dict[str, Floats]] = []
        untouched, rows = {name for name, each in factors.items() if not _follows_mass_ratio(each)}, 0
        while factors and rows < _DRAWS and len(batches) < _MOST_ROUNDS:
            table, kept = _drawn(factors, _DRAWS, cosmology, random), np.ones(_DRAWS, dtype=bool)
            for name, limit in limits:
                if name in table and not (inside := limit.density(table.unchecked(name)) > 0).all():
                    kept, untouched = kept & inside, untouched - table.roots(name)
            batches.append({name: column[kept] for name, column in table.stored.items()})
            rows += int(kept.sum())
        columns = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]} if rows else {}
        return Table(columns, None, cosmology), untouched


def _drawn(
    factors: Mapping[str, Distribution], rows: int, cosmology: Cosmology | None, random: np.random.Generator
) -> Table:
    columns = {name: each.quantile(random.random(rows)) for name, each in sorted(factors.items())}
    if (spins := factors.get("chi_eff")) and spins.kind == UNIFORM_CHI_EFF:
        if "mass_ratio" in (masses := Table(columns)):
            columns |= _uniform_chi_eff_spins(spins, np.minimum(masses["mass_ratio"], 1), columns["chi_eff"], random)
        elif _follows_mass_ratio(spins):
            del columns["chi_eff"]
    for body in "12":
        if f"spin_{body}z" in factors:
            columns[f"spin_{body}x"] = columns[f"spin_{body}y"] = np.zeros(rows)
    return Table(columns, None, cosmology)


def _mass_jacobian(table: Table, first: str, second: str) -> Floats:
    """|d(first, second) / d(chirp mass, q)| at fixed redshift, by differences through the relations themselves."""
    fixed = {"redshift": table["redshift"]} if "_source" in first + second and "redshift" in table else {}

    def moved(chirp_mass: float, mass_ratio: float) -> Floats:
        masses = {"chirp_mass": table["chirp_mass"] * chirp_mass, "mass_ratio": table["mass_ratio"] * mass_ratio}
        there = Table(masses | fixed)
        return np.array([there[name] if name in there else np.full(table.rows, np.nan) for name in (first, second)])

    here = moved(1, 1)
    (a, b), (c, d) = here - moved(1 - _STEP, 1), here - moved(1, 1 - _STEP)
    return np.asarray(np.abs(a * d - b * c) / (table["chirp_mass"] * table["mass_ratio"] * _STEP**2))


def _follows_mass_ratio(factor: Distribution) -> bool:
    return factor.kind == UNIFORM_CHI_EFF and bool(factor.shape)


def _spin_limits(factor: Distribution) -> tuple[float, ...]:
    return factor.shape or (factor.high, factor.high)


def _uniform_chi_eff_spins(
    factor: Distribution, mass_ratio: Floats, even: Floats, random: np.random.Generator
) -> dict[str, Floats]:
    """`even` is uniform over the factor's range, and is narrowed to the chi_eff that each mass ratio allows."""
    spins, limits = UniformChiEff(), _spin_limits(factor)
    columns = {"chi_eff": even * (largest_chi_eff(limits, mass_ratio) / factor.high)}
    place = in_spin_units(limits, mass_ratio, columns["chi_eff"])
    secondary = spins.secondary_at(*place, random.random(len(even)))
    for body, component, limit in zip("12", (primary_aligned(*place, secondary), secondary), limits, strict=True):
        columns[f"spin_{body}z"] = limit * component
        columns[f"a_{body}"] = limit * spins.magnitude(component, random.random(len(even)))
    return columns


def _uniform_chi_eff_density(table: Table, limits: tuple[float, ...]) -> Floats:
    """pi(chi_eff) pi(s2z | chi_eff) / (1 + q), times pi(a | s_z) a for each body, in units of the limits."""
    spins, units = UniformChiEff(), np.array(limits)[:, None]
    q, chi_eff = in_spin_units(limits, table["mass_ratio"], table["chi_eff"])
    sizes, aligned = (np.array([table[name.format(body)] for body in "12"]) / units for name in ("a_{}", "spin_{}z"))
    density = spins.secondary_density(q, chi_eff, aligned[1]) / (1 + q)
    return np.asarray(density * (spins.magnitude_density(aligned, sizes) * sizes * (sizes <= 1)).prod(axis=0))
