"""Questions about cases, and students' answers to them, in practice and in assignments."""

import uuid
from typing import Self

from django.db import models

from cbir_site.models import User
from retrieval.models import Case, Nature
from teaching.models.marks import Marked, Outcome

DONT_KNOW = "don't know"
#: Progress counts all wordings that the vocabulary does not know as this one answer.
OTHER_WORDS = "something else"
#: Stands where the name of a diagnosis stood until it was erased.
ERASED = "an erased diagnosis"


class Part(models.TextChoices):
    """What a question can ask."""

    LESION = "lesion"
    TUMOUR = "tumour"  # tumour or none
    PATHOLOGY = "pathology"  # benign, malignant or no tumour
    DIAGNOSIS = "diagnosis"


class Confidence(models.IntegerChoices):
    """The chance of being right that each phrase stands for, in per cent."""

    GUESSING = 25, "Guessing"
    UNSURE = 50, "Unsure"
    FAIRLY_SURE = 75, "Fairly sure"
    CERTAIN = 95, "Certain"


class Question(models.Model):
    """A case as it stood when it was asked. Marking reads this row, never the case."""

    token = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="questions")
    case_version = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    # Shown with the question
    parts = models.JSONField(default=list)
    type = models.CharField(max_length=200, blank=True)
    patient = models.CharField(max_length=50, blank=True)  # age and sex, in words
    history = models.TextField(blank=True)
    options = models.JSONField(default=list)  # names of diagnoses, in alphabetical order

    # Kept back until the reveal
    diagnosis = models.CharField(max_length=200, blank=True)
    further_diagnoses = models.JSONField(default=list)
    nature = models.CharField(max_length=20, choices=Nature, blank=True)
    must_not_miss = models.BooleanField(default=False)
    #: The outcome of choosing each option.
    outcomes = models.JSONField(default=dict)
    #: Polygons by image token.
    outlines = models.JSONField(default=dict)
    #: For a slice without an outline, the token of the outlined slice that stands in for it.
    nearby = models.JSONField(default=dict)
    #: Image ids: the nearest example of each other answer.
    mimics = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.token)

    @property
    def truth(self) -> str:
        return self.diagnosis or self.nature or "lesion"

    @property
    def is_outdated(self) -> bool:
        """Has the case since been edited or erased?"""
        return self.case is None or self.case.version != self.case_version


class AttemptQuerySet(models.QuerySet["Attempt"]):
    def answered(self) -> Self:
        return self.filter(answered_at__isnull=False)

    def counted(self) -> Self:
        return self.answered().filter(void=False)


class Attempt(Marked):
    """One student's answer. The columns that progress is drawn from need no join."""

    student = models.ForeignKey(User, models.CASCADE, related_name="attempts", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="attempts")
    is_practice = models.BooleanField(default=True)
    answered_at = models.DateTimeField(null=True, blank=True)
    day = models.DateField(null=True, blank=True)  # in the site's time zone

    #: An option, or the student's own words.
    diagnosis = models.CharField(max_length=200, blank=True)
    nature = models.CharField(max_length=20, choices=Nature, blank=True)
    click_x = models.FloatField(null=True, blank=True)
    click_y = models.FloatField(null=True, blank=True)
    click_image = models.UUIDField(null=True, blank=True)
    no_lesion = models.BooleanField(default=False)
    confidence = models.PositiveSmallIntegerField(choices=Confidence, null=True, blank=True)

    #: The truth and the answer by name, as they stood.
    truth = models.CharField(max_length=200, blank=True)
    answer = models.CharField(max_length=200, blank=True)
    #: Blank where the question holds it, as it does for each option.
    diagnosis_outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    lesion_found = models.BooleanField(null=True, blank=True)  # None if it was not asked
    score = models.FloatField(default=0)  # 0 to 1
    void = models.BooleanField(default=False)
    score_before_regrade = models.FloatField(null=True, blank=True)

    objects = AttemptQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["student", "answered_at"])]
        constraints = [models.UniqueConstraint(fields=["student", "question"], name="one_attempt")]

    def __str__(self) -> str:
        return f"{self.answer} for {self.truth}"

    @property
    def said(self) -> str:
        return self.diagnosis if self.answer == OTHER_WORDS else self.answer

    @property
    def click(self) -> dict[str, object] | None:
        """The mark, as the viewer's `points` takes it."""
        if self.click_image is None:
            return None
        kind = "hit" if self.lesion_found else "miss"
        return {"x": self.click_x, "y": self.click_y, "image": str(self.click_image), "kind": kind}
