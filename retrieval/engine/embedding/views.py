"""What the model sees of an image: its content without borders, or a close-up of a region."""

from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.engine import regions
from retrieval.engine.descriptors.prepare import as_grey
from retrieval.engine.embedding import cache, runtime
from retrieval.engine.types import Floats, Mask, Outlines, Pixels

#: Left, top, right and bottom, in fractions of the image.
Window: TypeAlias = tuple[float, float, float, float]

_FLAT = 40  # a row or column that spans fewer grey levels than this holds nothing
_LEAST_CONTENT = 16  # rows, and columns
_GAP, _THIN = 0.02, 0.2  # of the side, and of the broadest strip
_LEAST_CLOSE_UP = 32  # pixels


@dataclass(frozen=True)
class View:
    """Tokens of two layers, side by side. The patches' are held in 8 bits: 196 KB an image."""

    window: Window
    class_token: Floats
    levels: NDArray[np.int8]  # (grid, grid, 2 × width)
    steps: Floats  # one for each channel, since a few are far larger than the rest

    @property
    def patches(self) -> Floats:
        return np.multiply(self.levels, self.steps, dtype=np.float32)

    def pooled(self, weights: Floats) -> Floats:
        """Return (…, 2 × width): the patches' means under (…, grid, grid) weights."""
        flat = weights.reshape(*weights.shape[:-2], -1) + np.float32(1e-9)
        shares = flat / flat.sum(axis=-1, keepdims=True)
        return np.asarray(shares @ self.patches.reshape(flat.shape[-1], -1), np.float32)

    def covered(self, outlines: Outlines, grid: int) -> Floats:
        """Return (grid, grid): the share of each cell of the view that the outlines cover."""
        left, top, right, bottom = self.window
        moved = [(np.array(p) - (left, top)) / (right - left, bottom - top) for p in outlines]
        mask = regions.to_mask([p.tolist() for p in moved], 16 * grid, 16 * grid)
        shares = cv2.resize(mask.astype(np.float32), (grid, grid), interpolation=cv2.INTER_AREA)
        return np.asarray(shares, np.float32)


def view_of(picture: Pixels) -> View:
    return _view(picture, _content(as_grey(picture)), runtime.WHOLE)


def close_up(picture: Pixels, region: Outlines, surroundings: float = 1.5) -> View:
    """Look at a square `surroundings` times a region's size, cut from the full-size picture."""
    size = np.array(picture.shape[1::-1])
    corners = np.reshape(regions.bounds(region), (2, 2)) * size
    side = max(np.ptp(corners, axis=0).max() * surroundings, _LEAST_CLOSE_UP)
    extent = np.minimum(round(side), size)
    start = np.rint(corners.mean(axis=0) - extent / 2).clip(0, size - extent).astype(int)
    return _view(picture, [*start.tolist(), *(start + extent).tolist()], runtime.CLOSE)


def _content(grey: Pixels) -> list[int]:
    """Return the box inside a letterbox, then inside the background, then between captions."""
    left, top, right, bottom = 0, 0, grey.shape[1], grey.shape[0]
    for _ in range(3):
        inside = grey[top:bottom, left:right]
        xs, ys = (_span(np.ptp(inside, axis=axis) > _FLAT) for axis in (0, 1))
        if min(len(xs), len(ys)) < _LEAST_CONTENT or (len(ys), len(xs)) == inside.shape:
            break
        left, top, right, bottom = left + xs.start, top + ys.start, left + xs.stop, top + ys.stop
    return [left, top, right, bottom]


def _span(busy: Mask) -> range:
    """Return the lines from the first busy one to the last, less thin strips that lie apart."""
    lines = np.flatnonzero(busy)
    runs = np.split(lines, np.flatnonzero(np.diff(lines) > 1 + _GAP * len(busy)) + 1)
    broad = [run for run in runs if len(run) > _THIN * max(map(len, runs))]
    return range(broad[0][0], broad[-1][-1] + 1) if broad else range(0)


def _view(picture: Pixels, box: list[int], grid: int) -> View:
    left, top, right, bottom = box
    height, width = picture.shape[:2]
    pixels = runtime.square(picture[top:bottom, left:right], grid)
    window = (left / width, top / height, right / width, bottom / height)
    is_whole = grid == runtime.WHOLE  # a close-up is seldom needed twice
    packed = cache.remembered(pixels, _packed_tokens) if is_whole else _packed_tokens(pixels)
    class_token, steps, levels = packed
    return View(window, class_token, levels.reshape(grid, grid, -1), steps)


def _packed_tokens(pixels: Pixels) -> cache.Arrays:
    tokens = runtime.tokens_of(pixels)
    steps = np.maximum(np.abs(tokens[1:]).max(axis=0) / 127, np.float32(1e-9))
    return [tokens[0].copy(), steps, np.rint(tokens[1:] / steps).astype(np.int8)]
