"""Asking for work. A job is a row, so a message that is lost loses nothing."""

import threading
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cbir_site.hooks import Sweep
from cbir_site.models import User
from retrieval.models import Job, JobState, Priority

#: Wakes this process's own worker thread, if it has one.
work_waiting = threading.Event()

_BULK_PAUSE_SECONDS = 1.0
_RESTARTED = ["payload", "priority", "state", "due_at", "attempts", "error"]
_last_bulk_wake = 0.0


def enqueue(
    kind: str,
    key: str = "",
    payload: dict[str, Any] | None = None,
    *,
    priority: Priority = Priority.NORMAL,
    delay: timedelta = timedelta(0),
    owner: User | None = None,
) -> Job:
    """Make a job due. There is one for each kind and key; if it is running, it runs again."""
    job = Job(kind=kind, key=key, payload=payload or {}, priority=priority, owner=owner)
    job.due_at += delay
    with transaction.atomic(savepoint=False):
        enqueue_all([job])
        return Job.objects.get(kind=kind, key=key)


def enqueue_all(jobs: Sequence[Job]) -> None:
    if jobs:
        Job.objects.bulk_create(
            jobs, update_conflicts=True, unique_fields=["kind", "key"], update_fields=_RESTARTED
        )
        in_bulk = all(job.priority == Priority.BULK for job in jobs)
        transaction.on_commit(_wake_now_and_then if in_bulk else wake)


def sweeps() -> dict[str, Sweep]:
    return {name: kind for name, kind in settings.JOB_KINDS.items() if isinstance(kind, Sweep)}


def schedule_sweeps() -> None:
    scheduled = Job.objects.filter(kind__in=sweeps()).values_list("kind", flat=True)
    if missing := sweeps().keys() - set(scheduled):
        Job.objects.bulk_create([Job(kind=kind) for kind in missing], ignore_conflicts=True)


def retry(jobs: QuerySet[Job]) -> int:
    count = jobs.filter(state=JobState.FAILED).update(
        state=JobState.DUE, attempts=0, error="", due_at=timezone.now()
    )
    transaction.on_commit(wake)
    return count


def cancel(job: Job) -> None:
    """A running job stops when it next reports progress."""
    Job.objects.unfinished().filter(pk=job.pk).update(state=JobState.CANCELLED)


def wake() -> None:
    work_waiting.set()
    if settings.REDIS_URL:
        from retrieval.work import dispatch  # Celery is slow to import

        dispatch.send_due()


def _wake_now_and_then() -> None:
    """Spare an import a look at the queue for each of its cases: workers go on by themselves."""
    global _last_bulk_wake
    if time.monotonic() - _last_bulk_wake > _BULK_PAUSE_SECONDS:
        _last_bulk_wake = time.monotonic()
        wake()
