"""Tasks in this process."""

from contextlib import suppress
from threading import Thread
from typing import Any

from gwaudit.analysis.execution.jobs import Cancelled, Job, call


class Inline:
    def capacity(self) -> int:
        return 1

    def submit(self, job: Job) -> None:
        if job.reports:  # its reports can only be passed on meanwhile from another thread
            Thread(target=_run_reporting, args=(job,), daemon=True).start()
        else:
            job.finish(call(job.function, job.item, None))

    def cancel(self, job: Job) -> None:
        """A thread cannot be stopped from outside: the task ends at its next report."""

    def close(self) -> None:
        """Nothing is held."""


def _run_reporting(job: Job) -> None:
    def report(value: Any) -> None:
        if job.cancelled:
            raise Cancelled
        job.report(value)

    with suppress(Cancelled):
        job.finish(call(job.function, job.item, report))
