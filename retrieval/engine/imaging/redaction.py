"""Destroy parts of a frame."""

from dataclasses import replace

import numpy as np

from retrieval.engine import regions
from retrieval.engine.imaging.display import render
from retrieval.engine.imaging.frames import Frame
from retrieval.engine.types import Mask, Outlines


def masked(frame: Frame, boxes: Outlines) -> Frame:
    """Return the frame with every stored pixel that a box touches overwritten by one dark value."""
    if not boxes:
        return frame
    height, width = frame.pixels.shape[:2]
    covered = np.zeros((height, width), bool)
    for box in boxes:
        # Rounded first, so that an edge on a pixel's boundary does not take its neighbour.
        edges = np.multiply(regions.bounds([box]), (width, height, width, height)).round(1).clip(0)
        left, top = np.floor(edges[:2]).astype(int)
        right, bottom = np.ceil(edges[2:]).astype(int)
        covered[top:bottom, left:right] = True
    return blacked_out(frame, covered)


def blacked_out(frame: Frame, covered: Mask) -> Frame:
    pixels = frame.pixels.copy()
    pixels[covered] = 0 if pixels.ndim == 3 else _darkest(frame)
    return replace(frame, pixels=pixels)


def _darkest(frame: Frame) -> float:
    """One of the frame's own extremes, which leaves its default window as it was, if it has one."""
    pixels, display = frame.pixels, replace(frame.display, aspect=1)
    if pixels.dtype == np.uint8 and not display.to_json():
        return 0
    ends = [pixels.min(), pixels.max()]
    if display.window and pixels.dtype.kind != "f":  # which may show all of the frame as grey
        ends += [0, np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max]
    shown = render(Frame(np.array([ends], pixels.dtype), display))
    return float(ends[shown.argmin()])
