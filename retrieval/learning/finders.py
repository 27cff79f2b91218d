"""Keeping a lesion finder for the archive."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from uuid import UUID

import numpy as np

from retrieval.engine import descriptors
from retrieval.engine.learning import knowledge
from retrieval.engine.learning.finder import Finder, Network
from retrieval.engine.types import Ints
from retrieval.models.fits import LesionFinder

#: A finder is replaced when a type has this many times its examples, or this share have gone.
_GROWTH, _LOSS = 2, 1 / 3
#: Raise it when the stored arrays change, or what is learned from the same cases.
_REVISION = 2


@dataclass(frozen=True)
class StoredFinder:
    token: UUID
    finder: Finder = field(compare=False)
    #: The outlined images that there were to learn from: their keys in the catalogue, and types.
    keys: Ints = field(compare=False)
    types: Ints = field(compare=False)

    def is_outdated(self, example_types: Ints, keys: Ints, types: Ints) -> bool:
        """Judge by the examples that it would get now, and all outlined images' keys and types."""
        had = Counter(self.types.tolist())
        has_grown = any(
            type not in self.finder.types
            or min(count, np.sum(types == type)) >= _GROWTH * had[type]
            for type, count in Counter(example_types.tolist()).items()
        )
        return has_grown or bool(np.isin(self.keys, keys, invert=True).mean() > _LOSS)


def model_version() -> str:
    """Whatever is learned or cached follows the `embedding` descriptor: its model and revision."""
    return descriptors.get("embedding").version


def version() -> str:
    """Of finders and fits. Those of another version are ignored, and then replaced."""
    return f"{_REVISION}-{model_version()}"


def latest() -> StoredFinder | None:
    newest = LesionFinder.objects.filter(version=version()).order_by("pk")
    token = newest.values_list("token", flat=True).last()
    return load(token) if token else None


@lru_cache(maxsize=2)
def load(token: UUID) -> StoredFinder | None:
    data = LesionFinder.objects.filter(token=token).values_list("data", flat=True).first()
    if data is None:  # replaced a moment ago
        return None
    arrays = knowledge.unpacked(bytes(data))
    finder = Finder(Network(*(arrays[part] for part in Network._fields)), arrays["known_types"])
    return StoredFinder(token, finder, arrays["keys"], arrays["types"])


def save(finder: Finder, keys: Ints, types: Ints) -> StoredFinder:
    arrays = finder.network._asdict() | {"known_types": finder.types, "keys": keys, "types": types}
    row = LesionFinder.objects.create(version=version(), data=knowledge.packed(arrays))
    return StoredFinder(row.token, finder, keys, types)
