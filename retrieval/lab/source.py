"""The published archive, as a source of labelled images for the engine's evaluation."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retrieval import index
from retrieval.archive import features
from retrieval.archive import images as store
from retrieval.archive.features import Feature
from retrieval.engine.batching import batches
from retrieval.engine.choices import LEARNED, LOOKS
from retrieval.engine.errors import Refusal
from retrieval.engine.evaluation.collection import Collection, Labelled
from retrieval.engine.evaluation.methods import Method, Progress, Source
from retrieval.engine.learning.validation import CrossValidated
from retrieval.engine.types import Floats, Pixels
from retrieval.index import indexing
from retrieval.lab.looks import CachedLooks
from retrieval.learning import ranking as learned
from retrieval.models import Image, Vector
from retrieval.search.strainers import Strainers, strain


class ArchiveChanged(Refusal):
    def __init__(self) -> None:
        super().__init__("An image was changed or erased during the run. Start it again.")


class Archive(Source):
    """With `regions`, an outlined image stands for the box around its lesions."""

    def __init__(self, image_ids: Iterable[int], *, regions: bool = False) -> None:
        self.regions = regions
        self.ids: list[int] = []
        self._keys: list[tuple[str, str]] = []
        self._tokens: list[str] = []
        labelled = []
        for batch in batches(sorted(image_ids)):
            images = Image.objects.filter(pk__in=batch).order_by("pk")
            for image in images.select_related("case__type", "case__diagnosis"):
                self.ids.append(image.pk)
                self._keys.append((image.content, image.region))
                self._tokens.append(str(image.token))
                labelled.append(_labelled(image))
        super().__init__(Collection(labelled))

    def image(self, position: int) -> Image:
        try:
            return Image.objects.get(pk=self.ids[position])
        except Image.DoesNotExist:
            raise ArchiveChanged from None

    def picture(self, position: int) -> Pixels:
        return store.picture_of(self.image(position))

    def name_of(self, position: int) -> str:
        return self._tokens[position]

    def vectors(self, name: str, on_progress: Progress) -> Floats:
        return self.cached(features.of_descriptor(name, regional=self.regions), on_progress)

    def own_method(self, name: str, on_progress: Progress) -> Method | None:
        if name == LOOKS:
            (feature,) = learned.features_for(name, regional=self.regions)
            return CachedLooks(feature, self.cached(feature, on_progress))
        if name == LEARNED:
            return CrossValidated(
                self, lambda at: self.image(at).outlines, on_progress, regions=self.regions
            )
        return None

    def cached(self, feature: Feature, on_progress: Progress) -> NDArray[Any]:
        """Read a feature into a matrix of its own, leaving the searches' index as it is."""
        stored = Vector.objects.filter(descriptor=feature.name, version=feature.version)
        matrix = np.empty((0, 0), feature.dtype)
        for batch in batches(enumerate(self._keys), 100):
            on_progress(batch[0][0] / len(self._keys))
            rows = stored.filter(content__in=[content for _, (content, _) in batch])
            found = {row[:2]: row[2] for row in rows.values_list("content", "region", "data")}
            for position, (content, region) in batch:
                if not (data := found.get((content, region if feature.regional else ""))):
                    raise ArchiveChanged
                vector = np.frombuffer(data, feature.dtype)
                if not position:
                    matrix = np.empty((len(self._keys), len(vector)), feature.dtype)
                matrix[position] = vector
        return matrix


def strained_images(where: str) -> set[int]:
    """Return the ids of the key images of the published cases that pass a typed α query."""
    catalogue = index.current()
    funnel = strain(catalogue, Strainers(where=where), catalogue.cases.alive)
    if not funnel.left:
        raise Refusal(
            "No published case passes those strainers."
            if funnel.total
            else "The archive has no published cases to measure. Import some first."
        )
    return set(catalogue.images.id[catalogue.image_rows(funnel.candidates)].tolist())


def described(image_ids: set[int], wanted: Sequence[Feature], on_progress: Progress) -> set[int]:
    """Compute the vectors that the images lack, and return the images that then have them all."""

    def lacking() -> set[int]:
        return image_ids.intersection(features.lacking(Image.objects.searched(), wanted))

    indexing.fill(sorted(lacking()), wanted, lambda done, total: on_progress(done / total))
    return image_ids - lacking()


def _labelled(image: Image) -> Labelled:
    if (case := image.case) is None:
        raise ArchiveChanged
    return Labelled(
        case.pk,
        case.patient,
        case.type.name if case.type else "",
        case.tumour_label or "",
        case.pathology,
        case.diagnosis.name if case.diagnosis else "",
    )
