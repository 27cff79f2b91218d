"""A student's own image, what they made of it, and what a teacher said."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.urls import reverse

from cbir_site.models import User
from retrieval.models import Case, Image, Nature, Pathology
from teaching.models.attempts import Confidence
from teaching.models.marks import Marked

MAX_TEXT = 5_000


class Reading(models.Model):
    """An opinion of an image. Terms are kept by name, as given; a blank is "don't know"."""

    class Kind(models.TextChoices):
        COMMITMENT = "commitment"
        SECOND_OPINION = "second"
        TRUTH = "truth"

    submission = models.ForeignKey("Submission", models.CASCADE, related_name="readings")
    kind = models.CharField(max_length=10, choices=Kind)
    type = models.CharField(max_length=200, blank=True)
    tumour = models.BooleanField(null=True, blank=True)
    pathology = models.CharField(max_length=10, choices=Pathology, blank=True)
    diagnosis = models.CharField(max_length=200, blank=True)
    further_diagnoses = models.JSONField(default=list, blank=True)
    confidence = models.PositiveSmallIntegerField(choices=Confidence, null=True, blank=True)
    reasoning = models.TextField(blank=True, max_length=MAX_TEXT)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["submission", "kind"], name="one_reading")]

    def __str__(self) -> str:
        return self.diagnosis or self.nature or "no diagnosis"

    @property
    def nature(self) -> str:
        return Nature.of(self.tumour, self.pathology)


class SubmissionQuerySet(models.QuerySet["Submission"]):
    def shared_with(self, user: User) -> Self:
        """Those that a class's teacher was asked about, and those put to all the staff."""
        if not user.is_teacher:
            return self.none()
        return self.filter(Q(teacher=user) | Q(to_all_staff=True), shared_at__isnull=False)

    def visible_to(self, user: User) -> Self:
        return self.filter(student=user) | self.shared_with(user)


class Submission(Marked):
    """Deleting its image deletes it."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="submission")
    student = models.ForeignKey(User, models.CASCADE, related_name="submissions")
    created_at = models.DateTimeField(auto_now_add=True)
    mark = models.JSONField(default=list, blank=True)  # see retrieval.engine.regions
    no_lesion = models.BooleanField(default=False)

    shared_at = models.DateTimeField(null=True, blank=True)
    teacher = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    to_all_staff = models.BooleanField(default=False)
    waiting = models.BooleanField(default=False)  # for a teacher
    unread = models.BooleanField(default=False)  # by the student

    #: The commitment's result, once a teacher has set the truth.
    score = models.FloatField(null=True, blank=True)
    marks = models.JSONField(default=list, blank=True)  # part by part
    draft = models.ForeignKey(Case, models.SET_NULL, null=True, blank=True, related_name="+")

    objects = SubmissionQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.commitment)

    def get_absolute_url(self) -> str:
        return reverse("submissions:detail", args=[self.image.token])

    @property
    def commitment(self) -> Reading:
        return self._readings[Reading.Kind.COMMITMENT]

    @property
    def second_opinion(self) -> Reading | None:
        return self._readings.get(Reading.Kind.SECOND_OPINION)

    @property
    def truth(self) -> Reading | None:
        return self._readings.get(Reading.Kind.TRUTH)

    @property
    def _readings(self) -> dict[str, Reading]:
        return {reading.kind: reading for reading in self.readings.all()}


class Message(models.Model):
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="messages")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    text = models.TextField(max_length=MAX_TEXT)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["at", "pk"]

    def __str__(self) -> str:
        return self.text
