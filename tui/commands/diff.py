"""`gwaudit diff OLD NEW`."""

from argparse import Namespace

from gwaudit.analysis.diff import diff_lines, diff_releases
from gwaudit.analysis.records.codec import encode
from gwaudit.tui.commands.console import FAILED, PASSED, say


def execute(options: Namespace) -> int:
    changes = diff_releases(options.old, options.new)
    if options.json:
        print(encode(changes).decode())
    else:
        say(diff_lines(changes))
    return PASSED if changes.identical else FAILED
