"""What each student is due to review."""

from django.db import models

from cbir_site.models import User
from retrieval.models import Case


class Review(models.Model):
    """An FSRS card. It stands for a diagnosis, not for a picture."""

    student = models.ForeignKey(User, models.CASCADE, related_name="reviews", db_index=False)
    #: The name of a diagnosis or, for cases without one, of their nature.
    label = models.CharField(max_length=200)
    due = models.DateTimeField()
    card = models.JSONField(default=dict)
    #: The case last answered. After a miss, the review is the one that looks most like it.
    case = models.ForeignKey(Case, models.SET_NULL, null=True, blank=True, related_name="+")
    missed = models.BooleanField(default=False)
    #: Its card may count answers that were not due, so it is worked out again before its next use.
    needs_replay = models.BooleanField(default=False)

    class Meta:
        ordering = ["due"]
        constraints = [models.UniqueConstraint(fields=["student", "label"], name="one_review")]

    def __str__(self) -> str:
        return self.label
