"""The vector cache: which vectors an image needs, and computing those that it lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from numpy.typing import NDArray

from cbir_site.hooks import call_each
from retrieval.archive import changes
from retrieval.archive import images as store
from retrieval.engine import descriptors, distances
from retrieval.engine.batching import batches
from retrieval.engine.ranking import LETTERS
from retrieval.engine.types import Floats, Ints, Outlines, Pixels
from retrieval.models import Image, Job, Priority, Vector
from retrieval.models.images import region_key
from retrieval.work import queue

Values: TypeAlias = dict["Feature", NDArray[Any]]
Extractor: TypeAlias = Callable[[Sequence["Feature"], Pixels, Outlines], Values]
#: Returns the distance from a vector to some rows of a matrix.
Scan: TypeAlias = Callable[[NDArray[Any], NDArray[Any], Ints], Floats]

#: The descriptors of the strainers T, C and F.
STRAINERS = tuple(LETTERS)
JOB_KIND = "features"


def _describe(features: Sequence["Feature"], picture: Pixels, outlines: Outlines) -> Values:
    values: Values = {}
    for regional in {feature.regional for feature in features}:
        group = [feature for feature in features if feature.regional == regional]
        names = [feature.name for feature in group]
        described = descriptors.describe(names, picture, outlines if regional else ())
        values |= {feature: described[feature.name] for feature in group}
    return values


@dataclass(frozen=True)
class Feature:
    """One kind of cached vector."""

    name: str
    version: str
    #: Does it depend on the image's outlines?
    regional: bool = False
    #: Features with one extractor are computed in one call, so that they can share work.
    extract: Extractor = field(default=_describe, compare=False)
    dtype: type[np.generic] = field(default=np.float32, compare=False)
    distance: Scan = field(default=partial(distances.scan, "euclidean"), compare=False)

    def key(self, image: Image) -> tuple[str, str, str, str]:
        region = region_key(image.outlines) if self.regional else ""
        return image.content, region, self.name, self.version


def of_descriptor(name: str, *, regional: bool = False) -> Feature:
    descriptor = descriptors.get(name)
    distance = partial(distances.scan, descriptor.distance)
    return Feature(name, str(descriptor.version), regional, distance=distance)


def standard() -> list[Feature]:
    """Return the features that the default methods need."""
    strainers = [of_descriptor(name, regional=on) for on in (False, True) for name in STRAINERS]
    return strainers + [
        feature for provided in call_each(settings.FEATURE_PROVIDERS) for feature in provided
    ]


def extract(features: Iterable[Feature], picture: Pixels, outlines: Outlines) -> Values:
    groups = defaultdict(list)
    for feature in features:
        groups[feature.extract].append(feature)
    values: Values = {}
    for extractor, group in groups.items():
        values |= extractor(group, picture, outlines)
    return values


def compute(image: Image, picture: Pixels, features: Iterable[Feature]) -> list[Vector]:
    """Return unsaved vectors. Uses no database, so suits threads."""
    # Without outlines, a regional feature and its whole-image twin are one vector.
    distinct = {feature.key(image): feature for feature in features}
    values = extract(distinct.values(), picture, image.outlines)
    return [
        Vector(
            content=content,
            region=region,
            descriptor=name,
            version=version,
            data=np.asarray(values[feature], feature.dtype).tobytes(),
        )
        for (content, region, name, version), feature in distinct.items()
    ]


def save(vectors: Iterable[Vector]) -> None:
    """Cache the vectors of saved images, and tell every index."""
    if not (vectors := list(vectors)):
        return
    with transaction.atomic(savepoint=False):
        change = changes.bump()
        # An image may have been erased or redacted while its vectors were computed.
        images = Image.objects.filter(content__in={vector.content for vector in vectors})
        present = set(images.order_by().values_list("content", flat=True))
        kept = [vector for vector in vectors if vector.content in present]
        for vector in kept:
            vector.change = change
        Vector.objects.bulk_create(kept, ignore_conflicts=True)


class Cached(NamedTuple):
    content: str
    region: str
    vector: NDArray[Any]


def read(feature: Feature, **filters: object) -> Iterator[Cached]:
    """Yield a feature's cached vectors, or those whose rows pass some filters."""
    rows = Vector.objects.filter(descriptor=feature.name, version=feature.version, **filters)
    if not feature.regional:
        rows = rows.filter(region="")
    for content, region, data in rows.values_list("content", "region", "data").iterator():
        yield Cached(content, region, np.frombuffer(data, feature.dtype))


def missing(
    images: Iterable[Image], features: Sequence[Feature]
) -> list[tuple[Image, list[Feature]]]:
    """Pair each image that lacks any of the features with those that it lacks."""
    pairs = []
    for batch in batches(images):
        vectors = Vector.objects.filter(content__in={image.content for image in batch})
        cached = set(vectors.values_list("content", "region", "descriptor", "version"))
        for image in batch:
            if absent := [feature for feature in features if feature.key(image) not in cached]:
                pairs.append((image, absent))
    return pairs


def lacking(images: QuerySet[Image], features: Sequence[Feature]) -> list[int]:
    """Return the ids of the images that lack any of the features, without loading them."""
    ids: set[int] = set()
    for feature in features:
        cached = Vector.objects.filter(
            content=OuterRef("content"),
            region=OuterRef("region") if feature.regional else "",
            descriptor=feature.name,
            version=feature.version,
        )
        ids.update(images.filter(~Exists(cached)).order_by().values_list("pk", flat=True))
    return sorted(ids)


def fill(images: Iterable[Image], features: Sequence[Feature]) -> None:
    """Compute and cache what the images lack, now."""
    save(
        vector
        for image, absent in missing(images, features)
        for vector in compute(image, store.picture_of(image), absent)
    )


def request(images: Iterable[Image], priority: Priority) -> None:
    """Queue the feature task for those of the images that lack a standard feature."""
    request_ids((image.pk for image, _ in missing(images, standard())), priority)


def request_ids(image_ids: Iterable[int], priority: Priority) -> None:
    for batch in batches(image_ids):
        queue.enqueue_all(
            [Job(kind=JOB_KIND, key=str(pk), image_id=pk, priority=priority) for pk in batch]
        )
