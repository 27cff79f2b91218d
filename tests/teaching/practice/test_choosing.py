from datetime import timedelta

import pytest
from django.utils import timezone

from retrieval.demo.phantoms import draw
from retrieval.models import Case
from retrieval.vocabulary import editing as terms
from teaching.practice import choosing, scheduling, services
from teaching.practice.pool import Pool, topics
from tests.support.archive import index_all, make_case
from tests.support.study import answer, make_family, question_for


def review(case, student, *, now_due=False, **given):
    scheduling.schedule(answer(question_for(case), student, **given), case)
    if now_due:
        student.reviews.update(due=timezone.now())
    return student.reviews.get(label=case.title)


def test_a_miss_returns_as_the_most_alike_case_of_another_patient(archive, student):
    picture = draw("head", "smooth", 77, 96).pixels
    missed = make_case(pixels=picture, patient="one")
    make_case(pixels=picture, patient="one")
    make_case(pixels=picture, diagnosis="glioblastoma")
    touched = picture.copy()
    touched[48, 48] += 1
    twin = make_case(pixels=touched)
    index_all()
    review(missed, student, now_due=True)
    assert {choosing.next_case(student, Pool.of(student)) for _ in range(5)} == {twin.pk}


def test_a_diagnosis_with_one_case_waits_its_turn(archive, student, monkeypatch):
    monkeypatch.setattr(choosing, "_REST", 3)
    rare = make_case(diagnosis="rarity")
    review(rare, student, now_due=True)
    asked = [services.ask(student, Pool.of(student)).question.case for _ in range(4)]
    assert asked.index(rare) == 3


def test_the_better_the_answer_the_later_the_review(student):
    def wait(name, *, right, confidence):
        case = make_case(diagnosis=name, pathology="", outlines=[])
        given = {"diagnosis": name} if right else {}
        return review(case, student, confidence=confidence, **given).due - timezone.now()

    missed = wait("a", right=False, confidence=95)
    guessed, sure, certain = (wait(f"b{n}", right=True, confidence=n) for n in (25, 75, 95))
    assert timedelta() < missed < timedelta(hours=1) < guessed < sure < certain


def test_every_case_is_asked_before_any_is_repeated(archive, student):
    make_case(diagnosis=None, tumour=None, pathology="")
    make_case(state="draft")
    asked = [services.ask(student, Pool.of(student)).question.case for _ in range(13)]
    assert set(asked[:12]) == set(archive)
    assert asked[12] in asked[:6]


@pytest.mark.parametrize(
    ("choice", "names"),
    [
        ({"type": "cerebral"}, {"normal brain", "meningioma", "glioblastoma"}),
        ({"topic": "growth"}, {"meningioma", "fibroadenoma"}),
        ({"type": "cerebral", "topic": "malignant"}, {"glioblastoma"}),
    ],
)
def test_a_type_or_topic_narrows_the_cases(archive, student, choice, names):
    make_family("growth", "meningioma", "fibroadenoma")
    make_family("glioma", "glioblastoma")
    pool = Pool.of(student, **choice)
    assert {case.title for case in Case.objects.filter(pk__in=pool.cases.ids())} == names
    assert topics(student) == ["growth"]


def test_a_card_follows_a_renamed_diagnosis(archive, student, curator):
    case = archive[2]
    card = review(case, student)
    case.diagnosis.name = "meningeal tumour"
    terms.save(case.diagnosis, by=curator)
    services.ask(student, Pool.of(student))
    assert student.reviews.get(label="meningeal tumour") == card


def test_merged_diagnoses_keep_the_card_that_is_due_sooner(archive, student, curator):
    merged, kept = archive[2], make_case(diagnosis="meningeal tumour")
    card = review(merged, student)
    student.reviews.update(due=timezone.now())
    student.reviews.create(label=kept.title, due=timezone.now() + timedelta(days=9))
    terms.merge(merged.diagnosis, kept.diagnosis, by=curator)
    assert scheduling.due(student, Pool.of(student)) == [card]
    assert student.reviews.get().label == "meningeal tumour"
