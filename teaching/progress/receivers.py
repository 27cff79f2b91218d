"""Keeping classes' counts in step with practice and membership. Assignments keep their own."""

from typing import Any

from django.db import transaction
from django.db.models.signals import post_save

from cbir_site.models import User
from teaching.classes.enrolment import student_joined
from teaching.models.attempts import Attempt
from teaching.models.classes import Classroom
from teaching.progress import tallies


def count_practice(signal: Any, instance: Attempt, raw: bool, **_: Any) -> None:
    """Take away the row as it was, then add it as it is."""
    if raw or not (instance.pk and instance.is_practice and instance.answered_at):
        return
    with transaction.atomic():
        if classes := Classroom.objects.filter(students=instance.student_id).locked():
            counts = tallies.count(Attempt.objects.filter(pk=instance.pk))
            for classroom in classes:
                tallies.add(classroom, counts, 1 if signal is post_save else -1)


def count_student(signal: Any, classroom: Classroom, student: User, **_: Any) -> None:
    counts = tallies.count(tallies.attempts_in(classroom).filter(student=student))
    tallies.add(classroom, counts, 1 if signal is student_joined else -1)
