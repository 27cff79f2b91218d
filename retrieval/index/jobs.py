"""The feature task."""

from datetime import timedelta
from functools import partial

from retrieval.archive import features
from retrieval.index import indexing
from retrieval.models import Image, Job
from retrieval.work import queue, worker


@queue.handler(features.JOB_KIND)
def compute_features(job: Job) -> None:
    features.fill(Image.objects.filter(jobs=job), features.standard())


@queue.handler(indexing.DESCRIPTOR_JOB)
def compute_descriptor(job: Job) -> None:
    wanted = [features.of_descriptor(**job.payload)]
    ids = features.lacking(Image.objects.searched(), wanted)
    indexing.fill(ids, wanted, partial(worker.report, job))


@queue.sweep(every=timedelta(minutes=30))
def request_missing_features() -> None:
    indexing.request_missing()
