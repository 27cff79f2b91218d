"""Doing work: claim a job with a lease, run it, and record how it ended."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from datetime import timedelta
from typing import cast

from django.conf import settings
from django.db import close_old_connections, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from cbir_site import outages
from retrieval.engine.errors import Refusal
from retrieval.models import Job, JobState, Priority
from retrieval.models.work import UNFINISHED, JobQuerySet
from retrieval.work import leases, queue

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
RETRY_AFTER = timedelta(seconds=5)
#: How often an idle worker looks for work that no message told it of.
POLL_SECONDS = 2.0
THREAD_NAME = "embedded worker"
#: The error of a job that hung. It is not tried again unasked, since each try may cost a thread.
HUNG = "This work made no progress, or ran past its time limit, and was given up."

#: Set when a job has hung. Its thread cannot be stopped, so whoever started that must replace it.
hung = threading.Event()


class Cancelled(Exception):
    """The job was cancelled, or another worker has taken it over."""


def run_next(jobs: QuerySet[Job] | None = None) -> bool:
    """Run the most urgent job that is due, if there is one."""
    job = _claim(Job.objects.all() if jobs is None else jobs)
    if job is None:
        return False
    if job.attempts > MAX_ATTEMPTS:
        _end(job, JobState.FAILED, error=f"This work stopped its worker {MAX_ATTEMPTS} times.")
        return True
    try:
        with leases.renewed(job, on_hang=_give_up):
            settings.JOB_KINDS[job.kind].run(job)
    except Cancelled:
        _end(job, JobState.CANCELLED)
    except Refusal as refusal:
        _end(job, JobState.FAILED, error=str(refusal))
    except KeyboardInterrupt:
        _end(job, JobState.DUE, attempts=job.attempts - 1)
        raise
    except Exception as fault:
        _after_fault(job, fault)
    else:
        _end(job, JobState.DONE)
    return True


def drain(jobs: QuerySet[Job] | None = None) -> None:
    """Run jobs until none is due."""
    while run_next(jobs):
        pass


def finish(jobs: QuerySet[Job]) -> Iterator[None]:
    """Work until the jobs are over, whether delayed or in other hands. Yields after each step."""
    unfinished = jobs.filter(state__in=UNFINISHED)
    while unfinished.exists():
        if not run_next(jobs):
            now = timezone.now()
            if not unfinished.filter(due_at__gt=now, error="").update(due_at=now):
                time.sleep(0.2)
        yield


def report(job: Job, done: int, total: int) -> None:
    """Record a long job's progress, stop it if it is cancelled, and let urgent work go first."""
    leases.beat()
    if not leases.held(job).exclude(state=JobState.CANCELLED).update(done=done, total=total):
        raise Cancelled
    if connection.in_atomic_block:
        return
    if job.priority == Priority.BULK:  # it may take hours, so it gives way to every other kind
        drain(Job.objects.exclude(kind=job.kind, priority=Priority.BULK))
    elif job.priority == Priority.NORMAL:
        drain(Job.objects.filter(priority=Priority.INTERACTIVE))


def work_until(stop: threading.Event) -> None:
    """The embedded worker. It does the jobs in a thread, and starts another if that one hangs."""
    while not stop.is_set():
        hung.clear()
        retire = threading.Event()
        thread = threading.Thread(target=_work, args=[retire], name="jobs", daemon=True)
        thread.start()
        while not (stop.wait(0.5) or hung.is_set()):
            pass
        retire.set()
        queue.work_waiting.set()
        if not hung.is_set():
            thread.join()


def _work(stop: threading.Event) -> None:
    while not stop.is_set():
        queue.work_waiting.clear()
        try:
            close_old_connections()
            queue.schedule_sweeps()
            while not stop.is_set() and run_next():
                pass
        except Exception as fault:  # nothing would start this thread again
            log_fault("The worker will try again.", fault)
        queue.work_waiting.wait(0 if stop.is_set() else POLL_SECONDS)
    connection.close()


def log_fault(what: str, fault: Exception) -> None:
    """An outage gets one line, since it recurs every few seconds while it lasts."""
    if outage := outages.explain(fault):
        logger.error("%s %s", outage, what)
    else:
        logger.error(what, exc_info=fault)


def _claim(jobs: QuerySet[Job]) -> Job | None:
    claimable = cast(JobQuerySet, jobs).claimable()
    if not claimable.exists():  # looking takes no lock; claiming does
        return None
    with transaction.atomic():
        job = claimable.select_for_update(skip_locked=True, of=["self"]).first()
        if job:
            job.state, job.attempts = JobState.RUNNING, job.attempts + 1
            job.lease, job.leased_until = uuid.uuid4(), timezone.now() + settings.JOB_LEASE
            job.save(update_fields=["state", "attempts", "lease", "leased_until"])
    return job


def _give_up(job: Job) -> None:
    logger.error("Job %s (%s) has hung, and is given up.", job.pk, job.kind)
    try:
        _end(job, JobState.FAILED, error=HUNG)
    finally:
        hung.set()


def _after_fault(job: Job, fault: Exception) -> None:
    log_fault(f"Job {job.pk} ({job.kind}) did not finish.", fault)
    if not connection.in_atomic_block:
        close_old_connections()
    outage = outages.explain(fault)
    attempts = job.attempts - bool(outage)  # an outage is not the job's fault
    _end(
        job,
        JobState.DUE if attempts < MAX_ATTEMPTS else JobState.FAILED,
        # Only the kind of fault: its text may quote the data.
        error=outage or f"An unexpected {type(fault).__name__}; the log has the details.",
        attempts=attempts,
        due_at=timezone.now() + RETRY_AFTER,
    )


def _end(job: Job, state: JobState, **fields: object) -> None:
    if (sweep := queue.sweeps().get(job.kind)) and state != JobState.DUE:
        state = JobState.DUE
        fields |= {"attempts": 0, "due_at": timezone.now() + sweep.every}
    with transaction.atomic():
        # A job that was asked for again meanwhile is no longer marked running, and stays due.
        undisturbed = leases.held(job).filter(state=JobState.RUNNING)
        if state == JobState.DONE and job.owner_id is None:
            undisturbed.delete()
        else:
            undisturbed.update(state=state, **{"error": "", **fields})
        leases.held(job).update(lease=None, leased_until=None)
