"""A worker's claim on a job, which is renewed for as long as the job shows that it is alive."""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from retrieval.models import Job, JobState


@dataclass
class _Running:
    job: Job
    started: float
    last_beat: float

    def is_overdue(self) -> bool:
        kind, now = settings.JOB_KINDS[self.job.kind], time.monotonic()
        return bool(
            now - self.started > kind.time_limit.total_seconds()
            or now - self.last_beat > kind.silence_limit.total_seconds()
        )


class _ThisThread(threading.local):
    def __init__(self) -> None:
        #: A long job runs urgent ones inside itself. The last is the one at work.
        self.running: list[_Running] = []


_this_thread = _ThisThread()
_held_here: set[uuid.UUID | None] = set()


def held(job: Job) -> QuerySet[Job]:
    """The job's row, unless another worker has taken it over."""
    return Job.objects.filter(pk=job.pk, lease=job.lease)


def beat() -> None:
    """Note that this thread's jobs are making progress."""
    for each in _this_thread.running:
        each.last_beat = time.monotonic()


@contextmanager
def renewed(job: Job, *, on_hang: Callable[[Job], None]) -> Iterator[None]:
    """Renew the lease until the block ends, or until this job or one inside it has hung."""
    over, running = threading.Event(), _this_thread.running
    this = _Running(job, time.monotonic(), time.monotonic())

    def renew() -> None:
        is_alive = True
        while is_alive and not over.wait(settings.JOB_LEASE.total_seconds() / 3):
            at_work = [this, *running][-1]
            is_alive = not at_work.is_overdue()
            with suppress(Error):  # if this keeps failing, the lease lapses, as it should
                if is_alive:
                    held(job).update(leased_until=timezone.now() + settings.JOB_LEASE)
                elif at_work is this:
                    on_hang(job)
            connection.close()

    running.append(this)
    _held_here.add(job.lease)
    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        over.set()
        _held_here.discard(job.lease)
        beat()
        running.pop()


def hand_back() -> None:
    """Give up this process's jobs before it exits, so that a restart does not count as a crash."""
    if leases := list(_held_here):
        jobs = Job.objects.filter(lease__in=leases)
        jobs.filter(state=JobState.RUNNING).update(state=JobState.DUE, attempts=F("attempts") - 1)
        jobs.update(lease=None, leased_until=None)
