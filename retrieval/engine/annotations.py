"""An author's marks on an image. Their points are fractions of its width and height."""

from collections.abc import Collection, Sequence
from typing import Literal, NotRequired, TypedDict

import numpy as np

from retrieval.engine.errors import Refusal
from retrieval.engine.regions import MAX_OUTLINES, Polygons
from retrieval.engine.regions import checked as checked_outlines
from retrieval.engine.types import Outlines

MAX_ANNOTATIONS = 2 * MAX_OUTLINES
MAX_TEXT = 200
#: These enclose a lesion, so search and questions use them.
ENCLOSING = ("outline", "box")
_POINTS = {"arrow": 2, "measurement": 2, "label": 1}


class Window(TypedDict):
    level: float
    width: float


class Annotation(TypedDict):
    kind: Literal["outline", "box", "arrow", "measurement", "label"]
    #: A polygon's corners, an arrow's tail and tip, a measurement's ends, or a label's place.
    points: list[list[float]]
    text: NotRequired[str]
    #: The window in which it was drawn, unless that was the image's own.
    window: NotRequired[Window]
    #: The key of the case's finding that it shows.
    finding: NotRequired[str]


def outlines_in(annotations: Sequence[Annotation]) -> Polygons:
    return [each["points"] for each in annotations if each["kind"] in ENCLOSING]


def with_outlines(annotations: Sequence[Annotation], outlines: Outlines) -> list[Annotation]:
    """Replace the outlines and boxes. One whose corners stay keeps its text, window and finding."""
    polygons = [[list(corner) for corner in polygon] for polygon in outlines]
    enclosing = [
        next((each for each in annotations if each["points"] == polygon), None)
        or Annotation(kind="outline", points=polygon)
        for polygon in polygons
    ]
    return enclosing + [each for each in annotations if each["kind"] not in ENCLOSING]


def tied_only_to(annotations: Sequence[Annotation], findings: Collection[str]) -> list[Annotation]:
    """Untie the annotations of any finding whose key is not among these."""
    kept = [each.copy() for each in annotations]
    for each in kept:
        if each.get("finding") not in findings:
            each.pop("finding", None)
    return kept


def checked(annotations: object) -> list[Annotation]:
    """Return untrusted annotations with only their known parts, and points inside the image."""
    if not isinstance(annotations, list) or len(annotations) > MAX_ANNOTATIONS:
        raise Refusal(f"An image may have a list of at most {MAX_ANNOTATIONS} annotations.")
    try:
        kept = [_checked(each) for each in annotations]
    except (TypeError, ValueError, KeyError, OverflowError):
        raise Refusal("An annotation needs a kind and its points, as [x, y] pairs.") from None
    checked_outlines(outlines_in(kept))
    return kept


def _checked(given: Annotation) -> Annotation:
    kind = given["kind"]
    if kind in ENCLOSING:
        (points,) = checked_outlines([given["points"]])
    else:
        points = _finite(given["points"], (_POINTS[kind], 2)).clip(0, 1).round(6).tolist()
    annotation = Annotation(kind=kind, points=points)
    if text := " ".join(str(given.get("text") or "").split()):
        if len(text) > MAX_TEXT:
            raise Refusal(f"An annotation's text may have at most {MAX_TEXT} characters.")
        annotation["text"] = text
    if window := given.get("window"):
        level, width = _finite([window["level"], window["width"]], (2,)).tolist()
        if width <= 0:
            raise Refusal("An annotation's window needs a width above 0.")
        annotation["window"] = Window(level=level, width=width)
    if finding := given.get("finding"):
        annotation["finding"] = str(finding)[:MAX_TEXT]
    return annotation


def _finite(numbers: object, shape: tuple[int, ...]) -> np.ndarray:
    array = np.array(numbers, np.float64)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError
    return array
