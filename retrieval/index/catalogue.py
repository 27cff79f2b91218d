"""The published archive at one moment: its cases' labels and words, and its images' vectors."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from retrieval.archive.features import Feature
from retrieval.engine import ranking
from retrieval.engine.label_table import UNKNOWN, LabelTable
from retrieval.engine.types import Ints, Mask
from retrieval.index import columns
from retrieval.index.columns import PATHOLOGIES, TUMOURS, CaseColumns, ImageColumns, Kind
from retrieval.index.matrices import Matrix, Vectors
from retrieval.index.terms import Terms
from retrieval.index.texts import Texts
from retrieval.models.labels import Labels, Nature

_MOST_MATRICES = 14  # the standard features, and a few that someone is trying out
_OF_DISEASE = ("diagnosis", "tumour", "pathology")


@dataclass(frozen=True)
class Catalogue:
    """The archive at one value of the change counter. A newer one never alters it."""

    epoch: UUID
    change: int = -1
    terms: Terms = field(default_factory=Terms)
    cases: CaseColumns = field(default_factory=lambda: columns.of_rows(CaseColumns))
    images: ImageColumns = field(default_factory=lambda: columns.of_rows(ImageColumns))
    #: (N, 2): a case's row, and one of its further diagnoses.
    further: Ints = field(default_factory=lambda: np.empty((0, 2), np.int64))
    # These three only grow, so the catalogues that follow this one share them.
    modalities: list[str] = field(default_factory=lambda: [""])
    texts: Texts = field(default_factory=Texts)
    _matrix: Callable[[Feature], Matrix] = field(
        default_factory=lambda: lru_cache(_MOST_MATRICES)(Matrix)
    )

    def vectors(self, feature: Feature) -> Vectors:
        return self._matrix(feature).vectors(self.images, self.change)

    def having(self, features: Iterable[Feature]) -> Mask:
        """Mark the image rows that have a vector of every one of the features."""
        return np.asarray(np.logical_and.reduce([self.vectors(each).present for each in features]))

    def image_rows(self, cases: Mask) -> Ints:
        """Return the rows of the key images of the marked cases."""
        return np.flatnonzero(self.images.alive & cases.take(self.images.case))

    def nearest(
        self, feature: Feature, query: NDArray[Any], cases: Mask, k: int, *, one_each: bool = True
    ) -> Ints:
        """Return the rows of the `k` images nearest a vector, by default one for each case."""
        matrix, present = self.vectors(feature)
        rows = self.image_rows(cases)
        rows = rows[present[rows]]
        if not len(rows):
            return rows
        groups = self.images.case[rows] if one_each else rows
        return rows[ranking.top_cases([feature.distance(query, matrix, rows)], groups, k).positions]

    def diagnosed_with(self, term_ids: Collection[int]) -> Mask:
        """Mark the cases whose primary diagnosis, or a further one, is among some terms."""
        marked = np.isin(self.cases.diagnosis, list(term_ids))
        marked[self.further[np.isin(self.further[:, 1], list(term_ids)), 0]] = True
        return marked

    @cached_property
    def labels(self) -> LabelTable:
        """What is learned and measured. Diagnoses that mean the same share their concept's id."""
        cases = self.cases
        concepts = self._by_kind(
            lambda kind: self.terms.concept(kind.diagnosis_id or UNKNOWN), np.int64
        )
        return LabelTable(
            type=cases.type, tumour=cases.tumour, pathology=cases.pathology, diagnosis=concepts
        )

    @cached_property
    def names(self) -> dict[str, dict[int, str]]:
        """What each code of `labels` is called. A concept goes by its cases' commonest wording."""
        used, counts = np.unique(self.cases.diagnosis[self.cases.alive], return_counts=True)
        terms = map(self.terms.diagnoses.get, used[np.argsort(counts, kind="stable")].tolist())
        return {
            "type": {pk: term.name for pk, term in self.terms.types.items()},
            "tumour": {code: Nature.of(each, "") for code, each in enumerate(TUMOURS) if code},
            "pathology": {code: name for code, name in enumerate(PATHOLOGIES) if code},
            "diagnosis": {term.concept: term.name for term in terms if term},
        }

    @cached_property
    def normal(self) -> Mask:
        """The cases that are known to show no disease."""

        def is_normal(kind: Kind) -> bool:
            diagnosis = self.terms.diagnoses.get(kind.diagnosis_id or UNKNOWN)
            return Labels(kind.tumour, kind.pathology, diagnosis).is_normal

        return self._by_kind(is_normal, np.bool_)

    @cached_property
    def kinds(self) -> tuple[list[Kind], Ints]:
        """The distinct records of disease, and which of them each case has."""
        table, kind = LabelTable({name: getattr(self.cases, name) for name in _OF_DISEASE}).kinds()
        return [
            Kind(term or None, TUMOURS[tumour], PATHOLOGIES[pathology])
            for term, tumour, pathology in zip(*(c.tolist() for c in table.values()), strict=True)
        ], kind

    def _by_kind(self, value_of: Callable[[Kind], object], dtype: type[np.generic]) -> NDArray[Any]:
        kinds, kind = self.kinds
        return np.array([value_of(each) for each in kinds], dtype)[kind]
