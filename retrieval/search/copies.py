"""Finding the cases that hold a copy of a picture: rescaled, recompressed, masked or cropped."""

from contextlib import suppress
from functools import cached_property, lru_cache

import numpy as np
from django.db.models import QuerySet

from retrieval import index
from retrieval.archive import features
from retrieval.archive import images as store
from retrieval.engine import imaging
from retrieval.engine.imaging import likeness
from retrieval.engine.types import Floats, Ints
from retrieval.index.probe import Probe
from retrieval.models import Case, Image, State
from retrieval.search.casesets import CaseSet

_MOST_UNPUBLISHED = 5_000
_SHORTLIST = 8
_SHORTLIST_BY = "texture"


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
            own = self._sketch(image)
            for other in others.filter(pk__in=self._shortlist(image)):
                if other.case_id and likeness.are_copies(own, self._sketch(other)):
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
    pass


def _sketch(image: Image) -> likeness.Sketch:
    thumbnail, _ = imaging.decode_key(store.read(image.thumbnail_path))
    return likeness.Sketch(thumbnail.pixels)
