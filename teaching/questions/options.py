"""The diagnoses offered with a question, and what choosing each would earn."""

import random

import numpy as np
from django.db.models import Exists, OuterRef

from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import PATHOLOGY_CODES
from retrieval.models import Case, Diagnosis, Nature, Pathology
from retrieval.models.names import fold
from teaching.models.attempts import Outcome, Question
from teaching.questions.marking import judge_miss

OPTIONS = 4
NORMAL, ABNORMAL = "normal", "abnormal"


def means_normal(name: str) -> bool:
    """True of "normal" and "normal chest", but not of "normal pressure hydrocephalus"."""
    words = fold(name).split()
    return words[:1] == [NORMAL] and len(words) <= 2


def choose(catalogue: Catalogue, truth: str, confusing: list[str], of_type: set[int]) -> list[str]:
    """Return the truth and its rivals in alphabetical order, which gives nothing away.

    Rivals come from the neighbours' diagnoses, then from the type's, then from the vocabulary.
    There are fewer options sooner than one from another part of the body.
    """
    terms = catalogue.vocabulary.diagnoses
    true_term = catalogue.vocabulary.diagnosis_named.get(fold(truth))
    spare = random.sample(list(terms.values()), len(terms))
    same_type = [term for term in spare if term.pk in of_type]
    families = {term.parent_id for term in same_type} - {None}
    without_cases = Diagnosis.objects.filter(~Exists(Case.objects.filter(diagnosis=OuterRef("pk"))))
    unused = set(without_cases.filter(children=None).values_list("pk", flat=True))
    kin = [term for term in spare if term.pk in unused and term.parent_id in families]
    loose = [term for term in spare if term.pk in unused and not term.parent_id]
    chosen = [truth]
    for name in map(str, [*confusing, *same_type, *kin, NORMAL, *loose]):
        if len(chosen) == OPTIONS:
            break
        repeats = name in chosen or (means_normal(name) and any(map(means_normal, chosen)))
        # A kind of the truth might be true as well.
        if not repeats and true_term not in ancestors(catalogue, name):
            chosen.append(name)
    return sorted(chosen if len(chosen) > 1 else [truth, ABNORMAL], key=fold)


def outcomes(catalogue: Catalogue, question: Question) -> dict[str, str]:
    return {
        name: judge(catalogue, name, question.diagnosis, question.nature).value
        for name in question.options
    }


def present_name(catalogue: Catalogue, name: str) -> str:
    """Return what a diagnosis is called now, after any renaming or merging."""
    return str(catalogue.vocabulary.diagnosis_named.get(fold(name), name))


def is_same(catalogue: Catalogue, one: str, other: str) -> bool:
    if means_normal(one) and means_normal(other):
        return True
    return fold(present_name(catalogue, one)) == fold(present_name(catalogue, other))


def judge(catalogue: Catalogue, answer: str, truth: str, true_nature: str) -> Outcome:
    """Judge one diagnosis against another, both given by any of their names."""
    if is_same(catalogue, answer, truth):
        return Outcome.RIGHT
    named = catalogue.vocabulary.diagnosis_named
    term = named.get(fold(answer))
    nature = Nature.NO_TUMOUR if means_normal(answer) else _usual_nature(catalogue, term)
    return judge_miss(term, named.get(fold(truth)), nature, true_nature)


def _usual_nature(catalogue: Catalogue, term: Diagnosis | None) -> str:
    """Return "benign tumour" or "no tumour" if the archive's cases of a term agree on it."""
    if term is None:
        return ""
    cases = catalogue.cases
    held = cases.alive & (cases.diagnosis == term.pk)
    if np.any(cases.pathology[held] == PATHOLOGY_CODES[Pathology.MALIGNANT]):
        return ""
    if np.any(cases.pathology[held] == PATHOLOGY_CODES[Pathology.BENIGN]):
        return Nature.BENIGN
    return Nature.NO_TUMOUR if held.any() and not cases.tumour[held].any() else ""


def ancestors(catalogue: Catalogue, name: str) -> list[Diagnosis]:
    term = catalogue.vocabulary.diagnosis_named.get(fold(name))
    found: list[Diagnosis] = []
    while term and (term := catalogue.vocabulary.diagnoses.get(term.parent_id or 0)):
        if term in found:
            break
        found.append(term)
    return found
