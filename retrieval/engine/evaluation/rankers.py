"""What the evaluation needs of a source of images and of a search method."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrieval.engine import descriptors
from retrieval.engine.choices import LEARNED
from retrieval.engine.descriptors import prepare, registry
from retrieval.engine.errors import Refusal
from retrieval.engine.evaluation import report
from retrieval.engine.evaluation.collection import Block, Collection
from retrieval.engine.evaluation.degradations import DEGRADATIONS
from retrieval.engine.evaluation.progress import Progress, counted, ignore
from retrieval.engine.evaluation.scoring import Measure
from retrieval.engine.types import Floats, Ints, Outlines, Pixels

Matrix: TypeAlias = NDArray[Any]
#: Returns (queries, rows): the distance from each query to some rows of a matrix.
Compare: TypeAlias = Callable[[Matrix, Matrix, Ints], Floats]

_TIMED_IMAGES = 5


class Source(ABC):
    """A collection, with its pixels and vectors."""

    def __init__(self, collection: Collection, *, resize: bool = True) -> None:
        self.collection, self.resize = collection, resize
        self._small: dict[int, Pixels] = {}

    @abstractmethod
    def picture(self, position: int) -> Pixels: ...

    def outlines(self, position: int) -> Outlines:
        return ()

    def name_of(self, position: int) -> str:
        return str(position)

    def describe(self, names: Iterable[str], picture: Pixels) -> dict[str, Floats]:
        return descriptors.describe(names, picture, resize=self.resize)

    def vectors(self, name: str, on_progress: Progress) -> Floats:
        """Return (images, length): one descriptor's vector of every image."""
        positions = range(len(self.collection.images))
        matrix = np.empty((0, 0), np.float32)
        for position in counted(positions, on_progress):
            try:
                vector = self.describe([name], self.picture(position))[name]
            except Refusal as refusal:
                raise Refusal(f"{self.name_of(position)}: {refusal}") from None
            if not position:
                matrix = np.empty((len(positions), len(vector)), np.float32)
            matrix[position] = vector
        return matrix

    def spoilt(self, position: int, degradation: str, level: float) -> Pixels:
        """Return a degraded query, at the working size so that a level means the same for all."""
        if not self.resize:
            return DEGRADATIONS[degradation].apply(self.picture(position), level, position)
        if position not in self._small:
            self._small[position] = prepare.resized(self.picture(position), registry.WORKING_SIDE)
        return DEGRADATIONS[degradation].apply(self._small[position], level, position)

    def own_ranker(self, method: str, on_progress: Progress) -> "Ranker | None":
        """Return a way to run a method other than by its descriptors, if this source has one."""
        if method == LEARNED:
            raise Refusal(f"The method {method} learns from an archive's cases; import them first.")
        return None


class Ranker(ABC):
    """A search method, ready to run on one source."""

    #: The length of its vectors.
    values: int

    @abstractmethod
    def measure(self, block: Block) -> list[Floats]: ...

    @abstractmethod
    def describe(self, picture: Pixels) -> object:
        """Do what a search does to a new image, before comparing it with any other."""

    @abstractmethod
    def for_pictures(self, queries: Ints, pictures: Iterable[Pixels]) -> Measure:
        """Return a measure in which `pictures` stand in for the rising positions `queries`."""

    def checks(self, on_progress: Progress = ignore) -> list[report.Check]:
        return []

    def describing_seconds(self, source: Source) -> float:
        times = []
        for position in source.collection.sample(_TIMED_IMAGES).tolist():
            times.append(timed(partial(self.describe, source.picture(position))))
        return float(np.median(times))


class ByVectors(Ranker):
    """One vector and distance, or the intersection of several."""

    def __init__(
        self, scans: Sequence[tuple[Matrix, Compare]], describe: Callable[[Pixels], list[Matrix]]
    ) -> None:
        self._scans, self._describe = scans, describe
        self.values = sum(matrix.shape[1] for matrix, _ in scans)

    def measure(self, block: Block) -> list[Floats]:
        return self._lists([matrix[block.queries] for matrix, _ in self._scans], block)

    def describe(self, picture: Pixels) -> list[Matrix]:
        return self._describe(picture)

    def for_pictures(self, queries: Ints, pictures: Iterable[Pixels]) -> Measure:
        fresh = list(map(np.array, zip(*map(self.describe, pictures), strict=True)))
        return lambda block: self._lists(
            [matrix[queries.searchsorted(block.queries)] for matrix in fresh], block
        )

    def _lists(self, asking: list[Matrix], block: Block) -> list[Floats]:
        return [
            compare(queries, matrix, block.candidates)
            for queries, (matrix, compare) in zip(asking, self._scans, strict=True)
        ]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
