"""What is kept of an upload. No row holds a name, a file's name or a DICOM identifier."""

from django.db import models

from cbir_site.models import User
from retrieval.models.cases import Case
from retrieval.models.images import Image


class Receipt(models.Model):
    """One de-identified file of a batch that has not yet been made into cases."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    batch = models.UUIDField(db_index=True)
    #: A keyed hash of the file, by which a repeated upload picks up where it stopped.
    digest = models.CharField(max_length=32)
    header = models.JSONField()
    #: The ids of its frames, which are the owner's private images until they join a case.
    images = models.JSONField()
    masked = models.PositiveIntegerField()
    at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "digest"], name="one_receipt")]

    def __str__(self) -> str:
        return self.digest


class Origin(models.Model):
    """Where a case or a private image came from, as far as may be known."""

    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="origins")
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="origins")
    batch = models.UUIDField(null=True, db_index=True)
    #: How many of its frames had text masked on arrival.
    masked = models.PositiveIntegerField(default=0)
    #: Keyed hashes of the header's name and numbers, salted so that cases cannot be compared.
    salt = models.CharField(max_length=32)
    words = models.JSONField(default=list)
    #: Likewise hashed: words that an author has confirmed are not the patient's name.
    cleared = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.salt
