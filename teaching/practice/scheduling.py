"""Spaced repetition by FSRS, with a card for each diagnosis that a student has met."""

from collections import defaultdict
from datetime import UTC, timedelta

import fsrs
from django.db import transaction
from django.utils import timezone

from cbir_site.models import User
from retrieval.models import Case
from teaching.models.attempts import Attempt, Confidence, Part
from teaching.models.marks import Outcome
from teaching.models.practice import Review
from teaching.practice.pool import Pool, kinds_by_label
from teaching.questions.names import present_names

# With learning steps, a card rated Hard would come back every few minutes, and crowd out new cases.
_scheduler = fsrs.Scheduler(learning_steps=(), relearning_steps=())
_AFTER_A_MISS = timedelta(minutes=3)


def label_of(case: Case) -> str:
    return case.diagnosis.name if case.diagnosis else case.labels.recorded_nature


def rating(attempt: Attempt) -> fsrs.Rating:
    """The answer rates itself: a lucky guess, or a right name for the wrong spot, is hard."""
    if attempt.outcome != Outcome.RIGHT:
        return fsrs.Rating.Again
    if attempt.score < 1 or attempt.confidence == Confidence.GUESSING:
        return fsrs.Rating.Hard
    return fsrs.Rating.Easy if attempt.confidence == Confidence.CERTAIN else fsrs.Rating.Good


def schedule(attempt: Attempt, case: Case) -> None:
    """Move the card of the case's diagnosis on. Call it in a transaction."""
    if _is_evidence(attempt):
        review, _ = Review.objects.select_for_update().get_or_create(
            student_id=attempt.student_id, label=label_of(case), defaults={"due": timezone.now()}
        )
        _count(attempt, review)
        review.save()


def due(student: User, pool: Pool) -> list[Review]:
    """Return the reviews that are due and that the pool has a case for."""
    repair(student)
    reviews = list(student.reviews.filter(due__lte=timezone.now()))
    held = kinds_by_label(pool.cases, (review.label for review in reviews))
    return [review for review in reviews if review.label in held]


def repair(student: User) -> None:
    """Bring a student's cards into line with the vocabulary, and with their answers."""
    cards = dict(student.reviews.values_list("label", "needs_replay"))
    for label, name in present_names(cards).items():
        if name != label:
            _carry_over(student, label, name)
    if any(cards.values()):
        _replay(student)


def _is_evidence(attempt: Attempt) -> bool:
    """To call a fibroadenoma benign, when that is all that was asked, is not to know it."""
    question = attempt.question
    asks_label = Part.DIAGNOSIS in question.parts or not question.diagnosis
    return asks_label or attempt.outcome != Outcome.RIGHT


def _count(attempt: Attempt, review: Review) -> None:
    """FSRS hears only of reviews that are due. Forgetting a diagnosis makes it due, once."""
    at = (attempt.answered_at or timezone.now()).astimezone(UTC)
    missed = attempt.outcome != Outcome.RIGHT
    if not review.card or review.due <= at or (missed and not review.missed):
        card = fsrs.Card.from_dict(review.card) if review.card else fsrs.Card(card_id=review.pk)
        card, _ = _scheduler.review_card(card, rating(attempt), review_datetime=at)
        review.card, review.due = card.to_dict(), at + _AFTER_A_MISS if missed else card.due
        review.missed = missed
    if missed or not review.missed:
        review.case_id = attempt.question.case_id


@transaction.atomic
def _carry_over(student: User, label: str, name: str) -> None:
    """Follow a term that was renamed or merged. Of two cards, the sooner due stays."""
    both = student.reviews.filter(label__in=[label, name])
    both.exclude(pk__in=list(both.values_list("pk", flat=True)[:1])).delete()
    both.update(label=name)


@transaction.atomic
def _replay(student: User) -> None:
    """Work cards out again from the answers. That can bring a review forward, never put it off."""
    reviews = list(student.reviews.filter(needs_replay=True).select_for_update())
    practised = Attempt.objects.answered().filter(student=student, is_practice=True)
    attempts = list(practised.select_related("question").order_by("answered_at"))
    names = present_names(attempt.question.truth for attempt in attempts)
    by_label = defaultdict(list)
    for attempt in attempts:
        by_label[names[attempt.question.truth]].append(attempt)
    for review in reviews:
        answers = by_label[review.label]
        fresh = Review(pk=review.pk, student=student, label=review.label, due=review.due)
        for attempt in filter(_is_evidence, answers):
            _count(attempt, fresh)
        # A lone answer was counted rightly, and FSRS would only scatter its date afresh.
        if len(answers) > 1 and fresh.due < review.due:
            fresh.save()
    student.reviews.update(needs_replay=False)
