"""Fitting the lesion finder and the heads to the published cases."""

import hashlib
import logging
import tempfile
from datetime import timedelta
from typing import Any

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from retrieval import index
from retrieval.archive import changes
from retrieval.archive import images as store
from retrieval.archive.features import Feature
from retrieval.engine import embedding
from retrieval.engine.batching import batches
from retrieval.engine.embedding import model
from retrieval.engine.errors import Refusal
from retrieval.engine.learning import finder, knowledge
from retrieval.engine.learning.evidence import STORED_AS
from retrieval.engine.learning.labels import TYPE
from retrieval.engine.types import Ints, Outlines
from retrieval.index import columns, indexing
from retrieval.index.columns import ImageColumns
from retrieval.index.indexing import Report
from retrieval.learning import features as learned
from retrieval.learning import finders, fits
from retrieval.learning.finders import StoredFinder
from retrieval.models import Image, Vector
from retrieval.models.fits import Fit, LesionFinder
from retrieval.work import queue

logger = logging.getLogger(__name__)

JOB_KIND = "refit"
#: A run of edits, each within this of the last, leads to one refit.
_PAUSE = timedelta(seconds=10)


def request_refit(pause: timedelta = _PAUSE) -> None:
    if embedding.is_at_hand():
        queue.enqueue(JOB_KIND, delay=pause)


def fetch_model_on_first_use() -> None:
    if model.is_off():
        return
    try:
        embedding.fetch()
    except Refusal as refusal:
        logger.warning("%s Until then, searches use the classical descriptors.", refusal)
    else:
        if not fits.newest("pk"):
            request_refit()


def refit(report: Report = lambda done, total: None) -> None:
    """Learn from the archive as it stands, unless the last fit learned from just the same."""
    if not embedding.is_at_hand():
        return
    catalogue = index.current()
    rows = catalogue.image_rows(catalogue.cases.alive)
    images = ImageColumns._make(column[rows] for column in catalogue.images)
    labels = fits.labels_of(catalogue.cases)[images.case]
    patients = catalogue.cases.patient[images.case]
    sample = knowledge.examples(labels, patients)

    with embedding.keeping_views():
        found = _finder_for(images, labels, patients, report)
        examples = np.c_[images.lesion_key, images.id, patients, labels][sample]
        basis = hashlib.sha256(examples.tobytes() + (found.token.bytes if found else b""))
        if (last := fits.newest("basis")) and last.basis == basis.hexdigest():
            return
        wanted = learned.with_finder(found)
        indexing.fill(images.id[sample].tolist(), wanted, report)

    needed = [name for name in ("look", "scene", "region", "lesion") if found or name != "lesion"]
    cached = {name: _cached(learned.named(name, found), images, sample) for name in needed}
    sample = sample[[all(row in some for some in cached.values()) for row in sample.tolist()]]

    def vectors(name: str, some: Ints) -> NDArray[Any]:
        report(len(sample), len(sample))
        data = b"".join(cached[name][row] for row in sample[some].tolist())
        return np.frombuffer(data, STORED_AS[name]).reshape(len(some), -1)

    labels, patients = labels[sample], patients[sample]
    found_types = found.finder.types if found else sample[:0]
    known = knowledge.learn(labels, patients, images.outlined[sample], found_types, vectors)
    case_ids = catalogue.cases.id[images.case[sample]]
    held_out = knowledge.held_out(known, labels, patients, case_ids, vectors)
    fit = Fit(basis=basis.hexdigest(), images=len(sample), held_out=knowledge.packed(held_out))
    fit.version, fit.data = finders.version(), known.to_bytes()
    _put_in_use(fit, found)


def _finder_for(
    images: ImageColumns, labels: Ints, patients: Ints, report: Report
) -> StoredFinder | None:
    """Return the archive's finder, after training a new one if that is due."""
    rows = finder.examples(labels, patients, images.outlined)
    keys, types = images.lesion_key[images.outlined], labels[images.outlined, TYPE]
    latest = finders.latest()
    if not len(rows):
        return None
    if latest and not latest.is_outdated(labels[rows, TYPE], keys, types):
        return latest
    with tempfile.TemporaryFile() as file:
        views = embedding.Spool(file)
        outlines = _view_all(images.id, rows, views, report)
        if not (seen := list(outlines)):
            return latest
        marked = list(outlines.values())
        trained = finder.train(views, marked, patients[seen], labels[seen, TYPE], report)
    return finders.save(trained, keys, types)


def _view_all(ids: Ints, rows: Ints, views: embedding.Spool, report: Report) -> dict[int, Outlines]:
    """Add each readable image's view. Returns their outlines, by row and in the same order."""
    outlines: dict[int, Outlines] = {}
    for batch in batches(rows.tolist(), 25):
        report(len(views), len(rows))
        by_id = Image.objects.in_bulk(ids[batch].tolist())
        for row in batch:
            try:
                if image := by_id.get(ids[row]):
                    views.append(embedding.view_of(store.picture_of(image)))
                    outlines[row] = image.outlines
            except Refusal as refusal:
                logger.warning("The lesion finder goes without an image: %s", refusal)
    return outlines


def _cached(feature: Feature, images: ImageColumns, rows: Ints) -> dict[int, bytes]:
    """Read some images' vectors without bringing the whole archive's into the index."""
    stored = Vector.objects.filter(descriptor=feature.name, version=feature.version)
    by_key = {}
    for ids in batches(images.id[rows].tolist()):
        some = stored.filter(content__in=Image.objects.filter(pk__in=ids).values("content"))
        for content, region, data in some.values_list("content", "region", "data"):
            by_key[columns.number(content, region)] = bytes(data)
    keys = (images.lesion_key if feature.regional else images.whole_key)[rows].tolist()
    return {row: by_key[key] for row, key in zip(rows.tolist(), keys, strict=True) if key in by_key}


def _put_in_use(fit: Fit, found: StoredFinder | None) -> None:
    with transaction.atomic():
        changes.bump()
        fit.finder = LesionFinder.objects.get(token=found.token) if found else None
        is_new_finder = not Fit.objects.filter(finder=fit.finder, version=fit.version).exists()
        fit.save()
        Fit.objects.exclude(pk=fit.pk).delete()
        if is_new_finder:
            LesionFinder.objects.exclude(fit=fit).delete()
            pooled = Vector.objects.filter(descriptor__in=learned.FOUND)
            pooled.exclude(version=learned.named("lesion", found).version).delete()
    if is_new_finder:
        indexing.request_missing()
