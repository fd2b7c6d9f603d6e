"""`gwaudit diff OLD NEW`."""

import json
import sys
from argparse import Namespace

from msgspec.structs import replace

from gwaudit.analysis.diff.lines import diff_lines
from gwaudit.analysis.diff.releases import diff_releases
from gwaudit.analysis.records.codec import encode
from gwaudit.analysis.sources.exports import is_report
from gwaudit.analysis.sources.naming import printable
from gwaudit.tui.commands.console import FAILED, PASSED, say, write


def execute(options: Namespace) -> int:
    if is_report(options.old) or is_report(options.new):
        from gwaudit.analysis.diff.reports import diff_reports  # it loads every stage

        changes = diff_reports(options.old, options.new)
    else:
        changes = diff_releases(options.old, options.new)
    if options.json:
        changes = replace(changes, old=printable(changes.old), new=printable(changes.new))
        # Escaped to ASCII, which stays valid JSON in any locale.
        write(sys.stdout, json.dumps(json.loads(encode(changes)), separators=(",", ":")) + "\n")
    else:
        say(diff_lines(changes))
    return PASSED if changes.identical else FAILED
