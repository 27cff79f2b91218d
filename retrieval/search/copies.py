"""Finding the cases that hold a copy of a picture: rescaled, recompressed, masked or cropped."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from django.db.models import QuerySet

from retrieval import index
from retrieval.archive import features
from retrieval.archive import images as store
from retrieval.engine import imaging, ranking
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import likeness
from retrieval.engine.types import Floats, Ints
from retrieval.index.probe import Probe
from retrieval.models import Case, Image, State
from retrieval.search import methods
from retrieval.search.casesets import CaseSet

_MOST_UNPUBLISHED = 5_000
_SHORTLIST = 8
_SHORTLIST_BY = "texture"
_SUSPECTS, _MOST_SLICES = 16, 32


class Withheld(Refusal):
    def __init__(self) -> None:
        super().__init__(
            "This image is from a question in an assignment that is still open, so it gets no "
            "results yet. Come back when the answers are released."
        )


class CopyFinder:
    """Shortlists key images by texture, then compares the thumbnails themselves.

    It looks among `cases`, published or not. Keep one for a batch of images.
    """

    def __init__(self, cases: QuerySet[Case]) -> None:
        self._cases = cases
        self._sketch = lru_cache(256)(_sketch)
        self._feature = features.of_descriptor(_SHORTLIST_BY)

    def cases_with(self, image: Image) -> list[int]:
        """Return the ids of the cases, other than its own, that hold a copy of an image."""
        others = Image.objects.filter(case__in=self._cases).exclude(case=image.case_id).order_by()
        found = {}
        with suppress(store.MissingFile):  # redacted or erased just now
            own = self._sketch(image.thumbnail_path)
            for other in others.filter(pk__in=self._shortlist(image)):
                if other.case_id and likeness.are_copies(own, self._sketch(other.thumbnail_path)):
                    found[other.case_id] = True
        return list(found)

    def _shortlist(self, image: Image) -> list[int]:
        catalogue, feature = index.current(), self._feature
        query = Probe.of_image(image).values([feature], catalogue)[feature]
        others = catalogue.cases.alive & (catalogue.cases.id != image.case_id)
        rows = catalogue.nearest(feature, query, others, _SHORTLIST, one_each=False)
        ids, drafts = self._unpublished
        apart = feature.distance(query, drafts, np.arange(len(ids)))
        return [*catalogue.images.id[rows].tolist(), *ids[np.argsort(apart)[:_SHORTLIST]].tolist()]

    @cached_property
    def _unpublished(self) -> tuple[Ints, Floats]:
        """The ids and vectors of the newest key images that the index leaves out."""
        hidden = self._cases.exclude(state=State.PUBLISHED)
        newest = Image.objects.searched().filter(case__in=hidden).order_by("-pk")
        ids = dict(newest.values_list("content", "pk")[:_MOST_UNPUBLISHED])
        cached = list(features.read(self._feature, content__in=ids, region=""))
        return (
            np.array([ids[each.content] for each in cached], np.int64),
            np.array([each.vector for each in cached], np.float32),
        )


def refuse_withheld(probe: Probe, withheld: CaseSet) -> None:
    """Refuse a copy of a withheld case's image, such as a screenshot of a question.

    An archive image is let through: refusing it would say that its case holds the answer.
    """
    if not withheld or (probe.image and probe.image.case_id):
        return
    key = ("shows", *_stamps(withheld))
    if probe.remembered(key, lambda: _shows_any(probe, withheld)):
        raise Withheld


def _stamps(cases: CaseSet) -> list[int]:
    """Return numbers that change with the cases' images, or when more of them are indexed."""
    catalogue = cases.catalogue
    rows = catalogue.image_rows(cases.mask)
    indexed = catalogue.having(methods.by_look(catalogue, rows).features(regional=False))
    return [*catalogue.images.whole_key[rows].tolist(), int(indexed[rows].sum())]


def _shows_any(probe: Probe, cases: CaseSet) -> bool:
    screenshot = likeness.Screenshot(probe.picture)
    for image in _suspects(replace(probe, region=()), cases):
        with suppress(store.MissingFile):
            if screenshot.shows(_kept_sketch(image.thumbnail_path)):
                return True
    return False


def _suspects(probe: Probe, cases: CaseSet) -> list[Image]:
    """Return the key images that a search would put first, then slices of the nearest's case."""
    catalogue = cases.catalogue
    rows = catalogue.image_rows(cases.mask)
    ranked = methods.by_look(catalogue, rows).rank(probe, catalogue, rows)
    nearest = ranked.rows[ranking.top_cases(ranked.distances, ranked.rows, _SUSPECTS).positions]
    unindexed = np.setdiff1d(rows, ranked.rows)[:_SUSPECTS]
    ids = catalogue.images.id[np.r_[nearest, unindexed]].tolist()
    by_id = Image.objects.in_bulk(ids)
    if not (keys := [by_id[pk] for pk in ids if pk in by_id]):
        return []
    slices = list(Image.objects.filter(case=keys[0].case_id, is_key=False))
    return keys + slices[:: len(slices) // _MOST_SLICES + 1]


def _sketch(thumbnail_path: str) -> likeness.Sketch:
    thumbnail, _ = imaging.decode_key(store.read(thumbnail_path))
    return likeness.Sketch(thumbnail.pixels)


# A whole class asks about the same few cases. New pixels get a new path.
_kept_sketch = lru_cache(64)(_sketch)
