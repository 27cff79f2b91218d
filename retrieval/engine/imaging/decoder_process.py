"""The helper process of `isolation`, where the native decoders run.

A line of JSON and its bytes come in, and the same go out. Libraries are loaded when first needed,
because whoever starts a helper is waiting for it.
"""

import io
import json
import os
import sys
import tempfile
from contextlib import suppress
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, PngImagePlugin, UnidentifiedImageError

_MAX_MEMORY = 4 * 1024**3
_IN_MEMORY_BYTES = 64 * 1024**2
# Fastest first. GDCM alone reads lossless JPEG.
_PLUGINS = ("pyjpegls", "pylibjpeg", "pillow", "gdcm", "pydicom")
# Pillow reads a TIFF's signed bytes as unsigned, and its unsigned 32-bit words as signed.
_WRONG_SIGN = {("L", 2), ("I", 1)}
_MAX_METADATA_BYTES = 512 * 1024**2
_YCBCR = 1  # the value of a JPEG's Adobe marker
_DARK = 48


def dicom_frame(file: IO[bytes], syntax: str, options: dict[str, Any]) -> NDArray[Any] | None:
    from pydicom import encaps, uid
    from pydicom.pixels.decoders.base import get_decoder

    if syntax == uid.JPEGExtended12Bit and options["bits_stored"] > 8:
        # pydicom offers these to no decoder of ours, but GDCM reads the process from the stream.
        syntax = uid.JPEGLossless
    decoder, data = get_decoder(syntax), file.read()
    with suppress(OSError):  # Pillow knows only some of the encodings
        image: Any = Image.open(io.BytesIO(data), formats=["JPEG", "JPEG2000"])
        # pydicom would pour a picture of another shape into the header's, and so scramble it.
        if image.size != (options["columns"], options["rows"]):
            return None
        if syntax == uid.JPEGBaseline8Bit and image.mode == "RGB" and _is_ycbcr(image, options):
            return np.asarray(image)
    if syntax != uid.RLELossless:  # the stream knows its own layout, whatever the header says
        options["planar_configuration"] = 0
    data = encaps.encapsulate([data])
    for plugin in _PLUGINS:
        if plugin in decoder.available_plugins:
            with suppress(Exception):
                return decoder.as_array(data, index=0, decoding_plugin=plugin, **options)[0]
    return None


def _is_ycbcr(jpeg: Any, options: dict[str, Any]) -> bool:
    """Does the stream say so, in a way that pydicom misses? Nobody subsamples red or blue."""
    if "adobe_transform" in jpeg.info:
        return bool(jpeg.info["adobe_transform"] == _YCBCR)
    is_subsampled = len({component[1:3] for component in jpeg.layer}) > 1
    is_called_rgb = options["photometric_interpretation"] == "RGB"
    return is_subsampled and is_called_rgb and "jfif" not in jpeg.info


def _opened(file: IO[bytes], format: str) -> ImageFile.ImageFile:
    if format == "HEIF":
        import pi_heif

        pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    return Image.open(file, formats=[format])


def picture_size(file: IO[bytes], format: str) -> NDArray[Any]:
    return np.array(_opened(file, format).size)


def picture_page(file: IO[bytes], format: str, page: int, on_black: bool) -> NDArray[Any]:
    try:
        image = _opened(file, format)
        if page:
            image.seek(page)
    except (UnidentifiedImageError, SyntaxError):  # such as a TIFF of 64-bit floats
        if format != "TIFF":
            raise
        return _by_opencv(file, page)
    return _by_opencv(file, page) if _needs_opencv(image) else _by_pillow(image, on_black)


def _needs_opencv(image: ImageFile.ImageFile) -> bool:
    """Pillow drops 16-bit colour to 8 bits, and decodes a 12-bit PGM in pure Python."""
    if image.format == "TIFF" and (image.mode, *_sample_format(image)) in _WRONG_SIGN:
        return True
    if not image.tile:
        return False
    decoder, _, _, layout = image.tile[0]
    if image.format == "PPM":
        return decoder != "raw" and isinstance(layout, tuple) and layout[-1] >= 255
    return ";16" in str(layout) and image.format != "BMP" and len(image.getbands()) > 1


