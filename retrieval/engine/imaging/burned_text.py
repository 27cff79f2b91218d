"""Find text that is burned into an image.

A small convolutional network marks the cells that lie in a line of text, and `markers` reads each
line to spare what names nobody. docs/images.md gives the method and its figures.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any, cast

import cv2
import numpy as np

from retrieval.engine import regions
from retrieval.engine.imaging import networks
from retrieval.engine.imaging.display import shrink
from retrieval.engine.imaging.markers import Verdict, judge
from retrieval.engine.types import Floats, Mask, Pixels

CELL = 4  # pixels
_STRIDE = 2 * CELL
_LONGEST_SIDE = 1536
_SMALL_SIDE = 400  # such an image may have been scaled down, letters and all
_LARGE_TEXT = 3  # the network knows letters up to 40 pixels: a second, smaller look finds the rest
# A patch is text if enough of it is sure, or if some of it is likely and it can be read.
# It then reaches as far as is plausible.
_SURE, _LIKELY, _PLAUSIBLE = 0.9, 0.4, 0.15
_LEAST_SURE_CELLS, _LEAST_LIKELY_CELLS = 6, 3
_KNOWN = 0.9  # of a line's length, for an earlier look to have found it
_LARGE_MARKER = 44  # pixels, with its margins
_MARGIN = 3  # pixels

_Cells = tuple[int, int, int, int]  # left, top, width, height
_Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass
class _Found:
    text: list[_Box] = field(default_factory=list)
    markers: list[_Box] = field(default_factory=list)


def find_text(image: Pixels) -> regions.Polygons:
    """Return a box around each line or block of text in a display image, markers aside."""
    near = shrink(grey(image), _LONGEST_SIDE)
    far = shrink(near, max(near.shape) // _LARGE_TEXT + 1)
    found = _Found()
    _look(near, near, _LEAST_SURE_CELLS, found)
    if max(near.shape) < _SMALL_SIDE:
        doubled = cast(Pixels, cv2.resize(near, None, fx=2, fy=2))
        _look(doubled, near, 3 * _LEAST_SURE_CELLS, found)
    _look(far, near, 3 * _LEAST_SURE_CELLS, found)
    boxes = [regions.box(x, y, right - x, bottom - y) for x, y, right, bottom in found.text]
    return regions.from_pixels(boxes, near.shape[1], near.shape[0])


def _share(box: _Box, others: list[_Box]) -> float:
    """How much of a box's width the others cover, halfway down it."""
    left, top, right, bottom = box
    along, middle = np.linspace(left, right, 42)[1:-1], (top + bottom) / 2
    covered = np.zeros(len(along), bool)
    for start, above, end, below in others:
        if above <= middle <= below:
            covered |= (start <= along) & (along <= end)
    return float(covered.mean())


def grey(image: Pixels) -> Pixels:
    """Halfway between luminance and the brightest channel, so that red or blue text stands out."""
    if image.ndim == 2:
        return image
    red, green, blue = cv2.split(image)
    brightest = cv2.max(cv2.max(red, green), blue)
    luminance = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cast(Pixels, cv2.addWeighted(brightest, 0.5, luminance, 0.5, 0))


def _look(image: Pixels, original: Pixels, least_sure: int, found: _Found) -> None:
    """Find lines in a scaled image, read them in the original, and add those that are new."""
    likelihood, middles = _likelihoods(image)
    scale = max(original.shape) / max(image.shape)
    # A marker is judged again if it is large enough for this look to see it whole.
    known = found.text + [box for box in found.markers if box[3] - box[1] < _LARGE_MARKER]
    earlier, text = found.text, []
    for left, top, patch in _patches(likelihood):
        area = np.s_[top : top + patch.shape[0], left : left + patch.shape[1]]
        inked = (patch & (likelihood[area] > _LIKELY)).astype(np.uint8)
        is_sure = np.count_nonzero(likelihood[area][patch] > _SURE) >= least_sure
        is_text = np.zeros(len(patch), bool)
        for start, end in _lines((middles[area] * patch).max(axis=1)):
            x, y, across, down = cv2.boundingRect(inked[start:end])
            cells = left + x, top + start + y, across, down
            line = _in_pixels(cells, scale, margin=0)
            verdict = judge(original, *line) if across else Verdict.ILLEGIBLE
            if verdict is Verdict.MARKER and is_sure:
                found.markers.append(marker := _in_pixels(cells, scale))
                # A closer look may have seen only a piece of it.
                earlier = [box for box in earlier if not _lies_in(box, marker)]
            elif verdict is Verdict.TEXT or (verdict is Verdict.ILLEGIBLE and is_sure):
                is_text[start:end] = _share(line, known) < _KNOWN
        for start, end in _runs(is_text):
            for x, y, across, down in _fitted(patch[start:end], start):
                text.append(_in_pixels((left + x, top + y, across, down), scale))
    found.text = earlier + text


