"""What the user asked to open, and the commands that do the same from a shell."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from gwaudit.analysis.records.base import Stage
from gwaudit.analysis.sources.exports import is_report
from gwaudit.analysis.study.files import absolute, load_study
from gwaudit.analysis.study.model import Study


def current_folder() -> Path | None:
    """None once it has been deleted."""
    try:
        return Path.cwd()
    except OSError:
        return None


def short_path(path: Path) -> str:
    """Relative to the current folder, if it is under it."""
    here = current_folder()
    text = str(path.relative_to(here) if here and path.is_relative_to(here) else path)
    return f".{os.sep}{text}" if text.startswith(("-", "~")) else text


def shell_line(words: Iterable[str]) -> str:
    """Printable throughout. A word that is not gives its bytes in octal, in the $'...' of bash, zsh and ksh."""

    def escaped(word: str) -> str:
        return "".join(chr(b) if 32 <= b < 127 and b not in b"\\'!" else f"\\{b:03o}" for b in os.fsencode(word))

    return " ".join(shlex.quote(word) if word.isprintable() else f"$'{escaped(word)}'" for word in words)


@dataclass(frozen=True)
class Origin:
    paths: tuple[Path, ...] = ()
    demo: bool = False
    event: str | None = None
    published: tuple[Path, ...] = ()
    parameters: tuple[str, ...] = ()
    seed: int | None = None
    where: str = ""
    within: float | None = None
    strain: tuple[Path, ...] = ()

    @property
    def is_report(self) -> bool:
        return len(self.paths) == 1 and is_report(self.paths[0])

    def anchored(self) -> Origin:
        """With absolute paths, which outlast the current folder."""
        paths, published, strain = (tuple(map(absolute, each)) for each in (self.paths, self.published, self.strain))
        return replace(self, paths=paths, published=published, strain=strain)

    def read_study(self, demo: Study | None = None) -> Study | None:
        """None for a report, and for the demo until the child process has made `demo`."""
        if self.is_report or not (self.paths or demo):
            return None
        parts = [demo] if demo else self.paths
        return load_study(
            parts,
            event=self.event,
            published=self.published,
            parameters=self.parameters,
            seed=self.seed,
            where=self.where,
            within=self.within,
            strain=self.strain,
        )

    def open_command(self) -> str:
        first, *others = self._arguments("demo", self.parameters)
        # A folder named `run` or `demo` would be taken for that command.
        return shell_line(["gwaudit", f".{os.sep}{first}" if first.isalpha() and not self.demo else first, *others])

    def run_command(self, folder: Path, stage: Stage | None = None, parameter: str = "") -> str:
        arguments = self._arguments("--demo", (parameter,) if parameter else self.parameters)
        stages = ["--stages", stage] if stage else []
        return shell_line(["gwaudit", "run", *arguments, *stages, "--out", short_path(folder)])

    def _arguments(self, demo: str, parameters: tuple[str, ...]) -> list[str]:
        words = [demo] if self.demo else [short_path(path) for path in self.paths]
        options: list[tuple[str, object]] = [
            ("--event", self.event),
            ("--parameters", ",".join(parameters) or None),
            ("--seed", self.seed),
        ]
        options += [("--where", self.where or None), ("--within", self.within)]
        options += [("--published", short_path(path)) for path in self.published]
        options += [("--strain", short_path(path)) for path in self.strain]
        return words + [word for option, value in options if value is not None for word in (option, str(value))]
