"""The part of a frame that its display shutter hides (PS3.3 C.7.6.11)."""

import cv2
import numpy as np
from pydicom import Dataset

from retrieval.engine.imaging.dicom import tags
from retrieval.engine.types import Mask

_EDGES = ("LeftVertical", "RightVertical", "UpperHorizontal", "LowerHorizontal")


def hidden(dataset: Dataset, index: int, shape: tuple[int, ...], aspect: float) -> Mask | None:
    """A pixel shows only if it is inside every shape. Rows and columns are counted from 1."""
    shutter = tags.functional_group(dataset, index, "FrameDisplayShutterSequence")
    if not (shapes := tags.words(shutter, "ShutterShape")):
        return None
    rows, columns = np.ogrid[1 : shape[0] + 1, 1 : shape[1] + 1]
    shown = np.ones(shape[:2], bool)
    edges = [edge for name in _EDGES for edge in tags.numbers(shutter, f"Shutter{name}Edge")]
    if "rectangular" in shapes and len(edges) == 4:
        left, right, top, bottom = edges
        shown &= (left <= columns) & (columns <= right) & (top <= rows) & (rows <= bottom)
    centre = tags.numbers(shutter, "CenterOfCircularShutter")
    radius = tags.number(shutter, "RadiusOfCircularShutter")  # in pixels along a row
    if "circular" in shapes and len(centre) == 2 and radius > 0:
        shown &= ((rows - centre[0]) * aspect) ** 2 <= radius**2 - (columns - centre[1]) ** 2
    vertices = tags.numbers(shutter, "VerticesOfThePolygonalShutter")
    if "polygonal" in shapes and len(vertices) >= 6 and len(vertices) % 2 == 0:
        corners = np.reshape(vertices, (-1, 2))[:, ::-1].clip(-(2**15), 2**15).astype(np.int32) - 1
        shown &= cv2.fillPoly(np.zeros(shape[:2], np.uint8), [corners], (1,)) > 0
    # Some makers write noughts to mean that there is no shutter.
    return ~shown if 1 < np.count_nonzero(shown) < shown.size else None
