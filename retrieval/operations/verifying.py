"""Checking the stored files and vectors, and mending what can be made again."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction

from retrieval.archive import changes, features
from retrieval.archive import images as store
from retrieval.engine import descriptors, imaging
from retrieval.engine.errors import Refusal
from retrieval.models import ChangeCounter, Image, Job, Vector
from retrieval.operations import stock
from retrieval.operations.backup import container
from retrieval.work import queue

#: Processors round differently, so a vector computed again may differ by this share of its norm.
TOLERANCE = 0.01
_THREADS = 2

Key = tuple[str, str, str, str]


@dataclass
class Findings:
    images: int = 0
    #: Counts of what is wrong and can be made again, by what it is.
    mendable: Counter[str] = field(default_factory=Counter)
    #: The images whose pixels cannot be read, and why.
    lost: list[tuple[Image, str]] = field(default_factory=list)


@dataclass
class _Examination:
    image: Image
    fault: str = ""
    thumbnail: bytes = b""
    absent: list[Vector] = field(default_factory=list)
    wrong: list[Vector] = field(default_factory=list)


def database_is_sound() -> bool:
    """PostgreSQL has tools of its own for this, which need an administrator."""
    if connection.vendor != "sqlite":
        return True
    with connection.cursor() as cursor:
        return bool(cursor.execute("PRAGMA quick_check").fetchone() == ("ok",))


def verify(*, mend: bool, quick: bool, report: Callable[[int, int], object]) -> Findings:
    """With `quick`, vectors are computed only where there are none."""
    findings, total = Findings(), Image.objects.count()
    standard = features.standard()
    with ThreadPoolExecutor(_THREADS) as threads:
        for batch in stock.in_batches(Image.objects.select_related("case"), 50):
            cached = _cached(batch)
            wanted = [_wanted(image, standard, cached[image.content], quick) for image in batch]
            held = [cached[image.content] for image in batch]
            examined = list(threads.map(_examine, batch, wanted, held))
            # The site is running: an image may have been erased or redacted meanwhile.
            rows = Image.objects.filter(file_id__in=[image.file_id for image in batch])
            current = set(rows.values_list("file_id", flat=True))
            examined = [one for one in examined if one.image.file_id in current]
            _count(examined, findings)
            if mend:
                _mend(examined)
            report(findings.images, max(total, findings.images))
    return findings


def recover(images: Iterable[Image], backup: Path) -> int:
    """Bring back these images' pixels from a backup. Returns how many it had."""
    paths = {container.FILES + image.pixels_path: image for image in images}
    count = 0
    with container.reading(backup) as (_, members):
        for name, data in members:
            if image := paths.get(name):
                _replace(image.pixels_path, data)
                count += 1
    return count


def _cached(images: list[Image]) -> dict[str, dict[Key, bytes]]:
    cached: dict[str, dict[Key, bytes]] = defaultdict(dict)
    for row in Vector.objects.filter(content__in={image.content for image in images}):
        cached[row.content][row.content, row.region, row.descriptor, row.version] = bytes(row.data)
    return cached


def _wanted(
    image: Image, standard: list[features.Feature], cached: dict[Key, bytes], quick: bool
) -> list[features.Feature]:
    if not (image.case_id and image.is_key):
        return []
    if quick:
        return [feature for feature in standard if feature.key(image) not in cached]
    names = {key[2] for key in cached}.intersection(descriptors.names())
    optional = [features.of_descriptor(name, regional=on) for name in names for on in (False, True)]
    # Of two with one key, `compute` takes the later.
    return [feature for feature in optional if feature.key(image) in cached] + standard


def _examine(
    image: Image, wanted: list[features.Feature], cached: dict[Key, bytes]
) -> _Examination:
    result = _Examination(image)
    try:
        frame = store.frame_of(image)
        if store.content_key(frame) != image.content:
            raise Refusal("The stored pixels do not match their checksum.")
        picture = imaging.render(frame)
        vectors = features.compute(image, picture, wanted)
    except Refusal as refusal:
        result.fault = str(refusal)
        return result
    if (thumbnail := imaging.thumbnail(picture)) != _read_or_nothing(image.thumbnail_path):
        result.thumbnail = thumbnail
    types = {feature.key(image): feature.dtype for feature in wanted}
    for vector in vectors:
        key = vector.content, vector.region, vector.descriptor, vector.version
        if key not in cached:
            result.absent.append(vector)
        elif not _agree(cached[key], bytes(vector.data), types[key]):
            result.wrong.append(vector)
    return result


def _agree(stored: bytes, fresh: bytes, dtype: type[np.generic]) -> bool:
    if len(stored) != len(fresh):
        return False
    with np.errstate(all="ignore"):  # damaged bytes may read as anything
        was, now = (np.frombuffer(data, dtype).astype(np.float64) for data in (stored, fresh))
        return bool(np.linalg.norm(was - now) <= TOLERANCE * np.linalg.norm(now))


def _count(examined: list[_Examination], findings: Findings) -> None:
    findings.images += len(examined)
    for one in examined:
        if one.fault:
            findings.lost.append((one.image, one.fault))
        findings.mendable += {
            "missing or wrong thumbnails": bool(one.thumbnail),
            "missing vectors": len(one.absent),
            "wrong vectors": len(one.wrong),
        }


def _mend(examined: list[_Examination]) -> None:
    for one in examined:
        if one.thumbnail:
            _replace(one.image.thumbnail_path, one.thumbnail)
    if wrong := [vector for one in examined for vector in one.wrong]:
        with transaction.atomic():
            changes.bump()
            for vector in wrong:
                key = {
                    n: getattr(vector, n) for n in ("content", "region", "descriptor", "version")
                }
                Vector.objects.filter(**key).update(data=vector.data)
            ChangeCounter.objects.update(epoch=uuid.uuid4())  # an index never rereads a vector
    features.save(vector for one in examined for vector in one.absent)
    failed = Job.objects.failed().filter(image__in=[one.image for one in examined if not one.fault])
    if failed.exists():
        queue.retry(failed)


def _read_or_nothing(path: str) -> bytes:
    try:
        return store.read(path)
    except store.MissingFile:
        return b""


def _replace(path: str, data: bytes) -> None:
    default_storage.delete(path)
    default_storage.save(path, ContentFile(data))
