"""The export dialog: everything, one event, one stage or the plot on screen."""

from functools import partial
from pathlib import Path

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.records.base import STAGES, Stage
from gwaudit.analysis.report.destination import check_destination, file_name, free_folder
from gwaudit.analysis.report.formats import NO_PLOTS, checked_formats
from gwaudit.analysis.report.manifest import holds_figures
from gwaudit.analysis.service import tasks
from gwaudit.analysis.service.tasks import PackedEvent
from gwaudit.analysis.sources.exports import PAGE
from gwaudit.analysis.study.files import absolute
from gwaudit.tui.dialogs.form import Field, Form, Values
from gwaudit.tui.flows.selection import Selection
from gwaudit.tui.panes.registry import NUMBERED
from gwaudit.tui.state.jobs import BackgroundJob
from gwaudit.tui.state.origin import current_folder, short_path
from gwaudit.tui.state.workspace import Workspace

_ALL, _EVENT, _PLOT = "everything", "this event", "the plot on screen"
_WHOLE_SCREEN = ("density", "corner", "sky")
_FIGURES = {"PNG and PDF": {"png", "pdf"}, "PNG": {"png"}, "PDF": {"pdf"}, "SVG": {"svg"}, "none": set()}
_TABLES = {
    "HTML, JSON, CSV and LaTeX": NO_PLOTS,
    "JSON": {"json"},
    "CSV": {"csv"},
    "LaTeX summaries": {"latex"},
    "none": frozenset(),
}


def suggested_folder(work: Workspace) -> Path:
    stem = f"{file_name(work.event.name)}-report" if len(work.events) == 1 else "gwaudit-report"
    return free_folder(current_folder() or absolute("~"), stem)


def _figures_folder(work: Workspace) -> Path:
    """The one that the last plot went to, so that a paper's figures gather."""
    usual = (current_folder() or absolute("~")) / "gwaudit-figures"
    used = (folder for folder in (*reversed(work.exports), usual) if holds_figures(folder))
    return next(used, free_folder(usual.parent, usual.name))


def export_form(selection: Selection) -> Form:
    session, work, stage = selection.session, selection.session.work, selection.pane.stage
    event, plot, this_stage = work.event.name, selection.plot, f"this stage ({selection.pane.title})"
    drawn_from = work.event.hashes
    scopes = {_ALL: True, _EVENT: len(work.events) > 1, this_stage: stage, _PLOT: plot}
    of_plot = plot is not None and (plot.kind in _WHOLE_SCREEN or any(map(holds_figures, work.exports[-1:])))
    suggested = short_path(_figures_folder(work) if of_plot else suggested_folder(work))

    async def accept(values: Values) -> None:
        if not values["Folder"]:
            raise UsageError("name a new or empty folder")
        folder, scope = absolute(values["Folder"]), values["What"]
        formats = checked_formats({*_FIGURES[values["Figures"]], *_TABLES[values["Tables"]]})
        if not (scope == _PLOT and holds_figures(folder)):
            check_destination(folder)
        only, wanted = event if scope in (_EVENT, _PLOT) else None, stage if scope == this_stage else None

        async def export(job: BackgroundJob) -> None:
            checked, advice = await session.checked(work, only, job), ""
            job.detail = f"writing {short_path(folder)}"
            events = _records(checked, only, wanted)
            if plot and scope == _PLOT:
                if checked.events[event].hashes != drawn_from:
                    raise UsageError("the sources have changed since this plot was drawn")
                await job.service.call(partial(tasks.export_plot, events[0][0], plot, folder, formats))
            else:
                task = partial(tasks.export, events, folder, checked.study, formats, session.cores)
                await job.service.stream(task, partial(session.advance, job))
                advice = f"; open {PAGE} in a browser" if "html" in formats else ""
            work.exports[:] = [*(each for each in work.exports if each != folder), folder]
            session.say(f"Exported to {short_path(folder)}{advice}.")

        # In the main lane it waits for the stages that are running, and so holds their results.
        ready = scope == _PLOT or (wanted in work.event.stages and len(work.events) == 1)
        session.notice = ()
        session.jobs.start(BackgroundJob("Export", "side" if ready else "main", 0), export)

    fields = [
        Field(
            "Folder", suggested, "New or empty, or for a plot one of earlier plots. Nothing is overwritten.", path=True
        ),
        Field("What", _PLOT if of_plot else "", options=list(filter(scopes.get, scopes))),
        Field("Figures", options=list(_FIGURES)),
        Field("Tables", options=list(_TABLES), hint="A report reopens from its JSON."),
    ]
    return Form("Export", "export", fields, accept, _note(work))


def _note(work: Workspace) -> str:
    if work.busy:
        return "Everything is exported once the running stages have finished."
    missing = [pane.title for pane in NUMBERED if pane.stage in STAGES and pane.stage and work.lacking((pane.stage,))]
    return f"Not run yet, and so left out: {', '.join(missing)}. R runs all." if missing else ""


def _records(work: Workspace, only: str | None, stage: Stage | None) -> list[PackedEvent]:
    events = [event for event in work.events.values() if only in (None, event.name)]
    if not any((stage or "preflight") in event.stages for event in events):
        raise UsageError("nothing to export: " + ("this stage has not run" if stage else "no stage has run"))
    kept = ("preflight", stage) if stage else STAGES
    return [([packed for packed in event.stages.values() if packed.stage in kept], event.paths) for event in events]
