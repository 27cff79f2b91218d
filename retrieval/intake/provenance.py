"""Reading and saving what is known of how an image came in."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from retrieval.archive import removals
from retrieval.engine.imaging import Header
from retrieval.models import Image
from retrieval.models.uploads import Provenance


def of(image: Image) -> Provenance:
    """Return the image's own, or else an unsaved one which says that it is as it came."""
    if not hasattr(image, "provenance"):
        image.provenance = Provenance(source=removals.fingerprint(image.content))
    return image.provenance


def fingerprints(image: Image) -> list[str]:
    """Return those of the image as it came, as it is stored, and as it once was."""
    known = of(image)
    return list(dict.fromkeys([known.source, removals.fingerprint(image.content), *known.former]))


def save_before_change(image: Image) -> None:
    """Save the provenance of an image whose pixels are about to be replaced."""
    known = of(image)
    known.former = fingerprints(image)[1:]
    known.save()


def save_new(images: Iterable[Image]) -> None:
    """Save the provenance of staged images that have just got their rows."""
    rows = (of(image) for image in images)
    Provenance.objects.bulk_create(row for row in rows if row.masked or row.redacted or row.header)


def with_boxes(images: QuerySet[Image]) -> QuerySet[Image]:
    """Those of the images in which something is blacked out."""
    known = images.filter(provenance__isnull=False).select_related("provenance")
    return known.exclude(provenance__masked=[], provenance__redacted=[])


def count_masked(images: Iterable[Image]) -> int:
    return sum(bool(of(image).masked) for image in images)


def sorting_facts(header: Header) -> dict[str, Any] | None:
    """Keep of a de-identified header what sorts one of its frames among the rest of its study."""
    if not header.study:
        return None
    kept = replace(header, patient="", identity=frozenset(), age=None, sex="")
    if header.frames > 1:  # such a file is whole, and gains no slices
        kept = replace(kept, frames=1, stack="", slices=())
    return {name: fact for name, fact in kept.to_json().items() if fact}


def header_of(image: Image) -> Header | None:
    stored = of(image).header
    return Header.from_json(stored) if stored else None
