"""Recording answers, and marking them again when a teacher asks for it."""

from django.db import transaction
from django.utils import timezone

from cbir_site.models import User
from retrieval import index
from retrieval.engine.errors import Refusal
from teaching.models.attempts import Attempt, Part, Question
from teaching.questions import building, marking, options
from teaching.questions.forms import AnswerForm

_RESULT = ["truth", "answer", "outcome", "lesion_found", "score", "score_before_regrade"]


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
        form.fill(attempt)
        attempt.answered_at = timezone.now()
        attempt.day = timezone.localdate(attempt.answered_at)
        marking.mark(attempt)
        attempt.save()
    return attempt, True


def regrade(question: Question) -> int:
    """Take the case's present truth and mark every answer again. Returns how many scores moved."""
    if question.case is None:
        raise Refusal("This case has been erased, so the question can only be voided.")
    building.copy_truth(question, question.case)
    question.outcomes = options.outcomes(index.current(), question)
    if Part.DIAGNOSIS in question.parts and "right" not in question.outcomes.values():
        raise Refusal("The case's diagnosis is now none of the options. Void the question instead.")
    if not building.recorded(question).issuperset(question.parts):
        raise Refusal("The case no longer records what was asked. Void the question instead.")
    moved = 0
    with transaction.atomic():
        question.save()
        attempts = list(question.attempts.filter(answered_at__isnull=False).select_for_update())
        for attempt in attempts:
            before = attempt.score
            marking.mark(attempt)
            moved += attempt.score != before
            if attempt.score_before_regrade is None:
                attempt.score_before_regrade = before
        Attempt.objects.bulk_update(attempts, _RESULT, batch_size=100)
    return moved
