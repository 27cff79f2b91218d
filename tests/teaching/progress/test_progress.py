from datetime import date, timedelta

import pytest
from django.urls import reverse

from cbir_site.models import Role
from retrieval.vocabulary import editing as terms
from teaching.assignments import setting
from teaching.classes import enrolment
from teaching.models.practice import Review
from teaching.progress import hardest, plots, tallies
from teaching.progress.tallies import Score
from tests.support.archive import index_all, make_case, make_user
from tests.support.classes import in_hours, make_assignment, make_class, page_of, sit, url
from tests.support.study import SQUARE, answer, correct, count_queries, question_for


@pytest.fixture
def cases(db):
    made = [make_case("head", lesion, outlines=SQUARE) for lesion in ("smooth", "spiculated")]
    index_all()
    return made


def practise(student, case, diagnosis, **fields):
    return answer(question_for(case), student, diagnosis=diagnosis, **fields)


def total(classroom):
    """Return the class's running total, having checked every count against its attempts."""
    kept = {
        (row.facet, row.key, row.answer): Score(row.answers, row.right)
        for row in classroom.tallies.exclude(answers=0, right=0)
    }
    assert kept == tallies.count(tallies.attempts_in(classroom))
    return plots.total(tallies.of_class(classroom))


def test_a_classs_counts_follow_every_change(client, teacher, student, cases):
    practise(student, cases[0], "meningioma")
    classroom = make_class(teacher, student)
    assert total(classroom) == Score(1, 1)
    practise(student, cases[1], "meningioma").save()
    assert total(classroom) == Score(2, 1)
    assignment = make_assignment(classroom, cases)
    sit(client, student, assignment, 1, diagnosis="meningioma")
    assert total(classroom) == Score(3, 2)
    sit(client, student, assignment, 1, diagnosis="glioblastoma")
    assert total(classroom) == Score(3, 1)
    correct(cases[0], diagnosis="glioblastoma")
    setting.regrade(assignment.items.first())
    assert total(classroom) == Score(3, 2)
    setting.void(assignment.items.first())
    assert total(classroom) == Score(2, 1)
    setting.void(assignment.items.first(), voided=False)
    enrolment.remove(student.memberships.get())
    assert total(classroom) == Score(0, 0)
    enrolment.join(classroom, student)
    assert total(classroom) == Score(3, 2)
    setting.delete(assignment)
    assert total(classroom) == Score(2, 1)


def test_other_classes_and_students_stay_out(client, teacher, student, cases):
    elsewhere = make_class(make_user("colleague", Role.STAFF), student)
    sit(client, student, make_assignment(elsewhere, cases), 1)
    practise(make_user("outsider"), cases[0], "meningioma")
    assert total(make_class(teacher, student)) == Score(0, 0)
    assert tallies.of_student(student) == {}


def test_a_student_sees_each_plot(client, student, cases):
    practise(student, cases[0], "meningioma", confidence="95")
    for _ in range(3):
        practise(student, cases[0], "glioblastoma", confidence="95")
    for label, hours in [("meningioma", -1), ("glioblastoma", 30)]:
        Review.objects.create(student=student, label=label, due=in_hours(hours))
    client.force_login(student)
    shown = client.get(reverse("progress:home")).context
    assert shown["total"] == Score(4, 1)
    assert "1 of 4" in shown["by_diagnosis"]
    assert "1 of 4" in shown["calibration"]
    assert "Certain" in shown["calibration"]
    assert "Glioblastoma" in shown["confusions"]
    assert (shown["due"].now, shown["due"].labels) == (1, [("meningioma", 1)])


def test_a_merged_diagnosis_is_counted_under_its_new_name(client, teacher, curator, student, cases):
    classroom = make_class(teacher, student)
    for case in cases:
        practise(student, case, "meningioma")
    Review.objects.create(student=student, label="meningioma", due=in_hours(-1))
    terms.merge(cases[0].diagnosis, cases[1].diagnosis, by=curator)
    for user, path in [
        (student, reverse("progress:home")),
        (teacher, reverse("progress:class", args=[classroom.token])),
        (teacher, reverse("progress:clicks", args=[classroom.token, cases[0].token])),
    ]:
        page = page_of(client, user, path).lower()
        assert "meningioma" not in page
        assert "1 of 2" in page or path.count("/") == 4


def test_withdrawn_cases_are_neither_due_nor_in_the_way(
    client, teacher, student, cases, monkeypatch
):
    monkeypatch.setattr(hardest, "_AT_A_TIME", 1)
    classroom = make_class(teacher, student)
    for case in [cases[0], cases[0], cases[1]]:
        practise(student, case, "", typed="normal")
    Review.objects.create(student=student, label="meningioma", due=in_hours(-1))
    correct(cases[0], state="withdrawn")
    client.force_login(student)
    assert client.get(reverse("progress:home")).context["due"].now == 0
    assert hardest.cases(classroom) == [(cases[1], Score(1, 0))]


def test_a_long_history_is_plotted_in_runs_of_days():
    first = date(2020, 1, 1)
    counts = {("day", str(first + timedelta(days=n)), ""): Score(2, n // 15 + 1) for n in range(30)}
    chart = plots.over_time(counts)
    assert "The 2 days up to" in chart
    assert "30 Jan" in chart
    assert "29 Jan" not in chart


def test_the_hardest_case_shows_each_students_latest_click(client, teacher, student, cases):
    classmate = make_user("classmate")
    classroom = make_class(teacher, student, classmate)
    practise(student, cases[0], "meningioma")
    practise(student, cases[1], "meningioma", at=(0.9, 0.9))
    practise(student, cases[1], "glioblastoma", at=(0.5, 0.5))
    practise(classmate, cases[1], "meningioma", at=(0.1, 0.2))
    practise(make_user("outsider"), cases[1], "meningioma", at=(0.3, 0.3))
    assert hardest.cases(classroom) == [(cases[1], Score(3, 1))]
    client.force_login(teacher)
    page = client.get(reverse("progress:clicks", args=[classroom.token, cases[1].token]))
    points = page.context["responses"].points
    assert sorted((p["x"], p["kind"]) for p in points) == [(0.1, "miss"), (0.5, "hit")]


def test_no_page_makes_more_queries_as_the_class_grows(client, teacher, student, cases):
    classroom = make_class(teacher, student)
    assignment = make_assignment(classroom, cases)
    sit(client, student, assignment, 1)
    by_class = ["classes:class", "classes:students", "progress:class", "assignments:gradebook"]
    pages = {
        student: [
            "/classes/",
            "/progress/",
            url("assignment", assignment),
            url("question", assignment, 1),
        ],
        teacher: [
            "/classes/",
            *(reverse(name, args=[classroom.token]) for name in by_class),
            reverse("progress:clicks", args=[classroom.token, cases[0].token]),
            url("manage", assignment),
            url("item", assignment, 1),
        ],
    }

    def queries():
        counts = []
        for user, paths in pages.items():
            page_of(client, user, paths[0])
            counts += [count_queries(client, path) for path in paths]
        return counts

    practise(student, cases[0], "glioblastoma")
    before = queries()
    for number in range(3):
        enrolment.join(classroom, other := make_user(f"other{number}"))
        practise(other, make_case(), "glioblastoma")
        sit(client, other, assignment, 1, at=(0.5, 0.5))
        make_assignment(classroom, cases)
    assert queries() == before
