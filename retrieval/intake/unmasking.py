"""Put back what was blacked out, from the user's own file. Only the boxes are kept here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO

from django.db.models import QuerySet

from cbir_site.models import User
from retrieval.archive import images as store
from retrieval.archive import removals
from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging.redaction import masked
from retrieval.engine.regions import Polygons
from retrieval.intake import provenance, receiving, redaction
from retrieval.intake.masking import is_centred_in
from retrieval.models import Image


class OtherFile(Refusal):
    def __init__(self) -> None:
        super().__init__("That is not the file that this image came from. Choose that file.")


def distinct(boxes: Polygons) -> Polygons:
    """One line of text may have been found twice, in its own frame and in others of its clip."""
    kept: Polygons = []
    for box in boxes:
        kept += [] if _is_among(box, kept) else [box]
    return kept


def original_of(image: Image, files: Iterable[IO[bytes]]) -> imaging.Frame:
    for _, frame in _originals([image], files):
        return frame
    raise OtherFile


def put_back(
    boxes: Mapping[Image, Polygons],
    files: Iterable[IO[bytes]],
    *,
    by: User,
    whole_series: bool = False,
) -> int:
    """Restore boxes in those of one series' images that are in the files. Returns how many changed.

    With `whole_series`, masked text in the same place is restored in the series' other images.
    """
    first = next(iter(boxes))
    allowed = provenance.with_boxes(redaction.changeable_by(by))
    spread = [box for on in boxes.values() for box in on] if whole_series else []
    images = allowed.filter(pk__in=[image.pk for image in boxes])
    if spread and first.series_id:
        images = allowed.filter(series=first.series_id)
    restored, is_found = [], False
    try:
        for image, frame in _originals(list(images), files):
            known, chosen, is_found = provenance.of(image), boxes.get(image, []), True
            text = [box for box in known.masked if not _is_among(box, chosen + spread)]
            drawn = [box for box in known.redacted if box not in chosen]
            if (text, drawn) != (known.masked, known.redacted):
                known.masked, known.redacted = text, drawn
                restored.append((image, store.stage(masked(masked(frame, text), drawn))))
        if not is_found:
            raise OtherFile
        if restored:
            _commit(restored, allowed, by)
    except BaseException:
        store.discard(staged for _, staged in restored)
        raise
    return len(restored)


def _commit(restored: list[tuple[Image, Image]], allowed: QuerySet[Image], by: User) -> None:
    with redaction.changing_pixels(restored[0][0].case_id, by=by, action="put back masked text"):
        for image, staged in restored:
            if not (current := allowed.filter(pk=image.pk, file_id=image.file_id).first()):
                raise Refusal("The image was changed meanwhile. Reload the page, and try again.")
            provenance.save_before_change(image)
            store.take_files(current, staged)


def _is_among(box: list[list[float]], others: Polygons) -> bool:
    return any(is_centred_in(box, [other]) and is_centred_in(other, [box]) for other in others)


def _originals(
    images: Sequence[Image], files: Iterable[IO[bytes]]
) -> Iterator[tuple[Image, imaging.Frame]]:
    """Find each image's frame in the files, by its fingerprint."""
    wanted = defaultdict(list)
    for image in images:
        wanted[provenance.of(image).source].append(image)
    # A manifest may have given a frame other display settings than its file has.
    displays = {imaging.Display.from_json(image.display) for image in images}
    for frame in _frames(files):
        for shown in (replace(frame, display=display) for display in displays):
            for image in wanted.pop(removals.fingerprint(store.content_key(shown)), ()):
                yield image, shown
        if not wanted:
            return


def _frames(files: Iterable[IO[bytes]]) -> Iterator[imaging.Frame]:
    for file in files:
        with suppress(Refusal), receiving.entries(file) as sources:
            for source in sources:
                with suppress(Refusal), source.open() as entry:
                    opened = imaging.open_image(entry)
                    yield from map(opened.frame, range(opened.header.frames))
