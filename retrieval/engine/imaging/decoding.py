"""Open a file by its content, whatever its name."""

import io
import re
from dataclasses import dataclass
from typing import IO, Protocol

from retrieval.engine.imaging import limits, pictures, volumes
from retrieval.engine.imaging.frames import Frame
from retrieval.engine.imaging.header import Header

# Without a preamble, DICOM starts with an early element of group 2 or 8, in either byte order,
# and then its type or a short length.
_BARE_DICOM = re.compile(rb"(?:[\x02\x08]\0.\0|\0\x08\0.)(?:[A-Z]{2}|.\0\0\0)", re.DOTALL)


class Opened(Protocol):
    """A file whose header has been read and checked, and whose frames are decoded on demand."""

    header: Header

    def frame(self, index: int) -> Frame: ...


@dataclass(frozen=True)
class Decoded:
    frames: list[Frame]
    header: Header


def key_index(frames: int) -> int:
    """The frame that stands for a stack until someone picks a better one: the middle."""
    return (frames - 1) // 2


def open_image(source: bytes | IO[bytes], *, as_mask: bool = False) -> Opened:
    """Read a file's header. A file object must be seekable, and stay open while frames are read.

    A segmentation, a dose grid or a page of text is `NotAnImage`, unless it is opened `as_mask`.
    """
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    limits.check_bytes(file.seek(0, io.SEEK_END))
    file.seek(0)
    start = file.read(132)
    file.seek(0)
    # DICOM comes first: its preamble is free to look like another format.
    if start[128:] == b"DICM" or _BARE_DICOM.match(start):
        from retrieval.engine.imaging.dicom.reader import Dicom

        return Dicom(file, as_mask)
    if picture_format := pictures.format_of(start):
        return pictures.Picture(file, picture_format)
    if start.startswith(b"PK\3\4"):
        raise limits.NotAnImage("The file is a zip or an Office document, not an image.")
    raise limits.NotAnImage(pictures.NOT_AN_IMAGE)


def decode(source: bytes | IO[bytes]) -> Decoded:
    """Decode every frame, stack after stack. `open_image` takes the memory of one frame."""
    opened = open_image(source)
    order = [index for stack in _stacks(opened.header) for index in stack]
    return Decoded([opened.frame(index) for index in order], opened.header)


def decode_key(source: bytes | IO[bytes], *, as_mask: bool = False) -> tuple[Frame, Header]:
    """Decode only the frame that a search by this file uses: the middle of its longest stack."""
    opened = open_image(source, as_mask=as_mask)
    stack = max(_stacks(opened.header), key=len)
    return opened.frame(stack[key_index(len(stack))]), opened.header


def _stacks(header: Header) -> list[list[int]]:
    if len(header.slices) < 2:
        return [list(range(header.frames))]
    return [each.order for each in volumes.split(header.slices, header.modality, one_file=True)]
