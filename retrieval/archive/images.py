"""The image store: full-depth pixels and a thumbnail for each image."""

import hashlib
import json
import os
from collections.abc import Iterable
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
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
    write(image, frame, picture)
    flush([image])
    return image


def flush(images: Iterable[Image]) -> None:
    """Wait until the files would outlast a power cut. One call for many is much the quickest."""
    flush_paths(path for image in images for path in (image.pixels_path, image.thumbnail_path))


def flush_paths(paths: Iterable[str]) -> None:
    if not isinstance(default_storage, FileSystemStorage):
        return  # a bucket answers only once it has the file
    root, files = Path(default_storage.location), list(map(Path, paths))
    # A new file or folder is found only through its entry in the folder above.
    for path in (*files, *{folder for file in files for folder in file.parents}):
        descriptor = os.open(root / path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def private_to(owner: User) -> dict[str, Any]:
    """The fields of a query image. It expires, unless something later clears `expires_at`."""
    expires_at = timezone.now() + settings.QUERY_LIFETIME
    return {"owner": owner, "expires_at": expires_at, "sealed": not owner.is_teacher}


def add_private(frame: imaging.Frame, *, owner: User, picture: Pixels | None = None) -> Image:
    """Store pixels that need no de-identifying as a query image."""
    image = stage(frame, picture, **private_to(owner))
    image.save()
    return image


def replace_pixels(image: Image, frame: imaging.Frame) -> None:
    """Store new pixels and destroy the old. For a case's image, call it inside `cases.editing`."""
    take_files(image, stage(frame))


def take_files(image: Image, staged: Image) -> None:
    """Give an image the pixels of a staged one, which shows the same frame, and destroy its own."""
    old = copy(image)
    image.file_id, image.content = staged.file_id, staged.content
    image.width, image.height, image.dtype = staged.width, staged.height, staged.dtype
    image.display = staged.display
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


def write(image: Image, frame: imaging.Frame, picture: Pixels | None = None) -> None:
    """Store the files of an image. `flush` them before its row is committed."""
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
