"""A row's outlines, from its `outline` and its masks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from retrieval.engine import imaging, regions
from retrieval.engine.errors import Refusal
from retrieval.engine.regions import Polygons
from retrieval.transfer.reading import masks
from retrieval.transfer.reading.folders import Folder

#: A lesion at the edge may overhang, but one that is mostly outside was drawn on another image.
_OVERHANG = 0.02


def outlines_of(values: Mapping[str, Any], folder: Folder, frame: imaging.Frame) -> Polygons:
    """Return outlines in fractions of the frame."""
    height, width = frame.pixels.shape[:2]
    if values.get("in_fractions"):
        outlines = regions.checked(values["outline"])
    else:
        outlines = _drawn(values, width, height)
    for name in values.get("mask", ()):
        try:
            outlines += _traced(folder, name, width, height)
        except Refusal as refusal:
            raise Refusal(f"Mask: {refusal}") from None
    return outlines[: regions.MAX_OUTLINES]


def _drawn(values: Mapping[str, Any], width: int, height: int) -> Polygons:
    polygons = [np.array(polygon) for polygon in values.get("outline", ())]
    for corners in polygons:
        if values.get("from_bottom"):
            corners[:, 1] = height - corners[:, 1]
        if corners.min() >= 0 and corners.max() <= 1 < min(width, height) and (corners % 1).any():
            raise Refusal("The outline must be in pixels, not in fractions of the image.")
        centre = (corners.min(axis=0) + corners.max(axis=0)) / 2 / (width, height)
        if (np.abs(centre - 0.5) > 0.5 + _OVERHANG).any():
            raise Refusal(
                f"The outline lies outside the image, which is {width} × {height} pixels."
            )
    return regions.from_pixels([corners.tolist() for corners in polygons], width, height)


def _traced(folder: Folder, name: str, width: int, height: int) -> Polygons:
    mask = masks.levels(folder, name)
    if abs(mask.shape[1] * height / (mask.shape[0] * width) - 1) > 0.01:
        raise Refusal(
            f"It is {mask.shape[1]} × {mask.shape[0]} pixels, and the image {width} × {height}."
        )
    return regions.from_mask(masks.marked(mask))
