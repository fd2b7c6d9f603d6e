"""`gwaudit samples PATH --out FILE`."""

from argparse import Namespace

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.queries.samples import admitted, load_audited
from gwaudit.analysis.report.reopen import open_report
from gwaudit.analysis.report.sample_files import check_sample_file, write_samples
from gwaudit.analysis.sources.discovery import plan_events
from gwaudit.analysis.sources.exports import is_report
from gwaudit.analysis.study.files import load_study
from gwaudit.tui.commands.console import PASSED, say


def execute(options: Namespace) -> int:
    check_sample_file(options.out)
    chosen = {name: getattr(options, name) for name in ("event", "parameters", "seed", "where")}
    if any(map(is_report, options.paths)):
        if len(options.paths) > 1 or any(chosen.values()):
            raise UsageError(
                "a report gives the rows that it was made from: give it alone, with no other choice of them"
            )
        report = open_report(options.paths[0])
        events = report.results.events()
        check_sample_file(options.out, len(events))
        inventories = (load_audited(report.study, report.results, event) for event in events)
    else:
        study = load_study(options.paths, **chosen)
        plans = [plan for plan in plan_events(study) if plan.files]
        check_sample_file(options.out, len(plans))
        inventories = (admitted(plan, study) for plan in plans)
    say(write_samples(inventories, options.out, options.label, resample=options.resample))
    return PASSED
