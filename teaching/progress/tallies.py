"""Counting answers by day, diagnosis, confidence and case, and keeping each class's counts."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from cbir_site.models import User
from teaching.models.assignments import Assignment, Item
from teaching.models.attempts import Attempt, AttemptQuerySet
from teaching.models.classes import Classroom
from teaching.models.progress import Facet, Tally


@dataclass
class Score:
    answers: int = 0
    right: int = 0

    def add(self, other: "Score", times: int = 1) -> None:
        self.answers += times * other.answers
        self.right += times * other.right

    @property
    def percent(self) -> int:
        return round(100 * self.right / self.answers) if self.answers else 0


#: By facet, key and, for a pair, the answer given.
Counts = dict[tuple[str, str, str], Score]


def of_student(student: User) -> Counts:
    """Count a student's answers, but for those whose marks are still held back."""
    held = Item.objects.filter(assignment__in=Assignment.objects.unreleased())
    return count(
        Attempt.objects.filter(student=student).exclude(question__in=held.values("question"))
    )


def of_class(classroom: Classroom) -> Counts:
    """Read a class's counts, leaving out the many by case."""
    facets = [Facet.DAY, Facet.PAIR, Facet.CONFIDENCE]
    return _stored(classroom.tallies.filter(facet__in=facets, answers__gt=0))


def attempts_in(classroom: Classroom) -> AttemptQuerySet:
    """Its students' practice and its own assignments: never those of their other classes."""
    # Not `student__in`, for which SQLite reads every student's attempts to find one case's.
    enrolled = Exists(classroom.memberships.filter(student=OuterRef("student")))
    own = Item.objects.filter(assignment__classroom=classroom).values("question")
    attempts = Attempt.objects.counted().filter(enrolled)
    return attempts.filter(Q(is_practice=True) | Q(question__in=own))


def count(attempts: AttemptQuerySet) -> Counts:
    rows = attempts.counted().values_list(
        "day", "truth", "answer", "confidence", "question__case", "outcome"
    )
    counts: Counts = defaultdict(Score)
    # Plain strings for Facet and Outcome, which hash and compare faster in this loop.
    for day, truth, answer, confidence, case, outcome in rows:
        is_right = outcome == "right"
        keys = [("day", str(day), ""), ("pair", truth, answer), ("confidence", str(confidence), "")]
        if case:
            keys.append(("case", str(case), ""))
        for key in keys:
            score = counts[key]
            score.answers += 1
            score.right += is_right
    return counts


def add(classroom: Classroom, counts: Counts, times: int = 1) -> None:
    """Add to a locked class's counts, or with `times=-1` take away."""
    if not counts:
        return
    facets, keys, _ = map(set, zip(*counts, strict=True))
    totals = _stored(classroom.tallies.filter(facet__in=facets, key__in=keys))
    rows = []
    for (facet, key, answer), score in counts.items():
        total = totals.get((facet, key, answer), Score())
        total.add(score, times)
        rows.append(Tally(classroom=classroom, facet=facet, key=key, answer=answer, **vars(total)))
    Tally.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["classroom", "facet", "key", "answer"],
        update_fields=["answers", "right"],
    )


def rename(classroom: Classroom, new_name: Callable[[str], str]) -> None:
    """Move a locked class's counts to other names of diagnoses, leaving no row with an old one."""
    pairs = classroom.tallies.filter(facet=Facet.PAIR)
    moved: Counts = defaultdict(Score)
    for (facet, truth, answer), score in _stored(pairs).items():
        moved[facet, new_name(truth), new_name(answer)].add(score)
    pairs.delete()
    add(classroom, moved)


@contextmanager
def changing(classroom: Classroom, which: Q) -> Iterator[None]:
    """Keep a class's counts true while the block writes some of its attempts."""
    with transaction.atomic():
        classroom.lock()
        before = count(attempts_in(classroom).filter(which))
        yield
        change = count(attempts_in(classroom).filter(which))
        for key, score in before.items():
            change[key].add(score, -1)
        add(classroom, change)


def _stored(tallies: QuerySet[Tally]) -> Counts:
    rows = tallies.values_list("facet", "key", "answer", "answers", "right")
    return {(facet, key, answer): Score(*figures) for facet, key, answer, *figures in rows}
