"""Lists of assignments and of marks, each read in a fixed number of queries."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from cbir_site.models import User
from retrieval.models import Case, Image
from teaching.assignments.standing import Standing
from teaching.classes.access import roster
from teaching.models.assignments import Assignment, Item, Sitting
from teaching.models.attempts import Attempt
from teaching.models.classes import Classroom, Membership
from teaching.reach import case_among


@dataclass(frozen=True)
class Entry:
    """A question in a list."""

    item: Item
    #: None if its case is out of the reader's reach.
    image: Image | None
    attempt: Attempt | None

    @property
    def is_done(self) -> bool:
        """Confidence is asked last, so an answer without it was left part of the way through."""
        return bool(self.attempt and self.attempt.confidence)

    @property
    def typed(self) -> str:
        said = self.attempt.diagnosis if self.attempt else ""
        return "" if said in self.item.question.options else said


def standings(student: User) -> list[Standing]:
    """Return what a student can answer now, soonest to close first, and then the rest."""
    assignments = Assignment.objects.set_for(student).select_related("classroom")
    sittings = {sitting.assignment_id: sitting for sitting in student.sittings.all()}
    found = [
        Standing(assignment, sittings.get(assignment.pk, Sitting()), out_of)
        for assignment, out_of in _with_sizes(assignments.order_by("-closes_at"))
    ]
    pressing = [standing for standing in found if standing.can_answer]
    pressing.sort(key=lambda standing: standing.closes_at)
    return pressing + [standing for standing in found if not standing.can_answer]


def of_class(classroom: Classroom) -> QuerySet[Assignment]:
    """Return a class's assignments, each with the number of students who have `begun`."""
    students = classroom.memberships.values("student")
    sittings = Sitting.objects.filter(
        assignment=OuterRef("pk"), answered__gt=0, student__in=students
    )
    begun = Subquery(sittings.values("assignment").annotate(size=Count("pk")).values("size"))
    return classroom.assignments.annotate(begun=Coalesce(begun, 0)).order_by("-closes_at")


def entries(assignment: Assignment, within: QuerySet[Case], student: User | None) -> list[Entry]:
    """List the questions, with a student's answers and pictures of the cases `within` reach."""
    items = list(assignment.items.select_related("question"))
    asked = assignment.items.values("question__case")
    images = Image.objects.searched().filter(case_among(within), case__in=asked)
    covers = {image.case_id: image for image in images.only("case", "token", "file_id").reverse()}
    attempts = student.attempts.filter(question__item__assignment=assignment) if student else []
    answers = {attempt.question_id: attempt for attempt in attempts}
    for item in items:
        if attempt := answers.get(item.question_id):
            attempt.question = item.question
    return [
        Entry(item, covers.get(item.question.case_id), answers.get(item.question_id))
        for item in items
    ]


def overruled(assignment: Assignment, student: User) -> list[int]:
    """Return the numbers of the questions on which the teacher chose the student's marks."""
    chosen = student.attempts.filter(score_by_rule__isnull=False).values("question")
    return list(assignment.items.filter(question__in=chosen).values_list("number", flat=True))


def own_words(item: Item) -> list[tuple[Membership, Attempt]]:
    """Return the answers that were typed and not chosen, those that earned least first."""
    typed = item.question.attempts.exclude(diagnosis__in=["", *item.question.options])
    attempts = {attempt.student_id: attempt for attempt in typed}
    members = roster(item.assignment.classroom).filter(student__in=typed.values("student"))
    found = [
        (member, attempts[member.student_id]) for member in members if member.student_id in attempts
    ]
    return sorted(found, key=lambda pair: (pair[1].score, pair[1].diagnosis.casefold()))


def shut_out(assignment: Assignment) -> QuerySet[Sitting]:
    """Return the sittings of the students who saw the answers before it was opened again."""
    if assignment.has_closed:
        return assignment.sittings.none()
    students = assignment.classroom.memberships.values("student")
    return assignment.sittings.filter(saw_answers=True, student__in=students)


def gradebook(classroom: Classroom) -> Iterator[list[object]]:
    """Yield a header, then each student's marks. A mark is blank if they answered nothing."""
    assignments = _with_sizes(classroom.assignments.opened().order_by("opens_at", "pk"))
    sittings = Sitting.objects.filter(assignment__classroom=classroom, answered__gt=0)
    rows = sittings.values_list("student", "assignment", "mark")
    marks = {(student, assignment): mark for student, assignment, mark in rows}
    titles = [
        f"{assignment} (out of {out_of}{'' if assignment.is_released else ', not yet closed'})"
        for assignment, out_of in assignments
    ]
    possible = sum(out_of for _, out_of in assignments)
    yield ["Last name", "First name", "Username", *titles, f"Total (out of {possible})", "Per cent"]
    columns = [assignment.pk for assignment, _ in assignments]
    fields = ["student", "student__last_name", "student__first_name", "student__username"]
    for student, *names in roster(classroom).values_list(*fields):
        earned = [marks.get((student, column)) for column in columns]
        total = sum(filter(None, earned))
        cells = ["" if mark is None else round(mark, 2) for mark in earned]
        yield [
            *names,
            *cells,
            round(total, 2),
            round(100 * total / possible, 1) if possible else "",
        ]


def _with_sizes(assignments: QuerySet[Assignment]) -> list[tuple[Assignment, int]]:
    sized = assignments.annotate(out_of=Count("items", filter=Q(items__void=False)))
    return [(assignment, assignment.out_of) for assignment in sized]
