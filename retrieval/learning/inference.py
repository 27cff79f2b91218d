"""Putting a query to what has been learned from the archive."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval.engine import embedding
from retrieval.engine.learning.image_features import ImageFeatures
from retrieval.engine.learning.judging import Gallery, Judgement
from retrieval.engine.ranking import Feedback
from retrieval.engine.types import Floats, Ints
from retrieval.index.catalogue import Catalogue
from retrieval.index.probe import Probe
from retrieval.learning import finders, fits, opinions, vectors
from retrieval.learning.opinions import Opinion
from retrieval.models import ImageType
from retrieval.models.images import region_key

_LEAST_INDEXED = 0.8


@dataclass(frozen=True)
class Recognition:
    """What the learned models see in a query, whatever the strainers."""

    type: ImageType | None = None
    #: Unlike anything in the archive, so it gets no differential.
    unfamiliar: bool = False
    #: How likely each part of the image is to be lesion, 0 to 1, and the likeliest (x, y).
    heat: Floats | None = None
    peak: tuple[float, float] | None = None


def recognise(probe: Probe, catalogue: Catalogue) -> Recognition:
    if not embedding.is_at_hand():
        return Recognition()
    archive = _archive_of(catalogue)
    # Without thresholds, nothing would tell a stranger from the one type that the archive has.
    if not (archive.is_learned and archive.fitted.knowledge.novelty_thresholds):
        return Recognition()
    judgement = _judged(probe, archive)
    if judgement.is_unfamiliar:
        return Recognition(unfamiliar=True)
    type = judgement.type_among(np.isfinite(judgement.nearest))
    heat = peak = None
    if (found := archive.fitted.finder) and type in found.finder.types:
        heat, peak = probe.remembered(found.token, lambda: found.finder.heat(_view(probe)))
    return Recognition(catalogue.terms.types.get(type), heat=heat, peak=peak)


def judge(
    probe: Probe, catalogue: Catalogue, rows: Ints, feedback: Feedback
) -> tuple[Floats, Floats, Opinion]:
    """Return the distances of `best` to some images, those by look alone, and its opinion."""
    judgement = _judged(probe, archive := _archive_of(catalogue))
    distances, by_look = judgement.distances(rows, feedback)
    if not archive.is_learned:
        return distances, by_look, Opinion(caveats=[opinions.STILL_LEARNING])
    return distances, by_look, opinions.formed(judgement, rows, distances, catalogue)


@dataclass(frozen=True)
class _Archive:
    """One catalogue, with the fit that goes with it: a new fit is a change like any other."""

    catalogue: Catalogue
    version: str
    fitted: fits.Fitted

    @cached_property
    def gallery(self) -> Gallery:
        catalogue, finder = self.catalogue, self.fitted.finder
        looks = cache(lambda name: catalogue.vectors(vectors.named(name, finder)))
        rows = np.flatnonzero(catalogue.images.alive & looks("look").present)
        kinds, kind = catalogue.labels.kinds()
        return Gallery(looks, rows, catalogue.images.case, kinds, kind[catalogue.images.case])

    @cached_property
    def is_learned(self) -> bool:
        """Is enough of the archive indexed and fitted to say what an image is?"""
        indexed, images = len(self.gallery.rows), np.count_nonzero(self.catalogue.images.alive)
        return bool(self.fitted.knowledge.folds and indexed > _LEAST_INDEXED * images)


_latest: _Archive | None = None


def _archive_of(catalogue: Catalogue) -> _Archive:
    global _latest
    archive, version = _latest, finders.version()
    if archive is None or archive.catalogue is not catalogue or archive.version != version:
        _latest = archive = _Archive(catalogue, version, fits.current())
    return archive


def _view(probe: Probe) -> embedding.View:
    return probe.remembered(finders.version(), lambda: embedding.view_of(probe.picture))


def _judged(probe: Probe, archive: _Archive) -> Judgement:
    found, knowledge = archive.fitted.finder, archive.fitted.knowledge

    @cache
    def features() -> ImageFeatures:
        image = ImageFeatures(probe.picture, probe.region, found.finder if found else None)
        image.view = _view(probe)
        return image

    def vector(name: str) -> NDArray[Any]:
        key = (name, archive.version, found, region_key(probe.region))
        return probe.remembered(key, lambda: features().stored(name))

    judgement = Judgement(knowledge, archive.gallery, vector, bool(probe.region))
    # A case is never answered from its own label, nor is a screenshot of it.
    patient = probe.patient
    if patient is None and judgement.original is not None:
        patient = int(archive.catalogue.cases.patient[archive.gallery.cases[judgement.original]])
    judgement.fold = knowledge.fold_of(patient)
    return judgement
