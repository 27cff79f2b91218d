"""Made-up classes of any size, and the timing of their pages."""

import random
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.core.management import call_command
from django.db import connections
from django.db.models import Q
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from benchmarks.timing import Row, side_by_side
from cbir_site.models import Role, User
from retrieval.archive import images as store
from retrieval.demo.archive import demo_load
from retrieval.index import indexing
from retrieval.models import Case, Image
from teaching.assignments import setting
from teaching.classes import enrolment
from teaching.models.assignments import Assignment, Sitting
from teaching.models.attempts import DONT_KNOW, Attempt, Confidence, Question
from teaching.models.classes import Classroom, Membership
from teaching.models.playlists import Playlist
from teaching.models.practice import Review
from teaching.practice import services as practice
from teaching.practice.pool import Pool
from teaching.progress import tallies
from teaching.questions import answers, building
from teaching.questions.forms import AnswerForm
from teaching.submissions import services as submissions

SMALL, LARGE = (10, 100), (200, 500)  # students, and attempts by each
ASSIGNMENTS, QUESTIONS = 4, 12
SUBMISSIONS = 3  # by each student, which fills a page of even the small class's queue
DAYS = 90

_random = random.Random(0)


def compare(folder: Path) -> Iterator[Row]:
    call_command("migrate", verbosity=0)
    demo_load(size=64)
    indexing.finish(lambda done, total: None)
    teacher = User.objects.create_user("teacher")
    teacher.set_role(Role.STAFF)
    classroom = make_class(teacher, list(Case.objects.all()))

    large, small = connections["default"], connections["default"].copy()
    small.settings_dict["NAME"] = folder / "small.sqlite3"
    with closing(sqlite3.connect(small.settings_dict["NAME"])) as copy:
        large.connection.backup(copy)
    schools = []
    for database, size in [(large, LARGE), (small, SMALL)]:
        connections["default"] = database
        enrol(classroom, *size)
        schools.append({name: _visitor(*page) for name, page in _pages(classroom).items()})
    for name in schools[0]:
        visits = [school[name] for school in schools]
        seconds, small_seconds = side_by_side(*visits, repeats=21)
        queries = []
        for visit, database in zip(visits, (large, small), strict=True):
            with CaptureQueriesContext(database) as captured:
                visit()
            queries.append(len(captured))
        peer = f"{SMALL[0]} students, {SMALL[0] * SMALL[1]:,} attempts"
        note = "{} queries, against {}".format(*queries)
        yield Row(name, seconds, peer, small_seconds, target=0.5, note=note)


def make_class(teacher: User, cases: list[Case]) -> Classroom:
    """Make a class with weekly assignments, of which the last is still open."""
    classroom = enrolment.create_class(name="Year 3", teacher=teacher)
    for week in range(1, ASSIGNMENTS + 1):
        closes_at = timezone.now() + timedelta(weeks=week - ASSIGNMENTS, days=3)
        times = {"opens_at": closes_at - timedelta(weeks=1), "closes_at": closes_at}
        assignment = Assignment(classroom=classroom, title=f"Week {week}", **times)
        setting.create(assignment, _random.sample(cases, QUESTIONS))
    return classroom


def enrol(classroom: Classroom, students: int, attempts_each: int) -> None:
    """Add students who have sat every assignment, and practised for the rest of their attempts."""
    cases = _random.sample(list(Case.objects.published()), 150)
    models = [building.build(case) for case in cases]
    images = dict(Case.objects.values_list("pk", "images__token"))
    assigned = list(Question.objects.filter(item__assignment__classroom=classroom))
    # A copy of a case that an assignment asks about would get no results.
    asked = Case.objects.filter(questions__in=assigned)
    unasked = list(Case.objects.exclude(patient__in=asked.values("patient")))
    with tallies.changing(classroom, Q()):
        for number in range(students):
            student = User.objects.create(username=f"student{number:03}")
            Membership.objects.create(classroom=classroom, student=student)
            practised = Question.objects.bulk_create(
                Question(case_id=model.case_id, diagnosis=model.truth, options=model.options)
                for model in _random.choices(models, k=attempts_each - len(assigned))
            )
            Attempt.objects.bulk_create(
                _attempt(student, question, images[question.case_id or 0], is_practice)
                for is_practice, questions in [(False, assigned), (True, practised)]
                for question in questions
            )
            Review.objects.bulk_create(
                Review(student=student, label=label, due=timezone.now() + _days(-3, 20))
                for label in {question.truth for question in practised}
            )
            for assignment in classroom.assignments.all():
                Sitting.objects.create(assignment=assignment, student=student)
            for _ in range(SUBMISSIONS):
                _submit(student, classroom.teacher, _random.choice(unasked))
        for assignment in classroom.assignments.all():
            setting.add_up(assignment, assignment.sittings.all())


