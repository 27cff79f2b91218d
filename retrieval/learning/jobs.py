"""The refit task."""

from datetime import timedelta
from functools import partial

from retrieval.learning import training
from retrieval.models import Job
from retrieval.work import worker


def refit(job: Job) -> None:
    training.refit(partial(worker.report, job))


def catch_up_with_annotations() -> None:
    """Covers a model that has only now arrived, and edits so steady that there was no pause."""
    if not Job.objects.failed().filter(kind=training.JOB_KIND).exists():
        training.request_refit(pause=timedelta(0))
