from dataclasses import replace

import pytest

from retrieval.archive import erasure
from retrieval.engine.errors import Refusal
from teaching.models.attempts import ERASED
from teaching.questions import answers, reveal
from teaching.questions.forms import AnswerForm
from tests.support.archive import index_all, make_case
from tests.support.study import SQUARE, answer, answer_data, correct, make_family, question_for

MALIGNANT, BENIGN = "malignant tumour", "benign tumour"
PERFECT = {"at": (0.5, 0.5), "diagnosis": "ductal"}


@pytest.fixture
def question(db):
    make_family("carcinoma", "ductal", "lobular")
    case = make_case("breast", "spiculated", diagnosis="ductal", outlines=SQUARE, age=61)
    make_case("breast", "spiculated", diagnosis="lobular")
    make_case("breast", "spiculated", diagnosis="carcinoma")
    make_case("breast", "smooth", diagnosis="fibroadenoma")
    index_all()
    return question_for(case)


@pytest.mark.parametrize(
    ("change", "outcome", "score"),
    [
        ({}, "right", 1),
        ({"at": (0.61, 0.5)}, "right", 1),
        ({"at": (0.7, 0.5)}, "right", 2 / 3),
        ({"lesion": "none"}, "right", 2 / 3),
        ({"diagnosis": "lobular"}, "near", 2 / 3),
        ({"typed": "carcinoma"}, "near", 2 / 3),
        ({"diagnosis": "don't know"}, "wrong", 1 / 3),
        ({"diagnosis": "fibroadenoma"}, "dangerous", 0),
        ({"typed": "normal"}, "dangerous", 0),
        ({"diagnosis": "", "typed": "Ductal "}, "right", 1),
    ],
)
def test_marks(question, student, change, outcome, score):
    attempt = answer(question, student, **PERFECT | change)
    assert (attempt.outcome, attempt.score) == (outcome, score)
    assert (attempt.answer == attempt.truth) == (outcome == "right")


def test_malignant_for_benign_costs_less_than_the_reverse(student):
    question = question_for(make_case(diagnosis=None, outlines=[]))
    assert answer(question, student, nature=MALIGNANT).score == 0.5


@pytest.mark.parametrize("nature", [BENIGN, "no tumour"])
def test_a_malignancy_called_harmless_loses_the_marks_for_finding_it(student, nature):
    question = question_for(make_case("breast", "spiculated", diagnosis=None, outlines=SQUARE))
    attempt = answer(question, student, at=(0.5, 0.5), nature=nature)
    assert (attempt.outcome, attempt.score) == ("dangerous", 0)


def test_the_first_answer_stands(question, student):
    answer(question, student, **PERFECT)
    answer(question, student, diagnosis="lobular")
    assert [attempt.answer for attempt in student.attempts.all()] == ["ductal"]


@pytest.mark.parametrize(
    "click", ["", "[", "[1]", '{"x": NaN, "y": 0, "image": 1}', '{"x": 2, "y": 0}', "[" * 999]
)
def test_a_bad_mark_is_explained(question, student, click):
    form = AnswerForm(
        question, answer_data(question, lesion="marked", click=click), student=student
    )
    assert list(form.errors) == ["lesion"]


def test_a_correction_rescores_nothing_until_a_regrade(question, student):
    attempt = answer(question, student, **PERFECT | {"diagnosis": "lobular"})
    correct(question.case, diagnosis="lobular")
    attempt.refresh_from_db()
    assert (attempt.truth, attempt.score) == ("ductal", 2 / 3)
    assert reveal.of(attempt.question, attempt, user=student).corrected

    assert answers.regrade(question) == 1
    attempt.refresh_from_db()
    assert (attempt.truth, attempt.score, attempt.score_before_regrade) == ("lobular", 1, 2 / 3)
    assert not reveal.of(question, attempt, user=student).corrected


@pytest.mark.parametrize("change", [{"diagnosis": "lymphoma"}, {"outlines": []}])
def test_a_question_that_can_no_longer_be_got_right_is_not_regraded(question, change):
    if "outlines" in change:
        question.case.images.update(annotations=[])
    else:
        correct(question.case, **change)
    with pytest.raises(Refusal, match="Void"):
        answers.regrade(question)


def test_erasure_keeps_the_mark_and_forgets_the_patient(question, student):
    answer(question, student, **PERFECT | {"at": (0.1, 0.1)})
    before = reveal.of(question, student.attempts.get(), user=student).lines
    assert question.history and question.patient

    erasure.erase([question.case], by=None)

    attempt = student.attempts.get()
    shown = reveal.of(attempt.question, attempt, user=student)
    nameless = replace(before[1], answer=ERASED, truth=ERASED)  # no other case has the term
    assert (attempt.score, shown.lines, shown.images) == (2 / 3, [before[0], nameless], [])
    assert attempt.question.history == attempt.question.patient == ""
    assert not any(attempt.question.outlines.values())


def test_a_name_taken_out_of_a_history_leaves_its_questions_too(question):
    correct(question.case, history="A lump.")
    question.refresh_from_db()
    assert question.history == "A lump."
