"""Tell a copy of a picture from a picture of something similar."""

from functools import cached_property
from typing import Any, TypeAlias

import cv2
import numpy as np

from retrieval.engine.descriptors.prepare import resized
from retrieval.engine.imaging.burned_text import grey
from retrieval.engine.types import Floats, Pixels

#: Points of one image, each with the like point of another.
Matches: TypeAlias = list[tuple[cv2.KeyPoint, cv2.KeyPoint]]

_SIDE = 96
#: The least correlation of detail. Scans of different patients reach about 0.5.
_COPY = 0.72
_LEAST_MATCHES = 12
_SCREENSHOT_SIDE = 640
#: A keypoint matches if its nearest is within this share of the distance to the next (Lowe).
_RATIO = 0.8
#: The least share of an image that a screenshot must show.
_LEAST_SHOWN = 0.1


class Sketch:
    """What is compared of a picture, most often of a thumbnail."""

    def __init__(self, picture: Pixels) -> None:
        self.image = grey(picture)

    @cached_property
    def detail(self) -> Floats:
        return _detail(self.image)

    @cached_property
    def corners(self) -> Any:
        """Quick to find, but they match only at about the same scale."""
        return cv2.ORB.create(250, nlevels=3, edgeThreshold=16).detectAndCompute(self.image, None)

    @cached_property
    def keypoints(self) -> Any:
        """SIFT's (Lowe, 2004), which match at any scale. Scans have little contrast to spare."""
        sift = cv2.SIFT.create(self.image.size // 150, contrastThreshold=0.01)
        return sift.detectAndCompute(self.image, None)


class Screenshot:
    """A picture that may show another anywhere in it, at any size, or only a part of it."""

    def __init__(self, picture: Pixels) -> None:
        image = resized(grey(picture), min(max(picture.shape[:2]), _SCREENSHOT_SIDE))
        # A viewer can flip and invert an image, and neither hides it from the image model.
        self._ways = [
            Sketch(np.ascontiguousarray(each)) for each in (image, image[:, ::-1], ~image)
        ]

    def shows(self, original: Sketch) -> bool:
        return any(_shows(way, original) for way in self._ways)


def are_copies(first: Sketch, second: Sketch) -> bool:
    """Is one the other rescaled, recompressed, brightened, partly masked or slightly cropped?"""
    if first.detail @ second.detail >= _COPY:
        return True
    move = _alignment(_matched_corners(first, second), tries=100)
    if move is None:
        return False
    return bool(_detail(_moved(first.image, move, second)) @ second.detail >= _COPY)


def _shows(scene: Sketch, original: Sketch) -> bool:
    if scene.detail @ original.detail >= _COPY:
        return True
    move = _alignment(_matched_keypoints(scene, original), tries=500)
    if move is None:
        return False
    seen = cv2.warpAffine(np.ones_like(scene.image), move, original.image.shape[::-1])
    left, top, width, height = cv2.boundingRect(seen)
    if width * height < _LEAST_SHOWN * seen.size:
        return False
    shared = np.s_[top : top + height, left : left + width]
    moved = _moved(scene.image, move, original)
    return bool(_detail(moved[shared]) @ _detail(original.image[shared]) >= _COPY)


def _matched_corners(first: Sketch, second: Sketch) -> Matches:
    (points, descriptors), (targets, target_descriptors) = first.corners, second.corners
    if min(len(points), len(targets)) < _LEAST_MATCHES:
        return []
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(descriptors, target_descriptors)
    return [(points[pair.queryIdx], targets[pair.trainIdx]) for pair in pairs]


def _matched_keypoints(scene: Sketch, original: Sketch) -> Matches:
    (points, descriptors), (targets, target_descriptors) = scene.keypoints, original.keypoints
    if min(len(points), len(targets)) < _LEAST_MATCHES:
        return []
    # One matrix product is several times quicker than OpenCV's matcher.
    squared = (target_descriptors**2).sum(axis=1)[:, None] + (descriptors**2).sum(axis=1)
    squared -= 2 * target_descriptors @ descriptors.T
    nearest, next_nearest = np.partition(squared, 1)[:, :2].T
    clear = np.flatnonzero(nearest < _RATIO**2 * next_nearest)
    return [(points[squared[row].argmin()], targets[row]) for row in clear]


def _alignment(matches: Matches, tries: int) -> Any:
    """Return the shift, turn and scale that most of the matches agree on, or None."""
    if len(matches) < _LEAST_MATCHES:
        return None
    starts, ends = (np.array([pair[side].pt for pair in matches], np.float32) for side in (0, 1))
    move, inliers = cv2.estimateAffinePartial2D(starts, ends, maxIters=tries)
    return None if move is None or inliers.sum() < _LEAST_MATCHES else move


def _moved(image: Pixels, move: Any, onto: Sketch) -> Any:
    return cv2.warpAffine(image, move, onto.image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _detail(image: Pixels) -> Floats:
    """Return the image's detail as a unit vector. Scans of one body part share all but detail."""
    small = cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = small - cv2.GaussianBlur(small, (0, 0), 2)
    # The root keeps a few strong edges, of the skull or of a label, from deciding alone.
    softened = (detail / np.sqrt(np.abs(detail) + 2)).ravel()
    return np.asarray(softened / max(float(np.linalg.norm(softened)), 1), np.float32)
