"""`gwaudit check DIR`."""

from argparse import Namespace

from gwaudit.analysis.report.check import check_report
from gwaudit.tui.commands.console import FAILED, PASSED, say


def execute(options: Namespace) -> int:
    checked = check_report(options.folder)
    say(checked.lines)
    return PASSED if checked.ok else FAILED
