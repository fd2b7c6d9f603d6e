"""What a mixture really contains, and which labels are copies, found by matching rows."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gwaudit.analysis.records.audit import Finding
from gwaudit.analysis.stages.event import Analysis, Event
from gwaudit.analysis.stats.rows import fingerprints, found_in

# Sampled quantities, which mixing copies unchanged; redshifts and what follows from them may be computed anew.
_KEYS = ("mass_1", "mass_2", "luminosity_distance", "a_1", "chirp_mass", "mass_ratio", "chi_eff", "mass_1_source")
_KEYS_NEEDED, _KEYS_USED = 2, 4
# Rows stored to few digits match by chance now and then.
_CHANCE_SHARE = 0.005


class _Matcher:
    def __init__(self) -> None:
        self._sorted_rows = cache(self._fingerprint)

    @staticmethod
    def _fingerprint(analysis: Analysis, keys: tuple[str, ...]) -> NDArray[np.uint64]:
        return np.sort(fingerprints([analysis.posterior[name] for name in keys]))

    def share(self, of: Analysis, within: Analysis) -> float:
        """The share of one analysis's rows that are also rows of another."""
        keys = tuple(name for name in _KEYS if name in of.posterior.stored and name in within.posterior.stored)
        if len(keys) < _KEYS_NEEDED:
            return 0.0
        rows, others = (self._sorted_rows(analysis, keys[:_KEYS_USED]) for analysis in (of, within))
        return float(found_in(rows, others).mean())


def check_mixtures(event: Event) -> Iterator[Finding]:
    matcher = _Matcher()
    for first, second in combinations(event.analyses, 2):
        shares = matcher.share(second, first), matcher.share(first, second)
        if min(shares) == 1:
            yield second.finding("verify", "copy", "warn", f"has the same rows as {first.name_for(second)}")
        elif first.role == second.role == "individual" and max(shares) > 0.1:
            message = f"{shares[0]:.0%} of its rows are also in {first.name_for(second)}: the two are not independent"
            yield second.finding("verify", "copy", "warn", message)
    for mixture in event.analyses:
        if mixture.role == "combined":
            yield _check_mixture(mixture, {each: matcher.share(mixture, each) for each in event.individuals})


def _check_mixture(mixture: Analysis, shares: dict[Analysis, float]) -> Finding:
    siblings = [analysis for analysis in shares if analysis.source == mixture.source]
    held = {analysis: share for analysis, share in shares.items() if share > _CHANCE_SHARE}
    if not held:
        if not siblings:
            return mixture.finding("verify", "mixture", "skip", "its constituents are not among the loaded analyses")
        return mixture.finding("verify", "mixture", "warn", "none of its rows is a row of an individual analysis")
    message = "holds " + ", ".join(f"{share:.1%} {analysis.name_for(mixture)}" for analysis, share in held.items())
    unexplained = 1 - sum(held.values())
    if unexplained > _CHANCE_SHARE:
        message += f", and {unexplained:.1%} from no loaded analysis"
    missing = [analysis for analysis in siblings if analysis not in held]
    if promised := [analysis.label for analysis in missing if _promises(mixture, analysis)]:
        return mixture.finding(
            "verify", "mixture", "fail", f"{message}; no row of {', '.join(promised)}, which it names"
        )
    if missing:
        message += f"; no row of {', '.join(analysis.label for analysis in missing)}"
    deliberate = {analysis.label for analysis in held} == set(mixture.stored.mixture_of)
    complete = (deliberate or not missing) and unexplained <= _CHANCE_SHARE
    return mixture.finding("verify", "mixture", "pass" if complete else "warn", message)


def _promises(mixture: Analysis, model: Analysis) -> bool:
    """By its metadata, or by a label such as `Mixed+XO4a`."""
    additions = re.findall(r"\+([^+:]+)", mixture.label)
    return model.label in mixture.stored.mixture_of or any(model.label.endswith(name) for name in additions)
