"""Tell from its pixels that a file is no scan, but a mask or a page of text."""

import cv2
import numpy as np

from retrieval.engine.imaging.packing import Samples
from retrieval.engine.types import Pixels

MASK = "The file is a mask or a segmentation, not an image of the patient."
_MOST_LABELS = 256  # an atlas of the whole body has over a hundred
_THICKEST_STROKE = 7  # pixels


def is_label_map(values: Samples) -> bool:
    """Is a grey frame or volume made of flat patches, with no noise or shading anywhere?"""
    filled = values != values.min()
    changes = np.count_nonzero((values[:, 1:] != values[:, :-1]) & filled[:, 1:])
    if changes > 0.35 * np.count_nonzero(filled):
        return False
    labels = np.unique(values[filled])
    return len(labels) <= 1 or (len(labels) < _MOST_LABELS and _has_hard_edges(values, filled))


def _has_hard_edges(values: Samples, filled: Samples) -> bool:
    """A smooth ramp is flat in places too, but steps by one each time, and never back to nought."""
    edges = np.count_nonzero(filled[:, 1:] != filled[:, :-1])
    return bool(edges > 0.05 * np.count_nonzero(values[:, 1:] != values[:, :-1]))


def is_page_of_text(image: Pixels) -> bool:
    """Is there nothing but thin strokes on flat grounds?"""
    shades = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    shares = np.bincount(shades.ravel(), minlength=256) / shades.size
    is_ground = (shares > 0.04) | (np.abs(np.arange(256) - shares.argmax()) <= 8)
    marks = (~is_ground).astype(np.uint8)[shades]
    solid = cv2.erode(marks, np.ones((_THICKEST_STROKE,) * 2, np.uint8))
    # A heading's bar is solid too, but has no shading.
    shaded = cv2.morphologyEx(shades, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return bool(marks.any() and np.count_nonzero(solid[shaded]) < 0.005 * shades.size)
