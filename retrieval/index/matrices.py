"""One feature's vectors for the indexed images, kept in step with the vector cache."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrieval.archive import features
from retrieval.archive.features import Feature
from retrieval.engine.batching import batches
from retrieval.engine.types import Ints, Mask
from retrieval.index.columns import ImageColumns, number
from retrieval.models import Image

#: Image rows, each with its vector.
Found: TypeAlias = Iterator[tuple[int, NDArray[Any]]]

#: Past this many new images, one pass over the cache beats looking each of them up.
_FEW = 2_000


class Vectors(NamedTuple):
    """By image row. A row that is not present is zero."""

    matrix: NDArray[Any]
    present: Mask


def look_up(feature: Feature, images: ImageColumns, rows: Ints) -> Found:
    """Read some images' cached vectors, without bringing the whole archive's into memory."""
    for batch in map(np.array, batches(rows.tolist())):
        contents = Image.objects.filter(pk__in=images.id[batch].tolist()).values("content")
        yield from _sifted(feature, images, batch, content__in=contents)


def _sifted(feature: Feature, images: ImageColumns, rows: Ints, **filters: object) -> Found:
    """Go through the cached vectors that pass some filters, for those of the rows."""
    if not len(rows):
        return
    wanting = defaultdict(list)
    for row, key in zip(rows.tolist(), images.keys(feature.regional)[rows].tolist(), strict=True):
        wanting[key].append(row)
    for content, region, vector in features.read(feature, **filters):
        for row in wanting.pop(number(content, region), ()):
            yield row, vector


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
        absent = np.flatnonzero(~self._present)
        if self._change < 0 or count - known > _FEW:
            found = _sifted(feature, images, absent)
        else:
            computed_since = _sifted(
                feature, images, absent[absent < known], change__gt=self._change
            )
            found = chain(computed_since, look_up(feature, images, np.arange(known, count)))
        for row, vector in found:
            self._reserve(count, len(vector))
            self._matrix[row], self._present[row] = vector, True

    def _reserve(self, rows: int, width: int) -> None:
        old = self._matrix
        if rows > len(old) or width != old.shape[1]:
            # Spare rows take no memory until they are written, and spare a publish the copy.
            self._matrix = np.zeros((2 * rows + 1024, width), old.dtype)
            self._matrix[: min(len(old), rows), : old.shape[1]] = old[:rows]
