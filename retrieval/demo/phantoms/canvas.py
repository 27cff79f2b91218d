"""Drawing tools for phantoms. Points run from -1 to 1, x to the right and y downwards."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from retrieval.engine import annotations
from retrieval.engine.imaging import Frame
from retrieval.engine.imaging.placement import Placement
from retrieval.engine.regions import Polygons, box, checked
from retrieval.engine.types import Pixels

#: (N, 2) corners of a shape or a line.
Points: TypeAlias = NDArray[np.floating[Any]]
#: One value for each pixel: a brightness, or how far a shape covers the pixel (0 to 1).
Layer: TypeAlias = NDArray[Any]

_SUBPIXEL_BITS = 4


def curve(corners: ArrayLike, *, closed: bool = True) -> Points:
    """Round off a polygon or a line by cutting its corners (Chaikin, 1974)."""
    points = np.asarray(corners, float).reshape(-1, 2)
    for _ in range(3):
        following = np.roll(points, -1, axis=0)
        cut = np.hstack([3 * points + following, points + 3 * following]).reshape(-1, 2) / 4
        points = cut if closed else np.vstack([points[0], cut[:-2], points[-1]])
    return points


def ring(x: float, y: float, radii: NDArray[Any]) -> Points:
    """Return a closed shape with the given radii at equal angles around a centre."""
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return np.column_stack([x + radii * np.cos(angles), y + radii * np.sin(angles)])


def oval(x: float, y: float, half_width: float, half_height: float, tilt: float = 0) -> Points:
    centre = np.array([x, y])
    return np.asarray(turned(ring(0, 0, np.ones(48)) * (half_width, half_height), tilt) + centre)


def turned(points: Points, angle: float) -> Points:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points @ [[cos, sin], [-sin, cos]])


class Canvas:
    """A square picture of one patient, whose build and position are drawn by lot."""

    def __init__(self, size: int, rng: np.random.Generator, *, sway: float = 0.05) -> None:
        self.size, self.rng = size, rng
        self.image: Layer = np.zeros((size, size), np.float32)
        self._pose = turned(np.diag(rng.uniform(1 - 2 * sway, 1, 2)), rng.uniform(-sway, sway))

    def area(self, *shapes: Points, blur: float = 0) -> Layer:
        mask = np.zeros(self.image.shape, np.uint8)
        for shape in shapes:
            cv2.fillPoly(mask, [self._placed(shape)], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
        return self.blurred(mask / np.float32(255), blur)

    def lines(self, *lines: Points, width: float, blur: float = 0) -> Layer:
        mask = np.zeros(self.image.shape, np.uint8)
        pixels = width * self.size / 2
        placed = [self._placed(line) for line in lines]
        ink = (255 * min(1, pixels),)  # a line thinner than a pixel is fainter instead
        cv2.polylines(mask, placed, False, ink, max(1, round(pixels)), cv2.LINE_AA, _SUBPIXEL_BITS)
        return self.blurred(mask / np.float32(255), blur)

    def blurred(self, layer: Layer, blur: float) -> Layer:
        sigma = blur * self.size / 2
        if sigma < 4:
            return cv2.GaussianBlur(layer, (0, 0), sigma) if sigma else layer
        side = max(2, round(2 * self.size / sigma))  # a wide blur is as good on a small copy
        small = cv2.resize(layer, (side, side), interpolation=cv2.INTER_AREA)
        return self._enlarged(cv2.GaussianBlur(small, (0, 0), 2))

    def noise(self, *grains: int) -> Layer:
        """Return smooth noise of about unit spread, mixed from so many grains across."""
        total = np.zeros_like(self.image)
        for grain in grains:
            total += self._enlarged(self.rng.standard_normal((grain, grain), np.float32))
        return total / np.float32(np.sqrt(len(grains)))

    def paint(self, cover: Layer, brightness: float | Layer) -> None:
        self.image += cover * (brightness - self.image)

    def organ(self, corners: ArrayLike, variation: float = 0.012) -> Points:
        """Return a smooth shape near these corners: no two patients are alike."""
        return curve(self.rng.normal(np.asarray(corners, float), variation))

    def wander(self, start: ArrayLike, heading: float, length: float, bend: float) -> Points:
        headings = heading + self.rng.normal(0, bend, 5).cumsum()
        steps = np.column_stack([np.cos(headings), np.sin(headings)]) * length / 5
        return curve(np.vstack([np.asarray(start), steps]).cumsum(axis=0), closed=False)

    def vessels(
        self, root: ArrayLike, headings: ArrayLike, length: float, width: float, forks: int
    ) -> Layer:
        """Return trees that fork from one root, finer and fainter at each fork."""
        layer = np.zeros_like(self.image)
        buds = [(root, heading) for heading in np.ravel(headings)]
        for level in range(forks + 1):
            reach = length * 0.8**level
            twigs = [self.wander(*bud, reach * self.rng.uniform(0.6, 1.3), 0.14) for bud in buds]
            layer = np.maximum(layer, 0.8**level * self.lines(*twigs, width=width * 0.62**level))
            buds = [
                (twig[-1], heading + side * self.rng.uniform(0.15, 0.6))
                for twig, (_, heading) in zip(twigs, buds, strict=True)
                for side in (-1, 1)
            ]
        return self.blurred(layer, 0.004)

    def mass(
        self, x: float, y: float, radius: float, *, spiculated: bool, spike: float = 0.6
    ) -> Points:
        """Return the edge of a lesion: gently lobed, or drawn out into spikes."""
        angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)
        radii = np.ones_like(angles)
        for lobes in (2, 3, 5):
            depth = self.rng.uniform(0.1, 0.3 if spiculated else 0.2) / lobes
            radii += depth * np.sin(lobes * angles + self.rng.uniform(0, 2 * np.pi))
        if spiculated:
            spikes = np.zeros_like(angles)
            spikes[np.arange(2, 114, 7) + self.rng.integers(0, 5, 16)] = self.rng.random(16) + 0.2
            radii *= 0.85 + spike * np.convolve(spikes, [0.12, 0.4, 1, 0.4, 0.12], "same")
        return ring(x, y, radius * radii)

    def outlines(self, *shapes: Points) -> Polygons:
        return checked([self._fractions(shape) for shape in shapes])

    def annotation(
        self, kind: str, points: ArrayLike, finding: str = "", text: str = ""
    ) -> annotations.Annotation:
        """A box is given by its top left and bottom right corners."""
        placed = self._fractions(np.asarray(points))
        corners = box(*placed[0], *(placed[1] - placed[0])) if kind == "box" else placed.tolist()
        given = {"kind": kind, "points": corners, "finding": finding, "text": text}
        return annotations.checked([given])[0]

    def frame(self, grain: float, field_of_view_mm: float, placement: Placement) -> Frame:
        pixel_mm = field_of_view_mm / self.size
        return Frame(self.developed(grain), spacing=(pixel_mm, pixel_mm), placement=placement)

    def developed(self, grain: float) -> Pixels:
        """Return the picture as a scanner would give it: a little soft and a little noisy."""
        image = self.blurred(self.image, 0.003).clip(0, None) * self.rng.uniform(0.93, 1.05)
        image += grain * self.noise(self.size * 2 // 3) * np.minimum(1, 6 * image)
        pixels: Pixels = (255 * image.clip(0, 1)).astype(np.uint8)
        return pixels

    def _fractions(self, points: Points) -> Points:
        return np.asarray((points @ self._pose + 1) / 2)

    def _placed(self, points: Points) -> NDArray[np.int32]:
        pixels = (points @ self._pose + 1) * self.size / 2 - 0.5
        placed: NDArray[np.int32] = np.rint(pixels * 2**_SUBPIXEL_BITS).astype(np.int32)
        return placed

    def _enlarged(self, layer: Layer) -> Layer:
        return cv2.resize(layer, (self.size, self.size), interpolation=cv2.INTER_CUBIC)


def both_sides(points: Points) -> tuple[Points, Points]:
    return points, points * (-1, 1)
