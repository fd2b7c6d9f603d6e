"""Whether the stored prior is the posterior's prior. Where it is not, information gain is withheld."""

import re
from collections.abc import Iterator

import numpy as np

from gwaudit.analysis.parameters.catalogue import PARAMETERS
from gwaudit.analysis.parameters.cosmology import PLANCK15
from gwaudit.analysis.records.audit import Finding
from gwaudit.analysis.stages.checks.ranges import beyond
from gwaudit.analysis.stages.checks.support import CUT_ENDS, cliffs, declared_arguments, declared_bounds
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stats.marginal import Marginal

MISMATCH, OUT_OF_BOUNDS = "prior_mismatch", "prior_bounds"
_DISTANCE = "luminosity_distance"
_EUCLIDEAN, _COMOVING, _SOURCE_FRAME = "distance squared", "comoving volume", "comoving volume over (1+z)"
_COSMOLOGICAL = re.compile(r"(?<![a-z])(?<!no[_-])(?<!non[_-])(cosmo|comoving)(?![a-z])", re.IGNORECASE)
# A Kolmogorov-Smirnov distance of 2.5 / sqrt(N) is exceeded by chance once in 100,000 times.
_KS_LIMIT = 2.5
_NOTABLE_SHARE = 0.005


def check_priors(analysis: Analysis) -> Iterator[Finding]:
    yield from _check_declared_bounds(analysis)
    if analysis.prior is None:
        return
    for name in CUT_ENDS:
        if name not in analysis.posterior or not len(marginal := analysis.posterior.marginal(name)):
            continue
        bounds = cliffs(analysis.prior, name)
        if (share := bounds.share_outside(marginal)) > _NOTABLE_SHARE:
            end = bounds.high if marginal.high > bounds.high else bounds.low
            message = f"the prior samples of {name} end abruptly at {end:.4g}, with {share:.1%} of the posterior beyond"
            yield analysis.finding("verify", MISMATCH, "warn", message, name)
    if _DISTANCE in analysis.prior and len(distances := analysis.prior.marginal(_DISTANCE)) > 1:
        yield _check_distance(analysis, _shapes_followed(distances))


def _check_declared_bounds(analysis: Analysis) -> Iterator[Finding]:
    table, checked, sound = analysis.posterior, 0, True
    for name in sorted(analysis.stored.analytic_priors):
        parameter, bounds = PARAMETERS.get(name), declared_bounds(analysis, name)
        # Angles and times are often wrapped or re-referenced after sampling.
        if not parameter or not bounds or name not in table or parameter.period or parameter.family == "time":
            continue
        checked += 1
        excess = beyond(table[name], bounds.low, bounds.high) * table.weighted_rows
        if excess.any():
            sound = False
            rows = f"{np.count_nonzero(excess)} of {table.rows} posterior rows"
            message = f"{rows} lie outside the declared prior of {name}, [{bounds.low:g}, {bounds.high:g}]"
            yield analysis.finding("verify", OUT_OF_BOUNDS, "warn", f"{message}, by up to {excess.max():.3g}", name)
    if checked and sound:
        yield analysis.finding("verify", OUT_OF_BOUNDS, "pass", f"the posterior keeps to all {checked} declared ranges")


def _shapes_followed(distances: Marginal) -> list[str]:
    """The usual distance priors that these samples could be drawn from, between their own extremes."""
    grid = np.linspace(distances.low, distances.high, 400)
    stretch = 1 + PLANCK15.redshift(grid)
    volume = (grid / stretch) ** 3
    dilated = np.concatenate([[0], np.cumsum(np.diff(volume) * 2 / (stretch[1:] + stretch[:-1]))])
    seen = np.concatenate([[0], np.cumsum(distances.masses(np.append(grid[:-1], np.inf)))])
    with np.errstate(invalid="ignore"):
        return [
            shape
            for shape, rise in ((_EUCLIDEAN, grid**3), (_COMOVING, volume), (_SOURCE_FRAME, dilated))
            if np.abs((rise - rise[0]) / (rise[-1] - rise[0]) - seen).max() * distances.effective_size**0.5 < _KS_LIMIT
        ]


def _check_distance(analysis: Analysis, followed: list[str]) -> Finding:
    claim, claimed = _claimed_shapes(analysis)
    if not followed:
        return analysis.finding(
            "verify", MISMATCH, "skip", "the distance prior has none of the usual shapes", _DISTANCE
        )
    message = f"the prior samples follow {' or '.join(followed)}"
    if claimed and not claimed.intersection(followed):
        return analysis.finding("verify", MISMATCH, "warn", f"{message}, but {claim}", _DISTANCE)
    return analysis.finding("verify", MISMATCH, "pass", message, _DISTANCE)


def _claimed_shapes(analysis: Analysis) -> tuple[str, set[str]]:
    """Reweighting changes a posterior's prior and often leaves the declared one as it was, so it comes first."""
    cosmological, declared = {_COMOVING, _SOURCE_FRAME}, analysis.stored.analytic_priors.get(_DISTANCE, "")
    if _COSMOLOGICAL.search(analysis.stored.reweighting):
        return "the metadata says that the posterior was reweighted to a cosmological prior", cosmological
    if _COSMOLOGICAL.search(analysis.file_name):
        return "the file's name says that the posterior was reweighted to a cosmological prior", cosmological
    if re.match(r"[\w.]*Uniform(SourceFrame|ComovingVolume)\(", declared):
        return "the declared prior is cosmological", cosmological
    if re.match(r"[\w.]*PowerLaw\(", declared) and declared_arguments(declared).get("alpha") == 2:
        return "the declared prior is distance squared", {_EUCLIDEAN}
    return "", set()
