"""The feature task."""

from functools import partial

from retrieval.archive import features
from retrieval.index import indexing
from retrieval.models import Image, Job
from retrieval.work import worker


def compute_features(job: Job) -> None:
    features.fill(Image.objects.filter(jobs=job), features.standard())


def compute_descriptor(job: Job) -> None:
    wanted = [features.of_descriptor(**job.payload)]
    ids = features.lacking(Image.objects.searched(), wanted)
    indexing.fill(ids, wanted, partial(worker.report, job))


def request_missing_features() -> None:
    indexing.request_missing()
