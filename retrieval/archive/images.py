"""The image store: full-depth pixels and a thumbnail for each image."""

import hashlib
import json
import uuid
from collections.abc import Iterable
from copy import copy

import numpy as np
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from cbir_site.models import User
from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.engine.types import Pixels
from retrieval.models import Image, Vector


class MissingFile(Refusal):
    def __init__(self) -> None:
        super().__init__("The image's stored file is missing. Restore it from a backup.")


def content_key(frame: imaging.Frame) -> str:
    pixels = np.ascontiguousarray(frame.pixels)
    about = [pixels.shape, pixels.dtype.str, frame.display.to_json()]
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    digest.update(pixels.data)
    return digest.hexdigest()[:32]


def stage(frame: imaging.Frame, picture: Pixels | None = None, **fields: object) -> Image:
    """Store a frame's files and return its unsaved row. Uses no database, so suits threads.

    `picture` is the frame's display image, if already rendered. Files whose row is never saved
    are swept away.
    """
    image = Image(**fields)
    _write(image, frame, picture)
    return image


def add_private(frame: imaging.Frame, *, owner: User, picture: Pixels | None = None) -> Image:
    """Store a query image. It expires, unless something later clears `expires_at`."""
    image = stage(
        frame,
        picture,
        owner=owner,
        expires_at=timezone.now() + settings.QUERY_LIFETIME,
        sealed=not owner.is_teacher,
    )
    image.save()
    return image


def replace_pixels(image: Image, frame: imaging.Frame) -> None:
    """Store new pixels and destroy the old. For a case's image, call it inside `cases.editing`."""
    old = copy(image)
    image.file_id = uuid.uuid4()
    _write(image, frame, None)
    with transaction.atomic():
        image.save()
        release(old)


def release(image: Image) -> None:
    """Destroy the files of a row that is gone, and its vectors if no other image shares them."""
    if not Image.objects.filter(content=image.content).exists():
        Vector.objects.filter(content=image.content).delete()
    transaction.on_commit(lambda: discard([image]), robust=True)


def discard(images: Iterable[Image]) -> None:
    """Delete the files of images that have no row."""
    for image in images:
        default_storage.delete(image.pixels_path)
        default_storage.delete(image.thumbnail_path)


def read(path: str) -> bytes:
    try:
        with default_storage.open(path) as file:
            return bytes(file.read())
    except FileNotFoundError:
        raise MissingFile from None


def frame_of(image: Image) -> imaging.Frame:
    return imaging.Frame(
        imaging.unpack(read(image.pixels_path)),
        imaging.Display.from_json(image.display),
        (image.spacing[0], image.spacing[1]) if image.spacing else None,
        imaging.Placement.from_json(image.placement),
    )


def picture_of(image: Image) -> Pixels:
    """Return the display image, which is what people see and what descriptors are given."""
    return imaging.render(frame_of(image))


def _write(image: Image, frame: imaging.Frame, picture: Pixels | None) -> None:
    image.content = content_key(frame)
    image.width, image.height = frame.size
    image.dtype = frame.pixels.dtype.name
    image.display = frame.display.to_json()
    image.spacing = list(frame.spacing) if frame.spacing else None
    image.placement = frame.placement.to_json()
    thumbnail = imaging.thumbnail(imaging.render(frame) if picture is None else picture)
    try:
        default_storage.save(image.pixels_path, ContentFile(imaging.pack(frame.pixels)))
        default_storage.save(image.thumbnail_path, ContentFile(thumbnail))
    except OSError:
        discard([image])
        raise
