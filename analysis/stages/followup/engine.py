"""The engine's tasks on workers, each done at most once thanks to checkpoints."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gwaudit.analysis.errors import AuditError
from gwaudit.analysis.evidence import plane
from gwaudit.analysis.evidence.problem import Problem
from gwaudit.analysis.evidence.results import EvidenceMap
from gwaudit.analysis.evidence.strip import Strip, StripTask, run_strip
from gwaudit.analysis.execution.checkpoints import Checkpoints
from gwaudit.analysis.execution.jobs import Done, Failed, Report, Update
from gwaudit.analysis.execution.workers import Workers
from gwaudit.analysis.study.followup import MapSpec

_LIBRARIES = ("lalsuite", "numba", "numpy", "scipy")


@cache
def engine_code() -> str:
    """A hash of the engine's source, the formulas that it shares with the audit, and its libraries' versions."""
    root = Path(plane.__file__).parents[1]
    files = [
        path for package in ("evidence", "parameters", "priors") for path in sorted(root.glob(f"{package}/**/*.py"))
    ]
    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for path in files:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _checked[Result](code: str, function: Callable[..., Result], reports: bool, task: object, report: Report) -> Result:
    if engine_code() != code:
        raise AuditError(f"the worker has another version of gwaudit or of one of {', '.join(_LIBRARIES)}")
    return function(task, report) if reports else function(task)


class Engine:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.checkpoints = Checkpoints(engine_code())

    def evidence_map(self, problem: Problem, spec: MapSpec, seed: int) -> Iterator[Update | Done[EvidenceMap]]:
        """An `Update` holds the map so far."""

        def lead(spec: MapSpec, report: Report) -> EvidenceMap:
            ranges = spec.mass_ratio, spec.chi_eff
            return plane.evidence_map(problem, *ranges, seed, self._strips, report, spec.target_error)

        # The planning stays in this process and hands its strips to the workers.
        with Workers(1) as here:
            yield from here.stream(lead, [spec])

    def _strips(self, tasks: Sequence[StripTask]) -> Iterator[Strip]:
        finished: dict[int, Strip | Failed] = {}
        due = 0
        for news in self.compute(run_strip, tasks, Strip):
            if isinstance(news, Done):
                finished[news.index] = news.result
            while isinstance(strip := finished.get(due), Strip):
                yield strip
                due += 1
        if due < len(tasks):  # only now, so that the other strips are saved
            failed = finished.get(due)
            cause = failed.message if isinstance(failed, Failed) else "cancelled"
            raise AuditError(f"the row at mass ratio {tasks[due].mass_ratio:.3g} failed: {cause}")

    def results[Result](
        self, function: Callable[..., Result], tasks: Sequence[Any], kind: type[Result]
    ) -> list[Result | Failed]:
        done = {news.index: news.result for news in self.compute(function, tasks, kind) if isinstance(news, Done)}
        return [done[index] for index in range(len(tasks))]

    def compute[Result](
        self, function: Callable[..., Result], tasks: Sequence[Any], kind: type[Result], *, reports: bool = False
    ) -> Iterator[Update | Done[Result]]:
        """Results come as they finish, so that each is saved at once."""
        missing = []
        for index, task in enumerate(tasks):
            if (saved := self.checkpoints.load(task, kind)) is None:
                missing.append(index)
            else:
                yield Done(index, saved)
        work = partial(_checked, engine_code(), function, reports)
        with closing(self._workers.stream(work, (tasks[index] for index in missing), ordered=False)) as stream:
            for news in stream:
                index = missing[news.index]
                if isinstance(news, Update):
                    yield Update(index, news.value)
                    continue
                if not isinstance(news.result, Failed):
                    self.checkpoints.save(tasks[index], news.result)
                yield Done(index, news.result)
