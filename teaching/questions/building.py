"""Turning a case into a question."""

import random
import re

import numpy as np

from cbir_site.models import User
from retrieval import index
from retrieval.engine.errors import Refusal
from retrieval.engine.types import Mask
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import PATHOLOGY_CODES, UNKNOWN
from retrieval.models import Case, Nature, Pathology
from teaching.models.attempts import Part, Question
from teaching.questions import neighbours, options

#: An outline also stands for this many slices on each side, where they have none of their own.
_NEARBY_SLICES = 2
_NEIGHBOURS = 8
_MIMICS = 3
_OPPOSITES: dict[str, str] = {
    Nature.BENIGN: Pathology.MALIGNANT,
    Nature.MALIGNANT: Pathology.BENIGN,
}


def is_askable(case: Case) -> bool:
    return case.diagnosis_id is not None or case.tumour is not None


def build(case: Case, *, user: User | None = None) -> Question:
    """Return an unsaved question: for a `user` to practise on, or else for an assignment.

    Cases withheld from the user play no part in it.
    """
    if not is_askable(case):
        raise Refusal("This case records only its type, so there is nothing to ask about it.")
    catalogue = index.current()
    question = Question(
        case=case,
        type=case.type.name if case.type else "",
        patient=patient_in_words(case),
        history=history_without_answer(case),
    )
    copy_truth(question, case)
    same_type = neighbours.open_cases(catalogue, user)
    same_type &= catalogue.cases.type == (case.type_id or UNKNOWN)
    # A teacher who sets a tumour means all that it records to be asked.
    rival = _rival(question, catalogue, same_type) if user or not case.tumour else None
    question.parts = _parts(question, rival)
    confusing = _add_mimics(question, case, catalogue, same_type)
    if Part.DIAGNOSIS in question.parts:
        of_type = set(np.unique(catalogue.cases.diagnosis[same_type]).tolist())
        question.options = options.choose(catalogue, question.diagnosis, confusing, of_type)
        question.outcomes = options.outcomes(catalogue, question)
    return question


def recorded(question: Question) -> set[str]:
    """Return the parts that have an answer. "No lesion" and "no tumour" are answers."""
    answers = {
        Part.LESION: question.outlines or options.means_normal(question.diagnosis),
        Part.TUMOUR: question.nature,
        Part.PATHOLOGY: question.nature not in ("", Nature.TUMOUR),
        Part.DIAGNOSIS: question.diagnosis,
    }
    return {part for part, answer in answers.items() if answer}


def copy_truth(question: Question, case: Case) -> None:
    images = list(case.images.only("case", "token", "series", "frame", "annotations"))
    outlined = [image for image in images if image.outlines]
    question.case_version = case.version
    question.nature = Nature.of(case.tumour, case.pathology)
    question.outlines = {str(image.token): image.outlines for image in outlined}
    question.diagnosis = case.diagnosis.name if case.diagnosis else ""
    if case.tumour is False and not (case.diagnosis or case.findings or outlined):
        question.diagnosis = options.NORMAL
    at = {
        (image.series_id, image.frame): str(image.token) for image in images if not image.outlines
    }
    question.nearby = {
        at[place]: str(image.token)
        for step in range(_NEARBY_SLICES, 0, -1)  # the nearest is written last
        for image in outlined
        for place in [(image.series_id, image.frame - step), (image.series_id, image.frame + step)]
        if place in at
    }


def patient_in_words(case: Case) -> str:
    age = f"aged {case.age_label}" if case.age_label else ""
    return ", ".join(filter(None, [case.get_sex_display().lower(), age]))


def history_without_answer(case: Case, *, also: str = "") -> str:
    """Return the history, blanking out the diagnosis and `also` an earlier one."""
    names = [also, case.diagnosis.name, *case.diagnosis.synonyms] if case.diagnosis else [also]
    names = [name for name in names if name and not options.means_normal(name)]
    if not names:
        return case.history
    names.sort(key=len, reverse=True)
    pattern = rf"(?<!\w)({'|'.join(map(re.escape, names))})s?(?!\w)"
    return re.sub(pattern, "[…]", case.history, flags=re.IGNORECASE)


def _rival(question: Question, catalogue: Catalogue, same_type: Mask) -> Question | None:
    """Return the truth of a random case of the same type but of another nature."""
    tumour, pathology = catalogue.cases.tumour, catalogue.cases.pathology
    if question.nature == Nature.NO_TUMOUR or options.means_normal(question.diagnosis):
        others = tumour == 1
    elif question.nature:
        others = tumour == 0
        if question.nature in _OPPOSITES:
            others |= pathology == PATHOLOGY_CODES[_OPPOSITES[question.nature]]
    else:
        return None
    ids = catalogue.cases.id[same_type & others]
    cases = Case.objects.select_related("diagnosis")
    if not len(ids) or not (case := cases.filter(pk=int(random.choice(ids))).first()):
        return None
    rival = Question()
    copy_truth(rival, case)
    return rival


def _parts(question: Question, rival: Question | None) -> list[str]:
    """Ask only what the rival records too, or the form's shape would give the answer away.

    In many archives, for one, the tumours that lack a diagnosis are the benign ones.
    """
    asked = recorded(question)
    if rival:
        asked &= recorded(rival) | (set() if question.nature else {Part.DIAGNOSIS})
    else:
        asked -= set() if question.outlines else {Part.LESION}
        asked -= {Part.PATHOLOGY} if question.nature == Nature.NO_TUMOUR else set()
    if asked & {Part.PATHOLOGY, Part.DIAGNOSIS}:
        asked.discard(Part.TUMOUR)
    return [part for part in Part.values if part in asked]


def _add_mimics(question: Question, case: Case, catalogue: Catalogue, among: Mask) -> list[str]:
    """Note the nearest cases with other answers, and return their diagnoses, nearest first."""
    row = neighbours.row_of(catalogue, case.pk)
    if row is None:
        return []
    labels = neighbours.labels(catalogue)
    rivals = among & neighbours.differing(catalogue, row)
    found = neighbours.nearest(catalogue, row, rivals, labels, _NEIGHBOURS)
    question.mimics = catalogue.images.id[found[:_MIMICS]].tolist()
    terms = catalogue.vocabulary.diagnoses
    return [terms[label].name for label in labels[catalogue.images.case[found]] if label in terms]
