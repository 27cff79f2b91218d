"""Turning a case into a question."""

from itertools import islice

from cbir_site.models import User
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Diagnosis, Nature
from retrieval.search.casesets import CaseSet, Kind
from teaching.models.attempts import Part, Question
from teaching.questions import history, judging, mimics, options
from teaching.questions.wording import Meaning, diagnoses_of

#: An outline also stands for this many slices on each side, where they have none of their own.
_NEARBY_SLICES = 2
_MIMICS = 3


def is_askable(case: Case | Kind) -> bool:
    return case.diagnosis_id is not None or case.tumour is not None


def build(case: Case, *, user: User | None = None, ask_diagnosis: bool = False) -> Question:
    """Return an unsaved question: for a `user` to practise on, or else for an assignment.

    Cases withheld from the user play no part in it.
    """
    if not is_askable(case):
        raise Refusal("This case records only its type, so there is nothing to ask about it.")
    question = Question(case=case, type=case.type.name if case.type else "")
    truths = copy_truth(question, case)
    question.patient = history.patient_in_words(case)
    question.history = history.without_answer(case, truths)

    same_type = CaseSet.open_to(user).of_type(case.type_id)
    # A teacher who sets a tumour means all that it records to be asked.
    rival = _rival(case, same_type) if user or not case.tumour else None
    question.parts = _parts(case, question, rival, ask_diagnosis=ask_diagnosis)
    nearest = dict(
        mimics.unlike(case, same_type).nearest(case.pk, mimics.NEIGHBOURS, distinct=True)
    )
    found = list(islice(mimics.genuine(list(nearest), truths), _MIMICS))
    question.mimics = [nearest[case_id] for case_id, _ in found]
    if Part.DIAGNOSIS in question.parts:
        confusing = [meaning for _, meaning in found if meaning.term]
        offered = options.choose(case, truths, confusing, same_type)
        question.options = [option.wording for option in offered]
        question.outcomes = options.outcomes(question, [*truths, *offered])
    return question


def recorded(case: Case, question: Question) -> set[str]:
    """Return the parts that have an answer. "No lesion" and "no tumour" are answers."""
    answers = {
        Part.LESION: question.outlines or case.labels.is_normal,
        Part.TUMOUR: question.nature,
        Part.PATHOLOGY: question.nature not in ("", Nature.TUMOUR),
        Part.DIAGNOSIS: question.diagnosis,
    }
    return {part for part, answer in answers.items() if answer}


def copy_truth(question: Question, case: Case) -> list[Meaning]:
    """Note the case's answers in the question. Returns what its diagnoses mean."""
    truths = diagnoses_of(case)
    primary, *further = truths if case.diagnosis_id else [Meaning(""), *truths]
    labels = judging.labels_of(case.tumour, case.pathology, primary)
    question.case_version = case.version
    question.diagnosis = primary.wording
    question.further_diagnoses = [each.wording for each in further]
    question.nature = labels.nature
    question.must_not_miss = judging.must_not_miss(labels, primary, further)
    _copy_outlines(question, case)
    return truths


def _copy_outlines(question: Question, case: Case) -> None:
    images = list(case.images.only("case", "token", "series", "frame", "annotations"))
    outlined = [image for image in images if image.outlines]
    question.outlines = {str(image.token): image.outlines for image in outlined}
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


def _rival(case: Case, same_type: CaseSet) -> Case | None:
    """Return a random case of the same type, whose answer is of another nature."""
    kinds = same_type.kinds()
    if case.labels.is_normal:
        normal = set(Diagnosis.objects.filter(is_normal=True).values_list("pk", flat=True))
        others = [kind for kind in kinds if kind.tumour or kind.diagnosis_id not in {None, *normal}]
    elif case.tumour:
        others = [
            kind
            for kind in kinds
            if kind.tumour is False or "" != kind.pathology != case.pathology != ""
        ]
    elif case.diagnosis_id is None:
        others = [kind for kind in kinds if kind.tumour]
    else:
        return None
    rivals = same_type.of_kinds(others)
    cases = Case.objects.select_related("diagnosis")
    return cases.filter(pk=rivals.pick()).first() if rivals else None


def _parts(case: Case, question: Question, rival: Case | None, *, ask_diagnosis: bool) -> list[str]:
    """Ask only what the rival records too, or the form's shape would give the answer away.

    In many archives, for one, the tumours that lack a diagnosis are the benign ones.
    """
    own = recorded(case, question)
    if rival:
        theirs = Question(diagnosis=str(rival.diagnosis or ""), nature=rival.labels.nature)
        _copy_outlines(theirs, rival)
        asked = own & recorded(rival, theirs)
    else:
        asked = own - (set() if question.outlines else {Part.LESION})
        asked -= {Part.PATHOLOGY} if question.nature == Nature.NO_TUMOUR else set()
    # A diagnosis says its own nature, so only one of these three is asked.
    by_exactness = [Part.DIAGNOSIS, Part.PATHOLOGY, Part.TUMOUR]
    shared = [] if ask_diagnosis and question.diagnosis else [p for p in by_exactness if p in asked]
    main = (shared or [part for part in by_exactness if part in own])[0]
    return [part.value for part in (Part.LESION, main) if part == main or part in asked]
