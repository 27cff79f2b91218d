"""Open a file by its content, whatever its name."""

import gzip
import io
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Protocol, cast

from retrieval.engine.imaging import formats, limits, pictures, volumes
from retrieval.engine.imaging.frames import Frame
from retrieval.engine.imaging.header import Header

_GZIP = b"\x1f\x8b"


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
    start = _start(file)
    if (kind := formats.image_format(start)) == "DICOM":
        from retrieval.engine.imaging.dicom.reader import Dicom

        return Dicom(file, as_mask)
    if start.startswith(_GZIP):
        with suppress(OSError, EOFError, zlib.error):
            unpacked = cast(IO[bytes], gzip.GzipFile(fileobj=file, mode="rb"))
            if formats.image_format(_start(unpacked)) == "NIfTI":
                file, kind = unpacked, "NIfTI"
    if kind == "NIfTI":
        from retrieval.engine.imaging.nifti import Nifti

        return Nifti(file, as_mask)
    if kind:
        return pictures.Picture(file, kind, as_mask)
    raise formats.why_not(start)


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(formats.START_BYTES)
    file.seek(0)
    return start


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
