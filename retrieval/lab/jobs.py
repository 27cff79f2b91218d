"""The task that performs a run."""

import time

from django.utils import timezone

from retrieval.lab import runs
from retrieval.models import Job
from retrieval.models.lab import Run
from retrieval.work import worker

_REPORT_SECONDS = 0.5


def perform(job: Job) -> None:
    pending = Run.objects.filter(job=job, finished_at=None)
    if not (run := pending.first()):
        return
    due = 0.0

    def on_progress(doing: str, share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            pending.update(doing=doing)
            worker.report(job, round(100 * share), 100)
            due = time.monotonic() + _REPORT_SECONDS

    report = runs.measure(runs.Experiment(**run.experiment), on_progress)
    worker.report(job, 100, 100)
    pending.update(report=report, finished_at=timezone.now(), doing="")
