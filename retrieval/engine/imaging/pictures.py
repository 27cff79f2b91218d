"""PNG, JPEG, HEIC, TIFF and other everyday formats. Only the pixels are taken."""

import logging
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
from PIL import Image, UnidentifiedImageError

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import formats, isolation, limits, tiff
from retrieval.engine.imaging.display import window_without_outliers
from retrieval.engine.imaging.frames import Display, Frame, normalised
from retrieval.engine.imaging.header import Header

logging.getLogger("PIL").setLevel(logging.INFO)  # its debug messages quote EXIF values

_PILLOW_NAMES = {"PGM": "PPM", "HEIC": "HEIF"}


class Picture:
    """An opened picture file. The pages of a TIFF are its frames.

    Pillow reads headers in Python, which is safe here. Native code runs in a helper process.
    """

    def __init__(self, file: IO[bytes], format: str, as_mask: bool) -> None:
        self._file, self._format, self._as_mask = file, format, as_mask
        self._plugin = _PILLOW_NAMES.get(format, format.upper())
        self._last: int | None = None
        with self._refusing():
            if format == "TIFF":
                self._pages = tiff.image_pages(file)
            else:
                limits.check_size(*self._size())
                self._pages = {0: False}
        self.header = Header(format, frames=len(self._pages))

    def frame(self, index: int) -> Frame:
        page, white_is_zero = list(self._pages.items())[index]
        # A helper keeps the file only while its pages are being read through, and never after.
        more = index - 1 == self._last and index + 1 < len(self._pages)
        self._last = index
        with self._refusing():
            pixels = isolation.PICTURES.run(
                "picture_page",
                self._file,
                keep=more,
                format=self._plugin,
                page=page,
                on_black=self._as_mask,
            )
        pixels = normalised(pixels)
        if pixels.dtype == np.uint8:  # which Pillow has inverted itself, if need be
            return Frame(pixels)
        if window := window_without_outliers(pixels):
            return Frame(
                pixels, Display(window=window, function="LINEAR_EXACT", invert=white_is_zero)
            )
        return Frame(pixels, Display(invert=white_is_zero))

    def _size(self) -> tuple[int, ...]:
        if self._format == "PNG":  # Pillow would unpack all its metadata first
            return struct.unpack(">16xII", self._file.read(24))
        if self._format in ("WebP", "HEIC", "AVIF"):  # whose headers take native code too
            size = isolation.PICTURES.run("picture_size", self._file, format=self._plugin)
            return tuple(size.tolist())
        return Image.open(self._file, formats=[self._plugin]).size

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Refusal:
            raise
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise limits.TooLarge(
                f"The image is over the limit of {limits.MAX_FRAME_PIXELS // 10**6} million "
                "pixels. Scale it down."
            ) from None
        except _DECODER_ERRORS as error:
            if isinstance(error, UnidentifiedImageError) and self._format == "BMP":
                raise limits.NotAnImage(formats.NOT_AN_IMAGE) from None  # text can begin so too
            raise limits.Damaged(
                f"The {self._format} file is truncated or damaged. Save or copy it again."
            ) from None


_DECODER_ERRORS = (
    *(OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError, OverflowError),
    *(struct.error, isolation.DecoderFailed),
)
