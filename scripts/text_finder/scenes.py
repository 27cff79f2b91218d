"""Made-up scenes to learn from: real anatomy, with text and with all that resembles text."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks import calipers, planting
from retrieval.engine.imaging import decode, render, shrink
from retrieval.engine.imaging.burned_text import find_text, grey
from retrieval.engine.types import Floats, Pixels

SIDE = 128
random = np.random.default_rng(0)
fonts = list(planting.TRAINING_FONTS)
Collections = list[list[Pixels]]
_OTHER_SCRIPTS = "БГДЖЗИЛПФЦЧШЭЮЯбвгджзийклмнптфцчшыяΓΔΘΛΞΠΣΦΨΩαβγδεζηθλμξπσφψω"


def backgrounds(folders: list[Path]) -> Collections:
    """Return each collection's images, less the margins where some have text of their own."""
    collections: dict[str, list[Pixels]] = {}
    rows = [row for folder in folders for row in planting.rows(folder)]
    for path in (Path(row["file"]) for row in rows if not planting.is_held_out(row)):
        name = path.parent.name
        image = shrink(grey(render(decode(path.read_bytes()).frames[0])), 1024)
        if name != "brain":
            rows, columns = image.shape[0] // 8, image.shape[1] // 8
            image = image[rows:-rows, columns:-columns]
        # Radiographs are labelled anywhere, and real text must not be taught as anatomy.
        if name not in ("fractures", "mammography") or not find_text(image):
            collections.setdefault(name, []).append(image)
    # Twice, because they are the varied ones.
    return [*collections.values(), *(collections[name] for name in ("brain", "mixed", "breast"))]


def font() -> str:
    return fonts[between(0, len(fonts) - 1)]


def chance(probability: float) -> bool:
    return random.random() < probability


def between(least: float, most: float) -> int:
    return int(random.integers(int(least), int(most) + 1))


def background(collections: Collections) -> Pixels:
    images = collections[between(0, len(collections) - 1)]
    image = images[between(0, len(images) - 1)]
    side = min(int(SIDE * 2 ** random.uniform(-0.5, 2.2)), *image.shape)
    top, left = (between(0, length - side) for length in image.shape)
    crop: Any = image[top : top + side, left : left + side]
    crop = cv2.resize(shrink(crop, SIDE), (SIDE, SIDE))
    crop = np.rot90(crop, between(0, 3)).astype(np.float32)
    if chance(0.2):
        crop += random.standard_normal(crop.shape, np.float32) * between(1, 14)
    if chance(0.2):  # a sharp reconstruction
        crop += (crop - cv2.GaussianBlur(crop, (5, 5), 0)) * random.uniform(0.5, 2)
    if chance(0.5):  # another window
        crop = (crop - random.uniform(-0.2, 1) * crop.mean()) * 2 ** random.uniform(-0.6, 2)
    if chance(0.1):  # a narrow window, as for the brain in CT
        crop = (crop - np.percentile(crop, between(15, 85))) * between(4, 20)
    if chance(0.1):
        crop = with_air_cells(crop)
    if chance(0.12):
        crop = with_row_of_bones(crop)
    picture = np.ascontiguousarray(crop.clip(0, 255), np.uint8)
    add_furniture(picture)
    if chance(0.25):
        add_calipers(picture)
    return 255 - picture if chance(0.1) else picture


