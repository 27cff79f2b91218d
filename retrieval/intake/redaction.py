"""Destroy parts of stored images, in every copy that the user has a say over."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from cbir_site.models import User
from retrieval.archive import cases, erasure
from retrieval.archive import images as store
from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging.burned_text import find_text
from retrieval.engine.imaging.redaction import masked
from retrieval.engine.types import Outlines, Polygon
from retrieval.models import Case, Image

_FRAMES_AT_ONCE = 200  # other writers wait for each such transaction
_MOST_EXAMINED = 24


def changeable_by(user: User) -> QuerySet[Image]:
    own = Image.objects.owned_by(user).values("pk")
    return Image.objects.filter(Q(pk__in=own) | Q(case__in=Case.objects.editable_by(user)))


def suggestions(images: Sequence[Image]) -> dict[str, regions.Polygons]:
    """Return boxes on the text that is still in the key images, by image token."""
    examined = [image for image in images if image.is_key][:_MOST_EXAMINED]
    found = {str(image.token): find_text(store.picture_of(image)) for image in examined}
    return {token: boxes[: regions.MAX_OUTLINES] for token, boxes in found.items() if boxes}


def redact(boxes: Mapping[Image, Outlines], *, by: User, whole_stack: bool = False) -> int:
    """Black out boxes for good, and return how many images changed."""
    if changeable_by(by).filter(pk__in=[image.pk for image in boxes]).count() < len(boxes):
        raise Refusal("You cannot change this image. Ask a curator.")
    by_content: dict[str, list[Polygon]] = defaultdict(list)
    for image, drawn in boxes.items():
        stack = Image.objects.filter(series=image.series_id)
        spread = whole_stack and image.case_id
        for content in set(stack.values_list("content", flat=True)) if spread else [image.content]:
            by_content[content] += drawn

    # Staff also reach the query or submission that a case came from; a student, only their own.
    reach = Q(pk__in=changeable_by(by).values("pk"))
    if by.is_teacher and any(image.case_id for image in boxes):
        reach |= Q(case__isnull=True)
    copies: dict[int | None, dict[int, Outlines]] = defaultdict(dict)
    for image in Image.objects.filter(reach, content__in=by_content).only("case", "content"):
        copies[image.case_id][image.pk] = by_content[image.content]

    for case_id, wanted in copies.items():
        ids = list(wanted)
        for start in range(0, len(ids), _FRAMES_AT_ONCE):
            _overwrite(case_id, ids[start : start + _FRAMES_AT_ONCE], wanted, by)
    transaction.on_commit(erasure.empty_log, robust=True)
    return sum(map(len, copies.values()))


def _overwrite(case_id: int | None, ids: list[int], boxes: dict[int, Outlines], by: User) -> None:
    writing = (
        cases.editing(Case.objects.get(pk=case_id), by=by, action="redacted")
        if case_id
        else transaction.atomic()
    )
    with writing:
        # Read under the lock, so that two redactions at once both hold.
        for image in Image.objects.select_for_update().filter(pk__in=ids).order_by("pk"):
            store.replace_pixels(image, masked(store.frame_of(image), boxes[image.pk]))
