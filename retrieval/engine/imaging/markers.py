"""Read a line of burned-in text, to tell a side or view marker from what may name a patient."""

from typing import cast

import cv2
import numpy as np

from retrieval.engine.types import Floats, Pixels

#: After CTC's blank. Letters have no case, "9" is any digit, and "?" is writing that is not read.
ALPHABET = "_ABCDEFGHIJKLMNOPQRSTUVWXYZ9.?"
STRIP_HEIGHT = 24


def strip(image: Pixels, left: float, top: float, right: float, bottom: float) -> Floats:
    """Cut out a line with some of its surroundings, at the reader's height and contrast."""
    height = bottom - top
    across, down = 0.4 * height + 2, 0.15 * height + 1
    size = round(right - left + 2 * across), round(height + 2 * down)
    cut = cv2.getRectSubPix(image, size, ((left + right - 1) / 2, (top + bottom - 1) / 2))
    width = max(STRIP_HEIGHT, round(1.2 * STRIP_HEIGHT * size[0] / size[1]))
    how = cv2.INTER_AREA if size[1] > STRIP_HEIGHT else cv2.INTER_LINEAR
    scaled = cv2.resize(cut, (width, STRIP_HEIGHT), interpolation=how).astype(np.float32)
    return cast(Floats, (scaled - scaled.mean()) / (scaled.std() + 4))
