"""`gwaudit [PATH...]` and `gwaudit demo`."""

import sys
from argparse import Namespace

from gwaudit.analysis.errors import UsageError
from gwaudit.tui.commands.console import PASSED, say


def execute(options: Namespace) -> int:
    if options.version:
        from importlib.metadata import version

        say([f"gwaudit {version('gwaudit')}"])
        return PASSED
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("the app needs a terminal (over SSH, use `ssh -t`); without one, use `gwaudit run`")
    from gwaudit.tui.launch import open_app

    return open_app(
        options.paths,
        demo=options.demo,
        event=options.event,
        published=options.published,
        parameters=options.parameters,
        seed=options.seed,
        jobs=options.jobs,
        scheduler=options.scheduler,
    )
