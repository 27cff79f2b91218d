"""Read a line of burned-in text, to tell a side or view marker from what may name a patient."""

import re
from enum import Enum, auto
from itertools import groupby
from typing import cast

import cv2
import numpy as np

from retrieval.engine.imaging import networks
from retrieval.engine.types import Floats, Pixels

#: After CTC's blank. Letters have no case, "9" is any digit, and "?" is writing that is not read.
ALPHABET = "_ABCDEFGHIJKLMNOPQRSTUVWXYZ9.?"
STRIP_HEIGHT = 24

_SIDE = "(?:R|L|RT|LT|RIGHT|LEFT)"
# In some typefaces an O reads as a zero.
_VIEW = """(?:CC|ML[O9]?|LM[O9]?|XCC[LM]?|AP|PA|LAT|LATERAL|[O9]BL|OBLIQUE|AXIAL|SAG|TRANS|BREAST
    |DECUB|SUPINE|PRONE|(?:SEMI)?ERECT|UPRIGHT|STANDING|SITTING|PORTABLE|MOBILE|INSP|EXP)"""
# The reader gives no spaces, so Pal and Par must not pass for a view and a side.
_HARMLESS = re.compile(
    rf"""[A-Z9] | {_SIDE} | {_SIDE}?{_VIEW}{{1,3}} | (?!PA[LR]$){_VIEW}{{1,3}}{_SIDE}
    | 99?\.99?[CM]M""",
    re.VERBOSE,
)
_WORD = re.compile("[A-Z9]{3}|[A-WYZ]{2}")  # and not a caliper's cross and number
_SURE_OF_MARKER, _SURE_OF_NOTHING, _SURE_OF_A_LETTER = 0.15, 0.9, 0.6
_LONGEST_MARKER = 10
_LONGEST = 30  # times its height: a longer line is no marker, and is not worth reading


class Verdict(Enum):
    #: A side, a view, one character or a caliper's length.
    MARKER = auto()
    NO_TEXT = auto()
    TEXT = auto()
    ILLEGIBLE = auto()


def judge(image: Pixels, left: float, top: float, right: float, bottom: float) -> Verdict:
    """Say what a box of a grey image holds."""
    width, height = right - left, bottom - top
    if width > _LONGEST * height:
        return Verdict.ILLEGIBLE
    strips = [strip(image, left, top, right, bottom)]
    if height > 1.5 * width:  # it may run up or down
        turned = strip(np.rot90(image), top, image.shape[1] - right, bottom, image.shape[1] - left)
        strips += turned, np.ascontiguousarray(turned[::-1, ::-1])
    readings = [read(each) for each in strips]
    if readings[0][1] < _SURE_OF_A_LETTER and height < width < _LONGEST_MARKER * height:
        inset = height / 8  # the box may be loose
        readings.append(read(strip(image, left, top + inset, right, bottom - inset)))
    text, sure = max(readings, key=lambda reading: reading[1])
    if _HARMLESS.fullmatch(text) and sure > _SURE_OF_MARKER:
        return Verdict.MARKER
    if all(not text and sure > _SURE_OF_NOTHING for text, sure in readings):
        return Verdict.NO_TEXT
    is_legible = _WORD.search(text) and sure > _SURE_OF_A_LETTER ** (len(text) - 1.5)
    return Verdict.TEXT if is_legible else Verdict.ILLEGIBLE


def read(line: Floats) -> tuple[str, float]:
    """Return a strip's likeliest letters, and their probability (Graves et al., ICML 2006)."""
    columns = networks.run("text_reader", line)[:, 0].T
    letters = [letter for letter, _ in groupby(columns.argmax(axis=1)) if letter]
    path = np.zeros(2 * len(letters) + 1, np.intp)  # with a blank between the letters and around
    path[1::2] = letters
    may_skip = path[2:] != path[:-2]
    forward = np.eye(1, len(path))[0]
    for column in columns[:, path]:
        arriving = forward.copy()
        arriving[1:] += forward[:-1]
        arriving[2:] += forward[:-2] * may_skip
        forward = arriving * column
    return "".join(ALPHABET[letter] for letter in letters), float(forward[-2:].sum())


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
