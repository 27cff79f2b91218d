from typing import Any

from cbir_site.models import User
from teaching.models.classes import Classroom


def end_extensions(classroom: Classroom, student: User, **_: Any) -> None:
    """Or the class would wait for its answers on someone who has gone."""
    from teaching.assignments import setting  # which loads the search index's libraries

    extended = student.sittings.filter(assignment__classroom=classroom, extended_to__isnull=False)
    for sitting in extended:
        setting.extend(sitting.assignment, student, None)
