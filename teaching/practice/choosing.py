"""Which case a student is asked next."""

import math
import random
from collections import Counter

from cbir_site.models import User
from retrieval.search.casesets import CaseSet, Kind
from teaching.models.attempts import Attempt
from teaching.models.practice import Review
from teaching.practice import scheduling
from teaching.practice.pool import Pool, kinds_by_label

#: A review waits for this many questions sooner than show the same picture again.
_REST = 20


def next_case(student: User, pool: Pool) -> int | None:
    """Return a case's id: one for a review that is due, else one that is new to the student."""
    if not pool.cases:
        return None
    asked = Attempt.objects.filter(student=student, question__case__isnull=False)
    history = list(asked.order_by("pk").values_list("question__case", flat=True))
    reviews = scheduling.due(student, pool)
    kinds = kinds_by_label(pool.cases, (review.label for review in reviews))
    random.shuffle(reviews)  # or the list of what is due would give the answer
    for review in reviews:
        if same := pool.cases.of_kinds(kinds.get(review.label, ())):
            case_id = _for_review(review, same, history)
            if case_id not in history[-_REST:]:
                return case_id
    return _any_diagnosis(_freshest(pool.cases, history))


def _for_review(review: Review, same: CaseSet, history: list[int]) -> int:
    if (last := review.case_id) is None:
        return _freshest(same, history).pick()
    others = _freshest(same.without_patient_of(last) or same.without([last]) or same, history)
    nearest = others.nearest(last, top=1) if review.missed else []
    return nearest[0].case_id if nearest else others.pick()


def _freshest(among: CaseSet, history: list[int]) -> CaseSet:
    """Keep the unseen cases or, once all are seen, the half that was seen longest ago."""
    if unseen := among.without(history):
        return unseen
    wanted = set(among.ids())
    latest_first = [pk for pk in dict.fromkeys(reversed(history)) if pk in wanted]
    return among.only(latest_first[len(latest_first) // 2 :])


def _any_diagnosis(among: CaseSet) -> int:
    """Weigh a diagnosis by the root of its count, so that common ones do not crowd out rare."""
    kinds, counts = among.kinds(), Counter[int | Kind]()
    for kind, count in kinds.items():
        counts[kind.diagnosis_id or kind] += count
    weights = [
        count / math.sqrt(counts[kind.diagnosis_id or kind]) for kind, count in kinds.items()
    ]
    return among.of_kinds(random.choices(list(kinds), weights)).pick()
