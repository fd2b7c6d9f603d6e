"""What the user asked to open, and the commands that do the same from a shell."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.report.reopen import is_report
from gwaudit.analysis.study.files import load_study
from gwaudit.analysis.study.model import Study


def short_path(path: Path) -> str:
    """Relative to the current folder, if it is under it."""
    whole, here = path.absolute(), Path.cwd()
    text = str(whole.relative_to(here) if whole.is_relative_to(here) else whole)
    return f".{os.sep}{text}" if text.startswith(("-", "~")) else text


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path.expanduser raises for an unknown user)


@dataclass(frozen=True)
class Origin:
    paths: tuple[Path, ...] = ()
    demo: bool = False
    event: str | None = None
    published: tuple[Path, ...] = ()
    parameters: tuple[str, ...] = ()
    seed: int | None = None

    @property
    def is_report(self) -> bool:
        return len(self.paths) == 1 and is_report(self.paths[0])

    def read_study(self) -> Study | None:
        """None where the study comes from the child process, as the demo's and a report's do."""
        if self.demo or self.is_report or not self.paths:
            return None
        return load_study(
            self.paths, event=self.event, published=self.published, parameters=self.parameters, seed=self.seed
        )

    def open_command(self) -> str:
        return shlex.join(["gwaudit", *self._arguments("demo", self.parameters)])

    def run_command(self, folder: Path, stage: Stage | None = None, parameter: str = "") -> str:
        arguments = self._arguments("--demo", (parameter,) if parameter else self.parameters)
        stages = ["--stages", stage] if stage else []
        return shlex.join(["gwaudit", "run", *arguments, *stages, "--out", short_path(folder)])

    def _arguments(self, demo: str, parameters: tuple[str, ...]) -> list[str]:
        words = [demo] if self.demo else [short_path(path) for path in self.paths]
        options = [("--event", self.event), ("--parameters", ",".join(parameters) or None), ("--seed", self.seed)]
        options += [("--published", short_path(path)) for path in self.published]
        return words + [word for option, value in options if value is not None for word in (option, str(value))]
