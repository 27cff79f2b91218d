"""Decode a file's frames with their burned-in text masked."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from retrieval.engine import imaging, regions
from retrieval.engine.imaging.burned_text import find_text
from retrieval.engine.imaging.decoding import Opened
from retrieval.engine.imaging.redaction import masked
from retrieval.engine.types import Outlines

_SAMPLED_FRAMES = 5


def without_text(frame: imaging.Frame, also: Outlines = ()) -> tuple[imaging.Frame, bool]:
    """Return the frame with its text masked, and whether there was any."""
    boxes = [*find_text(imaging.render(frame)), *also]
    return masked(frame, boxes), bool(boxes)


def frames(opened: Opened, *, keep_text: bool) -> Iterator[tuple[imaging.Frame, bool]]:
    steady = [] if keep_text else steady_text(opened)
    for frame in map(opened.frame, range(opened.header.frames)):
        yield (frame, False) if keep_text else without_text(frame, steady)


def steady_text(opened: Opened) -> regions.Polygons:
    """Return the text that stays put in a clip, where missing it in one frame would be a leak."""
    count = opened.header.frames
    if count < 2:
        return []
    sample = np.unique(np.linspace(0, count - 1, _SAMPLED_FRAMES).astype(int))
    found = [find_text(imaging.render(opened.frame(int(index)))) for index in sample]
    steady: regions.Polygons = []
    for boxes, others in permutations(found, 2):
        steady += [b for b in boxes if b not in steady and regions.contains(others, *np.mean(b, 0))]
    return steady
