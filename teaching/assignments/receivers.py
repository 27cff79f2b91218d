from typing import Any

from django.dispatch import receiver

from cbir_site.models import User
from teaching.classes.enrolment import student_leaving
from teaching.models.classes import Classroom


@receiver(student_leaving)
def end_extensions(classroom: Classroom, student: User, **_: Any) -> None:
    """Or the class would wait for its answers on someone who has gone."""
    from teaching.assignments import setting  # which loads the search index's libraries

    extended = student.sittings.filter(assignment__classroom=classroom, extended_to__isnull=False)
    for sitting in extended:
        setting.extend(sitting.assignment, student, None)
