"""The cases that are known to be something else than a given one."""

from collections.abc import Iterator, Sequence

from django.db.models import Q

from retrieval.models import Case, Diagnosis
from retrieval.search.casesets import CaseSet, Kind
from teaching.questions import wording
from teaching.questions.wording import Meaning

#: Some of the nearest will prove to be a kind of the case's own diagnosis.
NEIGHBOURS = 8


def unlike(case: Case, among: CaseSet) -> CaseSet:
    """Keep the cases of its type with another answer. A blank label differs from nothing."""
    same_meaning: set[int] = set()
    if term := case.diagnosis:
        alike = Q(pk=term.concept) | Q(same_as=term.concept)
        if term.is_normal:
            alike |= Q(is_normal=True)
        same_meaning.update(Diagnosis.objects.filter(alike).values_list("pk", flat=True))

    def differs(kind: Kind) -> bool:
        if same_meaning and kind.diagnosis_id:
            return kind.diagnosis_id not in same_meaning
        strainers = [(case.tumour, kind.tumour), (case.pathology or None, kind.pathology or None)]
        return any(None not in (own, other) and own != other for own, other in strainers)

    same_type = among.of_type(case.type_id)
    return same_type.of_kinds(filter(differs, same_type.kinds()))


def genuine(case_ids: Sequence[int], truths: Sequence[Meaning]) -> Iterator[tuple[int, Meaning]]:
    """Yield the cases with their diagnoses, unless one of these truths may hold for them."""
    term_ids = dict(Case.objects.filter(pk__in=case_ids).values_list("pk", "diagnosis"))
    terms = wording.terms().in_bulk([pk for pk in term_ids.values() if pk])
    for pk in case_ids:
        term = terms.get(term_ids.get(pk))
        meaning = wording.meaning_of(term) if term else Meaning("")
        if not any(map(meaning.overlaps, truths)):
            yield pk, meaning
