"""`gwaudit run`: every stage without a screen, and the report."""

from argparse import Namespace
from contextlib import nullcontext

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.records.base import STAGES, stages_named
from gwaudit.analysis.sources.exports import is_report
from gwaudit.analysis.sources.reading import reading_ahead
from gwaudit.analysis.study.files import load_study
from gwaudit.analysis.study.model import Study


def execute(options: Namespace) -> int:
    if bool(options.paths) + options.demo + options.replay_demo != 1:
        raise UsageError("give one or more PATHs, or --demo, or --replay-demo")
    if any(map(is_report, options.paths)):
        return _export_again(options)
    stages, study = stages_named(options.stages) or STAGES, _study(options)
    with nullcontext() if options.jobs == 1 else reading_ahead(study):
        from gwaudit.tui.commands.exporting import audit  # on one core, while another reads

        return audit(study, stages, options)


def _study(options: Namespace) -> Study:
    given = options.paths
    if options.demo:
        from gwaudit.analysis.demo import demo_study

        given = [demo_study()]
    elif options.replay_demo:
        from gwaudit.analysis.demo_run import demo_run_study

        given = [demo_run_study()]
    return load_study(
        given,
        event=options.event,
        published=options.published,
        parameters=options.parameters,
        seed=options.seed,
        where=options.where,
        within=options.within,
        strain=options.strain,
    )


def _export_again(options: Namespace) -> int:
    changes = (
        options.event,
        options.published,
        options.parameters,
        options.stages,
        options.where,
        options.within,
        options.strain,
        options.seed is not None,
    )
    if len(options.paths) > 1 or any(changes):
        raise UsageError("an exported report is reopened as it was: give it alone, with no options that change results")
    from gwaudit.tui.commands.exporting import export_again

    return export_again(options.paths[0], options)
