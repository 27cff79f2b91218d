import pytest

from teaching.assignments import setting
from teaching.progress import plots, tallies
from tests.support.classes import page_of, sit, url
from tests.support.study import correct

OWN_WORDS = {"typed": "dural lump", "queried": "dural lump"}


@pytest.fixture
def overrule(client, teacher, student, assignment):
    sit(client, student, assignment, 1, **OWN_WORDS)
    path = url("answer", assignment, student.memberships.get().token, 1)
    assert path in page_of(client, teacher, url("item", assignment, 1))

    def post(marks, reason=""):
        client.force_login(teacher)
        return client.post(path, {"overrule-marks": marks, "overrule-reason": reason})

    return post


def test_it_counts_outlasts_a_regrade_and_is_shown(client, student, assignment, asked, overrule):
    overrule("2", "Close enough.")
    assert "Close enough" not in page_of(client, student, url("assignment", assignment))
    setting.close(assignment)
    correct(asked[0], diagnosis="glioblastoma")
    assert setting.regrade(assignment.items.first()) == 0

    assert student.sittings.get().mark == 1
    assert plots.total(tallies.of_class(assignment.classroom)) == tallies.Score(1, 1)
    assert "chose your marks" in page_of(client, student, url("assignment", assignment))
    page = page_of(client, student, url("review", assignment, 1))
    for words in ("Right: 2 of 2 marks", "The rule gives 0 of 2 marks", "Close enough."):
        assert words in page

    overrule("", "Close enough.")
    assert student.sittings.get().mark == 0
    assert plots.total(tallies.of_class(assignment.classroom)) == tallies.Score(1, 0)


def test_it_is_for_that_answer_only(client, student, assignment, overrule):
    overrule("1")
    sit(client, student, assignment, 1, **OWN_WORDS, confidence="95")
    assert student.sittings.get().mark == 0.5
    sit(client, student, assignment, 1, diagnosis="glioblastoma")
    assert student.sittings.get().mark == 0


@pytest.mark.parametrize("marks", ["3", "-1", "nan", "0.3", ""])
def test_impossible_marks_are_refused(student, overrule, marks):
    assert list(overrule(marks, "Why not?").context["overrule_form"].errors) == ["marks"]
    assert not student.attempts.get().is_overruled
