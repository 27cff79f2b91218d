from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from teaching.practice import scheduling, services
from teaching.practice.pool import Pool
from teaching.questions import building
from tests.support.archive import make_case
from tests.support.study import answer, question_for

RIGHT = {"diagnosis": "meningioma", "confidence": "75"}


@pytest.fixture
def case(db):
    return make_case(outlines=[])


def practise(question, student, **given):
    question.save()
    scheduling.schedule(answer(question, student, **given), question.case)
    return student.reviews.first()


def test_right_answers_move_only_a_review_that_is_due(case, student):
    first, *later = (practise(question_for(case), student, **RIGHT) for _ in range(10))
    assert {(each.due, each.card["stability"]) for each in later} == {
        (first.due, first.card["stability"])
    }
    assert first.due < timezone.now() + timedelta(days=5)
    student.reviews.update(due=timezone.now())
    assert practise(question_for(case), student, **RIGHT).card != first.card


def test_an_early_miss_counts_once(case, student):
    known = practise(question_for(case), student, **RIGHT)
    missed, again = (practise(question_for(case), student) for _ in range(2))
    assert missed.missed and missed.due < timezone.now() + timedelta(minutes=5)
    assert again.card["stability"] == missed.card["stability"] < known.card["stability"]


def test_only_the_diagnosis_clears_a_miss(case, student):
    make_case("head", "spiculated", diagnosis=None)  # so that practice would ask only the nature
    practise(question_for(case), student)
    student.reviews.update(due=timezone.now())
    nature_only = building.build(case, user=student)
    assert nature_only.parts == ["pathology"]
    assert practise(nature_only, student, nature="benign tumour").missed

    review = services.ask(student, Pool.of(student, topic="meningioma")).question
    assert review.parts == ["diagnosis"]
    assert not practise(review, student, **RIGHT).missed


@pytest.mark.parametrize(
    ("answers", "days", "moves"), [(10, 191, True), (10, -9, False), (1, 3, False)]
)
def test_a_card_that_was_pushed_too_far_is_brought_back(case, student, answers, days, moves):
    for _ in range(answers):
        practise(question_for(case), student, **RIGHT)
    student.reviews.update(due=F("due") + timedelta(days=days), needs_replay=True)
    before = student.reviews.get().due
    scheduling.due(student, Pool.of(student))
    review = student.reviews.get()
    assert not review.needs_replay
    assert review.due < timezone.now() + timedelta(days=5) if moves else review.due == before
