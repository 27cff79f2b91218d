"""The image that a search starts from."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
from cachetools import TTLCache

from retrieval.archive import features
from retrieval.archive import images as store
from retrieval.archive.features import Feature, Values
from retrieval.engine import imaging
from retrieval.engine.types import Outlines, Pixels
from retrieval.index import columns
from retrieval.index.catalogue import Catalogue
from retrieval.models import Image
from retrieval.models.images import region_key

T = TypeVar("T")

# What was worked out for recent queries. It stays in memory: a query leaves no vector behind.
_recent: TTLCache[str, dict[Hashable, Any]] = TTLCache(maxsize=128, ttl=3600)
_lock = threading.Lock()


@dataclass(frozen=True)
class Probe:
    content: str
    load: Callable[[], Pixels]
    region: Outlines = ()
    image: Image | None = None

    @classmethod
    def of_image(cls, image: Image, region: Outlines = ()) -> "Probe":
        return cls(image.content, lambda: store.picture_of(image), region, image)

    @classmethod
    def of_frame(cls, frame: imaging.Frame, region: Outlines = ()) -> "Probe":
        return cls(store.content_key(frame), lambda: imaging.render(frame), region)

    @cached_property
    def picture(self) -> Pixels:
        return self.load()

    @cached_property
    def patient(self) -> int | None:
        """The patient of an archive image, as the catalogue numbers them."""
        return columns.number(self.image.case.patient) if self.image and self.image.case else None

    def values(self, wanted: Sequence[Feature], catalogue: Catalogue) -> Values:
        """Return the query's vectors, computing only those that are not at hand."""
        keys = {feature: (feature, self._region_of(feature)) for feature in wanted}
        for feature, key in keys.items():
            if key not in self._memory and (indexed := self._indexed(feature, catalogue)):
                self._memory[key] = indexed[0]
        if absent := [feature for feature, key in keys.items() if key not in self._memory]:
            for feature, value in features.extract(absent, self.picture, self.region).items():
                self._memory[keys[feature]] = np.asarray(value, feature.dtype)
        return {feature: self._memory[key] for feature, key in keys.items()}

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keep a costly result for later searches from the same pixels, whatever their region."""
        if key not in self._memory:
            self._memory[key] = compute()
        return cast(T, self._memory[key])

    @cached_property
    def _memory(self) -> dict[Hashable, Any]:
        with _lock:
            return _recent.setdefault(self.content, {})

    def _region_of(self, feature: Feature) -> str:
        return region_key(self.region) if feature.regional else ""

    def _indexed(self, feature: Feature, catalogue: Catalogue) -> list[Any]:
        keys = catalogue.images.keys(feature.regional)
        rows = np.flatnonzero(keys == columns.number(self.content, self._region_of(feature)))
        if not len(rows):
            return []
        matrix, present = catalogue.vectors(feature)
        return [matrix[row].copy() for row in rows[present[rows]][:1]]
