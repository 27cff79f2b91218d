"""Sending Celery a task for each of the most urgent jobs.

The rest wait in the database, so Redis never holds a backlog that urgent work would queue behind.
A mark in Redis says that a job has been sent. It ends with the message, by expiry or by a flush,
and then the job is sent again.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from kombu import pools
from kombu.exceptions import OperationalError
from redis import RedisError

from cbir_site.celery import app
from retrieval.models import Job

logger = logging.getLogger(__name__)

#: Workers look for due jobs this often unprompted, which makes a lost message harmless.
LOOK_SECONDS = 5.0
_MOST_WAITING = 16
_MESSAGE_SECONDS = 30
_PRIORITY_STEP = 3  # on Redis, Celery's priorities are 0, 3, 6 and 9, most urgent first
_IMPATIENT = {"max_retries": 0, "socket_connect_timeout": 0.5, "socket_timeout": 0.5}

_silent_until = 0.0


def task_name(kind: str) -> str:
    return f"lookalike.{kind}"


def send_due() -> None:
    due = list(Job.objects.claimable().values_list("token", "kind", "priority")[:_MOST_WAITING])
    if not due or time.monotonic() < _silent_until:
        return
    with _producer() as producer:
        marks = producer.channel.client.pipeline(transaction=False)
        for token, _, _ in due:
            marks.set(_mark(str(token)), 1, nx=True, ex=_MESSAGE_SECONDS)
        for (token, kind, priority), is_new in zip(due, marks.execute(), strict=True):
            if is_new:
                _send(producer, kind, [str(token)], priority * _PRIORITY_STEP)


def send_look() -> None:
    """Have some worker call `send_due`."""
    with _producer() as producer:
        _send(producer, "look_for_work", [], 0)


def note_arrival(job_id: str) -> None:
    """The job's message is used up, so it needs another if it is ever due again."""
    with _producer() as producer:
        producer.channel.client.delete(_mark(job_id))


def _mark(job_id: str) -> str:
    return f"lookalike:sent:{job_id}"


def _send(producer: Any, kind: str, arguments: list[str], priority: int) -> None:
    app.send_task(
        task_name(kind),
        arguments,
        producer=producer,
        priority=priority,
        expires=_MESSAGE_SECONDS,
        ignore_result=True,
        retry=False,
    )


@cache
def _connection() -> Any:
    return app.connection_for_write(transport_options=_IMPATIENT)


@contextmanager
def _producer() -> Iterator[Any]:
    """Never waits for Redis, and ends the block quietly if it is away: the jobs are safe."""
    global _silent_until
    try:
        with pools.producers[_connection()].acquire(block=True) as producer:
            yield producer
    except (OperationalError, RedisError):
        _silent_until = time.monotonic() + LOOK_SECONDS
        logger.warning("Redis cannot be reached. Jobs will wait until it is back.")
