"""Spaced repetition by FSRS, with a card for each diagnosis that a student has met."""

from datetime import UTC, timedelta

import fsrs
from django.db import transaction
from django.utils import timezone

from cbir_site.models import User
from retrieval.index.catalogue import Catalogue
from retrieval.models import Case, Nature
from teaching.models.attempts import Attempt, Confidence, Outcome
from teaching.models.practice import Review
from teaching.practice.pool import Pool
from teaching.questions import options

# With learning steps, a card rated Hard would come back every few minutes, and crowd out new cases.
_scheduler = fsrs.Scheduler(learning_steps=(), relearning_steps=())
_AFTER_A_MISS = timedelta(minutes=3)


def label_of(case: Case) -> str:
    return case.diagnosis.name if case.diagnosis else Nature.of(case.tumour, case.pathology)


def rating(attempt: Attempt) -> fsrs.Rating:
    """The answer rates itself: a lucky guess, or a right name for the wrong spot, is hard."""
    if attempt.outcome != Outcome.RIGHT:
        return fsrs.Rating.Again
    if attempt.score < 1 or attempt.confidence == Confidence.GUESSING:
        return fsrs.Rating.Hard
    return fsrs.Rating.Easy if attempt.confidence == Confidence.CERTAIN else fsrs.Rating.Good


def schedule(attempt: Attempt, case: Case) -> Review:
    """Move the card of the case's diagnosis on. Call it in a transaction."""
    now = timezone.now().astimezone(UTC)
    review, _ = Review.objects.select_for_update().get_or_create(
        student_id=attempt.student_id, label=label_of(case), defaults={"due": now}
    )
    card = fsrs.Card.from_dict(review.card) if review.card else fsrs.Card(card_id=review.pk)
    card, _ = _scheduler.review_card(card, rating(attempt), review_datetime=now)
    review.case, review.missed = case, attempt.outcome != Outcome.RIGHT
    review.card, review.due = card.to_dict(), now + _AFTER_A_MISS if review.missed else card.due
    review.save()
    return review


def due(student: User, pool: Pool) -> list[Review]:
    """Return the reviews that are due and that the pool has a case for."""
    _follow_vocabulary(student, pool.catalogue)
    reviews = student.reviews.filter(due__lte=timezone.now())
    return [review for review in reviews if review.label in pool.codes]


def _follow_vocabulary(student: User, catalogue: Catalogue) -> None:
    """Carry cards over to terms that were renamed or merged. Of two, the sooner due stays."""
    labels = student.reviews.values_list("label", flat=True)
    for label in set(labels) - set(Nature.values):
        if (name := options.present_name(catalogue, label)) != label:
            with transaction.atomic():
                both = student.reviews.filter(label__in=[label, name])
                both.exclude(pk__in=list(both.values_list("pk", flat=True)[:1])).delete()
                both.update(label=name)
