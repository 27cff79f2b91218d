"""Destroy parts of stored images: in every copy that the user may change, and others on request."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from cbir_site.models import User
from retrieval.archive import cases, changes, erasure, removals
from retrieval.archive import images as store
from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging.burned_text import find_text
from retrieval.engine.imaging.redaction import masked
from retrieval.engine.regions import Polygons
from retrieval.engine.types import Outlines
from retrieval.intake import provenance
from retrieval.intake.staging import is_blank
from retrieval.models import Case, Image
from retrieval.models.uploads import RedactionRequest

_FRAMES_AT_ONCE = 200  # other writers wait for each such transaction
_MOST_EXAMINED = 24


class Redacted(NamedTuple):
    changed: int
    #: How many cases keep a copy until a curator has seen to it.
    referred: int


def changeable_by(user: User) -> QuerySet[Image]:
    own = Image.objects.owned_by(user).values("pk")
    return Image.objects.filter(Q(pk__in=own) | Q(case__in=Case.objects.editable_by(user)))


def suggestions(images: Sequence[Image]) -> dict[str, Polygons]:
    """Return boxes on the text that is still in the key images, by image token."""
    examined = [image for image in images if image.is_key][:_MOST_EXAMINED]
    found = {str(image.token): find_text(store.picture_of(image)) for image in examined}
    return {token: boxes[: regions.MAX_OUTLINES] for token, boxes in found.items() if boxes}


def requested(case: Case) -> dict[Image, Polygons]:
    """Return the boxes that someone wanted in a case which they could not change."""
    waiting = RedactionRequest.objects.filter(image__case=case).select_related("image")
    return {request.image: request.boxes for request in waiting}


def close_requests(case: Case) -> None:
    RedactionRequest.objects.filter(image__case=case).delete()


def redact(boxes: Mapping[Image, Outlines], *, by: User, whole_stack: bool = False) -> Redacted:
    """Black out boxes for good."""
    if changeable_by(by).filter(pk__in=[image.pk for image in boxes]).count() < len(boxes):
        raise Refusal("You cannot change this image. Ask a curator.")
    copies = _copies(boxes, whole_stack=whole_stack)
    # Staff also reach the query or submission that a case came from; a student, only their own.
    reach = Q(pk__in=changeable_by(by).values("pk"))
    if by.is_teacher and any(image.case_id for image in boxes):
        reach |= Q(case__isnull=True)
    found = Image.objects.filter(pk__in=copies)
    reached: dict[int | None, list[int]] = defaultdict(list)
    for image in found.filter(reach).only("case"):
        reached[image.case_id].append(image.pk)
    beyond = list(found.filter(case__isnull=False).exclude(reach))
    _refer({image: copies[image.pk] for image in beyond}, by)

    for case_id, ids in reached.items():
        for start in range(0, len(ids), _FRAMES_AT_ONCE):
            _overwrite(case_id, ids[start : start + _FRAMES_AT_ONCE], copies, by)
    transaction.on_commit(erasure.empty_log, robust=True)
    return Redacted(sum(map(len, reached.values())), len({image.case_id for image in beyond}))


@contextmanager
def changing_pixels(case_id: int | None, *, by: User, action: str) -> Iterator[None]:
    """Hold the write lock, as an edit of the case if the images have one."""
    if case_id:
        with cases.editing(Case.objects.get(pk=case_id), by=by, action=action):
            yield
    else:
        with transaction.atomic():
            changes.bump()
            yield


def _copies(boxes: Mapping[Image, Outlines], *, whole_stack: bool) -> dict[int, Polygons]:
    """Return the boxes for each image that has the same pixels, or came from the same ones."""
    by_content: dict[str, Polygons] = defaultdict(list)
    by_source: dict[str, Polygons] = defaultdict(list)
    by_series: dict[int, Polygons] = defaultdict(list)
    drawn = {image: regions.checked(on) for image, on in boxes.items()}
    for image, on in drawn.items():
        if whole_stack and image.series_id:
            by_series[image.series_id] = _united(by_series[image.series_id], on)
    stacks = Image.objects.filter(series__in=by_series).select_related("provenance")
    drawn |= {image: by_series[image.series_id or 0] for image in stacks}
    # A blank slice hides nothing, and other patients' blank slices are no copies of it.
    drawn = {image: on for image, on in drawn.items() if not is_blank(store.frame_of(image))}
    for image, on in drawn.items():
        source = provenance.of(image).source
        by_content[image.content] = _united(by_content[image.content], on)
        by_source[source] = _united(by_source[source], on)

    copies: dict[int, Polygons] = defaultdict(list)
    for pk, content in Image.objects.filter(content__in=by_content).values_list("pk", "content"):
        copies[pk] = by_content[content]
    altered = Image.objects.filter(provenance__source__in=by_source)
    for pk, source in altered.values_list("pk", "provenance__source"):
        copies[pk] = _united(copies[pk], by_source[source])
    # A copy that was stored as it came has no provenance, so only its content's fingerprint tells.
    if any(provenance.of(image).masked or provenance.of(image).redacted for image in drawn):
        sizes = {name: {getattr(image, name) for image in drawn} for name in ("width", "height")}
        plain = Image.objects.filter(
            provenance=None, width__in=sizes["width"], height__in=sizes["height"]
        )
        for pk, content in plain.order_by().values_list("pk", "content").iterator():
            if on := by_source.get(removals.fingerprint(content), []):
                copies[pk] = _united(copies[pk], on)
    return dict(copies)


def _united(boxes: Polygons, others: Polygons) -> Polygons:
    return boxes + [box for box in others if box not in boxes]


@transaction.atomic
def _refer(boxes: Mapping[Image, Polygons], by: User) -> None:
    changes.bump()
    for image, on in boxes.items():
        request, _ = RedactionRequest.objects.get_or_create({"boxes": []}, image=image)
        request.boxes, request.by = _united(request.boxes, on)[: regions.MAX_OUTLINES], by
        request.save()


def _overwrite(case_id: int | None, ids: list[int], boxes: dict[int, Polygons], by: User) -> None:
    with changing_pixels(case_id, by=by, action="redacted"):
        # Read under the lock, so that two redactions at once both hold.
        for image in Image.objects.filter(pk__in=ids).select_related("provenance").order_by("pk"):
            known, on = provenance.of(image), boxes[image.pk]
            if case_id:
                removals.note_redacted(provenance.fingerprints(image), on)
            known.redacted = _united(known.redacted, on)
            provenance.save_before_change(image)
            store.replace_pixels(image, masked(store.frame_of(image), on))
        for request in RedactionRequest.objects.filter(image__in=ids):
            if all(box in boxes[request.image_id] for box in request.boxes):
                request.delete()
