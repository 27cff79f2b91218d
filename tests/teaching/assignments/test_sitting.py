import re

import pytest
from django.urls import reverse

from teaching.assignments import setting
from teaching.classes import enrolment
from teaching.models.attempts import Attempt
from tests.support.archive import make_user
from tests.support.classes import in_hours, make_assignment, page_of, sit, url


def mark(student):
    return student.sittings.get().mark


def extend(client, teacher, assignment, student, hours=2):
    client.force_login(teacher)
    path = url("script", assignment, student.memberships.get().token)
    return client.post(path, {"until": f"{in_hours(hours):%Y-%m-%dT%H:%M}"}, follow=True)


@pytest.fixture
def classmate(assignment):
    user = make_user("classmate")
    enrolment.join(assignment.classroom, user)
    return user


def test_an_attempt_resumes_and_its_answers_can_change(client, student, assignment):
    assert "Question 2" in sit(client, student, assignment, 1, diagnosis="glioblastoma").text
    client.logout()
    assert "1 of 2 answered" in page_of(client, student, reverse("classes:home"))
    form = client.get(url("question", assignment, 1)).context["form"]
    assert form.initial["diagnosis"] == "glioblastoma"
    for _ in range(2):
        sit(client, student, assignment, 1, diagnosis="meningioma")
    assert (Attempt.objects.count(), mark(student)) == (1, 1)


@pytest.mark.parametrize("end", ["handed in", "closed"])
def test_nothing_is_taken_after_the_end(client, student, assignment, end):
    sit(client, student, assignment, 1, diagnosis="glioblastoma")
    if end == "closed":
        setting.close(assignment)
    else:
        client.post(url("hand_in", assignment))
    assert "not saved" in sit(client, student, assignment, 1, diagnosis="meningioma").text
    assert Attempt.objects.get().diagnosis == "glioblastoma"


def test_nothing_is_shown_before_it_opens(client, student, assignment, asked):
    later = make_assignment(assignment.classroom, asked, opens=1, closes=2)
    assert "/images/" not in page_of(client, student, url("question", later, 1))
    sit(client, student, later, 1)
    assert not Attempt.objects.exists()


def test_right_and_wrong_look_the_same_until_it_closes(client, student, classmate, assignment):
    sit(client, student, assignment, 1, diagnosis="meningioma")
    sit(client, classmate, assignment, 1, diagnosis="glioblastoma")
    paths = [
        reverse("classes:home"),
        reverse("progress:home"),
        url("assignment", assignment),
        url("results", assignment),
        url("review", assignment, 1),
    ]

    def seen_by(user):
        client.force_login(user)
        client.post(url("hand_in", assignment))
        return [re.split("</?main", page_of(client, user, path))[1] for path in paths]

    assert seen_by(student) == (before := seen_by(classmate))
    assert "meningioma" not in "".join(before).lower()
    setting.close(assignment)
    assert all(a != b for a, b in zip(seen_by(student), seen_by(classmate), strict=True))


def test_a_question_names_its_answer_only_among_sorted_options(client, student, assignment, asked):
    page = page_of(client, student, url("question", assignment, 1))
    assert page.count("meningioma") == page.count("glioblastoma") > 0
    assert page.index("glioblastoma") < page.index("meningioma")
    for secret in (asked[0].findings, str(asked[0].token), asked[0].reference):
        assert secret not in page


def test_outsiders_cannot_sit_it(client, assignment):
    assert sit(client, make_user("outsider"), assignment, 1).status_code == 404


def test_an_extension_holds_back_everyones_answers(client, teacher, student, classmate, assignment):
    extend(client, teacher, assignment, student)
    setting.close(assignment)
    assert "not saved" in sit(client, classmate, assignment, 1).text
    assert "closed for everyone" in page_of(client, classmate, url("results", assignment))
    sit(client, student, assignment, 1, diagnosis="meningioma")
    client.post(url("hand_in", assignment))
    assert mark(student) == 1
    assert "Your score: 0 out of 2" in page_of(client, classmate, url("results", assignment))


def test_a_removed_students_extension_holds_nobody_back(student, assignment):
    setting.extend(assignment, student, in_hours(5))
    setting.close(assignment)
    enrolment.remove(student.memberships.get())
    assignment.refresh_from_db()
    assert assignment.is_released


def test_no_second_go_after_seeing_the_answers(client, teacher, student, classmate, assignment):
    setting.close(assignment)
    page_of(client, student, url("review", assignment, 1))
    assert "has seen the answers" in extend(client, teacher, assignment, student).text
    assignment.closes_at = in_hours(1)
    setting.update(assignment)
    for user in (student, classmate):
        sit(client, user, assignment, 1)
    assert Attempt.objects.get().student == classmate

    assert "you saw the answers" in page_of(client, student, reverse("classes:home"))
    own_page = url("assignment", assignment)
    assert "because you have seen the answers" in page_of(client, student, own_page)
    assert "seen the answers" not in page_of(client, classmate, own_page)
    assert "1 student saw the answers" in page_of(client, teacher, url("manage", assignment))
    assert "1 student has seen the answers" in page_of(client, teacher, url("edit", assignment))


def test_half_an_answer_is_kept_and_shown_as_unfinished(client, student, assignment):
    client.force_login(student)
    assert client.post(url("autosave", assignment, 1), {"diagnosis": "meningioma"}).text == "Saved."
    assert mark(student) == 1
    form = client.get(url("question", assignment, 1)).context["form"]
    assert (form["diagnosis"].value(), form["confidence"].value()) == ("meningioma", None)
    assert "Unfinished" in client.get(url("assignment", assignment)).text

    setting.close(assignment)
    late = client.post(url("autosave", assignment, 1), {"diagnosis": "glioblastoma"})
    assert (late.status_code, mark(student)) == (409, 1)
    assert "Right: 2 of 2 marks" in client.get(url("review", assignment, 1)).text
    assert client.get(reverse("progress:home")).status_code == 200


@pytest.mark.parametrize("typed", ["meningeoma", "meningioma near the falx"])
def test_unknown_words_are_saved_and_pointed_out_whether_right_or_wrong(
    client, student, assignment, typed
):
    page = sit(client, student, assignment, 1, typed=typed)
    assert "Question 1" in page.text and "Keep my words" in page.text
    assert Attempt.objects.get().diagnosis == typed
    assert "Check your words" in client.get(url("assignment", assignment)).text

    sit(client, student, assignment, 1, typed=typed, queried=typed, meant="meningioma")
    assert mark(student) == 1
    assert "Check your words" not in client.get(url("assignment", assignment)).text


def test_an_extension_must_add_time(client, teacher, student, assignment):
    assert "must end in the future" in extend(client, teacher, assignment, student, 0.5).text