def with_air_cells(crop: Floats) -> Any:
    """Add white bone that is riddled with black holes, like the mastoid in a soft-tissue window."""

    def noise(grain: int) -> Any:
        coarse = random.standard_normal((SIDE // grain + 1,) * 2, np.float32)
        return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)

    bone = (4 * noise(between(25, 70)) + between(0, 5)).clip(0, 1)
    holes = noise(between(2, 7)) + noise(between(12, 40)) - random.uniform(0.3, 1.5)
    return crop + bone * (255 * (1 - holes * random.uniform(2, 6)).clip(0, 1) - crop)


def with_row_of_bones(crop: Floats) -> Any:
    """Add bright shapes in a row, as vertebrae, ribs and teeth are: much like a line of letters."""
    bones = np.zeros((2 * SIDE, 2 * SIDE), np.uint8)
    pitch, bend, growth = (
        2 ** random.uniform(3, 5.5),
        random.normal(0, 0.001),
        random.normal(0, 0.3),
    )
    long, wide = pitch * random.uniform(0.25, 0.45), pitch * random.uniform(0.25, 0.9)
    middle, slope, square = between(60, 196), random.normal(0, 0.12), chance(0.5)
    marrow, flank, tilt = between(60, 255), random.choice([0, 1.6, 2.2, 3]), between(-50, 50)
    for y in np.arange(between(0, 90), between(166, 256), pitch):
        x = middle + slope * (y - SIDE) + bend * (y - SIDE) ** 2
        size = np.multiply((wide, long), 2 + growth * (y / SIDE - 1)) * random.normal(1, 0.1, 2)
        body = (x, y), tuple(size.clip(1)), random.normal(0, 6)
        outline = cv2.boxPoints(body).astype(np.int32)
        for shade, width in ((marrow, -1), (255, 2)):
            if square:
                cv2.drawContours(bones, [outline], 0, (shade,), width)
            else:
                cv2.ellipse(bones, body, (shade,), width)
        for side in (-1, 1) if flank else ():
            rib = tuple((size * (random.uniform(0.3, 1.1), 0.45)).clip(1))
            cv2.ellipse(bones, ((x + side * flank * wide, y), rib, side * tilt), (255,), -1)
    soft = cv2.GaussianBlur(shrink(bones, SIDE), (0, 0), random.uniform(0.5, 1.3)) / np.float32(255)
    soft = soft.T if chance(0.3) else soft
    ground = crop * random.uniform(0.1, 0.7)
    return ground + soft * (between(130, 300) - ground)


def add_calipers(picture: Pixels) -> None:
    x, y, across, down = between(20, 108), between(20, 108), between(10, 90), between(6, 60)
    box = x - across, y - down, x + across, y + down
    marks = calipers.around(box, picture.shape, font(), random, 2 ** random.uniform(-1.2, 0.7))
    if chance(0.2):
        planting.stamp(picture, marks, 1, 1, 0)
    planting.stamp(picture, marks, 0, 0, 255 if chance(0.5) else between(140, 255))


def add_furniture(picture: Pixels) -> None:
    """Draw what screens show that is not text: banners, frames, rulers, rings and specks."""

    def point() -> tuple[int, int]:
        return between(-30, SIDE + 30), between(-30, SIDE + 30)

    if chance(0.2):
        picture[: between(20, 2 * SIDE)] = between(0, 255) if chance(0.5) else 0
    while chance(0.35):
        shade, (x, y) = (between(0, 255),), point()
        match between(0, 4):
            case 0:
                cv2.rectangle(picture, (x, y), point(), shade, between(1, 2))
            case 1:
                cv2.line(picture, (x, y), point(), shade, between(1, 3), cv2.LINE_AA)
            case 2:
                axes, filled = (between(2, 70), between(2, 40)), chance(0.5)
                cv2.ellipse(picture, (x, y), axes, x * y, 0, 360, shade, -1 if filled else 2)
            case 3:
                ruler = picture.T if chance(0.5) else picture
                ruler[abs(y) : abs(y) + between(2, 8), :: between(6, 25)] = shade[0]
            case _:  # like microcalcifications
                for _ in range(between(3, 20)):
                    speck = x + between(-25, 25), y + between(-25, 25)
                    cv2.circle(picture, speck, between(0, 3), (between(180, 255),), -1)


def lettering(text: str, size: int, face: str = "") -> Floats:
    """Return a line's ink in any typeface, stretched and blurred as screens and exports do."""
    line: Any = planting.ink(text, face or font(), size, smooth=size < 9 or chance(0.75))
    if min(line.shape) < 2:
        return lettering(text, size + 2, face)
    if chance(0.4):
        scale = random.uniform(0.8, 1.2)
        line = cv2.resize(line, None, fx=scale * random.uniform(0.75, 1.25), fy=scale)
    if chance(0.15) and min(line.shape) >= 10:  # from a screenshot that was scaled down and up
        halved = cv2.resize(line, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        line = cv2.resize(halved, line.shape[::-1])
    return np.asarray(line, np.float32)


def foreign_lettering(size: int) -> Floats:
    word = "".join(random.choice(list(_OTHER_SCRIPTS), between(3, 10)))
    return lettering(word, size, random.choice(["DejaVuSans", "DejaVuSerif", "DejaVuSans-Bold"]))


def lone_letter(size: int) -> Floats:
    """Return a letter as lead markers show one: any way round, and perhaps in a ring or a plate."""
    letter = lettering(random.choice(list("RLRLRLRLAPHFSI123")), size)
    if chance(0.25):
        letter = np.rot90(letter[:, :: random.choice([-1, 1])], between(0, 3))
    if chance(0.7):
        return letter
    framed = np.pad(letter, max(letter.shape) // 2 + 1)
    height, width = framed.shape
    if chance(0.4):
        return 1 - framed
    ring = np.zeros(framed.shape, np.uint8)
    if chance(0.5):
        cv2.ellipse(ring, ((width / 2, height / 2), (width - 2, height - 2), 0), (1,))
    else:
        cv2.rectangle(ring, (0, 0), (width - 1, height - 1), (1,), between(1, 3))
    return np.maximum(framed, ring, dtype=np.float32)


def write(picture: Pixels, line: Floats, left: int, top: int) -> bool:
    """Paint a line in a shade that can be read against its ground, if it falls in the picture."""
    height, width = line.shape
    ground = picture[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    if not ground.size:
        return False
    if chance(0.05):  # on a label of its own
        ground = picture[max(top - 3, 0) : top + height + 3, max(left - 3, 0) : left + width + 3]
        ground[:] = random.choice([0, 0, 255, between(0, 255)])
    behind = float(ground.mean())
    bright = behind < 70 or (behind < 200 and chance(0.85))
    shade = between(behind + 55, 255) if bright else between(0, max(behind - 70, 0))
    if bright and chance(0.5):
        shade = 255
    if bright and ground.std() < 4 and chance(0.3):  # dim, but on a plain ground
        shade = between(behind + 35, min(behind + 100, 255))
    if chance(0.12):
        planting.stamp(picture, line, left + 1, top + 1, 0 if bright else 255)
    planting.stamp(picture, line, left, top, shade)
    return True


def worn(picture: Pixels) -> Pixels:
    if chance(0.2):
        cv2.GaussianBlur(picture, (3, 3), random.uniform(0.4, 0.8), dst=picture)
    return planting.as_jpeg(picture, between(35, 95)) if chance(0.4) else picture
