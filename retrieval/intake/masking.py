"""Find the burned-in text of a file's frames."""

from functools import cached_property
from itertools import permutations

import numpy as np

from retrieval.engine import imaging, regions
from retrieval.engine.imaging.burned_text import find_text
from retrieval.engine.imaging.decoding import Opened
from retrieval.engine.types import Pixels

_SAMPLED_FRAMES = 5


class ClipText:
    """Text that stays put in a clip counts in every frame: to miss it once would be a leak."""

    def __init__(self, opened: Opened) -> None:
        self._opened = opened

    def __call__(self, picture: Pixels) -> regions.Polygons:
        found = find_text(picture)
        return found + [box for box in self._steady if box not in found]

    @cached_property
    def _steady(self) -> regions.Polygons:
        count = self._opened.header.frames
        if count < 2:
            return []
        sample = np.unique(np.linspace(0, count - 1, _SAMPLED_FRAMES).astype(int))
        found = [find_text(imaging.render(self._opened.frame(int(index)))) for index in sample]
        steady: regions.Polygons = []
        for boxes, others in permutations(found, 2):
            steady += [box for box in boxes if box not in steady and is_centred_in(box, others)]
        return steady


def is_centred_in(box: list[list[float]], others: regions.Polygons) -> bool:
    return regions.contains(others, *np.mean(box, axis=0))
