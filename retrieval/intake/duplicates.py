"""Find cases that hold the same picture, or a rescaled, recompressed or masked copy of it."""

from functools import cached_property, lru_cache

import numpy as np

from cbir_site.models import User
from retrieval import index
from retrieval.archive import features
from retrieval.archive import images as store
from retrieval.engine import descriptors, distances, imaging
from retrieval.engine.imaging import likeness
from retrieval.engine.types import Floats, Ints
from retrieval.index.probe import Probe
from retrieval.models import Case, Image, State, Vector

_MOST_KEY_IMAGES = 6
_MOST_UNPUBLISHED = 5_000
_MOST_CASES = 5
_SHORTLIST = 8
_SHORTLIST_BY = "texture"


def duplicates(case: Case, user: User) -> list[tuple[Case, bool]]:
    """Return the other cases, each with whether its pixels are exactly the same."""
    return Finder(user).duplicates(case)


class Finder:
    """Shortlists by the cached texture vectors, then compares the thumbnails themselves."""

    def __init__(self, user: User) -> None:
        self._sketch = lru_cache(256)(_sketch)
        self._visible = Case.objects.visible_to(user)
        self._feature = features.of_descriptor(_SHORTLIST_BY)

    def duplicates(self, case: Case) -> list[tuple[Case, bool]]:
        keys = list(case.images.filter(is_key=True)[:_MOST_KEY_IMAGES])
        others = Image.objects.filter(case__in=self._visible).exclude(case=case).order_by()
        same = others.filter(content__in={image.content for image in keys})
        found = dict.fromkeys(same.values_list("case", flat=True)[:100], True)
        for image in keys:
            try:
                own = self._sketch(image)
                for other in others.filter(pk__in=self._shortlist(image)):
                    if other.case_id and likeness.are_copies(own, self._sketch(other)):
                        found.setdefault(other.case_id, False)
            except store.MissingFile:  # redacted or erased just now
                continue
        cases = Case.objects.select_related("diagnosis").in_bulk(list(found)[:_MOST_CASES])
        return [(cases[pk], exact) for pk, exact in found.items() if pk in cases]

    def _shortlist(self, image: Image) -> list[int]:
        catalogue = index.current()
        query = Probe.of_image(image).values([self._feature], catalogue)[self._feature]
        matrix, present = catalogue.vectors(self._feature)
        rows = np.flatnonzero(present & catalogue.images.alive)
        ids, drafts = self._unpublished
        return [
            *catalogue.images.id[_nearest(query, matrix, rows)].tolist(),
            *ids[_nearest(query, drafts, np.arange(len(ids)))].tolist(),
        ]

    @cached_property
    def _unpublished(self) -> tuple[Ints, Floats]:
        """The ids and vectors of the newest key images that the index leaves out."""
        hidden = self._visible.exclude(state=State.PUBLISHED)
        newest = Image.objects.searched().filter(case__in=hidden).order_by("-pk")
        ids = dict(newest.values_list("content", "pk")[:_MOST_UNPUBLISHED])
        cached = Vector.objects.filter(
            content__in=ids, region="", descriptor=self._feature.name, version=self._feature.version
        )
        rows = list(cached.values_list("content", "data"))
        vectors = np.array([np.frombuffer(data, np.float32) for _, data in rows], np.float32)
        return np.array([ids[content] for content, _ in rows], np.int64), vectors


def _nearest(query: Floats, matrix: Floats, rows: Ints) -> Ints:
    if len(rows) <= _SHORTLIST:
        return rows
    apart = distances.scan(descriptors.get(_SHORTLIST_BY).distance, query, matrix, rows)
    return rows[np.argpartition(apart, _SHORTLIST)[:_SHORTLIST]]


def _sketch(image: Image) -> likeness.Sketch:
    thumbnail, _ = imaging.decode_key(store.read(image.thumbnail_path))
    return likeness.Sketch(thumbnail.pixels)
