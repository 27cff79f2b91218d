"""Where one student stands with one assignment."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from cbir_site.models import User
from teaching.models.assignments import Assignment, Sitting


@dataclass(frozen=True)
class Standing:
    assignment: Assignment
    #: Unsaved, if the student has not begun.
    sitting: Sitting
    #: The number of questions that count, each worth one mark.
    out_of: int

    @property
    def closes_at(self) -> datetime:
        closes_at = self.assignment.closes_at
        return max(closes_at, self.sitting.extended_to or closes_at)

    @property
    def can_answer(self) -> bool:
        finished = self.sitting.handed_in or self.sitting.saw_answers
        return not finished and self.assignment.opens_at <= timezone.now() < self.closes_at

    @property
    def is_shut_out(self) -> bool:
        """Has it been opened again for others since this student saw the answers?"""
        return self.sitting.saw_answers and not self.assignment.is_released

    @property
    def percent(self) -> float:
        return 100 * self.sitting.mark / self.out_of if self.out_of else 0


def of(assignment: Assignment, student: User) -> Standing:
    sitting = assignment.sittings.filter(student=student).first()
    sitting = sitting or Sitting(assignment=assignment, student=student)
    return Standing(assignment, sitting, assignment.items.filter(void=False).count())
