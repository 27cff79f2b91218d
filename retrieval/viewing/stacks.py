"""What the viewer is told about the series that it shows."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from retrieval.engine.imaging.placement import Placement
from retrieval.models import Image, Series
from retrieval.viewing.serving import version_of

_AIR = -1000


@dataclass(frozen=True)
class Stack:
    images: list[Image]
    #: Blank unless asked for, since "After thrombectomy" answers a question.
    name: str = ""
    study: str = ""
    #: Equal for stacks whose positions can be compared, and 0 if unknown.
    frame_of_reference: int = 0

    @property
    def cover(self) -> Image:
        return cover_of(self.images)


def cover_of(images: list[Image]) -> Image:
    return next((image for image in images if image.is_key), images[len(images) // 2])


def stacks_of(images: list[Image], *, named: bool) -> list[Stack]:
    grouped = defaultdict(list)
    for image in images:
        grouped[image.series_id or image.token].append(image)
    ids = [key for key in grouped if isinstance(key, int)]
    stored = Series.objects.in_bulk(ids) if named or len(ids) > 1 else {}
    numbers = {"": 0}
    stacks = []
    for members in grouped.values():
        series = stored.get(members[0].series_id) or Series()
        name, study = (series.name, series.study) if named else ("", "")
        number = numbers.setdefault(series.frame_of_reference, len(numbers))
        stacks.append(Stack(members, name, study, number))
    return stacks


def describe(stack: Stack, *, is_ct: bool, annotations: bool, captions: bool) -> dict[str, Any]:
    """What all its frames have in common is sent once, as `shared`."""
    frames = [
        _geometry(image)
        | {
            "token": image.token,
            "version": version_of(image),
            "hounsfield": has_hounsfield_units(image, is_ct),
            "annotations": annotations and image.annotations,
            "caption": captions and image.caption,
        }
        for image in stack.images
    ]
    shared = {
        name: fact
        for name, fact in frames[0].items()
        if fact and all(frame[name] == fact for frame in frames)
    }
    return {
        "title": " · ".join(filter(None, [stack.study, stack.name])),
        "frameOfReference": stack.frame_of_reference,
        "shared": shared,
        "frames": [
            {name: fact for name, fact in frame.items() if fact and name not in shared}
            for frame in frames
        ],
    }


def has_hounsfield_units(image: Image, is_ct: bool) -> bool:
    """A query has no case to name its modality, but only CT rescales to start below air."""
    deep = image.dtype != "uint8" and bool(image.display)
    return (is_ct and deep) or image.display.get("intercept", 0) <= _AIR


def _geometry(image: Image) -> dict[str, Any]:
    placement = Placement.from_json(image.placement)
    located = placement.origin and placement.cosines
    return {
        "width": image.width,
        "height": image.height,
        "millimetres": image.spacing and _millimetres(image, *image.spacing),
        "scales": [(*scale[:4], *_millimetres(image, *scale[4:])) for scale in placement.scales],
        "orientation": placement.orientation,
        "projection": ", ".join(filter(None, [placement.side, placement.view])),
        "centre": located and _centre(image, placement),
        "cosines": located and placement.cosines,
    }


def _millimetres(image: Image, between_rows: float, between_columns: float) -> tuple[float, float]:
    """Return the image's width and height. Spacing is between stored pixels, before stretching."""
    aspect = image.display.get("aspect", 1)
    columns, rows = image.width * min(aspect, 1), image.height / max(aspect, 1)
    return columns * between_columns, rows * between_rows


def _centre(image: Image, placement: Placement) -> list[float]:
    size = np.array(_millimetres(image, *(image.spacing or (0, 0))))
    centre = placement.origin + size / 2 @ np.reshape(placement.cosines, (2, 3))
    return [round(float(each), 2) for each in centre]
