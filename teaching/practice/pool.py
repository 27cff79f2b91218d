"""The cases that a student has chosen to practise on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cbir_site.models import User
from retrieval import index
from retrieval.engine.types import Ints, Mask
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import UNKNOWN
from retrieval.search.strainers import Funnel, Strainers, strain
from teaching.questions import neighbours

_MOST_TOPICS = 12


@dataclass(frozen=True)
class Pool:
    catalogue: Catalogue
    #: By case row; see `neighbours.labels`.
    labels: Ints
    funnel: Funnel

    @classmethod
    def of(cls, student: User, *, type: str = "", topic: str = "") -> "Pool":
        """A topic is keywords, as on the search page."""
        catalogue = index.current()
        labels = neighbours.labels(catalogue)
        askable = neighbours.open_cases(catalogue, student) & (labels != UNKNOWN)
        return cls(catalogue, labels, strain(catalogue, Strainers(type=type, where=topic), askable))

    @property
    def cases(self) -> Mask:
        return self.funnel.candidates

    @cached_property
    def codes(self) -> dict[str, int]:
        return neighbours.label_codes(self.catalogue, self.cases)

    def topics(self) -> list[str]:
        """Return the families with several diagnoses here. A lone one would be its own answer."""
        terms = self.catalogue.vocabulary.diagnoses
        held = np.unique(self.labels[self.funnel.allowed]).tolist()
        parents = [terms[code].parent_id or 0 for code in held if code in terms]
        families = {terms[pk].name for pk in parents if pk in terms and parents.count(pk) > 1}
        return sorted(families)[:_MOST_TOPICS]
