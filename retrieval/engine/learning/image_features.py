"""The vectors that are taken from an image, for comparing and for classifying."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.engine import regions
from retrieval.engine.embedding import View, close_up, view_of
from retrieval.engine.learning import looks
from retrieval.engine.learning.finder import Finder, extent
from retrieval.engine.types import Floats, Outlines, Pixels

#: Each vector that `ImageFeatures` offers, and how it is stored.
STORED_AS: dict[str, type[np.generic]] = {
    "embedding": np.float32,
    "look": np.int8,
    "region_look": np.int8,
    "lesion_look": np.int8,
    "scene": np.float16,
    "lesion": np.float16,
    "region": np.float16,
}
#: These depend on the lesion finder.
FOUND = ("lesion", "lesion_look")
SHAPE_MEASURES = 8
#: A vector's parts, each as its length in tokens (0 for the shape) and its weight.
_EMPHASES = {
    "scene": [(2, 0.85)],
    "lesion": [(2, 1.4), (2, 1.0)],
    "region": [(2, 1.4), (1, 1.0), (1, 0.8), (0, 0.8)],
}
_SECOND_LOOK = 2  # times the found lesion's size, since the finder may have missed some of it
_BOX_CORNERS = 4
_SHAPE_SIDE = 512


def emphasis(name: str, length: int) -> Floats:
    """Return how much each standardised value of a vector counts in a classifier."""
    parts = np.array(_EMPHASES[name])
    counts = parts[:, 0] * (length - SHAPE_MEASURES * (name == "region")) / parts[:, 0].sum()
    counts[counts == 0] = SHAPE_MEASURES
    return np.repeat(parts[:, 1] / counts**0.5, counts.astype(int)).astype(np.float32)


@dataclass
class ImageFeatures:
    """One image, with its region if it has one. Nothing is computed until it is asked for."""

    picture: Pixels
    outlines: Outlines = ()
    finder: Finder | None = None
    _second_looks: dict[str, Floats] = field(default_factory=dict)

    def by(self, finder: Finder) -> "ImageFeatures":
        """Return the same image as another finder sees it, without repeating any work."""
        other = replace(self, finder=finder)
        other.view = self.view
        return other

    def stored(self, name: str) -> NDArray[Any]:
        return np.asarray(getattr(self, name), STORED_AS[name])

    @cached_property
    def view(self) -> View:
        return view_of(self.picture)

    @cached_property
    def close_up(self) -> View:
        return close_up(self.picture, self.outlines)

    @cached_property
    def embedding(self) -> Floats:
        return looks.embedding(self.view)

    @property
    def look(self) -> looks.Looks:
        return looks.packed(self.embedding)

    @property
    def region_look(self) -> looks.Looks:
        return looks.packed(looks.embedding(self.close_up)) if self.outlines else self.look

    @property
    def lesion_look(self) -> looks.Looks:
        return looks.packed(looks.folded(self.lesion.reshape(4, -1)))

    @property
    def scene(self) -> Floats:
        """The later layer's class token and mean patch."""
        mean = self.view.patches.mean(axis=(0, 1))
        return np.concatenate([_later(self.view.class_token), _later(mean)])

    @cached_property
    def lesion(self) -> Floats:
        """Both layers' patches where the finder sees a lesion, and again in a close-up of it."""
        assert self.finder is not None
        grid, probabilities = len(self.view.levels), self.finder.probabilities(self.view)
        weights = (probabilities**2).reshape(grid, 2, grid, 2).mean(axis=(1, 3))
        box = extent(self.view, probabilities)
        if (key := str(box)) not in self._second_looks:
            close = close_up(self.picture, [box], _SECOND_LOOK)
            self._second_looks[key] = close.pooled(close.covered([_oval(box)], len(close.levels)))
        return np.concatenate([self.view.pooled(weights), self._second_looks[key]])

    @property
    def region(self) -> Floats:
        """The patches in the outlines, on their rim and in a close-up; then their shape."""
        if not self.outlines:
            return np.zeros(1, np.float32)
        # A box says where a lesion is and nothing of its edge, so its shape is left unknown.
        is_boxed = all(len(polygon) <= _BOX_CORNERS for polygon in self.outlines)
        outlines = [_oval(box) for box in self.outlines] if is_boxed else self.outlines
        inside = self.view.covered(outlines, len(self.view.levels))
        inside /= inside.max() + 1e-9
        rim = np.asarray(cv2.dilate(inside, np.ones((3, 3), np.uint8)) - inside, np.float32)
        close = self.close_up.pooled(self.close_up.covered(outlines, len(self.close_up.levels)))
        shape = np.full(SHAPE_MEASURES, np.nan) if is_boxed else self._shape()
        parts = [self.view.pooled(inside), _later(self.view.pooled(rim)), _later(close), shape]
        return np.concatenate(parts, dtype=np.float32)

    def _shape(self) -> Floats:
        """Size, raggedness, elongation and place of the largest outline, within the view."""
        left, top, right, bottom = self.view.window
        size = np.array(self.picture.shape[1::-1], float)
        size *= _SHAPE_SIDE / size.max()
        # Traced from a mask, so that the number of corners that someone drew does not count.
        mask = regions.to_mask(self.outlines, *np.ceil(size).astype(int).tolist()).astype(np.uint8)
        edges, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        if not edges:
            return np.full(SHAPE_MEASURES, np.nan, np.float32)
        edge = max(edges, key=cv2.contourArea)
        hull = cv2.convexHull(edge)
        area, length = cv2.contourArea(edge) + 1, cv2.arcLength(edge, True) + 1
        x, y, width, height = cv2.boundingRect(edge)
        short, long = sorted(cv2.minAreaRect(edge)[1])
        extent = np.array([right - left, bottom - top]) * size
        across, down = ((x + width / 2, y + height / 2) - size * (left, top)) / extent
        ratios = [area / extent.prod(), length**2 / area, width / height, (long + 1) / (short + 1)]
        convexities = [area / (cv2.contourArea(hull) + 1), cv2.arcLength(hull, True) / length]
        return np.array([*np.log(ratios), *convexities, abs(across - 0.5), down], np.float32)


def _later(tokens: Floats) -> Floats:
    return tokens[len(tokens) // 2 :]


def _oval(box: Any) -> list[list[float]]:
    corners, angles = np.array(box), np.linspace(0, 2 * np.pi, 24, endpoint=False)
    low, high = corners.min(axis=0), corners.max(axis=0)
    return list((low + (high - low) * (1 + np.c_[np.cos(angles), np.sin(angles)]) / 2).tolist())
