"""What curators leave beside the archive: comments, confirmed labels and what can be undone."""

import uuid

from django.db import models

from cbir_site.models import User
from retrieval.models.cases import Case, State


class Comment(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    text = models.TextField(max_length=5_000)
    #: The state to which its author moved the case, if this is their reason.
    moved_to = models.CharField(max_length=10, choices=State, blank=True)
    #: Is it the reason for the case's present state?
    stands = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text


class ConfirmedLabel(models.Model):
    """A curator looked again and stands by this label. It lapses when the label changes."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="confirmed_labels")
    field = models.CharField(max_length=20)
    #: A term's id; or 0 and 1 for no tumour and tumour, and for benign and malignant.
    label = models.BigIntegerField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "field", "label"], name="one_confirmation")
        ]

    def __str__(self) -> str:
        return f"{self.field} {self.label}"


class BulkChange(models.Model):
    """One change to many cases. It holds no text: undoing it reads the cases' revisions."""

    token = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    #: Which fields it set, and which move it made.
    action = models.CharField(max_length=300)
    #: For each case: its id, and its version before and after.
    versions = models.JSONField(default=list)
    undone = models.BooleanField(default=False)
    #: The ids of the cases that undoing it left alone.
    left = models.JSONField(default=list)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.action


class TermChange(models.Model):
    """One change to a vocabulary, with what it takes to undo it."""

    vocabulary = models.CharField(max_length=20)  # the model's name
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    action = models.CharField(max_length=500)
    #: The fields of each term that it touched, as they were.
    terms = models.JSONField(default=list)
    #: For a merge: the term merged into, and the rows that were moved to it, by relation.
    merged_into = models.BigIntegerField(null=True)
    moved = models.JSONField(default=dict)
    undone = models.BooleanField(default=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.action
