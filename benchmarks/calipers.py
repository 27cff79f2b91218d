"""Draw what a sonographer leaves on a lesion: calipers, traces and Doppler boxes."""

from typing import Any

import cv2
import numpy as np

from benchmarks import planting
from retrieval.engine.types import Floats

COLOURS = (
    *((255, 255, 255), (255, 255, 255), (200, 200, 200), (255, 255, 0)),
    *((0, 255, 0), (0, 255, 255), (255, 160, 0), (120, 200, 255)),
)


def around(
    box: tuple[float, float, float, float],
    shape: tuple[int, ...],
    font: str,
    random: np.random.Generator,
    scale: float = 1,
) -> Floats:
    """Return the coverage, from 0 to 1, of one scanner's marks on a left, top, right, bottom."""
    pen = _Pen(shape, font, random, scale)
    centre, radii = np.add(box[:2], box[2:]) / 2, np.subtract(box[2:], box[:2]) / 2
    angle = random.normal(0, 0.15) if random.random() < 0.7 else random.uniform(0, np.pi)
    for number in range(random.choice([1, 2, 2, 2, 3])):
        reach = radii * (np.cos(angle), np.sin(angle))
        pen.caliper(centre - reach, centre + reach, number + 1)
        angle += np.pi / 2 + random.normal(0, 0.2)
    if random.random() < 0.2:
        turn = np.linspace(0, 2 * np.pi, 60)
        pen.trace(centre + radii * np.column_stack([np.cos(turn), np.sin(turn)]))
    if random.random() < 0.25:
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)], float)
        corners[:, 0] += corners[:, 1] * random.choice([0, 0, 0.3, -0.3])
        pen.trace(centre + corners * radii * random.uniform(1.1, 2), solid=random.random() < 0.6)
    return np.asarray(pen.canvas / np.float32(255), np.float32)


class _Pen:
    """One style of line and of end, as a scanner has."""

    def __init__(
        self, shape: tuple[int, ...], font: str, random: np.random.Generator, scale: float
    ) -> None:
        self.canvas = np.zeros(shape[:2], np.uint8)
        self._font, self._random = font, random
        self._width = max(1, round(scale * random.choice([1, 1, 1.5, 2, 2, 3])))
        self._smoothing = int(random.choice([cv2.LINE_8, cv2.LINE_AA]))
        self._line = random.choice(["dots", "dots", "squares", "dashes", "crosses", "solid", ""])
        self._dash = scale * random.uniform(2, 10) if self._line == "dashes" else 0
        self._pitch = self._dash + self._width + 1 + scale * random.uniform(1, 12)
        self._ends = random.choice(["+", "+", "x", "+x", "+x*o", "o", "*"])
        self._arm = max(2, scale * random.uniform(3, 11))
        self._labels = random.choice(["", "", "123", "123", "ABC"])
        self._size = max(8, round(scale * random.uniform(10, 20)))

    def caliper(self, start: Any, end: Any, number: int) -> None:
        if self._line:
            self.trace(np.array([start, end]), solid=self._line == "solid")
        for point in (start, end):
            self._mark(point, self._ends[(number - 1) % len(self._ends)], self._arm)
            if self._labels and (point is start or self._random.random() < 0.4):
                label = planting.ink(self._labels[number - 1], self._font, self._size)
                half = np.divide(label.shape[::-1], 2)
                side = self._random.choice([-1, 1]), self._random.choice([-1, 0, 1])
                corner = point - half + side * (half + self._arm * self._random.uniform(0.5, 1.4))
                planting.stamp(self.canvas, label, int(corner[0]), int(corner[1]), 255)

    def trace(self, path: Any, *, solid: bool = False) -> None:
        if solid:
            self._stroke(*path)
            return
        along = np.r_[0, np.hypot(*np.diff(path, axis=0).T).cumsum()]

        def at(distances: Any) -> Any:
            return np.column_stack([np.interp(distances, along, axis) for axis in path.T])

        starts = np.arange(0, along[-1], self._pitch)
        for start, end in zip(at(starts), at(starts + self._dash), strict=True):
            x, y = start.astype(int).tolist()
            if self._line == "crosses":
                self._mark(start, "+", min(self._pitch / 3, 3))
            elif self._line == "squares":
                cv2.rectangle(self.canvas, (x, y), (x + self._width, y + self._width), (255,), -1)
            else:
                self._stroke(start, end)

    def _mark(self, point: Any, kind: str, arm: float) -> None:
        if kind == "o":
            self._stroke(
                *(point + 0.7 * arm * np.array([(0, 1), (1, 0), (0, -1), (-1, 0), (0, 1)]))
            )
        upright, slanted = [(1.0, 0.0), (0.0, 1.0)], [(0.8, 0.8), (0.8, -0.8)]
        for way in {"+": upright, "x": slanted, "*": upright + slanted}.get(kind, []):
            self._stroke(point - np.multiply(way, arm), point + np.multiply(way, arm))

    def _stroke(self, *points: Any) -> None:
        line = np.array(points).round().astype(np.int32)
        cv2.polylines(self.canvas, [line], False, (255,), self._width, self._smoothing)
