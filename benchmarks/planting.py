"""Plant made-up text in images: examples for the text finder, and its examination.

Patients and typefaces are both split, so that the finder is never scored on what it learned from.
"""

import csv
import string
import zlib
from functools import lru_cache
from pathlib import Path
from typing import cast

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from retrieval.engine.types import Floats, Pixels

_FONT_FOLDER = Path(matplotlib.get_data_path(), "fonts", "ttf")
TRAINING_FONTS = (
    *("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSansMono"),
    *("DejaVuSansMono-Bold", "DejaVuSerif", "cmb10", "pillow", "bitmap", "opencv", "opencv"),
)
HELD_OUT_FONTS = ("STIXGeneral", "STIXGeneralBol", "cmss10", "cmtt10")
_SYLLABLES = [c + v for c in "bcdfghjklmnprstvwz" for v in ("a", "e", "i", "o", "u", "ill", "an")]
_ENDINGS = ["", "", "", *"cegklmnorstuxy"]
_VIEWS = ["AP", "PA", "AP", "PA", "LAT", "OBL", "SUPINE", "ERECT", "PORTABLE", "AP ERECT"]


def rows(folder: Path) -> list[dict[str, str]]:
    """Return a collection's manifest, with whole paths."""
    with (folder / "cases.csv").open(encoding="utf-8", newline="") as file:
        return [
            row | {name: str(folder / row[name]) for name in ("file", "mask") if row.get(name)}
            for row in csv.DictReader(file)
        ]


def is_held_out(row: dict[str, str]) -> bool:
    """A third of the patients are."""
    return zlib.crc32((row["patient"] or row["case"]).encode()) % 3 == 0


def short_name(random: np.random.Generator) -> str:
    """Return a surname or a number that is no longer than a marker."""
    if random.random() < 0.25:
        return str(random.integers(100, 100_000))
    name = "".join(random.choice(_SYLLABLES, random.integers(1, 3))) + random.choice(_ENDINGS)
    return str(name.upper() if random.random() < 0.7 else name.title())


def marker(random: np.random.Generator) -> str:
    """Return a side or view marker."""
    side, gap = random.choice(["R", "L"]), random.choice(["", "", " ", "-"])
    match random.integers(6):
        case 0:
            return str(side)
        case 1 | 2:
            return f"{side}{gap}{random.choice(['CC', 'MLO', 'CC', 'MLO', 'ML', 'LM', 'XCCL'])}"
        case 3:
            return str(random.choice(_VIEWS))
        case 4:
            return f"{side} {random.choice(_VIEWS)}"
        case _:
            return str(random.choice(["RT", "LT", "Rt", "Lt", "RIGHT", "LEFT", "Right", "Left"]))


def phrase(random: np.random.Generator) -> str:
    """Return something shaped like a name, a number, a date or a scanner's setting."""

    def some(choices: str | list[str], least: int, most: int) -> str:
        return "".join(
            choices[i]
            for i in random.integers(len(choices), size=most)[: random.integers(least, most + 1)]
        )

    def word() -> str:
        return some(_SYLLABLES, 1, 4).title()

    def digits(count: int) -> str:
        return some(string.digits, count, count)

    match random.integers(6):
        case 0:
            return f"{word()}{some(['^', ', ', ' '], 1, 1)}{word()}".upper()
        case 1:
            return f"{word()} {word()}"
        case 2:
            return some(["ID ", "MRN: ", "Acc#", ""], 1, 1) + some(string.digits, 5, 10)
        case 3:
            return some("-/.:", 1, 1).join([digits(2), digits(2), digits(4)])
        case 4:
            return f"{some(string.ascii_letters, 2, 4)} {digits(1)}.{digits(1)}"
        case _:
            return some(string.ascii_uppercase + string.digits, 3, 9)


@lru_cache(maxsize=2048)
def _font(name: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if name == "pillow":
        return ImageFont.load_default(size)
    if name == "bitmap":
        return ImageFont.load_default_imagefont()
    return ImageFont.truetype(name if Path(name).suffix else _FONT_FOLDER / f"{name}.ttf", size)


def ink(text: str, font: str, size: int, *, smooth: bool = True) -> Floats:
    """Return the coverage, from 0 to 1, of one line of text, cropped to its extent."""
    canvas = np.zeros((2 * max(size, 12), max(size, 12) * (len(text) + 1)), np.uint8)
    if font == "opencv":
        face, weight = len(text) % 5, 1 + (size + len(text)) % 3 // 2
        cv2.putText(
            canvas, text, (2, size + 2), face, size / (14 if face == 1 else 28), (255,), weight
        )
    else:
        picture = Image.fromarray(canvas)
        draw = ImageDraw.Draw(picture)
        draw.fontmode = "L" if smooth else "1"
        draw.text((2, 2), text, fill=255, font=_font(font, size))
        canvas = np.asarray(picture)
    left, top, width, height = cv2.boundingRect(canvas)
    letters = canvas[top : top + height, left : left + width]
    if font == "bitmap" and size >= 22:
        letters = letters.repeat(size // 11, axis=0).repeat(size // 11, axis=1)
    return letters.astype(np.float32) / np.float32(255)


def stamp(image: Pixels, coverage: Floats, left: int, top: int, shade: float) -> None:
    """Paint onto a grey image, leaving out what falls beyond its edges."""
    coverage = coverage[max(-top, 0) :, max(-left, 0) :]
    patch = image[max(top, 0) :, max(left, 0) :][: coverage.shape[0], : coverage.shape[1]]
    patch[:] = patch + coverage[: patch.shape[0], : patch.shape[1]] * (np.float32(shade) - patch)


def as_jpeg(image: Pixels, quality: int) -> Pixels:
    encoded = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return cast(Pixels, cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
