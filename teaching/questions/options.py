"""The diagnoses offered with a question, and what choosing each would earn."""

import random
from collections.abc import Iterator, Sequence

from django.db.models import Exists, OuterRef

from retrieval.models import Case, Diagnosis
from retrieval.models.names import fold
from retrieval.search.casesets import CaseSet
from teaching.models.attempts import Question
from teaching.questions import wording
from teaching.questions.judging import Judge
from teaching.questions.wording import Meaning

OPTIONS = 4
#: The other option for a normal case, where nothing is known that it could be mistaken for.
ABNORMAL = "abnormal"
_MOST_TRIED = 12  # from each source


def choose(
    case: Case, truths: Sequence[Meaning], mimics: Sequence[Meaning], same_type: CaseSet
) -> list[Meaning]:
    """Return the truth and its rivals in alphabetical order, which gives nothing away.

    `truths` are the case's diagnoses, primary first, and `mimics` those of its neighbours.
    There are fewer options sooner than one that may be true too, or is from elsewhere in the body.
    """
    chosen = [truths[0]]
    for rival in _rivals(case, chosen, mimics, same_type):
        if not any(map(rival.overlaps, [*chosen, *truths[1:]])):
            chosen.append(rival)
        if len(chosen) == OPTIONS:
            break
    if len(chosen) == 1 and truths[0].is_normal:
        chosen.append(Meaning(ABNORMAL))
    return sorted(chosen, key=lambda option: fold(option.wording))


def outcomes(question: Question, known: Sequence[Meaning] = ()) -> dict[str, str]:
    judge = Judge.of(question, known)
    return {name: judge.outcome(name).value for name in question.options}


def _rivals(
    case: Case, chosen: list[Meaning], mimics: Sequence[Meaning], same_type: CaseSet
) -> Iterator[Meaning]:
    """Yield the author's differential, the mimics, the type's other diagnoses, siblings, normal.

    Siblings are those of all that are `chosen` by then: the truth's alone would point at it.
    """
    yield from _meanings([term.pk for term in case.differential][:_MOST_TRIED])
    yield from mimics
    held = list({kind.diagnosis_id for kind in same_type.kinds() if kind.diagnosis_id})
    yield from _meanings(random.sample(held, min(len(held), _MOST_TRIED)))
    yield from map(wording.meaning_of, _siblings(case, chosen))
    yield from map(wording.meaning_of, wording.normal())


def _meanings(ids: list[int]) -> Iterator[Meaning]:
    found = wording.terms().in_bulk(ids)
    return (wording.meaning_of(found[pk]) for pk in ids if pk in found)


def _siblings(case: Case, chosen: Sequence[Meaning]) -> list[Diagnosis]:
    parents = [each.term.parent for each in chosen if each.term and each.term.parent]
    families = [parent for parent in parents if parent.key not in wording.SCATTERED_FAMILIES]
    elsewhere = Case.objects.filter(diagnosis=OuterRef("pk")).exclude(type=case.type)
    siblings = wording.terms().filter(~Exists(elsewhere), parent__in=families, same_as=None)
    return list(siblings.order_by("?")[:_MOST_TRIED])
