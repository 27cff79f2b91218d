"""One feature's vectors for the indexed images, kept in step with the vector cache."""

import threading
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from retrieval.archive.features import Feature
from retrieval.engine.batching import batches
from retrieval.engine.types import Ints, Mask
from retrieval.index.columns import ImageColumns, number
from retrieval.models import Image, Vector

#: Past this many new images, one pass over the cache beats looking each of them up.
_FEW = 2_000


class Vectors(NamedTuple):
    """By image row. A row that is not present is zero."""

    matrix: NDArray[Any]
    present: Mask


class Matrix:
    """Rows are only ever added or filled in, so a search can read them while another updates."""

    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._matrix: NDArray[Any] = np.zeros((0, 0), feature.dtype)
        self._present = np.zeros(0, np.bool_)
        # How far the last catch-up that ran to its end got. An outage may cut one short.
        self._change, self._looked_up = -1, 0
        self._lock = threading.Lock()

    def vectors(self, images: ImageColumns, change: int) -> Vectors:
        with self._lock:
            count = len(images.id)
            if change > self._change:
                self._catch_up(images)
                self._change, self._looked_up = change, count
            return Vectors(self._matrix[:count], self._present[:count])

    def _catch_up(self, images: ImageColumns) -> None:
        feature, known, count = self._feature, self._looked_up, len(images.id)
        self._present = np.concatenate([self._present[:known], np.zeros(count - known, np.bool_)])
        self._reserve(count, self._matrix.shape[1])
        keys = images.lesion_key if feature.regional else images.whole_key
        cached = Vector.objects.filter(descriptor=feature.name, version=feature.version)
        if not feature.regional:
            cached = cached.filter(region="")
        if self._change < 0 or count - known > _FEW:
            self._fill(keys, [cached])
            return
        sources = [cached.filter(change__gt=self._change)] if not self._present.all() else []
        for ids in batches(images.id[known:].tolist()):
            contents = Image.objects.filter(pk__in=ids).values("content")
            sources.append(cached.filter(content__in=contents))
        self._fill(keys, sources)

    def _fill(self, keys: Ints, sources: Iterable[QuerySet[Vector]]) -> None:
        wanting: dict[int, list[int]] = {}
        absent = np.flatnonzero(~self._present)
        for row, key in zip(absent.tolist(), keys[absent].tolist(), strict=True):
            wanting.setdefault(key, []).append(row)
        for source in sources:
            for content, region, data in source.values_list("content", "region", "data").iterator():
                for row in wanting.pop(number(content, region), ()):
                    vector = np.frombuffer(data, self._feature.dtype)
                    self._reserve(len(keys), len(vector))
                    self._matrix[row], self._present[row] = vector, True

    def _reserve(self, rows: int, width: int) -> None:
        old = self._matrix
        if rows > len(old) or width != old.shape[1]:
            # Spare rows take no memory until they are written, and spare a publish the copy.
            self._matrix = np.zeros((2 * rows + 1024, width), old.dtype)
            self._matrix[: min(len(old), rows), : old.shape[1]] = old[:rows]
