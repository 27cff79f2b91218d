"""What a teacher does: setting, timing, extending, regrading and voiding."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Count, Max, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from cbir_site.models import User
from retrieval.engine.errors import Refusal
from retrieval.models import Case, State
from teaching.models.assignments import Assignment, Item, Sitting
from teaching.models.attempts import Attempt, Question
from teaching.progress import tallies
from teaching.questions import answers, building, marking


def create(assignment: Assignment, cases: Sequence[Case]) -> int:
    """Save an assignment, freezing a question for each case. Returns how many were left out.

    Sent twice with one token, as by a double click, it saves one.
    """
    askable = [c for c in cases if c.state == State.PUBLISHED and building.is_askable(c)]
    if not askable:
        raise Refusal("This playlist has no published case that records more than its type.")
    questions = [building.build(case) for case in askable]
    with transaction.atomic():
        assignment.classroom.lock()
        if not Assignment.objects.filter(token=assignment.token).exists():
            assignment.answers_at = assignment.closes_at
            assignment.save()
            Question.objects.bulk_create(questions)
            Item.objects.bulk_create(
                Item(assignment=assignment, number=number, question=question)
                for number, question in enumerate(questions, 1)
            )
    return len(cases) - len(askable)


@transaction.atomic
def update(assignment: Assignment) -> None:
    assignment.classroom.lock()
    assignment.save()
    time_answers(assignment)


def close(assignment: Assignment) -> None:
    if assignment.has_opened and not assignment.has_closed:
        assignment.closes_at = timezone.now()
        update(assignment)


def delete(assignment: Assignment) -> None:
    with tallies.changing(assignment.classroom, Q(question__item__assignment=assignment)):
        Question.objects.filter(item__assignment=assignment).delete()
        Assignment.objects.filter(pk=assignment.pk).delete()


@transaction.atomic
def extend(assignment: Assignment, student: User, until: datetime | None) -> None:
    """Give a student more time, and their work back if handed in. None ends the extension."""
    assignment.classroom.lock()
    sitting, _ = assignment.sittings.get_or_create(student=student)
    if until:
        if until <= max(assignment.closes_at, timezone.now()):
            raise Refusal("An extension must end in the future, after the assignment closes.")
        if sitting.saw_answers:
            raise Refusal(f"{student} has seen the answers, so cannot have more time.")
        sitting.handed_in = False
    sitting.extended_to = until
    sitting.save()
    time_answers(assignment)


def time_answers(assignment: Assignment) -> None:
    """Hold the answers back from everyone for as long as anyone can still use them."""
    assignment.refresh_from_db(fields=["closes_at"])
    working = assignment.sittings.filter(handed_in=False, saw_answers=False)
    latest = working.aggregate(latest=Max("extended_to", default=assignment.closes_at))["latest"]
    assignment.answers_at = max(latest, assignment.closes_at)
    assignment.save(update_fields=["answers_at"])


def regrade(item: Item) -> int:
    """Mark a question again by its case as it now stands. Returns how many marks moved."""
    if item.question.case and item.question.case.state != State.PUBLISHED:
        raise Refusal("This case is not published now. Void the question instead.")
    with tallies.changing(item.assignment.classroom, Q(question=item.question)):
        moved = answers.regrade(item.question)
        item.regraded = True
        item.save(update_fields=["regraded"])
        add_up(item.assignment, item.assignment.sittings.all())
    return moved


def overrule(item: Item, student: User, marks: float | None, reason: str) -> None:
    """Give one answer other marks than the rule does or, given None, the rule's again."""
    with tallies.changing(item.assignment.classroom, Q(student=student, question=item.question)):
        attempt = Attempt.objects.get(student=student, question=item.question_id)
        marking.overrule(attempt, marks, reason)
        attempt.save()
        add_up(item.assignment, item.assignment.sittings.filter(student=student))


def void(item: Item, *, voided: bool = True) -> None:
    """Take a question out of everyone's marks, or put it back."""
    with tallies.changing(item.assignment.classroom, Q(question=item.question)):
        item.void = voided
        item.save(update_fields=["void"])
        item.question.attempts.update(void=voided)
        add_up(item.assignment, item.assignment.sittings.all())


def add_up(assignment: Assignment, sittings: QuerySet[Sitting]) -> None:
    questions = assignment.items.values("question")
    own = Attempt.objects.counted().filter(student=OuterRef("student"), question__in=questions)
    totals = own.values("student").annotate(answered=Count("pk"), mark=Sum("score"))
    sittings.update(
        answered=Coalesce(Subquery(totals.values("answered")), 0),
        mark=Coalesce(Subquery(totals.values("mark")), 0.0),
    )
