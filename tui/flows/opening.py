"""Ways to open work: the demo, recent work, the file picker, and a download."""

from functools import partial

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.fetch.records import Fetched, FetchProgress
from gwaudit.analysis.presentation.text import file_size
from gwaudit.analysis.report.destination import file_name
from gwaudit.analysis.service import tasks
from gwaudit.analysis.study.files import absolute
from gwaudit.tui.dialogs.choose import Choose, Option
from gwaudit.tui.dialogs.dialog import unless_running
from gwaudit.tui.dialogs.files import FilePicker
from gwaudit.tui.dialogs.form import Field, Form, Values
from gwaudit.tui.flows.selection import Selection
from gwaudit.tui.state.jobs import BackgroundJob
from gwaudit.tui.state.origin import Origin, short_path
from gwaudit.tui.state.recent import recent_work, remember
from gwaudit.tui.state.session import AppSession

_CONTENTS = {"posterior": (True, False), "posterior and strain": (True, True), "strain": (False, True)}


def _open(selection: Selection, origin: Origin) -> None:
    session = selection.session
    unless_running(selection.app, session.jobs.in_lanes("main"), "Open", partial(session.open, origin))


def replay_demo(selection: Selection) -> None:
    session = selection.session

    async def start(job: BackgroundJob) -> None:
        session.open(Origin((await job.service.call(tasks.demo_run),)))
        session.run("Strain check", ("verify", "followup"))
        selection.app.call_later(selection.app.run_action, "show('followup')")

    begin = partial(session.jobs.start, BackgroundJob("Simulating", "side"), start)
    unless_running(selection.app, session.jobs.in_lanes("main"), "Open", begin)


def start_menu(selection: Selection) -> Choose:
    options = [
        Option("Try the demo, a simulated release", partial(_open, selection, Origin(demo=True))),
        Option("Try a check of simulated runs against their strain", partial(replay_demo, selection)),
        Option("Open a file, folder, study or report…", partial(selection.start, file_picker)),
        Option("Fetch an event from GWOSC…", partial(selection.start, fetch_form)),
        *(Option(f"Recent: {origin.open_command()}", partial(_open, selection, origin)) for origin in recent_work()),
        Option("Quit", partial(selection.app.run_action, "leave")),
    ]
    return Choose("What would you like to audit?", options)


def file_picker(selection: Selection) -> FilePicker:
    return FilePicker(partial(_open, selection))


def show_download(session: AppSession, job: BackgroundJob, progress: FetchProgress) -> None:
    size = file_size(progress.done) + (f" of {file_size(progress.total)}" if progress.total else "")
    fraction = progress.done / progress.total if progress.total else None
    session.advance(job, fraction, progress.message, progress.file and f"{size}, {progress.file}")


def fetch_form(selection: Selection) -> Form:
    session = selection.session

    async def accept(values: Values) -> None:
        if not values["Event"]:
            raise UsageError("name an event, such as GW150914")
        folder = absolute(values["Folder"] or file_name(values["Event"]))
        task = partial(tasks.fetch, values["Event"], folder, *_CONTENTS[values["What"]], values["Catalogue"])
        session.jobs.start(BackgroundJob(f"Fetch {values['Event']}", "side", 0), partial(download, task))

    async def download(task: partial[Fetched], job: BackgroundJob) -> None:
        fetched = await job.service.stream(task, partial(show_download, session, job))
        study = short_path(fetched.study)
        if session.work.events or session.work.busy:
            session.say(f"Fetched. Its study is {study}; O opens it.", *fetched.notes)
            remember(Origin((fetched.study,)))
        else:
            session.open(Origin((fetched.study,)))
            session.say(f"Fetched, and opened {study}.", *fetched.notes)

    fields = [
        Field("Event", hint="Its name at GWOSC.", placeholder="GW150914"),
        Field("What", options=list(_CONTENTS), hint="A follow-up needs the strain."),
        Field("Folder", hint="A broken download resumes here.", path=True, placeholder="named after the event"),
        Field("Catalogue", hint="Such as GWTC-2.1-confident.", placeholder="the newest"),
    ]
    return Form("Fetch from GWOSC", "download", fields, accept)
