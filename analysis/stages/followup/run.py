"""A follow-up from prepared problems to records: points and hypotheses under each variant, then the map."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from gwaudit.analysis.evidence.free_run import table_of
from gwaudit.analysis.evidence.results import EvidenceMap
from gwaudit.analysis.evidence.shares import noise_error
from gwaudit.analysis.execution.jobs import Failed, Update
from gwaudit.analysis.execution.workers import Workers
from gwaudit.analysis.parameters.table import Table
from gwaudit.analysis.records.audit import Finding
from gwaudit.analysis.records.base import Status
from gwaudit.analysis.records.followup import (
    BASELINE,
    FREE,
    Hypothesis,
    MapAudit,
    Odds,
    PointSamples,
    RegionKind,
    RegionOdds,
)
from gwaudit.analysis.records.messages import Progress
from gwaudit.analysis.records.results import Results
from gwaudit.analysis.stages.event import Analysis
from gwaudit.analysis.stages.followup import regions
from gwaudit.analysis.stages.followup.answers import Answers
from gwaudit.analysis.stages.followup.assumptions import differences, setup_record
from gwaudit.analysis.stages.followup.engine import Engine
from gwaudit.analysis.stages.followup.integrals import Integrals
from gwaudit.analysis.stages.followup.kde import kde_odds
from gwaudit.analysis.stages.followup.map_audit import Auditor
from gwaudit.analysis.stages.followup.odds import pairwise_odds
from gwaudit.analysis.stages.followup.origins import deciding_band, odds_origin
from gwaudit.analysis.stages.followup.prepare import Prepared
from gwaudit.analysis.stages.followup.surface import Area, Surface
from gwaudit.analysis.study.followup import MapSpec
from gwaudit.analysis.study.mergers import same_time

# Rough costs, in points, that keep the progress bar even.
_FREE_COST, _VARIANT_COST, _MAP_COST = 2.5, 0.5, 25.0


class FollowupRun:
    def __init__(self, prepared: Prepared, analyses: Sequence[Analysis], seed: int, workers: Workers) -> None:
        spec, problems = prepared.spec, prepared.problems
        self._prepared, self._spec, self._problems = prepared, spec, problems
        self._analyses: list[Analysis] = []
        self._engine = Engine(workers)
        self._integrals = Integrals(prepared, self._engine, seed)
        self._answers = Answers(prepared, self._integrals)
        self._map_done = 0.0
        self._results = Results(followup_setup=[setup_record(spec, *entry) for entry in problems.items()])
        for analysis in analyses:
            if analysis.gps_time is None or same_time(analysis.gps_time, spec.trigger_time):
                self._analyses.append(analysis)
            else:
                message = f"not compared: its merger is at GPS {analysis.gps_time:.1f}, not at the follow-up's trigger"
                self._results.findings.append(analysis.finding("followup", "merger", "warn", message))

    def __iter__(self) -> Iterator[Progress | Results]:
        yield self._progress("starting the engine")
        yield from map(self._progress, self._answers)
        self._compare_points()
        if self._spec.map:
            yield from self._map(self._spec.map)
        results = self._so_far()
        results.odds_origin += self._answers.origins
        results.point_samples += self._samples()
        yield results

    def _so_far(self) -> Results:
        hypotheses = [self._cautioned(row, row.variant) for row in self._answers.hypotheses]
        results = Results(evidence=self._answers.evidence, hypotheses=hypotheses)
        results.extend(self._results)
        return results

    def _progress(self, detail: str) -> Progress:
        work = [
            ((_FREE_COST if key.name == FREE else 1) * (1 if key.variant == BASELINE else _VARIANT_COST), done)
            for key, done in self._answers.done.items()
        ]
        work.append((_MAP_COST if self._spec.map else 0.0, self._map_done))
        fraction = sum(cost * done for cost, done in work) / sum(cost for cost, _ in work)
        detail += f" ({trouble})" if (trouble := self._engine.checkpoints.trouble) else ""
        return Progress(self._spec.event, "followup", fraction, detail, self._so_far())

    def _posteriors(self) -> Iterator[tuple[str, str, Table, str]]:
        """Each one's source, label and samples, and how its assumptions differ from the follow-up's."""
        for analysis in self._analyses:
            yield analysis.source, analysis.label, analysis.posterior, differences(analysis, self._problems[BASELINE])
        if self._spec.free and (free := self._answers.runs(BASELINE).get(FREE)) and not free.flags:
            yield "", FREE, table_of(free), "It has the follow-up's data, waveform and prior."

    def _odds_under(self, variant: str) -> Iterator[Odds]:
        problem, shares = (
            self._problems[variant],
            {name: run.shares for name, run in self._answers.runs(variant).items()},
        )
        rows = [row for row in self._answers.evidence if row.variant == variant]
        for pair in pairwise_odds(rows, lambda a, b: noise_error(problem, shares[a] - shares[b])):
            if pair.ln_bayes_factor is not None:
                origins = odds_origin(pair, problem, shares[pair.point_a] - shares[pair.point_b])
                self._results.odds_origin += origins
                if pair.verdict and (band := deciding_band(origins, pair.ln_bayes_factor, pair.ln_posterior_odds)):
                    pair = replace(pair, verdict=f"{pair.verdict}; {band}")
            yield self._cautioned(pair, variant)

    def _compare_points(self) -> None:
        for variant in self._problems:
            self._results.odds += self._odds_under(variant)
        if pairs := [pair for pair in self._results.odds if pair.variant == BASELINE]:
            for source, label, posterior, stated in self._posteriors():
                rows_of_kde = kde_odds(source, label, posterior, self._spec.points, pairs)
                self._results.kde_odds += (replace(row, differences=stated) for row in rows_of_kde)

    def _cautioned[Cautioned: (Odds, RegionOdds, Hypothesis)](self, pair: Cautioned, variant: str) -> Cautioned:
        """Preflight's doubts about the data go with the odds, which may be read on their own."""
        cautions: list[str] = self._prepared.cautions(variant)
        if not cautions or pair.status in ("skip", "fail"):
            return pair
        return replace(pair, status="warn", message="; ".join(filter(None, (pair.message, *cautions))))

    def _samples(self) -> Iterator[PointSamples]:
        shown = {row.point for row in self._answers.evidence}
        for name, run in self._answers.runs(BASELINE).items():
            for parameter, values in sorted(run.samples.items()) if name in shown else ():
                prior = self._answers.prior_quantiles.get(name, {}).get(parameter, values[:0])
                yield PointSamples(
                    event=self._spec.event,
                    point=name,
                    parameter=parameter,
                    values=tuple(values.tolist()),
                    prior_quantiles=tuple(prior.tolist()),
                )

    def _map(self, spec: MapSpec) -> Iterator[Progress]:
        yield self._progress("map: searching along its first rows")
        for news in self._engine.evidence_map(self._problems[BASELINE], spec, self._integrals.seed_for("map")):
            if isinstance(news, Update):
                self._results.evidence_map = regions.cells(self._spec.event, news.value)
                self._map_done = max(self._map_done, news.value.fraction_done)
                yield self._progress(f"map: {len(news.value.mass_ratio)} rows")
            elif isinstance(news.result, Failed):
                self._results.evidence_map = []
                self._note("map", "fail", f"stopped: {news.result.message}")
            else:
                self._read_map(news.result)

    def _read_map(self, result: EvidenceMap) -> None:
        event, results, problem = self._spec.event, self._results, self._problems[BASELINE]
        surface, doubt = Surface(result), "; ".join(result.flags.values())
        results.evidence_map = regions.cells(event, result)
        axes = (("mass ratios", result.mass_ratio), ("values of chi_eff", result.chi_eff))
        size = " by ".join(f"{len(nodes)} {what} ({nodes[0]:.3g} to {nodes[-1]:.3g})" for what, nodes in axes)
        self._note("map", "warn" if doubt else "pass", doubt or f"{size}, from {result.evaluations:,} binaries")
        if cuts := regions.cut_edges(surface, problem.prior, surface.whole):
            message = f"the posterior goes on past the map's edge at {' and '.join(cuts)}; shares are of the map alone"
            self._note("map_edge", "warn", message)
        named = {name: surface.rectangle(r.mass_ratio, r.chi_eff) for name, r in self._spec.regions.items()}
        modes = {f"mode {number}": area for number, area in enumerate(surface.modes(), 1)}
        kinds: dict[RegionKind, dict[str, Area]] = {"named": named, "mode": modes}
        for kind, areas in kinds.items():
            doubted = regions.doubts(surface, problem.prior, areas, doubt)
            results.regions += regions.regions(event, surface, kind, areas, doubted)
            noise = partial(regions.noise_between, self._answers.runs(BASELINE).get(FREE), problem)
            pairs = regions.region_odds(event, surface, kind, areas, doubted, noise)
            results.region_odds += (self._cautioned(pair, BASELINE) for pair in pairs)
        auditor = Auditor(surface, (modes if len(modes) > 1 else {}) | named, doubt)
        for source, label, posterior, stated in self._posteriors():
            blank = MapAudit(event=event, source=source, label=label, status="skip", differences=stated)
            record, weights = auditor.audit(blank, posterior)
            results.map_audit.append(record)
            results.map_weights += weights

    def _note(self, check: str, status: Status, message: str) -> None:
        finding = Finding(event=self._spec.event, stage="followup", check=check, status=status, message=message)
        self._results.findings.append(finding)
