"""Taking the names of erased diagnoses out of all that copied them. No mark changes."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import filterfalse
from typing import Any

from django.db.models import QuerySet

from retrieval.engine.batching import batches
from retrieval.models import Diagnosis
from retrieval.models.names import fold
from teaching.models.attempts import ERASED, Attempt, Question
from teaching.models.classes import Classroom
from teaching.models.practice import Review
from teaching.models.progress import Facet, Tally
from teaching.models.submissions import Reading, Submission
from teaching.progress import tallies

IsErased = Callable[[str], bool]


def forget(names: Iterable[str]) -> None:
    """Call it in a transaction. A name that another diagnosis still has is left alone."""
    keys = set(map(fold, names))
    for batch in batches(list(keys)):
        keys -= set(Diagnosis.objects.filter(key__in=batch).values_list("key", flat=True))

    @cache
    def is_erased(name: str) -> bool:
        return fold(name) in keys

    _from_tallies(is_erased)
    _from_questions(is_erased)
    _from_submissions(is_erased)
    for column in ("diagnosis", "truth", "answer"):
        for attempts in _holding(Attempt.objects.all(), column, is_erased):
            attempts.update(**{column: ERASED})
    for reviews in _holding(Review.objects.all(), "label", is_erased):
        reviews.delete()


def _holding(rows: QuerySet[Any], column: str, is_erased: IsErased) -> list[QuerySet[Any]]:
    spellings = filter(is_erased, rows.order_by().values_list(column, flat=True).distinct())
    return [rows.filter(**{f"{column}__in": batch}) for batch in batches(list(spellings))]


def _from_questions(is_erased: IsErased) -> None:
    rows = Question.objects.values_list("pk", "diagnosis", "further_diagnoses", "options")
    ids = [
        pk
        for pk, primary, further, options in rows.iterator()
        if any(map(is_erased, [primary, *further, *options]))
    ]
    for batch in batches(ids):
        questions = Question.objects.in_bulk(batch)
        chosen = Attempt.objects.filter(question__in=batch, diagnosis_outcome="")
        # Its outcome is about to leave the question.
        answers = [each for each in chosen.exclude(diagnosis="") if is_erased(each.diagnosis)]
        for each in answers:
            each.diagnosis_outcome = questions[each.question_id].outcomes.get(each.diagnosis, "")
        Attempt.objects.bulk_update(answers, ["diagnosis_outcome"], batch_size=100)
        for question in questions.values():
            _strike(question, is_erased)
        columns = ["diagnosis", "further_diagnoses", "options", "outcomes"]
        Question.objects.bulk_update(questions.values(), columns, batch_size=100)


def _strike(question: Question, is_erased: IsErased) -> None:
    """Wrong options go. The right one keeps its place, or the question would have no answer."""
    question.outcomes = {
        ERASED if is_erased(name) else name: outcome
        for name, outcome in question.outcomes.items()
        if name == question.diagnosis or not is_erased(name)
    }
    question.options = sorted(question.outcomes, key=fold)
    question.further_diagnoses = list(filterfalse(is_erased, question.further_diagnoses))
    if is_erased(question.diagnosis):
        question.diagnosis = ERASED


def _from_submissions(is_erased: IsErased) -> None:
    """One that was copied into a case keeps its words while that case stands: they came first."""
    readings = Reading.objects.filter(submission__draft=None)
    rows = readings.values_list("submission", "diagnosis", "further_diagnoses")
    ids = {pk for pk, main, further in rows.iterator() if any(map(is_erased, [main, *further]))}
    for batch in batches(ids):
        for reading in readings.filter(submission__in=batch):
            reading.diagnosis = ERASED if is_erased(reading.diagnosis) else reading.diagnosis
            reading.further_diagnoses = list(filterfalse(is_erased, reading.further_diagnoses))
            reading.save(update_fields=["diagnosis", "further_diagnoses"])
        for submission in Submission.objects.filter(pk__in=batch):
            for line in submission.marks:
                line |= {part: ERASED for part in ("answer", "truth") if is_erased(line[part])}
            submission.save(update_fields=["marks"])


def _from_tallies(is_erased: IsErased) -> None:
    pairs = Tally.objects.filter(facet=Facet.PAIR)
    holding = [rows for column in ("key", "answer") for rows in _holding(pairs, column, is_erased)]
    ids = {pk for rows in holding for pk in rows.values_list("classroom", flat=True)}
    for classroom in Classroom.objects.filter(pk__in=ids).locked():
        tallies.rename(classroom, lambda name: ERASED if is_erased(name) else name)
