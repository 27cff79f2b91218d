"""What an answer earned, wherever it was given."""

from django.db import models

MAX_REASON = 500


class Outcome(models.TextChoices):
    RIGHT = "right", "Right"
    NEAR = "near", "Near miss"
    FURTHER = "further", "Not the main diagnosis"
    WRONG = "wrong", "Wrong"
    MISSED_MALIGNANCY = "dangerous", "Missed malignancy"
    MISSED_CRITICAL = "critical", "Missed a must-not-miss diagnosis"


DANGEROUS = (Outcome.MISSED_MALIGNANCY, Outcome.MISSED_CRITICAL)


class Marked(models.Model):
    """An answer with a `score` from 0 to 1. That and its outcome are the ones that count."""

    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    #: What the marking rule gives, kept only while a teacher overrules it.
    score_by_rule = models.FloatField(null=True, blank=True)
    overrule_reason = models.CharField(max_length=MAX_REASON, blank=True)

    class Meta:
        abstract = True

    @property
    def is_overruled(self) -> bool:
        return self.score_by_rule is not None
