import csv
import io
import uuid
from datetime import UTC, datetime

import pytest
from django.urls import reverse

from cbir_site.models import Role
from retrieval.archive import vocabulary
from retrieval.archive.erasure import erase
from retrieval.models import Diagnosis, State
from retrieval.vocabulary import editing as terms
from teaching.assignments import setting
from teaching.classes import enrolment
from teaching.models.assignments import Assignment
from teaching.models.attempts import Attempt
from teaching.playlists import editing
from tests.support.archive import make_case, make_user
from tests.support.classes import in_hours, make_assignment, make_class, page_of, sit, url
from tests.support.study import correct

YEAR = datetime.now().year + 1


@pytest.fixture
def post(client, teacher, asked):
    only_a_type = make_case(diagnosis=None, tumour=None, pathology="")
    form = {
        "classroom": make_class(teacher).token,
        "playlist": editing.create("Heads", owner=teacher, cases=[only_a_type, *asked]).token,
        "token": uuid.uuid4(),
        "title": "Week 1",
        "opens_at": f"{YEAR}-07-01T09:00",
        "closes_at": f"{YEAR}-07-08T17:00",
    }
    client.force_login(teacher)
    return lambda **changes: client.post(reverse("assignments:create"), form | changes, follow=True)


def test_times_are_in_the_sites_zone_and_a_double_click_sets_one(post, settings, asked):
    settings.TIME_ZONE = "Europe/London"
    post()
    page = post().text
    assignment = Assignment.objects.get()
    assert assignment.closes_at == datetime(YEAR, 7, 8, 16, tzinfo=UTC)
    assert "17:00 BST" in page
    assert "Left out 1 case" in page
    assert [item.question.case for item in assignment.items.all()] == asked


@pytest.mark.parametrize("closes_at", [f"{YEAR}-06-30T09:00", "9999-12-31T23:59", "soon", ""])
def test_impossible_times_are_refused(post, closes_at):
    assert list(post(closes_at=closes_at).context["form"].errors) == ["closes_at"]


def test_it_cannot_be_set_for_a_colleagues_class(post):
    theirs = make_class(make_user("colleague", Role.STAFF))
    assert list(post(classroom=theirs.token).context["form"].errors) == ["classroom"]


def test_a_correction_moves_no_mark_until_regraded(client, teacher, student, assignment, asked):
    sit(client, student, assignment, 1, diagnosis="glioblastoma")
    setting.close(assignment)
    correct(asked[0], diagnosis="glioblastoma")
    assert "0 out of 2" in page_of(client, student, url("results", assignment))
    assert "Case edited since" in page_of(client, teacher, url("manage", assignment))
    assert "1 mark changed" in client.post(url("regrade", assignment, 1), follow=True).text
    page = page_of(client, student, url("assignment", assignment))
    assert "1 out of 2" in page
    assert "regraded question 1" in page


def test_a_voided_question_counts_for_nobody(client, teacher, student, assignment):
    sit(client, student, assignment, 1, diagnosis="meningioma")
    client.force_login(teacher)
    client.post(url("void", assignment, 1))
    assert "not saved" in sit(client, student, assignment, 1).text
    setting.close(assignment)
    page = page_of(client, student, url("assignment", assignment))
    assert "0 out of 1" in page
    assert "voided question 1" in page
    client.force_login(teacher)
    client.post(url("void", assignment, 1), {"restore": ""})
    assert "1 out of 2" in page_of(client, student, url("assignment", assignment))


@pytest.mark.parametrize("fate", ["withdrawn", "erased"])
def test_a_lost_case_breaks_no_page_and_moves_no_mark(
    client, teacher, student, assignment, asked, fate
):
    sit(client, student, assignment, 1, diagnosis="meningioma")
    thumbnail = reverse("viewing:thumbnail", args=[asked[0].images.get().token])
    if fate == "erased":
        erase([asked[0]], by=None)
    else:
        correct(asked[0], state=State.WITHDRAWN)
    assert "Case withdrawn" in page_of(client, student, url("question", assignment, 1))
    assert client.get(thumbnail).status_code == 404
    assert "no longer published" in page_of(client, teacher, url("manage", assignment))
    assert "void" in client.post(url("regrade", assignment, 1), follow=True).text
    page_of(client, teacher, reverse("progress:class", args=[assignment.classroom.token]))
    setting.close(assignment)
    assert "1 out of 2" in page_of(client, student, url("results", assignment))
    assert "its mark stand" in page_of(client, student, url("review", assignment, 1))


