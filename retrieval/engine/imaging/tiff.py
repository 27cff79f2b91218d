"""Which pages of a TIFF are its image."""

from collections import Counter
from collections.abc import Iterator
from typing import IO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

from retrieval.engine.imaging import limits

_PREVIEW_OR_MASK = 0b101  # bits of NewSubfileType
_REDUCED = 2  # a value of the older SubfileType
_WHITE_IS_ZERO = 0
_BIG_TIFF = b"+"


def image_pages(file: IO[bytes]) -> dict[int, bool]:
    """Return each page's number, and whether its zero is white. Previews are left out."""
    directories = dict(enumerate(_directories(file)))
    pages = {n: page for n, page in directories.items() if not _is_preview(page)} or directories
    # A preview is not always marked as one.
    areas: Counter[tuple[int, int]] = Counter()
    for width, height in map(_size, pages.values()):
        areas[width, height] += width * height
    ((size, _),) = areas.most_common(1)
    pages = {number: page for number, page in pages.items() if _size(page) == size}
    bits = max(sum(page.get(Tag.BitsPerSample, (1,))) for page in pages.values())
    limits.check_size(*size, len(pages), max(1, bits // 8))
    return {
        n: page.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO for n, page in pages.items()
    }


def _directories(file: IO[bytes]) -> Iterator[Directory]:
    file.seek(0)
    start = file.read(16)
    start = start if start[2:3] == _BIG_TIFF else start[:8]
    offset, seen = Directory(start).next, set()
    while offset and offset not in seen:
        seen.add(offset)
        limits.check_frames(len(seen))
        file.seek(offset)
        directory = Directory(start)
        directory.next = 0
        directory.load(file)
        yield directory
        offset = directory.next


def _is_preview(page: Directory) -> bool:
    flags = page.get(Tag.NewSubfileType, 0)
    return bool(flags & _PREVIEW_OR_MASK) or page.get(Tag.SubfileType) == _REDUCED


def _size(page: Directory) -> tuple[int, int]:
    return int(page[Tag.ImageWidth]), int(page[Tag.ImageLength])
