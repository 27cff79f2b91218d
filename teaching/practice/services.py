"""Asking a student a question, and taking the answer."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from cbir_site.models import User
from retrieval.engine.errors import Refusal
from retrieval.models import Case
from teaching.models.attempts import Attempt, AttemptQuerySet
from teaching.practice import choosing, scheduling
from teaching.practice.pool import Pool
from teaching.questions import answers, building
from teaching.questions.forms import AnswerForm


def attempts_of(student: User) -> AttemptQuerySet:
    return Attempt.objects.filter(student=student, is_practice=True)


def resume(student: User, pool: Pool) -> Attempt | None:
    """Return the student's latest question, if it is unanswered and still fits."""
    latest = attempts_of(student).select_related("question__case").order_by("pk").last()
    if not latest or latest.answered_at or latest.question.is_outdated:
        return None
    return latest if latest.question.case_id in pool.cases else None


def ask(student: User, pool: Pool) -> Attempt:
    cases = Case.objects.published().select_related("type", "diagnosis")
    case = cases.filter(pk=choosing.next_case(student, pool) or 0).first()
    if case is None:
        raise Refusal("No case that can be asked about fits that choice.")
    # The review of a diagnosis must ask for it, whatever else the case would be asked.
    pressing = Q(missed=True) | Q(due__lte=timezone.now())
    is_review = student.reviews.filter(pressing, label=scheduling.label_of(case)).exists()
    question = building.build(case, user=student, ask_diagnosis=is_review)
    with transaction.atomic():
        question.save()
        return Attempt.objects.create(student=student, question=question)


def answer(form: AnswerForm, *, student: User, case: Case) -> None:
    scheduling.repair(student)
    with transaction.atomic():
        attempt, taken = answers.record(form, student=student, is_practice=True)
        if taken:
            scheduling.schedule(attempt, case)
