"""Masks: which files are masks, which image each belongs to, and which pixels it marks."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.engine.types import Mask
from retrieval.transfer.reading import filenames
from retrieval.transfer.reading.folders import Folder

_MASK_WORD = r"masks?|seg(?:mentation)?s?|gt|ground|(?:ground)?truths?|labels?|annotations?|rois?"
_IMAGE_WORD = r"images?|imgs?|pictures?|originals?|scans?"
#: These mark a mask only beside an image of the same name: `7_tumour.png` beside `7.png`.
_LESION_WORD = r"lesions?|tumou?rs?|other"
_AFFIX = rf"(?:{_MASK_WORD}|{_LESION_WORD})"
_SUFFIXED = re.compile(rf"(?P<base>.*?)(?:(?:^|[ _.-]+){_AFFIX})+[ _.(-]*\d{{0,3}}\)?")
_PREFIXED = re.compile(rf"{_AFFIX}(?:[ _.-]+|(?=\d))(?P<base>.+)")
_FEW_LEVELS = 16
_RIPPLE_WIDTH = 5  # pixels; a patch that is wider is no trace of compression


@dataclass(frozen=True)
class Pairing:
    #: Each image's masks.
    of_image: dict[str, tuple[str, ...]]
    #: Also those of no image.
    masks: set[str]


def pair(folder: Folder, names: Collection[str]) -> Pairing:
    """Find the masks among images. A name raises the suspicion, and the pixels settle it."""
    above = len(posixpath.commonprefix([name.split("/")[:-1] for name in names]))
    paths = {name: name.split("/", above)[-1] for name in names}
    suspects = {name for name, path in paths.items() if _is_suspect(path)}
    if not suspects:
        return Pairing({}, set())
    owners = _Owners({name: paths[name] for name in paths.keys() - suspects})
    masks = {name for name in suspects if _is_mask(folder, name, paths[name], owners)}
    owners = _Owners({name: paths[name] for name in paths.keys() - masks})
    of_image: dict[str, tuple[str, ...]] = {}
    for mask in sorted(masks):
        for image in owners.of(paths[mask]):
            of_image[image] = (*of_image.get(image, ()), mask)
    return Pairing(of_image, masks)


def is_in_mask_folder(name: str) -> bool:
    return _has_mask_word(_words(posixpath.dirname(name)))


def levels(folder: Folder, name: str) -> NDArray[np.float32]:
    """Return how far each pixel of a mask is from its background, which is black or white."""
    with folder.open(name) as file:
        pixels = imaging.decode_key(file, as_mask=True)[0].pixels.astype(np.float32)
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    if rim.min() > max(0.9 * pixels.max(), 1.25 * pixels.min()):
        pixels = pixels.max() - pixels
    return np.asarray(pixels if pixels.ndim == 2 else pixels.max(axis=2))


def marked(mask: NDArray[np.float32]) -> Mask:
    """Return what is not background, leaving out the ripples of a mask that was once a JPEG."""
    values = np.unique(mask)
    top = values[-1]
    is_rippled = len(values) > _FEW_LEVELS or (len(values) > 2 and top - values[-2] < top / 32)
    if not is_rippled or top <= 32:
        return mask > 0
    # A second lesion may be drawn in a darker shade.
    patches = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((_RIPPLE_WIDTH,) * 2, np.uint8))
    return np.asarray((mask > top / 2) | (patches > top / 6))


def _is_mask(folder: Folder, name: str, path: str, owners: "_Owners") -> bool:
    words, has_owner = _words(path), bool(owners.of(path))
    if has_owner and ("mask" in words or "masks" in words):
        return True
    # The decoder knows a DICOM segmentation, whose frames are not those of any one image.
    is_likely = (has_owner or _has_mask_word(words)) and not filenames.may_be_dicom(name)
    return is_likely and looks_like_a_mask(folder, name)


def looks_like_a_mask(folder: Folder, name: str) -> bool:
    try:
        mask = levels(folder, name)
    except Refusal:
        return False  # it is reported when it is opened as an image
    if len(np.unique(mask)) <= _FEW_LEVELS:
        return True
    # Compression leaves a mask's inside flat, where anatomy has texture.
    inside = mask[cv2.erode(mask, np.ones((_RIPPLE_WIDTH,) * 2, np.uint8)) > mask.max() / 10]
    is_flat = np.abs(inside / np.median(inside) - 1) < 0.08 if inside.size else [False]
    return bool(np.mean(is_flat) > 0.85 and np.mean(mask < mask.max() / 50) > 0.2)


def _words(path: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", path).casefold())


def _has_mask_word(words: list[str]) -> bool:
    return any(re.fullmatch(_MASK_WORD, word) for word in words)


def _is_suspect(path: str) -> bool:
    stem = filenames.stem(path).casefold()
    return bool(_SUFFIXED.fullmatch(stem) or _PREFIXED.fullmatch(stem)) or is_in_mask_folder(path)


def _setting(path: str) -> tuple[str, ...]:
    """Return what a path's folders say besides what they hold: `train`, of `train/masks`."""
    words = _words(posixpath.dirname(path))
    return tuple(word for word in words if not re.fullmatch(f"{_MASK_WORD}|{_IMAGE_WORD}", word))


class _Owners:
    """Images, by the names that their masks may have."""

    def __init__(self, paths: dict[str, str]) -> None:
        self._paths = paths
        self._by_stem: dict[object, list[str]] = defaultdict(list)
        self._by_number: dict[object, list[str]] = defaultdict(list)
        for name, path in paths.items():
            stem, setting = filenames.stem(path).casefold(), _setting(path)
            self._by_stem[stem].append(name)
            self._by_stem[setting, stem].append(name)
            self._by_number[setting, re.sub(r"^\D+", "", stem)].append(name)

    def of(self, mask: str) -> list[str]:
        return next(filter(None, self._matches(mask)), [])

    def _matches(self, mask: str) -> Iterator[list[str]]:
        stem, setting = filenames.stem(mask).casefold(), _setting(mask)
        forms = (_PREFIXED.fullmatch(stem), _SUFFIXED.fullmatch(stem))
        bases = [stem, *(form["base"] for form in forms if form)]
        for base in bases:
            yield self._by_stem.get((setting, base), [])
        for base in bases:  # `mask_7` is of `scan_7`, and a plain `mask` of a plain `scan`
            if len(alike := self._by_number.get((setting, base), [])) == 1:
                yield alike
        for base in bases if is_in_mask_folder(mask) else ():  # `masks/7` is of `benign/7`
            alike = self._by_stem.get(base, [])
            if len(alike) == 1 and set(setting) <= set(_setting(self._paths[alike[0]])):
                yield alike
