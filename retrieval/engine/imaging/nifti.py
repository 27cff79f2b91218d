"""NIfTI volumes, turned as radiologists read them and unpacked a slice at a time."""

import gzip
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any

import numpy as np
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError

from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import content, limits
from retrieval.engine.imaging.display import window_without_outliers
from retrieval.engine.imaging.frames import Display, Frame, aspect_of, normalised
from retrieval.engine.imaging.header import Header, Slice
from retrieval.engine.imaging.packing import Samples
from retrieval.engine.imaging.placement import Placement, letters

_MAX_EXTENSION_BYTES = 64 * 1024**2
_MILLIMETRES = {1: 1000, 3: 0.001}  # by the code for metres and for micrometres
_LABELS = 1002  # the intent code
_SAMPLED_SIDE = 48
_READ_ERRORS = (
    *(EOFError, gzip.BadGzipFile, zlib.error, HeaderDataError, WrapStructError),
    *(ValueError, LookupError, ArithmeticError),
)
# To the right and downwards, in a sagittal, a coronal and an axial image.
_SCREEN_AXES = np.array([[(0, 1, 0), (0, 0, -1)], [(1, 0, 0), (0, 0, -1)], [(1, 0, 0), (0, 1, 0)]])


class Nifti:
    """Frames are the planes of the first two axes, in the file's order, volume after volume."""

    _width: int
    _height: int
    _depth: int
    _volumes: int
    _cosines: Samples

    def __init__(self, file: IO[bytes], as_mask: bool) -> None:
        self._file = file
        with _refusing():
            stated = _read_header(file)
            self._read_layout(stated)
            self._read_geometry(stated)
            slope, intercept = stated.get_slope_inter()
            self._slope, self._intercept = slope or 1.0, intercept or 0.0
            if not as_mask and (stated["intent_code"] == _LABELS or self._is_label_map()):
                raise limits.NotAnImage(content.MASK)
        normal = tuple(np.cross(*self._cosines).round(6).tolist()) if self._is_oriented else ()
        self.header = Header(
            "NIfTI",
            frames=self._depth * self._volumes,
            frame_of_reference="NIfTI" if self._is_oriented else "",
            slices=tuple(
                Slice(self._origin(level) if normal else (0, 0, level), normal, passes=(volume,))
                for volume in range(self._volumes)
                for level in range(self._depth)
            ),
        )

    def frame(self, index: int) -> Frame:
        volume, level = divmod(index, self._depth)
        with _refusing():
            window = self._windows[volume]
            plane = self._plane(index)
        if self._is_transposed:
            plane = plane.swapaxes(0, 1)
        pixels = normalised(plane[:: self._ways[1], :: self._ways[0]])
        across, down = (round(float(size), 6) for size in np.linalg.norm(self._steps, axis=1))
        display = Display(aspect=aspect_of((down, across)))
        if window:
            rescale = self._slope, self._intercept
            display = Display(*rescale, None, window, "LINEAR_EXACT", aspect=display.aspect)
        placement = Placement(
            orientation=tuple(map(letters, self._cosines.tolist())) if self._is_oriented else (),
            origin=self._origin(level),
            cosines=tuple(self._cosines.round(6).ravel().tolist()) if self._is_oriented else (),
        )
        frame = Frame(pixels, display, (down, across), placement)
        limits.check_size(*frame.size)
        return frame

    def _read_layout(self, stated: Any) -> None:
        shape: list[int] = [*stated.get_data_shape(), 1, 1]
        self._width, self._height, self._depth, *more = shape
        self._volumes = math.prod(more) if min(more, default=1) > 0 else 0
        self._dtype, self._offset = stated.get_data_dtype(), stated.get_data_offset()
        frames = max(self._depth, 0) * self._volumes
        limits.check_size(self._width, self._height, frames, self._dtype.itemsize)
        if self._dtype.kind not in "uif" and not self._dtype.names:
            raise Refusal("The NIfTI file holds complex numbers. Save their magnitude instead.")
        self._offset = max(self._offset, stated.single_vox_offset)
        if self._offset > _MAX_EXTENSION_BYTES:
            raise ValueError("more metadata than any program writes")

    def _read_geometry(self, stated: Any) -> None:
        """Find the turn and the flips that put the patient's left on the right, and so on."""
        self._is_oriented = bool(stated["sform_code"] or stated["qform_code"])
        unit = _MILLIMETRES.get(int(stated["xyzt_units"]) & 7, 1)
        # NIfTI's axes run to the right and the front, and DICOM's to the left and the back.
        affine = stated.get_best_affine()[:3] * np.array([[-unit], [-unit], [unit]])
        steps, self._through, corner = affine.T[:2], affine[:, 2], affine[:, 3]
        if not np.isfinite(affine).all() or not np.cross(*steps).any():
            raise ValueError("its slices have no extent")
        directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
        screen = _SCREEN_AXES[np.abs(np.cross(*directions)).argmax()]
        agreement = np.abs(directions @ screen.T)
        self._is_transposed = agreement[::-1].trace() > agreement.trace()
        order = [1, 0] if self._is_transposed else [0, 1]
        self._ways = np.where(np.sum(steps[order] * screen, axis=1) < 0, -1, 1)
        last = np.array([self._width - 1, self._height - 1])[order]
        self._corner = corner + (last * (self._ways < 0)) @ steps[order]
        self._steps = steps[order] * self._ways[:, None]
        self._cosines = directions[order] * self._ways[:, None] + 0.0

    def _origin(self, level: int) -> tuple[float, ...]:
        return tuple((self._corner + level * self._through).round(4).tolist())

    def _plane(self, index: int) -> Samples:
        size = self._width * self._height * self._dtype.itemsize
        self._file.seek(self._offset + index * size)
        data = self._file.read(size)
        if len(data) < size:
            raise EOFError
        if self._dtype.names:  # red, green, blue and perhaps alpha
            return np.frombuffer(data, np.uint8).reshape(self._height, self._width, -1)[..., :3]
        return np.frombuffer(data, self._dtype).reshape(self._height, self._width)

    def _is_label_map(self) -> bool:
        planes = (normalised(self._plane(level)) for level in range(self._depth))
        return all(plane.ndim == 2 and content.is_label_map(plane) for plane in planes)

    @cached_property
    def _windows(self) -> list[tuple[float, float] | None]:
        """One for each volume, or scrolling would flicker. A gzip is best read through once."""
        if self._dtype.names:
            return [None] * self._volumes
        step = max(1, min(self._width, self._height) // _SAMPLED_SIDE)
        windows: list[tuple[float, float] | None] = []
        for start in range(0, self.header.frames, self._depth):
            planes = map(self._plane, range(start, start + self._depth))
            sample = np.stack([normalised(plane[::step, ::step].copy()) for plane in planes])
            values = sample * np.float32(self._slope) + np.float32(self._intercept)
            low, high = float(values.min()), float(values.max())
            whole = (low + high) / 2, high - low or max(1, abs(low))
            windows.append(window_without_outliers(values) or whole)
        return windows


def _read_header(file: IO[bytes]) -> Any:
    file.seek(0)
    start = file.read(Nifti2Header.sizeof_hdr)
    kind: Any = Nifti2Header if start[4:7] == b"n+2" else Nifti1Header
    # Its own checks would log what they mend.
    stated = kind(start[: kind.sizeof_hdr], check=False)
    stated["pixdim"][0] = -1 if stated["pixdim"][0] < 0 else 1
    stated["pixdim"][1:4] = [abs(size) or 1 for size in stated["pixdim"][1:4]]
    return stated


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        with np.errstate(over="raise", invalid="raise"):
            yield
    except Refusal:
        raise
    except _READ_ERRORS:
        raise limits.Damaged("The NIfTI file is truncated or damaged. Save it again.") from None