def test_only_its_teacher_manages_it(client, student, assignment):
    paths = [url(name, assignment) for name in ("edit", "close", "delete")]
    paths += [url(name, assignment, 1) for name in ("regrade", "void")]
    paths.append(url("script", assignment, student.memberships.get().token))
    for user, status in [(student, 403), (make_user("colleague", Role.STAFF), 404)]:
        client.force_login(user)
        assert {client.post(path).status_code for path in paths} == {status}
        for path in (url("manage", assignment), url("item", assignment, 1)):
            assert client.get(path).status_code == status


def test_marks_go_only_with_their_assignment(client, teacher, student, assignment):
    sit(client, student, assignment, 1)
    client.force_login(teacher)
    client.post(reverse("classes:delete", args=[assignment.classroom.token]))
    assert Attempt.objects.exists()
    client.post(url("delete", assignment))
    assert not Attempt.objects.exists()
    assert not Assignment.objects.exists()


def test_the_gradebook_holds_marks_and_no_formulas(client, teacher, student, assignment, asked):
    classroom = assignment.classroom
    enrolment.join(classroom, make_user("@odd", first_name="Zoë", last_name="=1+1"))
    make_assignment(classroom, asked[:1], title="+SUM(A1)", opens=0)
    sit(client, student, assignment, 2, diagnosis="glioblastoma")
    setting.close(assignment)
    text = page_of(client, teacher, reverse("assignments:gradebook", args=[classroom.token]))
    header, *rows = csv.reader(io.StringIO(text.removeprefix("\ufeff")))
    assert header[3:6] == [
        "Week 1 (out of 2)",
        "'+SUM(A1) (out of 1, not yet closed)",
        "Total (out of 3)",
    ]
    assert rows == [
        ["", "", "student", "1.0", "", "1.0", "33.3"],
        ["'=1+1", "Zoë", "'@odd", "", "", "0", "0.0"],
    ]


def test_a_resit_hides_the_first_sittings_answers(client, student, assignment, asked):
    sit(client, student, assignment, 1, diagnosis="meningioma")
    setting.close(assignment)
    resit = make_assignment(assignment.classroom, asked[:1], title="Resit")
    pages = [url("results", assignment), url("review", assignment, 1)]
    assert not any("meningioma" in page_of(client, student, path).lower() for path in pages)
    setting.close(resit)
    assert all("meningioma" in page_of(client, student, path).lower() for path in pages)


def test_it_cannot_be_postponed_once_begun(client, teacher, student, assignment):
    sit(client, student, assignment, 1)
    client.force_login(teacher)
    later = {"title": "Week 1", "opens_at": in_hours(5), "closes_at": in_hours(9)}
    assert "Students have begun" in client.post(url("edit", assignment), later).text


def test_a_curator_is_told_that_a_case_was_withdrawn(client, curator, asked):
    assignment = make_assignment(make_class(curator), asked)
    correct(asked[0], state="withdrawn")
    page = page_of(client, curator, url("item", assignment, 1))
    assert "has been withdrawn" in page
    assert ">Regrade<" not in page


def test_merging_a_term_is_no_correction(client, teacher, curator, assignment, asked):
    terms.merge(asked[0].diagnosis, vocabulary.term(Diagnosis, "meningeal tumour"), by=curator)
    assert "has been corrected" not in page_of(client, teacher, url("item", assignment, 1))


def test_a_teacher_steps_from_question_to_question(client, teacher, assignment):
    assert 'href="../2/"' in page_of(client, teacher, url("item", assignment, 1))