def _upload(student: User, case: Case) -> Image:
    return store.add_private(store.frame_of(case.images.earliest("pk")), owner=student)


def _submit(student: User, teacher: User, case: Case) -> None:
    answer = {"tumour": True, "diagnosis": case.title}
    image = _upload(student, case)
    submission = submissions.commit(image, student=student, answer=answer, mark=[], no_lesion=False)
    submissions.share(submission, teacher=teacher)
    submissions.write(submission, author=student, text="What is it?")


def _days(least: float, most: float) -> timedelta:
    return timedelta(days=_random.uniform(least, most))


def _attempt(student: User, question: Question, image: UUID, is_practice: bool) -> Attempt:
    when = timezone.now() - _days(0, DAYS)
    knows = _random.random() < 0.5
    answer = question.truth if knows else _random.choice(question.options or [question.truth])
    return Attempt(
        student_id=student.pk,
        question_id=question.pk,
        is_practice=is_practice,
        answered_at=when,
        day=when.date(),
        truth=question.truth,
        answer=answer,
        outcome="right" if answer == question.truth else "wrong",
        score=answer == question.truth,
        confidence=_random.choice(Confidence.values),
        click_x=_random.uniform(0.3, 0.7),
        click_y=_random.uniform(0.3, 0.7),
        click_image=image,
        lesion_found=knows,
    )


def _pages(classroom: Classroom) -> dict[str, tuple[User, str]]:
    teacher, member = classroom.teacher, classroom.memberships.earliest("pk")
    closed, *_, still_open = classroom.assignments.order_by("closes_at").values_list("token")
    case = Case.objects.filter(questions__item__assignment__token=closed[0]).earliest("pk")
    ours, student = [classroom.token], member.student
    submitted = student.submissions.earliest("pk").image.token
    asked, answered = (practice.ask(student, Pool.of(student)).question for _ in range(2))
    unsure = dict.fromkeys(["lesion", "nature", "diagnosis"], DONT_KNOW) | {"confidence": 25}
    if (form := AnswerForm(answered, unsure, student=student)).is_valid():
        answers.record(form, student=student, is_practice=True)
    playlist = Playlist.objects.earliest("pk").token
    theirs: list[tuple[str, str, list[object]]] = [
        ("classes", "classes:home", []),
        ("own cases", "submissions:home", []),
        ("commitment", "submissions:commit", [_upload(student, case).token]),
        ("submission", "submissions:detail", [submitted]),
        ("comparison", "submissions:compare", [submitted]),
        ("practice", "practice:home", []),
        ("practice question", "practice:attempt", [asked.token]),
        ("practice reveal", "practice:attempt", [answered.token]),
        ("choosing the next question", "practice:skip", []),
        ("progress", "progress:home", []),
        ("assignment", "assignments:assignment", [*still_open]),
        ("question", "assignments:question", [*still_open, 1]),
        ("marks", "assignments:results", [*closed]),
        ("an answer", "assignments:review", [*closed, 1]),
    ]
    taught: list[tuple[str, str, list[object]]] = [
        ("classes", "classes:home", []),
        ("queue", "submissions:queue", []),
        ("shared submission", "submissions:detail", [submitted]),
        ("playlist", "playlists:playlist", [playlist]),
        ("presentation", "playlists:present", [playlist]),
        ("class", "classes:class", [*ours]),
        ("students", "classes:students", [*ours]),
        ("class's progress", "progress:class", [*ours]),
        ("clicks on a case", "progress:clicks", [*ours, case.token]),
        ("assignment", "assignments:manage", [*closed]),
        ("question", "assignments:item", [*closed, 1]),
        ("one student's answers", "assignments:script", [*closed, member.token]),
        ("gradebook", "assignments:gradebook", [*ours]),
    ]
    return {
        f"{who}: {title}": (user, reverse(view, args=arguments))
        for who, user, pages in [("Student", student, theirs), ("Teacher", teacher, taught)]
        for title, view, arguments in pages
    }


def _visitor(user: User, path: str) -> Callable[[], None]:
    """Return a function that loads a page from the database now in use."""
    database, client = connections["default"], Client(SERVER_NAME="localhost")
    client.force_login(user)
    send = client.post if path == reverse("practice:skip") else client.get

    def visit() -> None:
        connections["default"] = database
        if (status := send(path, follow=send == client.post).status_code) != 200:
            raise RuntimeError(f"{path} answered {status}.")

    return visit
