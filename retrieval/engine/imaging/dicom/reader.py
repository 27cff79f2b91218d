"""Open a DICOM file: its header at once, its frames one at a time."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any, BinaryIO, cast

import pydicom
from pydicom import Dataset, encaps, filereader, uid
from pydicom.pixels.decoders.base import get_decoder

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import isolation, limits
from retrieval.engine.imaging.dicom import facts, kinds, tags
from retrieval.engine.imaging.dicom.presentation import presented
from retrieval.engine.imaging.frames import Frame
from retrieval.engine.imaging.packing import Samples

pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE

_PIXEL_ELEMENTS = {0x0010: "PixelData", 0x0008: "FloatPixelData", 0x0009: "DoubleFloatPixelData"}
_PHOTOMETRIC = {
    1: {"MONOCHROME1", "MONOCHROME2", "PALETTE COLOR"},
    3: {"RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT"},
}
_UNDEFINED_LENGTH = 0xFFFFFFFF
_MAX_HEADER_READS = 3_000_000  # an enhanced file takes about 300 for each frame
_TRUNCATED = "The DICOM file is truncated: its pixel data is cut short. Export it again."


class Dicom:
    def __init__(self, file: IO[bytes], as_mask: bool) -> None:
        with _refusing():
            self._file, self._dataset, self._syntax = _read_to_pixels(cast(BinaryIO, file))
            if not as_mask:
                kinds.check_header(self._dataset)
            self._options = self._pixel_options()
            self.header = facts.read_header(self._dataset, self._options["number_of_frames"])
            if not as_mask:
                kinds.check_pixels(self._dataset, lambda: self.frame(self.header.frames // 2))

    def frame(self, index: int) -> Frame:
        with _refusing():
            pixels = self._encoded(index) if self._syntax.is_encapsulated else self._native(index)
            return presented(self._dataset, index, pixels)

    def _pixel_options(self) -> dict[str, Any]:
        """Check the image's layout and size, and describe it as pydicom's decoders expect."""
        dataset = self._dataset
        keyword, representation, length = self._pixel_element()

        def whole(name: str, default: float = 0) -> int:
            return int(tags.number(dataset, name) or default)

        rows, columns, frames = whole("Rows"), whole("Columns"), whole("NumberOfFrames", 1)
        samples, bits = whole("SamplesPerPixel", 1), whole("BitsAllocated")
        limits.check_size(columns, rows, frames, samples * max(1, bits // 8))
        photometric = tags.text(dataset, "PhotometricInterpretation") or "MONOCHROME2"
        _check_encoding(self._syntax)
        if photometric not in _PHOTOMETRIC.get(samples, ()):
            raise Refusal("The DICOM file's colour model cannot be shown. Export it as RGB.")
        self._start = self._file.tell()
        self._end = self._file.seek(0, io.SEEK_END)
        if not self._syntax.is_encapsulated:
            stored = 2 if photometric == "YBR_FULL_422" else samples
            if length == _UNDEFINED_LENGTH:
                raise ValueError("compressed pixels in an uncompressed encoding")
            if min(length, self._end - self._start) * 8 < rows * columns * frames * stored * bits:
                raise limits.Damaged(_TRUNCATED)
        return {
            "rows": rows,
            "columns": columns,
            "number_of_frames": frames,
            "samples_per_pixel": samples,
            "bits_allocated": bits,
            "bits_stored": whole("BitsStored", bits),
            "pixel_representation": whole("PixelRepresentation"),
            "planar_configuration": whole("PlanarConfiguration"),
            "photometric_interpretation": photometric,
            "pixel_keyword": keyword,
            "pixel_vr": representation,
        }

    def _pixel_element(self) -> tuple[str, str, int]:
        """Step over the start of the pixel element; return its name, type and length."""
        start = self._file.read(8)
        if len(start) < 8:
            raise _why_no_image(self._dataset)
        order = "<" if self._syntax.is_little_endian else ">"
        _, element, length = struct.unpack(f"{order}HHI", start)
        representation = "OW"
        if start[4:] in (b"OB\0\0", b"OW\0\0", b"OF\0\0", b"OD\0\0", b"UN\0\0"):
            representation = start[4:6].decode()
            (length,) = struct.unpack(f"{order}I", self._file.read(4))
        return _PIXEL_ELEMENTS[element], representation, length

    def _native(self, index: int) -> Samples:
        options = self._options
        # In a few old files the stored bits sit at the top of each word.
        high_bit = int(tags.number(self._dataset, "HighBit"))
        shift = high_bit + 1 - options["bits_stored"]
        if shifted := (shift > 0 and high_bit < options["bits_allocated"]):
            options = options | {"bits_stored": high_bit + 1}
        self._file.seek(self._start)
        pixels, _ = get_decoder(self._syntax).as_array(self._file, index=index, **options)
        return pixels >> shift if shifted else pixels

    @cached_property
    def _fragments(self) -> list[tuple[int, int]]:
        """Where each piece of the compressed pixel data starts, and its length."""
        self._file.seek(self._start)
        encaps.parse_basic_offsets(self._file)
        fragments = []
        for offset in encaps.parse_fragments(self._file)[1]:
            self._file.seek(offset + 4)
            fragments.append((offset + 8, int.from_bytes(self._file.read(4), "little")))
        if len(fragments) < self.header.frames or sum(fragments[-1]) > self._end:
            raise limits.Damaged(_TRUNCATED)
        return fragments

    def _encoded(self, index: int) -> Samples:
        if len(self._fragments) == self.header.frames:  # get_frame would list them all each time
            offset, length = self._fragments[index]
            self._file.seek(offset)
            data = self._file.read(length)
        else:
            self._file.seek(self._start)
            data = encaps.get_frame(self._file, index, number_of_frames=self.header.frames)
        options = self._options | {"number_of_frames": 1}
        try:
            return isolation.DICOM.run(
                "dicom_frame", io.BytesIO(data), syntax=self._syntax, options=options
            )
        except isolation.DecoderFailed:
            raise limits.Damaged(
                f"The DICOM file's pixels ({options['bits_stored']}-bit {self._syntax.name}) "
                "could not be decoded. Export it again, uncompressed."
            ) from None


class _CountedReads:
    """Stops pydicom on a header of endless tiny elements."""

    def __init__(self, file: BinaryIO) -> None:
        self.seek, self.tell, self._read, self._reads = file.seek, file.tell, file.read, 0

    def read(self, size: int = -1) -> bytes:
        self._reads += 1
        if self._reads > _MAX_HEADER_READS:
            raise limits.TooLarge("The DICOM header has more elements than any scanner writes.")
        return self._read(size)


def _read_to_pixels(file: BinaryIO) -> tuple[BinaryIO, Dataset, uid.UID]:
    """Return the file, positioned at its pixel element, with its header and transfer syntax."""
    filereader.read_preamble(file, force=True)
    counted = cast(BinaryIO, _CountedReads(file))
    meta = filereader.read_dataset(counted, False, True, stop_when=lambda tag, *_: tag >> 16 != 2)
    syntax = uid.UID(tags.text(meta, "TransferSyntaxUID"))
    if syntax == uid.DeflatedExplicitVRLittleEndian:
        # pydicom would inflate it without a limit.
        file, syntax = _inflated(file), uid.ExplicitVRLittleEndian
    file.seek(0)
    counted = cast(BinaryIO, _CountedReads(file))
    dataset = pydicom.dcmread(counted, force=True, stop_before_pixels=True)
    dataset.update(meta)  # a DICOMDIR says only there what it is
    if not syntax:
        little_endian = dataset.original_encoding[1]
        syntax = uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
    return file, dataset, syntax


def _inflated(file: BinaryIO) -> BinaryIO:
    inflater, inflated = zlib.decompressobj(-zlib.MAX_WBITS), io.BytesIO()
    while not inflater.eof and (chunk := file.read(2**14)):
        inflated.write(inflater.decompress(chunk))
        if inflated.tell() > limits.MAX_INFLATED_BYTES:
            raise limits.TooLarge(
                f"The deflated DICOM file unpacks to more than {limits.MAX_INFLATED_BYTES >> 20} "
                "MB. Export it uncompressed."
            )
    return inflated


def _check_encoding(syntax: uid.UID) -> None:
    try:
        get_decoder(syntax)
    except NotImplementedError:
        name = syntax.name if syntax.keyword else "a private encoding"
        raise Refusal(
            f"The DICOM file uses {name}, which cannot be decoded. Export it uncompressed."
        ) from None


def _why_no_image(dataset: Dataset) -> Refusal:
    kind = uid.UID(
        tags.text(dataset, "SOPClassUID") or tags.text(dataset, "MediaStorageSOPClassUID")
    )
    if kind == uid.MediaStorageDirectoryStorage:
        return limits.NotAnImage("The file is a DICOMDIR index, which holds no image.")
    if "Image Storage" in kind.name or not kind:
        return limits.Damaged("The DICOM file is truncated: it ends before its pixel data.")
    described = f" ({kind.name.removesuffix(' Storage')})" if kind.keyword else ""
    return limits.NotAnImage(f"The file is DICOM without an image{described}.")


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception:  # pydicom's errors are of every type, and may quote the header
        raise limits.Damaged("The DICOM file is truncated or damaged. Export it again.") from None
