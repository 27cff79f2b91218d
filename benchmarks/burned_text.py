"""How much planted text is masked, and how often a lesion or a marker is taken for text.

The patients and the typefaces are those that the finder was not trained on. The collections in a
folder `wider` beside CASES are measured too.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks import calipers, planting
from benchmarks.timing import Row, side_by_side
from retrieval.engine import regions
from retrieval.engine.imaging import decode, render
from retrieval.engine.imaging.burned_text import find_text, grey
from retrieval.engine.types import Mask, Pixels

EACH_COLLECTION = 100
LEAST_COVERED = 0.99  # of a line's ink, for it to count as masked
MOST_COVERED = 0.01  # of a marker's ink, for it to count as kept
NEVER_TRAINED_ON = ("general", "ultrasound-spain")
ULTRASOUND = ("breast", "ultrasound-spain")

Wording = Callable[[np.random.Generator], str]
#: What is planted, between which fractions of the height, and the largest size of its type.
PLANTED: dict[str, tuple[Wording, float, float, int]] = {
    "lines in the margin masked": (planting.phrase, 0, 0.08, 28),
    "lines on the anatomy masked": (planting.phrase, 0.3, 0.5, 28),
    "short names masked": (planting.short_name, 0.6, 0.68, 28),
    "markers kept": (planting.marker, 0.8, 0.85, 40),
}


def picture(path: Path) -> Pixels:
    return render(decode(path.read_bytes()).frames[0])


def covered(image: Pixels) -> Mask:
    return regions.to_mask(find_text(image), image.shape[1], image.shape[0])


def planted(path: Path, random: np.random.Generator) -> Iterator[tuple[str, bool]]:
    """Plant one of each kind of text in an image; yield each kind and whether all went well."""
    image = grey(picture(path)).copy()
    height, width = image.shape
    lines = {}
    for trial, (wording, highest, lowest, largest) in PLANTED.items():
        font, size = random.choice(planting.HELD_OUT_FONTS), int(random.integers(11, largest + 1))
        top = int(random.uniform(highest, lowest) * height)
        line = planting.ink(wording(random), font, size)[: height - top, :width]
        inset = min(highest, 1 - lowest)
        left = int(random.uniform(inset, 1 - inset) * (width - line.shape[1]))
        area = np.s_[top : top + line.shape[0], left : left + line.shape[1]]
        behind = image[area].mean()
        shade = 0 if behind > 150 else random.uniform(max(160, behind + 100), 255)
        planting.stamp(image, line, left, top, shade)
        lines[trial] = area, line
    found = covered(planting.as_jpeg(image, 75) if random.random() < 0.5 else image)
    for trial, (area, line) in lines.items():
        share = line[found[area]].sum() / line.sum()
        yield trial, share <= MOST_COVERED if trial.endswith("kept") else share >= LEAST_COVERED


def lesion(row: dict[str, str], shape: tuple[int, ...]) -> Mask:
    if row.get("mask"):
        return grey(picture(Path(row["mask"]))) > 0
    drawn = np.zeros(shape[:2], np.uint8)
    for outline in row["outline"].split("|"):
        corners = np.array([point.split() for point in outline.split(";")], float)
        cv2.fillPoly(drawn, [corners.round().astype(np.int32)], (1,))
    return drawn > 0


def with_calipers(image: Pixels, inside: Mask, random: np.random.Generator) -> Pixels:
    left, top, width, height = cv2.boundingRect(inside.astype(np.uint8))
    box, font = (left, top, left + width, top + height), random.choice(planting.HELD_OUT_FONTS)
    marks = calipers.around(box, image.shape, font, random)[..., None]
    colour = calipers.COLOURS[random.integers(len(calipers.COLOURS))]
    return (np.atleast_3d(image) * (1 - marks) + marks * colour).astype(np.uint8)


def lesions(
    name: str, rows: Sequence[dict[str, str]], random: np.random.Generator
) -> Iterator[tuple[str, bool]]:
    """Yield whether a box touches any pixel of each image's lesions."""
    for row in rows:
        if row["outline"] or row.get("mask"):
            image = picture(Path(row["file"]))
            inside = lesion(row, image.shape)
            yield f"{name} lesions touched", bool(covered(image)[inside].any())
            for _ in range(3 if name in ULTRASOUND else 0):
                marked = with_calipers(image, inside, random)
                is_touched = bool(covered(marked)[inside].any())
                yield f"{name} lesions touched under drawn calipers", is_touched


def unseen(cases: Path) -> dict[str, list[dict[str, str]]]:
    collections: dict[str, list[dict[str, str]]] = {}
    for manifest in [cases / "cases.csv", *sorted(cases.parent.glob("wider/*/cases.csv"))]:
        for row in planting.rows(manifest.parent):
            name = Path(row["file"]).parent.name
            if name in NEVER_TRAINED_ON or planting.is_held_out(row):
                collections.setdefault(name, []).append(row)
    return collections


def run(cases: Path) -> Iterable[Row]:
    collections, random = unseen(cases), np.random.default_rng(0)
    counts: Counter[tuple[str, bool]] = Counter()
    for name, rows in collections.items():
        for index in range(EACH_COLLECTION):
            counts.update(planted(Path(rows[index * len(rows) // EACH_COLLECTION]["file"]), random))
        counts.update(lesions(name, rows, random))
    notes = [
        f"{counts[trial, True]} of {counts[trial, True] + counts[trial, False]} {trial}"
        for trial in dict.fromkeys(trial for trial, _ in counts)
    ]
    brain = picture(Path(collections["brain"][0]["file"]))
    (seconds,) = side_by_side(lambda: find_text(brain))
    yield Row("Find burned-in text in a 512² slice", seconds, note="; ".join(notes))
