"""The method `looks`, on the same cached 8-bit vectors as a search."""

from collections.abc import Iterable

import numpy as np

from retrieval.archive import features
from retrieval.engine.evaluation.collection import Block
from retrieval.engine.evaluation.methods import Method
from retrieval.engine.evaluation.scoring import Measure
from retrieval.engine.learning import looks
from retrieval.engine.types import Floats, Ints, Pixels


class CachedLooks(Method):
    def __init__(self, feature: features.Feature, matrix: looks.Looks) -> None:
        self.feature, self.matrix, self.values = feature, matrix, matrix.shape[1]

    def measure(self, block: Block) -> list[Floats]:
        return self._lists(self.matrix[block.queries], block)

    def describe(self, picture: Pixels) -> looks.Looks:
        return features.extract([self.feature], picture, ())[self.feature]

    def for_pictures(self, queries: Ints, pictures: Iterable[Pixels]) -> Measure:
        fresh = np.array([self.describe(picture) for picture in pictures])
        return lambda block: self._lists(fresh[queries.searchsorted(block.queries)], block)

    def _lists(self, asking: looks.Looks, block: Block) -> list[Floats]:
        return [np.array([looks.distances(one, self.matrix, block.candidates) for one in asking])]
