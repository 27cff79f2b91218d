"""What is shown once an answer is in."""

from dataclasses import dataclass
from functools import cached_property

from cbir_site.models import User
from retrieval.models import Case, Image
from teaching.models.attempts import Attempt, Question
from teaching.questions import building, marking
from teaching.questions.names import present_names
from teaching.reach import case_among


@dataclass(frozen=True)
class Reveal:
    question: Question
    attempt: Attempt | None
    lines: list[marking.Line]
    #: None once the case is withdrawn, erased or withheld from this user.
    case: Case | None
    images: list[Image]
    mimics: list[Image]

    @property
    def points(self) -> list[dict[str, object]]:
        return [click] if self.attempt and (click := self.attempt.click) else []

    @property
    def start(self) -> Image | None:
        """The image that was clicked if it is annotated, else the first that is."""
        outlined = [image for image in self.images if image.outlines]
        marked = outlined or [image for image in self.images if image.annotations]
        clicked = self.attempt.click_image if self.attempt else None
        shown = marked or self.images
        return next((i for i in shown if i.token == clicked), marked[0] if marked else None)

    @cached_property
    def corrected(self) -> bool:
        """Does the case now have another answer than the one that was marked?"""
        if self.case is None or not self.question.is_outdated:
            return False
        asked, present = self.question, Question()
        building.copy_truth(present, self.case)
        was = [asked.diagnosis, *asked.further_diagnoses]
        names, recorded = present_names(was), self.case.labels.recorded_nature
        # A nature that only a term implies is the vocabulary's to change, and no correction.
        is_same_nature = asked.nature in (present.nature, recorded)
        return (
            [names[name] for name in was] != [present.diagnosis, *present.further_diagnoses]
            or not (is_same_nature or (present.diagnosis and not recorded))
            or asked.outlines != present.outlines
        )


def of(question: Question, attempt: Attempt | None, *, user: User) -> Reveal:
    """Gather the reveal for `user`. The caller decides whether it is time for it."""
    attempt = attempt if attempt and attempt.answered_at else None
    visible = Case.objects.visible_to(user)
    case = visible.select_related("diagnosis", "type").filter(pk=question.case_id or 0).first()
    images, mimics = [], []
    if case:
        question.case = case
        images = list(case.images.all())
        for image in images:
            image.outlines = question.outlines.get(str(image.token), [])
        others = Image.objects.filter(case_among(visible)).select_related("case__diagnosis")
        found = others.in_bulk(question.mimics)
        mimics = [found[pk] for pk in question.mimics if pk in found]
        # One may since have been corrected to the same answer.
        mimics = [image for image in mimics if image.case and image.case.title != case.title]
    if attempt:
        attempt.question = question
    lines = marking.lines(attempt) if attempt else []
    return Reveal(question, attempt, lines, case, images, mimics)
