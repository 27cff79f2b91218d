"""The published archive, as a source of labelled images for the engine's evaluation."""

from collections.abc import Sequence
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
from retrieval.engine.evaluation.cross_validation import CrossValidated
from retrieval.engine.evaluation.progress import Progress, counted
from retrieval.engine.evaluation.rankers import ByVectors, Ranker, Source
from retrieval.engine.types import Floats, Ints, Mask, Outlines, Pixels
from retrieval.index import indexing, matrices
from retrieval.index.catalogue import Catalogue
from retrieval.learning import vectors
from retrieval.models import Image
from retrieval.search.strainers import Strainers, strain


class ArchiveChanged(Refusal):
    def __init__(self) -> None:
        super().__init__("An image was changed or erased during the run. Start it again.")


class Archive(Source):
    """Some image rows of a catalogue. With `regions`, an outlined image stands for its lesions."""

    def __init__(
        self, catalogue: Catalogue, rows: Ints, on_progress: Progress, *, regions: bool = False
    ) -> None:
        self.regions = regions
        self._images = catalogue.images.of(rows[np.argsort(catalogue.images.id[rows])])
        self._tokens: list[str] = []
        self._outlines: list[Outlines] = []
        for ids in counted(list(batches(self._images.id.tolist())), on_progress):
            for image in (
                Image.objects.filter(pk__in=ids).order_by("pk").only("token", "annotations")
            ):
                self._tokens.append(str(image.token))
                self._outlines.append(image.outlines)
        if len(self._tokens) < len(rows):
            raise ArchiveChanged
        super().__init__(Collection(_labelled(catalogue, self._images.case)))

    def picture(self, position: int) -> Pixels:
        if not (image := Image.objects.filter(pk=int(self._images.id[position])).first()):
            raise ArchiveChanged
        return store.picture_of(image)

    def outlines(self, position: int) -> Outlines:
        return self._outlines[position]

    def name_of(self, position: int) -> str:
        return self._tokens[position]

    def vectors(self, name: str, on_progress: Progress) -> Floats:
        return self._cached(features.of_descriptor(name, regional=self.regions), on_progress)

    def own_ranker(self, method: str, on_progress: Progress) -> Ranker | None:
        if method == LEARNED:
            return CrossValidated(self, on_progress, regions=self.regions)
        if method != LOOKS:
            return None
        look = vectors.look(regional=self.regions)

        def compare(queries: NDArray[Any], matrix: NDArray[Any], rows: Ints) -> Floats:
            return np.array([look.distance(query, matrix, rows) for query in queries])

        scans = [(self._cached(look, on_progress), compare)]
        return ByVectors(scans, lambda picture: [*features.extract([look], picture, ()).values()])

    def _cached(self, feature: Feature, on_progress: Progress) -> NDArray[Any]:
        """Read a feature into a matrix of its own, leaving the searches' index as it is."""
        count, done = len(self._tokens), 0
        matrix = np.empty((0, 0), feature.dtype)
        for done, (row, vector) in enumerate(
            matrices.look_up(feature, self._images, np.arange(count)), start=1
        ):
            on_progress(done / count)
            if done == 1:
                matrix = np.empty((count, len(vector)), feature.dtype)
            matrix[row] = vector
        if done < count:
            raise ArchiveChanged
        return matrix


def strained(where: str) -> tuple[Catalogue, Ints]:
    """Return the catalogue, and the image rows of its cases that pass a typed α query."""
    catalogue = index.current()
    funnel = strain(catalogue, Strainers(where=where), catalogue.cases.alive)
    if not funnel.left:
        raise Refusal(
            "No published case passes those strainers."
            if funnel.total
            else "The archive has no published cases to measure. Import some first."
        )
    return catalogue, catalogue.image_rows(funnel.candidates)


def described(image_ids: Ints, wanted: Sequence[Feature], on_progress: Progress) -> Mask:
    """Compute the vectors that the images lack, and mark the images that then have them all."""

    def lacking() -> Mask:
        return np.isin(image_ids, features.lacking(Image.objects.searched(), wanted))

    absent = image_ids[lacking()].tolist()
    indexing.fill(absent, wanted, lambda done, total: on_progress(done / total))
    return ~lacking()


def _labelled(catalogue: Catalogue, cases: Ints) -> list[Labelled]:
    """Return the labels of some case rows, as the live search learns them."""
    labels = {
        label: [catalogue.names[label].get(code, "") for code in codes.tolist()]
        for label, codes in catalogue.labels.of(cases).items()
    }
    patients, normal = catalogue.cases.patient[cases].tolist(), catalogue.normal[cases].tolist()
    return list(map(Labelled, cases.tolist(), patients, *labels.values(), normal))
