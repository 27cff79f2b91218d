"""The learned methods, `best` and `looks`."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval.archive.features import Feature
from retrieval.engine import embedding
from retrieval.engine.learning import looks
from retrieval.engine.learning.evidence import Sight
from retrieval.engine.learning.judging import Gallery, Judgement
from retrieval.engine.learning.labels import kinds_of
from retrieval.engine.types import Ints
from retrieval.index import indexing
from retrieval.index.catalogue import Catalogue
from retrieval.index.probe import Probe
from retrieval.learning import features, finders, fits, opinions, training
from retrieval.models.images import region_key
from retrieval.search.results import Opinion, Ranking, Reading

_LEAST_INDEXED = 0.8


def is_available() -> bool:
    return embedding.is_at_hand()


def features_for(method: str, *, regional: bool) -> list[Feature]:
    """Return what an image must have to be ranked."""
    names = ["region_look"] if regional else ["look"]
    if regional and method == "best":
        names.append("look")
    return [features.named(name) for name in names]


def finish_first_fit(report: indexing.Report) -> None:
    """Have `best` learn now if it never has, as when the model came after the cases."""
    if is_available() and not fits.newest("pk"):
        training.request_refit()
        indexing.finish(report, [training.JOB_KIND])


def read(probe: Probe, catalogue: Catalogue) -> Reading:
    archive = _archive_of(catalogue)
    # Without reaches, nothing would tell a stranger from the one type that the archive has.
    if not (archive.is_learned and archive.fitted.knowledge.reaches):
        return Reading()
    judgement = _judged(probe, archive)
    if judgement.is_unfamiliar:
        return Reading(unfamiliar=True)
    type = judgement.type_among(np.isfinite(judgement.nearest))
    heat = peak = None
    if (found := archive.fitted.finder) and type in found.finder.types:
        heat, peak = probe.remembered(found.token, lambda: found.finder.heat(_view(probe)))
    return Reading(catalogue.vocabulary.types.get(type), heat=heat, peak=peak)


def rank(
    method: str, probe: Probe, catalogue: Catalogue, rows: Ints, liked: Ints, disliked: Ints
) -> Ranking:
    """Rank images that have the method's features."""
    if not len(rows):
        return Ranking(rows, [np.empty(0, np.float32)])
    if method == "looks":
        (look,) = features_for(method, regional=bool(probe.region))
        query, matrix = probe.values([look], catalogue)[look], catalogue.vectors(look).matrix
        query = looks.moved(query, matrix[liked], matrix[disliked])
        return Ranking(rows, [looks.distances(query, matrix, rows)])
    judgement = _judged(probe, archive := _archive_of(catalogue))
    distances, by_look = judgement.distances(rows, liked, disliked)
    if not archive.is_learned:
        return Ranking(rows, [distances], by_look, Opinion(caveats=[opinions.STILL_LEARNING]))
    opinion = opinions.formed(judgement, rows, distances, catalogue.vocabulary)
    return Ranking(rows, [distances], by_look, opinion)


@dataclass(frozen=True)
class _Archive:
    """One catalogue, with the fit that goes with it: a new fit is a change like any other."""

    catalogue: Catalogue
    version: str
    fitted: fits.Fitted

    @cached_property
    def gallery(self) -> Gallery:
        catalogue, finder = self.catalogue, self.fitted.finder
        vectors = cache(lambda name: catalogue.vectors(features.named(name, finder)))
        rows = np.flatnonzero(catalogue.images.alive & vectors("look").present)
        kinds, kind = kinds_of(fits.labels_of(catalogue.cases))
        return Gallery(vectors, rows, catalogue.images.case, kinds, kind[catalogue.images.case])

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
    def sight() -> Sight:
        seen = Sight(probe.picture, probe.region, found.finder if found else None)
        seen.view = _view(probe)
        return seen

    def vector(name: str) -> NDArray[Any]:
        key = (name, archive.version, found, region_key(probe.region))
        return probe.remembered(key, lambda: sight().stored(name))

    judgement = Judgement(knowledge, archive.gallery, vector, bool(probe.region))
    # A case is never answered from its own label, nor is a screenshot of it.
    patient = probe.patient
    if patient is None and judgement.original is not None:
        patient = int(archive.catalogue.cases.patient[archive.gallery.cases[judgement.original]])
    judgement.fold = knowledge.fold_of(patient)
    return judgement
