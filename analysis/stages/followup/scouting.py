"""What comes before any evidence from real strain: one search, then the segment, the noise and the glitches."""

from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs
from threadpoolctl import threadpool_limits

from gwaudit.analysis.arrays import Complexes
from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.evidence.binaries import as_binaries
from gwaudit.analysis.evidence.checks import FAINTEST_SNR
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.scout import Scout, ScoutTask, mean_signals, run_scout
from gwaudit.analysis.evidence.search import quick_model
from gwaudit.analysis.execution.jobs import Failed, Update
from gwaudit.analysis.records.followup import BASELINE
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.stages.followup import psds, segment, traces
from gwaudit.analysis.stages.followup.engine import Engine
from gwaudit.analysis.stages.followup.glitches import GlitchTest
from gwaudit.analysis.stages.followup.prepare import Prepared, prepare
from gwaudit.analysis.stats.seeds import generator
from gwaudit.analysis.study.followup import FollowupSpec

_LOUD = 20.0  # above this SNR, what the first search leaves of a signal could pass for noise or a glitch
_MEASURED = 200  # samples whose lengths decide the segment's


class Scouting:
    """Once iterated, `prepared` has the final problems and `results` the tables. A finding that fails ends all."""

    def __init__(self, stated: FollowupSpec, prepared: Prepared, seed: int, engine: Engine) -> None:
        self._stated, self._seed, self._engine = stated, seed, engine
        self.prepared, self.results = prepared, Results()
        self._known = list(prepared.findings)  # preflight has reported these
        prepared.stage = "followup"

    def __iter__(self) -> Iterator[str]:
        """What it is doing, in words."""
        try:
            yield from self._examine()
        except AuditError as error:
            self.prepared.note("search", "fail", f"the search for the signal stopped: {error}")
        self.results.findings = [
            structs.replace(finding, stage="followup")
            for finding in self.prepared.findings
            if finding.stage == "followup" or (finding.status != "pass" and finding not in self._known)
        ]

    def _examine(self) -> Iterator[str]:
        # Until the signal is known it counts as noise, which blunts it a little, and scattered light a great deal.
        scout = yield from self._search(self._fitted(self.prepared.problems, None)[BASELINE], None, harmonics=False)
        lengthened = self._fit_segment(scout)
        prepared, plain = self.prepared, self.prepared.problems
        signals = self._fit_noise(plain, scout)
        snr = float(np.sqrt((np.abs(signals) ** 2 * prepared.problems[BASELINE].inner_product_weights).sum()))
        if (loud := snr > _LOUD) or lengthened:
            # The higher harmonics of a loud signal can move its best fit to another peak.
            scout = yield from self._search(prepared.problems[BASELINE], None if loud else scout, harmonics=loud)
            signals = self._fit_noise(plain, scout)
        yield "looking for glitches"
        with threadpool_limits(1):
            self.results.glitches = list(GlitchTest(prepared, plain[BASELINE], signals).run())
            by_name = dict(zip(prepared.recordings, signals, strict=True))
            self.results.noise_bands = list(psds.check_bands(prepared, plain, by_name))
        final, event, roll_off = prepared.problems[BASELINE], prepared.event, prepared.spec.roll_off
        for data, before, signal in zip(final.detectors, plain[BASELINE].detectors, signals, strict=True):
            self.results.noise_spectra.append(traces.noise_spectrum(event, final, data, signal, roll_off))
            self.results.spectrograms.append(traces.spectrogram(event, final, before))

    def _fit_noise(self, plain: dict[str, Problem], scout: Scout) -> Complexes:
        """The signal that was taken out for it."""
        with threadpool_limits(1):
            signals = mean_signals(scout, plain[BASELINE])
        self.prepared.problems, self.prepared.scout = self._fitted(plain, signals), scout
        return signals

    def _fitted(self, plain: dict[str, Problem], signals: Complexes | None) -> dict[str, Problem]:
        if signals is None:
            signals = np.zeros_like([data.strain for data in plain[BASELINE].detectors])
        with threadpool_limits(1):
            return psds.fitted_problems(self.prepared, plain, dict(zip(self.prepared.recordings, signals, strict=True)))

    def _search(self, problem: Problem, earlier: Scout | None, harmonics: bool) -> Generator[str, None, Scout]:
        seed = int(generator(self._seed, "followup", "search").integers(2**63))
        problem = replace(problem, waveform=quick_model(problem.waveform, harmonics))
        task = ScoutTask(problem, seed, self._stated.max_evaluations, earlier)
        doing = "searching again" if earlier or harmonics else "searching for the signal"
        yield doing
        for news in self._engine.compute(run_scout, [task], Scout, reports=True):
            if isinstance(news, Update):
                yield f"{doing}: {news.value:,} binaries"
            else:
                found = news.result
        if isinstance(found, Failed):
            raise AuditError(found.message)
        return found

    def _fit_segment(self, scout: Scout) -> bool:
        """Whether the segment grew."""
        if not segment.follows_signal(self._stated):
            return False
        spec, before = self._stated, self.prepared.problems[BASELINE].duration
        binaries = as_binaries(scout.samples)[:: max(len(scout.samples["chirp_mass"]) // _MEASURED, 1)]
        lowest = min(map(spec.lowest_frequency, spec.detectors))
        needed = segment.duration_holding(spec, binaries, lowest) if scout.snr >= FAINTEST_SNR else before
        if needed != before and not (again := prepare(spec, needed)).refusals:
            self.prepared, again.stage = again, "followup"
        duration = self.prepared.problems[BASELINE].duration
        short = f", though the signal may need {needed:g} s: the files serve no more" if duration < needed else ""
        self.prepared.note("segment", "pass", f"{duration:g} s, chosen for the signal that the search found{short}")
        return duration > before
