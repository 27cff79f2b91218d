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
from retrieval.engine import embedding
from retrieval.engine.batching import batches
from retrieval.engine.embedding import model
from retrieval.engine.errors import Refusal
from retrieval.engine.learning import finder, knowledge
from retrieval.engine.learning.examples import Examples
from retrieval.engine.learning.image_features import FOUND
from retrieval.engine.types import Ints, Outlines
from retrieval.index import indexing, matrices
from retrieval.index.columns import ImageColumns
from retrieval.index.indexing import Report
from retrieval.learning import finders, fits, vectors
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


def finish_first_fit(report: Report) -> None:
    """Have `best` learn now if it never has, as when the model came after the cases."""
    if embedding.is_at_hand() and not fits.newest("pk"):
        request_refit()
        indexing.finish(report, [JOB_KIND])


def refit(report: Report = lambda done, total: None) -> None:
    """Learn from the archive as it stands, unless the last fit learned from just the same."""
    if not embedding.is_at_hand():
        return
    catalogue = index.current()
    rows = catalogue.image_rows(catalogue.cases.alive)
    images, cases = catalogue.images.of(rows), catalogue.images.case[rows]
    labels, patients = catalogue.labels.of(cases), catalogue.cases.patient[cases]
    examples = Examples(labels, patients, images.outlined, catalogue.normal[cases])
    sample = knowledge.sample(examples)

    with embedding.keeping_views():
        found = _finder_for(images, examples, report)
        table = np.column_stack([images.lesion_key, images.id, patients, *labels.values()])
        basis = hashlib.sha256(table[sample].tobytes() + (found.token.bytes if found else b""))
        if (last := fits.newest("basis")) and last.basis == basis.hexdigest():
            return
        indexing.fill(images.id[sample].tolist(), vectors.with_finder(found), report)

    needed = [name for name in ("look", "scene", "region", "lesion") if found or name != "lesion"]
    cached = {n: dict(matrices.look_up(vectors.named(n, found), images, sample)) for n in needed}
    sample = sample[[all(row in some for some in cached.values()) for row in sample.tolist()]]

    def vectors_of(name: str, some: Ints) -> NDArray[Any]:
        report(len(sample), len(sample))
        return np.array([cached[name][row] for row in sample[some].tolist()])

    examples, case_ids = examples.of(sample), catalogue.cases.id[cases[sample]]
    known = knowledge.learn(examples, found.finder.types if found else sample[:0], vectors_of)
    held_out = knowledge.held_out(known, examples, case_ids, vectors_of)
    fit = Fit(basis=basis.hexdigest(), images=len(sample), held_out=knowledge.packed(held_out))
    fit.version, fit.data = finders.version(), known.to_bytes()
    _put_in_use(fit, found)


def _finder_for(images: ImageColumns, examples: Examples, report: Report) -> StoredFinder | None:
    """Return the archive's finder, after training a new one if that is due."""
    if not len(rows := finder.sample(examples)):
        return None
    keys, types = images.lesion_key[images.outlined], examples.types[images.outlined]
    latest = finders.latest()
    if latest and not latest.is_outdated(examples.types[rows], keys, types):
        return latest
    with tempfile.TemporaryFile() as file:
        views = embedding.Spool(file)
        if not (outlines := _view_all(images.id, rows, views, report)):
            return latest
        seen = examples.of(np.array(list(outlines)))
        trained = finder.train(views, list(outlines.values()), seen, report)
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


def _put_in_use(fit: Fit, found: StoredFinder | None) -> None:
    with transaction.atomic():
        changes.bump()
        fit.finder = LesionFinder.objects.get(token=found.token) if found else None
        is_new_finder = not Fit.objects.filter(finder=fit.finder, version=fit.version).exists()
        fit.save()
        Fit.objects.exclude(pk=fit.pk).delete()
        if is_new_finder:
            LesionFinder.objects.exclude(fit=fit).delete()
            pooled = Vector.objects.filter(descriptor__in=FOUND)
            pooled.exclude(version=vectors.named("lesion", found).version).delete()
    if is_new_finder:
        indexing.request_missing()