def _lies_in(box: _Box, other: _Box) -> bool:
    overlap = np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2])
    return bool(overlap.clip(0).prod() > 0.8 * np.subtract(box[2:], box[:2]).prod())


def _patches(likelihood: Floats) -> Iterator[tuple[int, int, Mask]]:
    """Yield the left, the top and the cells of each block of text."""
    likely = likelihood > _LIKELY
    if np.count_nonzero(likely) < _LEAST_LIKELY_CELLS:
        return
    # Bridging the gaps between words lets a sure word vouch for its neighbours.
    plausible = (likelihood > _PLAUSIBLE).astype(np.uint8)
    joined = cv2.morphologyEx(plausible, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    for label in np.flatnonzero(np.bincount(labels[likely]) >= _LEAST_LIKELY_CELLS):
        left, top, columns, rows = stats[label, :4]
        yield left, top, labels[top : top + rows, left : left + columns] == label


def _lines(middles: Floats) -> Iterator[tuple[int, int]]:
    """Cut a block's rows halfway between the middles of its lines."""
    cuts = [(end + start) // 2 for (_, end), (start, _) in pairwise(_runs(middles > 0.5))]
    return pairwise([0, *cuts, len(middles)])


def _runs(flags: Mask) -> Iterator[tuple[int, int]]:
    for flag, run in groupby(range(len(flags)), flags.__getitem__):
        if flag:
            rows = list(run)
            yield rows[0], rows[-1] + 1


def _in_pixels(cells: _Cells, scale: float, margin: int = _MARGIN) -> _Box:
    x, y, across, down = (CELL * int(each) for each in cells)
    left, right = x - 2.5 * margin, x + across + 2.5 * margin
    return scale * left, scale * (y - margin), scale * right, scale * (y + down + margin)


def _fitted(patch: Mask, top: int = 0) -> list[_Cells]:
    """Box a ragged block band by band, so that a long line does not black out a whole corner."""
    starts, ends = patch.argmax(axis=1), patch.shape[1] - patch[:, ::-1].argmax(axis=1)

    def areas(order: slice) -> Any:
        widths = np.maximum.accumulate(ends[order]) - np.minimum.accumulate(starts[order])
        return widths * np.arange(1, len(patch) + 1)

    above, below = areas(np.s_[:]), areas(np.s_[::-1])[::-1]
    cuts = (above[:-1] + below[1:])[2:-2]  # no band is thinner than a line
    if cuts.size and cuts.min() < 0.8 * above[-1]:
        cut = int(cuts.argmin()) + 3
        return _fitted(patch[:cut], top) + _fitted(patch[cut:], top + cut)
    return [(int(starts.min()), top, int(ends.max() - starts.min()), len(patch))]


def _likelihoods(image: Pixels) -> Floats:
    """For each cell: that it is in a line of text, and that it is in the middle of one."""
    height, width = image.shape
    padded = cv2.copyMakeBorder(
        image, 0, -height % _STRIDE, 0, -width % _STRIDE, cv2.BORDER_REPLICATE
    )
    cells = networks.run("text_detector", padded * np.float32(1 / 255))
    return cells[:, : -(-height // CELL), : -(-width // CELL)]
