"""Cases, their annotations and their history."""

import secrets
import uuid
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse

from cbir_site.hooks import call_each
from cbir_site.models import User
from retrieval.models.labels import Labels, Pathology
from retrieval.models.vocabulary import MAX_NAME, Diagnosis, ImageType

if TYPE_CHECKING:
    from retrieval.models.curation import Comment

MAX_TAGS = 30
OLDEST_AGE = 90  # stands for "90 or more": a greater age could identify someone


def withheld_from(user: User) -> set[int]:
    if user.is_teacher:
        return set()
    return set().union(*call_each(settings.WITHHOLDING_RULES, user))


def new_reference() -> str:
    return f"case-{uuid.uuid4().hex[:10]}"


def new_finding_key() -> str:
    return secrets.token_hex(4)


class State(models.TextChoices):
    DRAFT = "draft"
    IN_REVIEW = "review", "In review"
    PUBLISHED = "published"
    WITHDRAWN = "withdrawn"


class Difficulty(models.TextChoices):
    EASY = "easy"
    MODERATE = "moderate"
    HARD = "hard"


class Certainty(models.TextChoices):
    PROVEN = "proven"
    FOLLOW_UP = "follow-up", "Follow-up"
    PROBABLE = "probable"


class Sex(models.TextChoices):
    FEMALE = "F"
    MALE = "M"


class CaseQuerySet(models.QuerySet["Case"]):
    def published(self) -> Self:
        return self.filter(state=State.PUBLISHED)

    def visible_to(self, user: User) -> Self:
        """Curators see all; staff, what is published and their own; students, what is published."""
        if user.is_curator:
            return self.all()
        if user.is_teacher:
            return self.filter(Q(state=State.PUBLISHED) | Q(author=user))
        return self.published().exclude(pk__in=withheld_from(user))

    def editable_by(self, user: User) -> Self:
        """Curators change any case; staff, their own until it is published."""
        if user.is_curator:
            return self.all()
        if user.is_teacher:
            return self.filter(author=user, state__in=[State.DRAFT, State.IN_REVIEW])
        return self.none()


class Case(models.Model):
    """Write through `retrieval.archive.cases`, which keeps the history and the index in step."""

    token = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    reference = models.CharField(max_length=200, unique=True, default=new_reference)
    patient = models.CharField(max_length=64, db_index=True, editable=False)  # a keyed hash
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    synthetic = models.BooleanField(default=False, db_index=True)

    type = models.ForeignKey(ImageType, models.PROTECT, null=True, blank=True, related_name="cases")
    tumour = models.BooleanField(null=True, blank=True)
    pathology = models.CharField(max_length=10, choices=Pathology, blank=True)
    #: The primary one. `other_diagnoses` holds the further ones and the differential.
    diagnosis = models.ForeignKey(
        Diagnosis, models.PROTECT, null=True, blank=True, related_name="cases"
    )
    certainty = models.CharField(max_length=10, choices=Certainty, blank=True)
    modality = models.CharField(max_length=16, blank=True)
    age = models.PositiveSmallIntegerField(null=True, blank=True)
    sex = models.CharField(max_length=1, choices=Sex, blank=True)
    history = models.TextField(blank=True, max_length=20_000)
    findings = models.TextField(blank=True, max_length=20_000)
    discussion = models.TextField("teaching points", blank=True, max_length=20_000)
    credit = models.TextField(blank=True, max_length=2_000)
    tags = models.JSONField(default=list, blank=True)
    difficulty = models.CharField(max_length=10, choices=Difficulty, blank=True)

    author = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="cases")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    #: The number of its latest revision. A form sends it back, which reveals a rival edit.
    version = models.PositiveIntegerField(default=0, editable=False)
    #: The change counter's value at its latest write.
    change = models.BigIntegerField(default=0, db_index=True, editable=False)

    objects = CaseQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "updated_at"])]
        constraints = [
            models.CheckConstraint(
                name="pathology_implies_tumour",
                # A check passes on NULL, so an unknown tumour must be ruled out by name.
                condition=Q(pathology="") | Q(tumour__isnull=False, tumour=True),
                violation_error_message="Benign or malignant implies a tumour.",
            ),
            models.CheckConstraint(name="age_is_capped", condition=Q(age__lte=OLDEST_AGE)),
            models.CheckConstraint(name="known_state", condition=Q(state__in=State.values)),
            models.CheckConstraint(name="known_sex", condition=Q(sex__in=["", *Sex.values])),
            models.CheckConstraint(
                name="known_pathology", condition=Q(pathology__in=["", *Pathology.values])
            ),
            models.CheckConstraint(
                name="known_certainty", condition=Q(certainty__in=["", *Certainty.values])
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("viewing:case", args=[self.token])

    @property
    def title(self) -> str:
        """The most exact thing known about the case. Never its reference."""
        if self.diagnosis:
            return self.diagnosis.name
        return self.labels.recorded_nature or "no diagnosis recorded"

    @property
    def labels(self) -> Labels:
        return Labels(self.tumour, self.pathology, self.diagnosis)

    @property
    def further_diagnoses(self) -> list[Diagnosis]:
        """For many cases, prefetch `other_diagnoses__term`."""
        named = self._diagnoses_as(OtherDiagnosis.Role.FURTHER)
        return [term for term in named if term.pk != self.diagnosis_id]

    @property
    def differential(self) -> list[Diagnosis]:
        """What the author thought that it might have been."""
        return self._diagnoses_as(OtherDiagnosis.Role.DIFFERENTIAL)

    def _diagnoses_as(self, role: str) -> list[Diagnosis]:
        # After a merge of two terms, two rows may name the same one.
        named = (other.term for other in self.other_diagnoses.all() if other.role == role)
        return list(dict.fromkeys(named))

    @property
    def reason(self) -> "Comment | None":
        """Why it was withdrawn or sent back to draft, for as long as it stays so."""
        if self.state not in (State.DRAFT, State.WITHDRAWN):
            return None
        standing = (each for each in self.comments.all() if each.stands)
        return next((each for each in standing if each.moved_to == self.state), None)

    @property
    def age_label(self) -> str:
        return {None: "", OLDEST_AGE: f"{OLDEST_AGE}+"}.get(self.age, str(self.age))

    @property
    def tumour_label(self) -> str | None:
        return {True: "yes", False: "no", None: None}[self.tumour]


class OtherDiagnosis(models.Model):
    """A diagnosis that a case names besides its primary one. They keep the order of their ids."""

    class Role(models.TextChoices):
        FURTHER = "further"
        DIFFERENTIAL = "differential"

    case = models.ForeignKey(Case, models.CASCADE, related_name="other_diagnoses")
    term = models.ForeignKey(Diagnosis, models.PROTECT, related_name="mentions")
    role = models.CharField(max_length=12, choices=Role)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "other diagnoses"

    def __str__(self) -> str:
        return f"{self.term} ({self.role})"


class Finding(models.Model):
    """Something that the images show, or notably do not, in the author's words."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="listed_findings")
    #: Annotations point at this. It outlasts edits of the text, and exports.
    key = models.CharField(max_length=16, default=new_finding_key)
    text = models.CharField(max_length=MAX_NAME)
    present = models.BooleanField(default=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["case", "key"], name="one_finding_key")]

    def __str__(self) -> str:
        return self.text


class Revision(models.Model):
    """A case as it stood after one change."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    action = models.CharField(max_length=100)
    snapshot = models.JSONField()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["case", "number"], name="one_revision")]

    def __str__(self) -> str:
        return f"{self.number}: {self.action}"
