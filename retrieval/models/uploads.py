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
    #: The ids of its frames, with null for one that is left out. They are the owner's private
    #: images until they join a case. Batches that were sent the same file share them.
    images = models.JSONField()
    #: It looks like a segmentation, which it is taken for if it comes beside other images.
    is_label_map = models.BooleanField(default=False)
    at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "digest", "batch"], name="one_receipt")
        ]

    def __str__(self) -> str:
        return self.digest


class Origin(models.Model):
    """Where a case or a private image came from, as far as may be known."""

    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="origins")
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="origins")
    batch = models.UUIDField(null=True, db_index=True)
    #: A keyed hash of the DICOM study, by which the rest of it finds this case.
    study = models.CharField(max_length=32, blank=True, db_index=True)
    #: How many of its frames had text masked on arrival.
    masked = models.PositiveIntegerField(default=0)
    #: Keyed hashes of the header's name and numbers, salted so that cases cannot be compared.
    salt = models.CharField(max_length=32)
    words = models.JSONField(default=list)
    #: Likewise hashed: words that an author has confirmed are not the patient's name.
    cleared = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.salt


class Provenance(models.Model):
    """How an image differs from its file, and where it lay in its study.

    A plain picture that is stored as it came has none.
    """

    image = models.OneToOneField(Image, models.CASCADE, primary_key=True)
    #: The fingerprint of the frame as its file had it.
    source = models.CharField(max_length=32, db_index=True)
    #: Those of the pixels that it was stored with before, which an earlier export may hold.
    former = models.JSONField(default=list)
    #: The boxes that were blacked out as text on arrival, and those that someone drew.
    masked = models.JSONField(default=list)
    redacted = models.JSONField(default=list)
    #: What sorts it among files of its study that come later: part of a hashed `Header`.
    header = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.source


class Removal(models.Model):
    """Pixels that were redacted or erased, known only by their fingerprint."""

    fingerprint = models.CharField(max_length=32, primary_key=True)
    erased = models.BooleanField(default=False)
    #: What was redacted, and is blacked out again if the same pixels arrive.
    boxes = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.fingerprint


class RedactionRequest(models.Model):
    """Boxes that someone blacked out in one image, but not in this copy, which needs a curator."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="redaction_request")
    boxes = models.JSONField()
    by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"redaction of image {self.image_id}"
