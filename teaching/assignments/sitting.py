"""What a student does: answering, handing in and seeing the answers."""

from django.db import transaction
from django.db.models import Q

from cbir_site.models import User
from retrieval.engine.errors import Refusal
from retrieval.models import Case
from teaching.assignments import setting, standing
from teaching.models.assignments import Assignment, Item
from teaching.progress import tallies
from teaching.questions import answers
from teaching.questions.forms import AnswerForm


def answer(item: Item, form: AnswerForm, student: User) -> None:
    """Save an answer, in place of any earlier one."""
    assignment = item.assignment
    with tallies.changing(assignment.classroom, Q(student=student, question=item.question)):
        # The teacher may have changed any of these while this request waited for the lock.
        for row in (assignment, form.question, item):
            row.refresh_from_db()
        if not standing.of(assignment, student).can_answer:
            raise Refusal("This assignment no longer takes answers, so that one was not saved.")
        if item.void:
            raise Refusal("Your teacher has voided that question, so it needs no answer.")
        if not Case.objects.published().filter(pk=form.question.case_id or 0).exists():
            raise Refusal("That case has been withdrawn, so your answer was not saved.")
        answers.record(form, student=student, is_practice=False, replace=True)
        assignment.sittings.get_or_create(student=student)
        setting.add_up(assignment, assignment.sittings.filter(student=student))


@transaction.atomic
def hand_in(assignment: Assignment, student: User) -> None:
    assignment.classroom.lock()
    if standing.of(assignment, student).can_answer:
        assignment.sittings.update_or_create(student=student, defaults={"handed_in": True})
        setting.time_answers(assignment)


def see_answers(assignment: Assignment, student: User) -> None:
    """Refuse until the answers are out; then note that this student has had them."""
    if not assignment.is_released:
        raise Refusal("The answers come out when the assignment has closed for everyone.")
    if not assignment.sittings.filter(student=student, saw_answers=True).exists():
        assignment.sittings.update_or_create(student=student, defaults={"saw_answers": True})
