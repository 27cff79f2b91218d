"""The cases that a student has chosen to practise on."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from django.db.models import Count, Exists, OuterRef

from cbir_site.models import User
from retrieval.engine.batching import batches
from retrieval.models import Case, Diagnosis, Nature
from retrieval.models.names import fold
from retrieval.search.casesets import CaseSet, Kind
from retrieval.search.strainers import Strainers
from teaching.questions.building import is_askable

_MOST_TOPICS = 12


@dataclass(frozen=True)
class Pool:
    cases: CaseSet

    @classmethod
    def of(cls, student: User, *, type: str = "", topic: str = "") -> Self:
        """A topic is keywords, as on the search page."""
        cases = CaseSet.open_to(student)
        askable = cases.of_kinds(filter(is_askable, cases.kinds()))
        return cls(askable.strained(Strainers(type=type, where=topic)))


def kinds_by_label(cases: CaseSet, labels: Iterable[str]) -> dict[str, list[Kind]]:
    """Return those of the labels of reviews that some of the cases have."""
    wanted = set(labels)
    names: dict[int, str] = {}
    for batch in batches(map(fold, wanted)):
        names.update(Diagnosis.objects.filter(key__in=batch).values_list("pk", "name"))
    found = defaultdict(list)
    for kind in cases.kinds():
        term = kind.diagnosis_id
        label = names.get(term, "") if term else Nature.of(kind.tumour, kind.pathology)
        if label in wanted:
            found[label].append(kind)
    return dict(found)


def topics(student: User) -> list[str]:
    """Return the families with most diagnoses to ask. A lone one would be its own answer."""
    cases = Case.objects.visible_to(student).published().filter(diagnosis=OuterRef("pk"))
    held = Diagnosis.objects.filter(Exists(cases), parent__is_normal=False)
    families = held.values("parent__name").annotate(size=Count("pk")).filter(size__gt=1)
    largest = families.order_by("-size", "parent__name")[:_MOST_TOPICS]
    return sorted(largest.values_list("parent__name", flat=True))
