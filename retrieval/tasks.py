"""The Celery task. It runs the same jobs as the embedded worker."""

import logging
import time
from functools import cache
from typing import Any

from celery import bootsteps, signals
from django.conf import settings
from django.core.management import CommandError
from django.db import connection as database
from kombu.exceptions import OperationalError
from redis import RedisError

from cbir_site.celery import app
from cbir_site.commands import one_line_errors
from cbir_site.database import refuse_a_bad_setup, set_up_database
from retrieval.index import indexing
from retrieval.work import worker

logger = logging.getLogger(__name__)

#: A task hands on after this long, so that a worker can shut down promptly.
_SHIFT_SECONDS = 5.0
#: Workers look for due jobs this often unprompted, which makes a lost message harmless.
_LOOK_SECONDS = 5.0
_IMPATIENT = {"max_retries": 0, "socket_connect_timeout": 0.5, "socket_timeout": 0.5}

_silent_until = 0.0


@app.task(name="lookalike.run_jobs")  # type: ignore[untyped-decorator]
def run_jobs() -> None:
    deadline = time.monotonic() + _SHIFT_SECONDS
    try:
        _prepare_once()
        worker.schedule_sweeps()
        while worker.run_next():
            if time.monotonic() > deadline:
                send()
                return
    except Exception as fault:
        worker.log_fault("The worker will try again.", fault)


def send(count: int = 1) -> None:
    """Wake workers. Never waits for Redis: the jobs are safe in the database."""
    global _silent_until
    if time.monotonic() < _silent_until:
        return
    try:
        with app.connection_for_write(transport_options=_IMPATIENT) as connection:
            for _ in range(count):
                run_jobs.apply_async(connection=connection, retry=False, expires=60)
    except (OperationalError, RedisError):
        _silent_until = time.monotonic() + _LOOK_SECONDS
        logger.warning("Redis cannot be reached. Jobs will wait until it is back.")


@cache
def _prepare_once() -> None:
    """After the fork, which a model's session would not survive."""
    indexing.prepare_default_methods()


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


class LookForWork(bootsteps.StartStopStep):  # type: ignore[misc]
    """A step of the consumer, which starts afresh each time that Redis comes back."""

    requires = {"celery.worker.consumer.tasks:Tasks"}
    timer: Any = None

    def start(self, consumer: Any) -> None:
        processes = consumer.controller.concurrency
        send(processes)
        self.timer = consumer.timer.call_repeatedly(_LOOK_SECONDS, send, (processes,))

    def stop(self, consumer: Any) -> None:
        if self.timer:
            self.timer.cancel()

    shutdown = stop


app.steps["consumer"].add(LookForWork)
