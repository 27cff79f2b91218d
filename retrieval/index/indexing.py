"""Bringing the whole archive's vectors up to date."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Exists, OuterRef

from cbir_site.hooks import call_each
from retrieval.archive import features
from retrieval.archive import images as store
from retrieval.engine.batching import batches
from retrieval.engine.errors import Refusal
from retrieval.models import Image, Job, Priority, State
from retrieval.work import queue, worker

logger = logging.getLogger(__name__)

Report = Callable[[int, int], object]
DESCRIPTOR_JOB = "descriptor"


@dataclass(frozen=True)
class Backlog:
    waiting: int
    failed: int


def backlog(*, published_only: bool = False) -> Backlog:
    jobs = Job.objects.filter(kind=features.JOB_KIND)
    waiting = jobs.unfinished()
    if published_only:  # as a correlated test, so that the database starts from the jobs
        published = Image.objects.filter(pk=OuterRef("image"), case__state=State.PUBLISHED)
        waiting = waiting.filter(Exists(published))
    return Backlog(waiting.count(), jobs.failed().count())


def prepare_default_methods() -> None:
    list(call_each(settings.SEARCH_PREPARERS))


def request_missing() -> int:
    """Queue each key image that lacks a standard feature and has no job. Returns how many."""
    unqueued = Image.objects.searched().exclude(jobs__kind=features.JOB_KIND)
    ids = features.lacking(unqueued, features.standard())
    features.request_ids(ids, Priority.BULK)
    return len(ids)


def request_descriptor(name: str, *, regional: bool) -> None:
    """Have a descriptor that is not standard computed for the whole archive."""
    key = f"{name} of lesions" if regional else name
    if not Job.objects.unfinished().filter(kind=DESCRIPTOR_JOB, key=key).exists():
        queue.enqueue(DESCRIPTOR_JOB, key, {"name": name, "regional": regional})


def fill(image_ids: Sequence[int], wanted: Sequence[features.Feature], report: Report) -> None:
    """Compute what the images lack, now. One that cannot be described is left without."""
    done = 0
    for batch in batches(image_ids, 25):
        vectors = []
        for image, absent in features.missing(Image.objects.filter(pk__in=batch), wanted):
            try:
                vectors += features.compute(image, store.picture_of(image), absent)
            except Refusal as refusal:
                logger.warning("Image %s is left out: %s", image.token, refusal)
        features.save(vectors)
        done += len(batch)
        report(done, len(image_ids))


def finish(report: Report, kinds: Sequence[str] | None = None) -> None:
    """Do the queued work that searches wait for, in this process."""
    jobs = Job.objects.filter(kind__in=kinds or settings.SEARCH_JOB_KINDS)
    for done, _ in enumerate(worker.finish(jobs), start=1):
        if done % 10 == 1:
            report(done, done + jobs.unfinished().count())
