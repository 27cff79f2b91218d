"""The Celery tasks: one for each kind of job. They run the same code as the embedded worker."""

import os
import threading
from functools import cache
from typing import Any

from billiard import current_process
from celery import bootsteps, signals
from django.conf import settings
from django.core.management import CommandError
from django.db import close_old_connections
from django.db import connection as database

from cbir_site.celery import app
from cbir_site.commands import one_line_errors
from cbir_site.database import refuse_a_bad_setup, set_up_database
from retrieval.index import indexing
from retrieval.models import Job
from retrieval.work import dispatch, queue, worker


class JobFailed(Exception):
    """Shows a job's error in Celery's tools. The job's row decides whether it is tried again."""


def run_job(job_id: str) -> None:
    """Do the job, unless it is done or another worker has it, and send what is due next."""
    job, error = Job.objects.filter(token=job_id), None
    try:
        _prepare_once()
        dispatch.note_arrival(job_id)
        if worker.run_next(job):
            error = job.values_list("error", flat=True).first()
        dispatch.send_due()
    except Exception as fault:
        worker.log_fault("The worker will try again.", fault)
        error = type(fault).__name__
    if error:
        raise JobFailed(error)


for _name, _kind in settings.JOB_KINDS.items():
    app.task(
        run_job,
        name=dispatch.task_name(_name),
        # A lease later than the worker's own watch, which leaves the reason in the job's row.
        time_limit=(_kind.time_limit + settings.JOB_LEASE).total_seconds(),
        throws=(JobFailed,),
    )


@app.task(name=dispatch.task_name("look_for_work"), time_limit=120)  # type: ignore[untyped-decorator]
def look_for_work() -> None:
    try:
        queue.schedule_sweeps()
        dispatch.send_due()
    except Exception as fault:
        worker.log_fault("The worker will try again.", fault)


@cache
def _prepare_once() -> None:
    """After the fork, which a model's session would not survive."""
    if current_process().name != "MainProcess":
        threading.Thread(target=_die_if_hung, daemon=True).start()
    indexing.prepare_default_methods()


def _die_if_hung() -> None:
    """Celery then starts another process in this one's place."""
    worker.hung.wait()
    os._exit(1)


@signals.worker_init.connect  # type: ignore[untyped-decorator]
def set_up(**_: Any) -> None:
    # Celery logs a receiver's exceptions and goes on, but lets an exit through.
    if not settings.REDIS_URL:
        raise SystemExit("A Celery worker needs REDIS_URL. Without it, `serve` does the work.")
    try:
        with one_line_errors():
            set_up_database()
            refuse_a_bad_setup()
    except CommandError as error:
        raise SystemExit(str(error)) from None
    database.close()


@signals.task_prerun.connect  # type: ignore[untyped-decorator]
def drop_broken_connections(**_: Any) -> None:
    """Connections outlive tasks, and the database may have restarted since the last."""
    close_old_connections()


class LookForWork(bootsteps.StartStopStep):  # type: ignore[misc]
    """A step of the consumer, which starts afresh each time that Redis comes back."""

    requires = {"celery.worker.consumer.tasks:Tasks"}
    timer: Any = None

    def start(self, consumer: Any) -> None:
        dispatch.send_look()
        self.timer = consumer.timer.call_repeatedly(dispatch.LOOK_SECONDS, dispatch.send_look)

    def stop(self, consumer: Any) -> None:
        if self.timer:
            self.timer.cancel()

    shutdown = stop


app.steps["consumer"].add(LookForWork)
