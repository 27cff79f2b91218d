"""A frame: pixels at full depth, and the settings that say how they are shown."""

import math
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from retrieval.engine.imaging.packing import Samples, pack, unpack
from retrieval.engine.imaging.placement import Placement

_MOST_OBLONG = 16


@dataclass(frozen=True)
class Lut:
    """A DICOM look-up table. Inputs beyond either end take that end's value."""

    first: int
    bits: int
    packed: str = field(repr=False)

    @classmethod
    def of(cls, table: NDArray[np.uint16], first: int, bits: int) -> Self:
        return cls(first, bits, b64encode(pack(table.reshape(-1, 1))).decode())

    def __call__(self, values: Samples) -> Samples:
        table = unpack(b64decode(self.packed)).ravel()
        return table.take(values.astype(np.intp) - self.first, mode="clip")


@dataclass(frozen=True)
class Display:
    """The steps from stored values to brightness, in the order of DICOM PS3.3 C.11."""

    slope: float = 1.0
    intercept: float = 0.0
    modality_lut: Lut | None = None
    #: Centre and width, in modality units.
    window: tuple[float, float] | None = None
    function: str = "LINEAR"
    voi_lut: Lut | None = None
    invert: bool = False
    #: The lowest and highest stored value that mean "outside the scan".
    padding: tuple[float, float] | None = None
    #: A pixel's height over its width.
    aspect: float = 1.0

    def to_json(self) -> dict[str, Any]:
        """Return the settings that differ from a plain picture's."""
        settings: dict[str, Any] = {}
        for setting in fields(self):
            value = getattr(self, setting.name)
            if isinstance(value, Lut):
                settings[setting.name] = dict(vars(value))
            elif value != setting.default:
                settings[setting.name] = list(value) if isinstance(value, tuple) else value
        return settings

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> Self:
        def restored(value: Any) -> Any:
            if isinstance(value, dict):
                return Lut(**value)
            return tuple(value) if isinstance(value, list) else value

        return cls(**{name: restored(value) for name, value in settings.items()})


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: Samples = field(repr=False)
    display: Display = Display()
    #: Millimetres between stored rows, and between stored columns.
    spacing: tuple[float, float] | None = None
    placement: Placement = field(default_factory=Placement)

    @property
    def size(self) -> tuple[int, int]:
        """The display image's width and height: oblong pixels are stretched, never squeezed."""
        height, width = self.pixels.shape[:2]
        aspect = self.display.aspect
        return round(width / min(aspect, 1)), round(height * max(aspect, 1))


def aspect_of(sides: Sequence[float]) -> float:
    """Return `Display.aspect` for a pixel's height and width, or 1 if they are implausible."""
    if len(sides) != 2 or min(sides) <= 0 or max(sides) > _MOST_OBLONG * min(sides):
        return 1.0
    return 1.0 if math.isclose(*sides, rel_tol=0.005) else round(sides[0] / sides[1], 4)


def normalised(pixels: Samples) -> Samples:
    """Return decoded pixels in a stored form: grey in one channel, colour in 8 bits, all finite."""
    if pixels.ndim == 3:
        if _is_grey(pixels[::16]) and _is_grey(pixels):
            pixels = pixels[..., 0]
        elif pixels.dtype != np.uint8:
            pixels = np.rint(pixels.clip(0) * np.float32(255 / (pixels.max() or 1))).astype("u1")
    if pixels.dtype.kind == "f" or pixels.dtype.itemsize > 4:
        with np.errstate(over="ignore", invalid="ignore"):
            pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))


def _is_grey(pixels: Samples) -> bool:
    red, green, blue = np.moveaxis(pixels, 2, 0)
    return np.array_equal(red, green) and np.array_equal(red, blue)
