"""From a frame to what people and descriptors see."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from retrieval.engine.imaging.frames import Display, Frame
from retrieval.engine.imaging.packing import Samples
from retrieval.engine.types import Floats, Mask, Pixels

THUMBNAIL_SIDE = 256
_SAMPLED_VALUES = 2**16
_OUTLYING_PERCENT = 0.3
_FEWEST_SHADES = 32  # with fewer, it is a drawing


@dataclass(frozen=True)
class Levels:
    """A grey frame as a viewer needs it: `low` shows black and `high` white, unless inverted."""

    #: (rows, columns) as stored, in modality units such as Hounsfield's.
    values: Floats
    low: float
    high: float
    invert: bool
    #: Whether that ramp reproduces `render`. If not, the frame has a curve of its own.
    linear: bool


def render(frame: Frame) -> Pixels:
    """Return the display image, of `frame.size`. A plain 8-bit frame is returned uncopied."""
    pixels = frame.pixels
    if pixels.ndim == 2 and (pixels.dtype != np.uint8 or frame.display != Display()):
        display = _with_window(frame)
        if pixels.dtype.itemsize <= 2:
            codes = pixels.view(f"u{pixels.dtype.itemsize}")
            pixels = cv2.LUT(codes, _table(display, pixels.dtype.str))
        else:
            pixels = brightness(pixels, display)
    if frame.display.aspect != 1:
        pixels = cv2.resize(pixels, frame.size, interpolation=cv2.INTER_LINEAR)
    return pixels


def levels(frame: Frame) -> Levels | None:
    """Return a frame's values and default window, or None for a colour frame."""
    if frame.pixels.ndim == 3:
        return None
    display = _with_window(frame)
    values = _modality_values(frame.pixels, display)
    if display.window:
        low, high = _ramp(display)
    else:
        low, high = _own_range(frame)
    if display.padding:
        darkest = max(high, values.max()) if display.invert else min(low, values.min())
        values[_is_padding(frame.pixels, display.padding)] = darkest
    linear = bool(display.window) and display.function != "SIGMOID"
    return Levels(values, low, high, display.invert, linear)


def shrink(image: Pixels, side: int) -> Pixels:
    """Scale an image down, if need be, until its longer side is `side`."""
    height, width = image.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return image
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # Halving has a fast path in OpenCV; below a factor of two, bilinear skips no pixel.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        even = image[: image.shape[0] & ~1, : image.shape[1] & ~1]
        image = cast(Pixels, cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return cast(Pixels, cv2.resize(image, size, interpolation=cv2.INTER_LINEAR))


def thumbnail(image: Pixels, side: int = THUMBNAIL_SIDE) -> bytes:
    """Return a JPEG that fits a square of `side` pixels."""
    return _encoded(shrink(image, side), ".jpg", cv2.IMWRITE_JPEG_QUALITY, 85)


def to_png(pixels: Samples) -> bytes:
    """Return a PNG of 8-bit or unsigned 16-bit pixels, with no metadata."""
    return _encoded(pixels, ".png")


def _encoded(pixels: Samples, extension: str, *options: int) -> bytes:
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(extension, pixels, options)[1].tobytes()


def _with_window(frame: Frame) -> Display:
    """Give a frame that has neither window nor table its default window."""
    display = frame.display
    if display.window or display.voi_lut:
        return display
    as_stored = (display.slope, display.intercept, display.modality_lut) == (1, 0, None)
    low, high = (0, 255) if as_stored and frame.pixels.dtype == np.uint8 else _own_range(frame)
    return replace(display, window=((low + high) / 2, high - low), function="LINEAR_EXACT")


def _own_range(frame: Frame) -> tuple[float, float]:
    stored, display = frame.pixels, frame.display
    if display.padding and (scanned := stored[~_is_padding(stored, display.padding)]).size:
        stored = scanned
    if not display.modality_lut:
        stored = np.array([stored.min(), stored.max()])
    values = _modality_values(stored, display)
    low, high = float(values.min()), float(values.max())
    return low, high if high > low else low + max(1, abs(low))


def window_without_outliers(values: Samples) -> tuple[float, float] | None:
    """Return a centre and width for an image that padding or metal would leave all but flat.

    It is None unless such values take up over half of the image's range.
    """
    whole = float(values.max()) - float(values.min())
    sample = values.ravel()[:: values.size // _SAMPLED_VALUES | 1]
    sample = np.sort(sample.astype(np.float64))
    if len(shades := np.unique(sample)) < _FEWEST_SHADES:
        return None
    if shades[1] - shades[0] > (shades[-1] - shades[0]) / 8:  # padding lies far below the rest
        sample = sample[sample > shades[0]]
    # A small bright object on an empty ground is no outlier.
    above_ground = sample[sample > sample[0]]
    low = float(np.percentile(sample, _OUTLYING_PERCENT))
    high = float(np.percentile(above_ground, 100 - _OUTLYING_PERCENT))
    return ((low + high) / 2, high - low) if 0 < high - low < whole / 2 else None


def _is_padding(stored: Samples, padding: tuple[float, float]) -> Mask:
    return (stored >= padding[0]) & (stored <= padding[1])


def _modality_values(stored: Samples, display: Display) -> Floats:
    if display.modality_lut:
        return display.modality_lut(stored).astype(np.float32)
    values = stored.astype(np.float32)
    values *= display.slope
    values += display.intercept
    return values


def _ramp(display: Display) -> tuple[float, float]:
    """Return the values at which a window reaches black and white (PS3.3 C.11.2.1.2)."""
    assert display.window
    centre, width = display.window
    if display.function == "LINEAR" and width >= 1:
        centre, width = centre - 0.5, max(width - 1, 0.01)
    return centre - width / 2, centre + width / 2


def brightness(stored: Samples, display: Display) -> Pixels:
    """Return how bright each stored value shows, under a display with a window or a table."""
    values = _modality_values(stored, display)
    if display.window:
        low, high = _ramp(display)
        shade = (values - low) / (high - low)
        if display.function == "SIGMOID":
            shade = 0.5 + 0.5 * np.tanh(2 * shade - 1)
    else:
        assert display.voi_lut
        shade = display.voi_lut(values) / np.float32(2**display.voi_lut.bits - 1)
    shade = shade.clip(0, 1)
    shown: Pixels = np.rint(255 * (1 - shade if display.invert else shade)).astype(np.uint8)
    if display.padding:
        shown[_is_padding(stored, display.padding)] = 0
    return shown


@lru_cache(maxsize=32)
def _table(display: Display, dtype: str) -> Pixels:
    """The brightness of every bit pattern of a type. The slices of a stack share one table."""
    depth = np.dtype(dtype).itemsize
    return brightness(np.arange(256**depth, dtype=f"u{depth}").view(dtype), display)
