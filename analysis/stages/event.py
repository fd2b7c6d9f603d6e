"""An event that preflight has let through: what every later stage works on."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.parameters.catalogue import EPOCHS, PARAMETERS, describe
from gwaudit.analysis.parameters.conditions import Bound, parse_condition
from gwaudit.analysis.parameters.names import typed_name
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.priors.joint import JointPrior
from gwaudit.analysis.records.audit import Finding, Role
from gwaudit.analysis.records.base import Stage, Status
from gwaudit.analysis.sources.model import StoredAnalysis
from gwaudit.analysis.sources.naming import printable
from gwaudit.analysis.sources.times import gps_time_of
from gwaudit.analysis.stats.seeds import generator
from gwaudit.analysis.study.mergers import Merger, same_time
from gwaudit.analysis.study.model import Study

# Rewordings of other parameters: audited where a file stores them, but not derived unasked.
_SELDOM_WANTED = {
    *("inverted_mass_ratio", "comoving_distance", "comoving_volume", "viewing_angle", "cos_iota"),
    *("phi_1", "phi_2", "chi_p_2spin", "delta_lambda"),
    *(f"chi_{body}_in_plane{epoch}" for body in "12" for epoch in EPOCHS),
}
_NO_PRECESSION = 1e-7


@dataclass(eq=False)
class Analysis:
    event: str
    source: str
    label: str
    role: Role
    posterior: Table
    prior: Table | None
    stored: StoredAnalysis
    format: str
    file_name: str
    alias: str = ""
    # The label, numbered where it recurs in the event, so that two analyses never share a random stream.
    stream: str = ""
    known_prior: JointPrior = field(default_factory=JointPrior)
    # Whether the study's `where` or `common_prior` has been applied to the rows and to both priors.
    is_selected: bool = False
    # Where its stored curves can be read from.
    path: Path = Path()

    @property
    def identity(self) -> dict[str, Any]:
        """The fields that tie a record to this analysis."""
        return {"event": self.event, "source": self.source, "label": self.label}

    def paired_with(self, other: Analysis) -> dict[str, Any]:
        """The fields that tie a record to the two."""
        first = {"event": self.event, "source_a": self.source, "label_a": self.label}
        return first | {"source_b": other.source, "label_b": other.label}

    def finding(self, stage: Stage, check: str, status: Status, message: str, parameter: str = "") -> Finding:
        return Finding(
            **self.identity, stage=stage, check=check, parameter=parameter, status=status, message=printable(message)
        )

    @cached_property
    def physical_columns(self) -> list[str]:
        return sorted(name for name in self.posterior.stored if describe(name))

    @cached_property
    def gps_time(self) -> float | None:
        return gps_time_of(self.posterior)

    @cached_property
    def is_aligned(self) -> bool:
        """True if the rows show that no spin has a component in the orbital plane."""
        names = [name for name in ("chi_1_in_plane", "chi_2_in_plane") if name in self.posterior]
        marginals = [self.posterior.marginal(name) for name in names]
        return len(names) == 2 and all(len(each) and each.high < _NO_PRECESSION for each in marginals)

    def is_another_merger(self, other: Analysis) -> bool:
        if self.gps_time is None or other.gps_time is None:
            return False
        return not same_time(self.gps_time, other.gps_time)

    def name_for(self, reader: Analysis) -> str:
        """How to mention this analysis in a message about `reader`."""
        return self.label if self.source == reader.source else f"{self.label} ({self.source})"


@dataclass
class Event:
    name: str
    study: Study
    analyses: list[Analysis] = field(default_factory=list)
    # What the study and the files call this merger besides `name`.
    aliases: tuple[str, ...] = ()

    def is_called(self, name: str) -> bool:
        """True if a catalogue's name for a merger means this one."""
        timed = [analysis for analysis in self.analyses if analysis.gps_time]
        agree = timed and not any(timed[0].is_another_merger(other) for other in timed)
        measured = timed[0].gps_time if agree else None
        # A full name is more exact than the short one beside it.
        own = min((self.name, *self.aliases), key=lambda own: Merger(own).settled_time is None)
        return Merger(name).is_same(Merger(own, measured))

    @property
    def individuals(self) -> list[Analysis]:
        return [analysis for analysis in self.analyses if analysis.role != "combined"]

    def parameters(self, analysis: Analysis | None = None) -> list[str]:
        """The physical parameters to report on, stored or derivable; with an analysis, those that it has."""
        wanted = sorted(set(self.study.parameters)) or self.every_parameter
        return [
            name
            for name in wanted
            if any(name in each.posterior for each in ([analysis] if analysis else self.analyses))
        ]

    @cached_property
    def every_parameter(self) -> list[str]:
        """Those that are reported unless the study chooses, and any others that it chooses."""
        stored = {name for analysis in self.analyses for name in analysis.physical_columns}
        wanted = stored | (PARAMETERS.keys() - _SELDOM_WANTED) | set(self.study.parameters)
        return sorted(name for name in wanted if any(name in analysis.posterior for analysis in self.analyses))

    def column_named(self, typed: str) -> str:
        """A column's own name, or the standard one for a short name such as `q`."""
        for name in (typed, typed_name(typed)):
            if name and any(name in analysis.posterior for analysis in self.analyses):
                return name
        nearest = "".join(f"; did you mean {name}?" for name in get_close_matches(typed, self.every_parameter, 1))
        raise UsageError(printable(f"no analysis of {self.name} has {typed}{nearest}"))

    def condition(self, text: str) -> list[Bound]:
        return [bound._replace(parameter=self.column_named(bound.parameter)) for bound in parse_condition(text)]

    def once[Shared](self, key: Hashable, make: Callable[[], Shared]) -> Shared:
        """What several stages need, and only the first has to make."""
        if key not in self._shared:
            self._shared[key] = make()
        return cast(Shared, self._shared[key])

    @cached_property
    def _shared(self) -> dict[Hashable, object]:
        return {}

    def random(self, analysis: Analysis, parameter: str, purpose: str) -> np.random.Generator:
        return self.streams(analysis)(parameter, purpose)

    def streams(self, analysis: Analysis) -> Callable[[str, str], np.random.Generator]:
        return partial(generator, self.study.seed, self.name, analysis.stream)
