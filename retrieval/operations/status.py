"""What the status page reports."""

import threading
import time
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from cbir_site.models import User
from retrieval.archive import features
from retrieval.engine import embedding
from retrieval.learning import fits
from retrieval.models import Case, Image, Job, JobState, Vector
from retrieval.models.fits import Fit
from retrieval.work import queue, worker

#: A worker looks for work every few seconds, so a job this late has none to do it.
_NEGLECTED_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class Model:
    name: str
    state: str
    weights: str = ""
    fit: Fit | None = None


def waiting_work() -> list[dict[str, Any]]:
    """Return a row for each kind of job that is due or running, leaving out idle sweeps."""
    now = timezone.now()
    running = Q(state=JobState.RUNNING, leased_until__gte=now)
    jobs = Job.objects.unfinished().exclude(kind__in=queue.sweeps(), due_at__gt=now, error="")
    rows = jobs.values("kind").annotate(
        running=Count("pk", filter=running),
        waiting=Count("pk", filter=~running),
        since=Min("due_at"),
        trouble=Min("error", filter=~Q(error="")),
    )
    return [{**row, "label": label_of(row["kind"])} for row in rows.order_by("kind")]


def is_neglected(work: list[dict[str, Any]]) -> bool:
    """Is work overdue while no worker holds any?"""
    if any(thread.name == worker.THREAD_NAME for thread in threading.enumerate()):
        return False  # it may still be warming up
    late = timezone.now() - _NEGLECTED_AFTER
    if not any(row["since"] < late for row in work):
        return False
    # A busy worker holds no lease for a moment between two jobs, so look more than once.
    for _ in range(5):
        if Job.objects.filter(leased_until__gte=timezone.now()).exists():
            return False
        time.sleep(0.05)
    return True


def label_of(kind: str) -> str:
    return str(settings.JOB_KINDS[kind].label) if kind in settings.JOB_KINDS else kind


def failures(user: User) -> QuerySet[Job]:
    """Return the failed jobs. `is_open` says whether the user may see the job's case."""
    visible = Q(image__case__in=Case.objects.visible_to(user))
    jobs = Job.objects.failed().select_related("image__case__diagnosis").order_by("-due_at", "pk")
    return jobs.annotate(is_open=Count("image", filter=visible))


def archive() -> dict[str, Any]:
    standard = {feature.name: feature.version for feature in features.standard()}
    vectors = Vector.objects.values("descriptor", "version").annotate(count=Count("*"))
    return {
        "cases": Case.objects.count(),
        "published": Case.objects.published().count(),
        "key_images": Image.objects.searched().count(),
        "vectors": [
            {**row, "is_standard": standard.get(row["descriptor"]) == row["version"]}
            for row in vectors.order_by("descriptor", "version")
        ],
    }


def model() -> Model:
    if embedding.is_at_hand():
        return Model(
            embedding.name(), "ready", embedding.identity(), fits.newest("images", "created_at")
        )
    return Model(embedding.name(), "off" if embedding.model.is_off() else "missing")
