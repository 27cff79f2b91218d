"""The one way in for a private image: a query or a student's submission."""

from typing import IO, Any, cast

from django.core.files import File
from django.db import transaction

from cbir_site.models import User
from retrieval.archive import identity, images
from retrieval.engine import imaging
from retrieval.intake import masking
from retrieval.models import Image


def receive(upload: File[Any] | bytes, *, owner: User, keep_text: bool = False) -> Image:
    """Store a file's pixels, and of a stack its middle frame. A bad file raises `Refusal`."""
    frame, header = imaging.decode_key(cast(IO[bytes] | bytes, upload))
    frame, had_text = (frame, False) if keep_text else masking.without_text(frame)
    with transaction.atomic():
        image = images.add_private(frame, owner=owner)
        identity.remember(image, header.identity, masked=int(had_text))
    return image
