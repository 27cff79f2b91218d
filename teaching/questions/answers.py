"""Recording answers, and marking them again when a teacher asks for it."""

from django.db import transaction
from django.utils import timezone

from cbir_site.models import User
from retrieval.engine.errors import Refusal
from teaching.models.attempts import Attempt, Part, Question
from teaching.models.marks import Outcome
from teaching.questions import building, marking, options
from teaching.questions.forms import AnswerForm
from teaching.questions.judging import Judge

_RESULT = [
    "truth",
    "answer",
    "outcome",
    "diagnosis_outcome",
    "lesion_found",
    "score",
    "score_by_rule",
    "score_before_regrade",
]


def record(
    form: AnswerForm, *, student: User, is_practice: bool, replace: bool = False
) -> tuple[Attempt, bool]:
    """Mark and save a valid answer. Returns the attempt, and whether this answer was taken.

    The first answer stands, unless `replace` is set.
    """
    with transaction.atomic():
        attempt, _ = Attempt.objects.select_for_update().get_or_create(
            student=student, question=form.question, defaults={"is_practice": is_practice}
        )
        attempt.question = form.question
        if attempt.answered_at and not replace:
            return attempt, False
        before = _given(attempt)
        form.fill(attempt)
        if _given(attempt) != before:  # a teacher's mark was for the earlier answer
            attempt.score_by_rule, attempt.overrule_reason = None, ""
        attempt.answered_at = timezone.now()
        attempt.day = timezone.localdate(attempt.answered_at)
        marking.mark(attempt, Judge.of(form.question))
        attempt.save()
    return attempt, True


def regrade(question: Question) -> int:
    """Take the case's present truth and mark every answer again. Returns how many scores moved."""
    if question.case is None:
        raise Refusal("This case has been erased, so the question can only be voided.")
    building.copy_truth(question, question.case)
    question.outcomes = options.outcomes(question)
    if Part.DIAGNOSIS in question.parts and Outcome.RIGHT not in question.outcomes.values():
        raise Refusal("The case's diagnosis is now none of the options. Void the question instead.")
    if not building.recorded(question.case, question).issuperset(question.parts):
        raise Refusal("The case no longer records what was asked. Void the question instead.")
    moved = 0
    with transaction.atomic():
        question.save()
        attempts = list(question.attempts.filter(answered_at__isnull=False).select_for_update())
        judge = Judge.of(question)
        for attempt in attempts:
            before = attempt.score
            marking.mark(attempt, judge)
            moved += attempt.score != before
            if attempt.score_before_regrade is None:
                attempt.score_before_regrade = before
        Attempt.objects.bulk_update(attempts, _RESULT, batch_size=100)
    return moved


def _given(attempt: Attempt) -> tuple[object, ...]:
    return attempt.diagnosis, attempt.nature, attempt.no_lesion, attempt.click_x, attempt.click_y
