"""Work that is due, and the counter that tells each process what has changed."""

import uuid
from typing import Self

from django.db import models
from django.utils import timezone

from cbir_site.models import User
from retrieval.models.images import Image


class Priority(models.IntegerChoices):
    INTERACTIVE = 0
    NORMAL = 1
    BULK = 2


class JobState(models.TextChoices):
    DUE = "due"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (JobState.DUE, JobState.RUNNING)


class JobQuerySet(models.QuerySet["Job"]):
    def unfinished(self) -> Self:
        return self.filter(state__in=UNFINISHED)

    def failed(self) -> Self:
        return self.filter(state=JobState.FAILED)

    def claimable(self) -> Self:
        """Those that are due and in no live worker's hands, most urgent first."""
        now = timezone.now()
        return self.filter(
            models.Q(leased_until=None) | models.Q(leased_until__lt=now),
            # Negated, so that the database walks the index of priorities and not that of states.
            ~models.Q(state__in=[JobState.DONE, JobState.FAILED, JobState.CANCELLED]),
            due_at__lte=now,
        ).order_by("priority", "due_at")


class Job(models.Model):
    token = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    kind = models.CharField(max_length=40)
    key = models.CharField(max_length=200, blank=True)
    payload = models.JSONField(default=dict, blank=True)
    #: A job that has an owner is kept when done, for them to look up. Others are deleted.
    owner = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    image = models.ForeignKey(Image, models.CASCADE, null=True, blank=True, related_name="jobs")

    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.NORMAL)
    state = models.CharField(max_length=10, choices=JobState, default=JobState.DUE)
    due_at = models.DateTimeField(default=timezone.now)
    lease = models.UUIDField(null=True, blank=True)
    leased_until = models.DateTimeField(null=True, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["priority", "due_at"]),
            models.Index(fields=["state", "kind"]),
        ]
        constraints = [models.UniqueConstraint(fields=["kind", "key"], name="one_job")]

    def __str__(self) -> str:
        return f"{self.kind} {self.key}".strip()

    @property
    def is_finished(self) -> bool:
        return self.state not in UNFINISHED


class ChangeCounter(models.Model):
    """One row. Writers queue for its lock, so its values commit in order; sequence ids do not."""

    #: Differs between databases, so that an index never mistakes one's counts for another's.
    epoch = models.UUIDField(default=uuid.uuid4)
    value = models.BigIntegerField(default=0)
    #: The value at the latest change to a vocabulary, and to a case.
    vocabulary = models.BigIntegerField(default=0)
    cases = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.value)


class Erasure(models.Model):
    """Tells the indexes in memory that a case no longer exists."""

    case_id = models.BigIntegerField()
    change = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return str(self.case_id)