def _sample_format(image: Any) -> tuple[int, ...]:
    return tuple(image.tag_v2.get(ExifTags.Base.SampleFormat, (1,)))


def _by_opencv(file: IO[bytes], page: int) -> NDArray[Any]:
    import cv2

    file.seek(0)
    data, flags = np.frombuffer(file.read(), np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    _, (pixels,) = cv2.imdecodemulti(data, flags, range=(page, page + 1))
    if b"PNG" in data[:4].tobytes():  # nothing may hide under transparency
        alpha = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
        if alpha is not None and alpha.shape == (*pixels.shape[:2], 4):
            pixels[alpha[..., 3] == 0] = 0
    return pixels[..., 2::-1] if pixels.ndim == 3 else pixels


def _by_pillow(image: Image.Image, on_black: bool) -> NDArray[Any]:
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        pixels = np.asarray(image)
        fits = image.mode == "I" and pixels.min() >= 0 and pixels.max() < 2**16
        return pixels.astype(np.uint16) if fits else pixels
    if image.has_transparency_data:
        # Flattened, so that nothing hides under transparency.
        clear = image.convert("RGBA")
        ground = "black" if on_black or not _is_dark_drawing(clear) else "white"
        image = Image.new("RGB", image.size, ground)
        image.paste(clear, mask=clear)
    wanted = "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == wanted else image.convert(wanted))


def _is_dark_drawing(clear: Image.Image) -> bool:
    """Would it vanish on black, as lines and lettering that were drawn for white paper do?"""
    alpha = np.asarray(clear.getchannel("A"))
    if alpha.min() > 127 or not alpha.any():
        return False
    import cv2

    inked, dark = alpha > 127, np.asarray(clear)[..., :3].max(axis=2) < _DARK
    side = max(9, max(alpha.shape) // 50)
    solid = cv2.morphologyEx(inked.astype(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), "u1"))
    strokes = inked & (solid == 0)
    is_drawn = strokes.sum() > 0.01 * inked.sum() and dark[strokes].mean() > 0.5
    return bool(is_drawn or dark[alpha > 0].all())


_TASKS: dict[str, Any] = {task.__name__: task for task in (dicom_frame, picture_size, picture_page)}


def _received(size: int) -> IO[bytes]:
    if size <= _IN_MEMORY_BYTES:
        return io.BytesIO(sys.stdin.buffer.read(size))
    file = tempfile.TemporaryFile()  # noqa: SIM115 - kept for the next page
    while chunk := sys.stdin.buffer.read(min(2**20, size - file.tell())):
        file.write(chunk)
    return file


def _answer(request: dict[str, Any], file: IO[bytes], replies: IO[bytes]) -> None:
    file.seek(0)
    try:
        pixels = _TASKS[request["task"]](file, **request["arguments"])
    except Exception:  # each decoder has its own ways to fail
        pixels = None
    if pixels is None:
        replies.write(b"null\n")
    else:
        reply = {"type": pixels.dtype.str, "shape": pixels.shape, "bytes": pixels.nbytes}
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.write(np.ascontiguousarray(pixels).data)
    replies.flush()


def serve() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold the original
        with suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))
    # GDCM would take a folder of this name for Python 2's module.
    sys.modules["dl"] = None  # type: ignore[assignment]
    Image.MAX_IMAGE_PIXELS = None  # the caller applies its own limit
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = _MAX_METADATA_BYTES
    # Native code may print, so replies go through a private copy of standard output.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    file: IO[bytes] = io.BytesIO()
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        if request["bytes"]:
            file.close()
            file = _received(request["bytes"])
        _answer(request, file, replies)
        if not request["keep"]:
            file.close()


if __name__ == "__main__":
    serve()
