"""Sets of published cases, for callers that deal in ids and labels and never in arrays."""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from cbir_site.models import User
from retrieval import index
from retrieval.engine import ranking
from retrieval.engine.label_table import UNKNOWN, LabelTable
from retrieval.engine.types import Ints, Mask
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import Kind
from retrieval.index.probe import Probe
from retrieval.models import Image
from retrieval.models.cases import withheld_from
from retrieval.search import methods
from retrieval.search.strainers import Funnel, Option, Strainers, strain

__all__ = ["CaseSet", "Kind", "Neighbour"]


class Neighbour(NamedTuple):
    """A case, and its key image that looks most like the query."""

    case_id: int
    image_id: int


@dataclass(frozen=True, eq=False)
class CaseSet:
    """Some of the cases that were published when it was made. Its methods return new sets."""

    catalogue: Catalogue
    mask: Mask

    @classmethod
    def open_to(cls, user: User | None) -> Self:
        """Return the published cases that are not withheld from a user. None is the operator."""
        catalogue = index.current()
        published = cls(catalogue, catalogue.cases.alive)
        withheld = withheld_from(user) if user else ()
        return published.without(withheld) if withheld else published

    def __len__(self) -> int:
        return int(np.count_nonzero(self.mask))

    def __contains__(self, case_id: object) -> bool:
        return bool((self.mask & (self.catalogue.cases.id == case_id)).any())

    def __and__(self, other: "CaseSet") -> Self:
        return self._where(self._mask_of(other))

    def __sub__(self, other: "CaseSet") -> Self:
        return self._where(~self._mask_of(other))

    def ids(self) -> list[int]:
        return [*self.catalogue.cases.id[self.mask].tolist()]

    def pick(self) -> int:
        """Return the id of a random case. The set must not be empty."""
        return int(random.choice(self.catalogue.cases.id[self.mask]))

    def only(self, case_ids: Iterable[int]) -> Self:
        return self._where(np.isin(self.catalogue.cases.id, list(case_ids)))

    def without(self, case_ids: Iterable[int]) -> Self:
        return self - self.only(case_ids)

    def without_patient_of(self, case_id: int | None) -> Self:
        cases = self.catalogue.cases
        return self._where(~np.isin(cases.patient, cases.patient[cases.id == case_id]))

    def of_type(self, type_id: int | None) -> Self:
        """None keeps the cases that have no type."""
        return self._where(self.catalogue.cases.type == (type_id or UNKNOWN))

    def of_kinds(self, kinds: Iterable[Kind]) -> Self:
        wanted, (held, kind) = set(kinds), self.catalogue.kinds
        return self._where(np.array([each in wanted for each in held], np.bool_)[kind])

    def strained(self, strainers: Strainers) -> Self:
        """Raises `Refusal` for an unknown type or a faulty expression."""
        return self._where(self.funnel(strainers).candidates)

    def funnel(self, strainers: Strainers) -> Funnel:
        return strain(self.catalogue, strainers, self.mask)

    def others(self) -> Self:
        """Return the published cases that are not in this set."""
        return replace(self, mask=self.catalogue.cases.alive & ~self.mask)

    def kinds(self) -> Counter[Kind]:
        """Count the cases by their recorded labels."""
        held, kind = self.catalogue.kinds
        counts = np.bincount(kind[self.mask], minlength=len(held)).tolist()
        return +Counter(dict(zip(held, counts, strict=True)))

    def type_counts(self, strainers: Strainers) -> list[Option]:
        """Return each type, with the cases that it and the other strainers would leave."""
        return self.funnel(strainers).options("type")

    def nearest(self, query: Probe | int, top: int, *, distinct: bool = False) -> list[Neighbour]:
        """Return the cases that look most like an image, or like a case's first key image.

        The query's own patient is left out. `distinct` keeps only the closest case of each
        diagnosis or, among cases without one, of each nature.
        """
        if isinstance(query, int):
            image = Image.objects.searched().select_related("case").filter(case=query).first()
            return self.nearest(Probe.of_image(image), top, distinct=distinct) if image else []
        catalogue = self.catalogue
        rows = catalogue.image_rows(self.unrelated_to(query).mask)
        if not len(rows):
            return []
        ranked = methods.by_look(catalogue, rows).rank(query, catalogue, rows)
        cases = catalogue.images.case[ranked.rows]
        groups = self._classes(cases) if distinct else cases
        best = ranking.top_cases(ranked.distances, groups, top).positions
        ids = catalogue.cases.id[cases[best]], catalogue.images.id[ranked.rows[best]]
        return list(map(Neighbour, *(each.tolist() for each in ids)))

    def unrelated_to(self, probe: Probe | None) -> Self:
        """Leave out the patient of a query that is an archive image."""
        if probe is None or probe.patient is None:
            return self
        return self._where(self.catalogue.cases.patient != probe.patient)

    def _classes(self, cases: Ints) -> Ints:
        """Return numbers that are equal for one diagnosis or, where there is none, one nature."""
        labels = self.catalogue.labels.of(cases)
        undiagnosed = labels["diagnosis"] == UNKNOWN
        natures = {name: labels[name] * undiagnosed for name in ("tumour", "pathology")}
        return LabelTable(natures, diagnosis=labels["diagnosis"]).kinds()[1]

    def _where(self, mask: Mask) -> Self:
        return replace(self, mask=self.mask & mask)

    def _mask_of(self, other: "CaseSet") -> Mask:
        if other.catalogue.cases is self.catalogue.cases:
            return other.mask
        return np.isin(self.catalogue.cases.id, other.ids())
