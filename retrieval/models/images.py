"""Images, of cases and of single users, and their cached vectors."""

import hashlib
import json
import uuid
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from cbir_site.hooks import call_each
from cbir_site.models import User
from retrieval.engine.annotations import outlines_in, with_outlines
from retrieval.engine.regions import Polygons
from retrieval.engine.types import Outlines
from retrieval.models.cases import Case


def region_key(outlines: Outlines) -> str:
    if not outlines:
        return ""
    return hashlib.sha256(json.dumps(outlines).encode()).hexdigest()[:32]


class Series(models.Model):
    """A stack of a case's images. A lone image is a series of one."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="series")
    position = models.PositiveIntegerField(default=0)
    name = models.CharField(max_length=100, blank=True)
    #: The examination that it belongs to, such as "Six months later". Blank for the first.
    study = models.CharField(max_length=100, blank=True)
    #: Equal for series whose images' placements can be compared. A keyed hash, or blank.
    frame_of_reference = models.CharField(max_length=32, blank=True)

    class Meta:
        ordering = ["position", "pk"]
        verbose_name_plural = "series"

    def __str__(self) -> str:
        return self.name or f"Series {self.position + 1}"


class ImageQuerySet(models.QuerySet["Image"]):
    def searched(self) -> Self:
        """The key images of cases, which are the ones that get vectors."""
        return self.filter(case__isnull=False, is_key=True)

    def owned_by(self, user: User) -> Self:
        return self.filter(owner=user).exclude(expires_at__lte=timezone.now())


class Image(models.Model):
    """One frame. It belongs to a case, or is private to an owner: a query or a submission."""

    token = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    case = models.ForeignKey(Case, models.CASCADE, null=True, blank=True, related_name="images")
    series = models.ForeignKey(Series, models.CASCADE, null=True, blank=True, related_name="images")
    frame = models.PositiveIntegerField(default=0)  # its place in the series
    is_key = models.BooleanField(default=True)
    caption = models.TextField(blank=True, max_length=2_000)
    annotations = models.JSONField(default=list, blank=True)  # see retrieval.engine.annotations

    owner = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="images")
    expires_at = models.DateTimeField(null=True, blank=True, db_index=True)
    #: A student's image cannot be searched until they have committed to an answer.
    sealed = models.BooleanField(default=False)

    #: Names its files. Replacing the pixels changes it.
    file_id = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    #: A digest of the pixels and display settings.
    content = models.CharField(max_length=32, db_index=True)
    #: Of the display image, in which oblong pixels are made square.
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    dtype = models.CharField(max_length=8)
    display = models.JSONField(default=dict, blank=True)
    spacing = models.JSONField(null=True, blank=True)  # millimetres between rows, then columns
    placement = models.JSONField(default=dict, blank=True)  # see retrieval.engine.imaging.placement
    created_at = models.DateTimeField(auto_now_add=True)
    #: A digest of the outlines, or blank.
    region = models.CharField(max_length=32, blank=True, editable=False)

    objects = ImageQuerySet.as_manager()

    class Meta:
        ordering = ["series__position", "frame", "pk"]
        constraints = [
            models.CheckConstraint(
                name="image_of_a_case_or_an_owner",
                condition=Q(case__isnull=False, owner__isnull=True, expires_at__isnull=True)
                | Q(case__isnull=True, owner__isnull=False),
            )
        ]

    def __str__(self) -> str:
        return str(self.token)

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.region = region_key(self.outlines)
        if "annotations" in (kwargs.get("update_fields") or ()):
            kwargs["update_fields"] = [*kwargs["update_fields"], "region"]
        super().save(*args, **kwargs)

    @property
    def outlines(self) -> Polygons:
        """The annotations that enclose a lesion."""
        return outlines_in(self.annotations)

    @outlines.setter
    def outlines(self, outlines: Outlines) -> None:
        self.annotations = with_outlines(self.annotations, outlines)

    @property
    def pixels_path(self) -> str:
        return f"images/{self.file_id.hex[:2]}/{self.file_id.hex}.pixels"

    @property
    def thumbnail_path(self) -> str:
        return self.pixels_path.replace(".pixels", ".jpg")

    def is_open_to(self, user: User) -> bool:
        """May the user search from it, and see what is known about it?"""
        if self.case_id:
            return Case.objects.visible_to(user).filter(pk=self.case_id).exists()
        expired = self.expires_at is not None and self.expires_at <= timezone.now()
        return self.owner_id == user.pk and not expired

    def is_shown_to(self, user: User) -> bool:
        """May the user see its pixels?"""
        return self.is_open_to(user) or any(call_each(settings.SHARING_RULES, user, self))


class Vector(models.Model):
    """A descriptor's value for some pixels, shared by all the images that have them."""

    content = models.CharField(max_length=32)
    region = models.CharField(max_length=32, blank=True)
    descriptor = models.CharField(max_length=40)
    version = models.CharField(max_length=100)
    data = models.BinaryField()
    change = models.BigIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["descriptor", "version", "change"])]
        constraints = [
            models.UniqueConstraint(
                fields=["content", "descriptor", "version", "region"], name="one_vector"
            )
        ]

    def __str__(self) -> str:
        return f"{self.descriptor} of {self.content}"
