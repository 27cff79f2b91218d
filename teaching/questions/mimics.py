"""The cases that are known to be something else than a given one."""

from django.db.models import Q

from retrieval.models import Case, Diagnosis
from retrieval.search.casesets import CaseSet, Kind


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
