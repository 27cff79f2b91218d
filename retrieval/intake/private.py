"""Take in a private image: a query or a student's submission."""

from dataclasses import dataclass, replace
from typing import IO, Any, cast

from django.core.files import File
from django.db import transaction

from cbir_site.models import User
from retrieval.archive import identity
from retrieval.archive import images as store
from retrieval.engine import imaging
from retrieval.intake import provenance
from retrieval.intake.staging import Stager
from retrieval.models import Image


@dataclass
class _KeyFrame:
    """A file cut down to one frame."""

    header: imaging.Header
    only: imaging.Frame

    def frame(self, index: int) -> imaging.Frame:
        return self.only


def receive(upload: File[Any] | bytes, *, owner: User, keep_text: bool = False) -> Image:
    """Store a file's pixels, and of a stack its middle frame. A bad file raises `Refusal`."""
    frame, header = imaging.decode_key(cast(IO[bytes] | bytes, upload))
    opened = _KeyFrame(replace(header, frames=1, study=""), frame)
    # It does not join the archive, so the archive's erasures are no reason to refuse it.
    stager = Stager(keep_text=keep_text, restore_erased=True)
    (image,) = stager.stage(opened, lambda *_: store.private_to(owner)).written
    store.flush([image])
    with transaction.atomic():
        image.save()
        provenance.save_new([image])
        identity.remember(image, header.identity, masked=provenance.count_masked([image]))
    return image
