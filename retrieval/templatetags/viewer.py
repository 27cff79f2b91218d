"""`{% viewer images %}` and the addresses of an image's pictures. See docs/viewer.md."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from django import template
from django.urls import reverse
from numpy.typing import ArrayLike

from retrieval.engine.types import Outlines
from retrieval.models import Image
from retrieval.viewing.serving import url_of, version_of

register = template.Library()

#: Level and width, in Hounsfield units.
CT_WINDOWS = {
    "Brain": (40, 80),
    "Subdural": (75, 215),
    "Soft tissue": (50, 400),
    "Liver": (60, 160),
    "Lung": (-600, 1500),
    "Bone": (400, 1800),
}
_AIR = -1000


@register.filter
def thumbnail_url(image: Image | None) -> str:
    return url_of("viewing:thumbnail", image) if image else ""


@register.inclusion_tag("viewing/viewer.html")
def viewer(
    images: Image | Iterable[Image],
    *,
    label: str = "Image",
    start: Image | None = None,
    size: Literal["", "small"] = "",
    link: str = "",
    outlines: bool = False,
    captions: bool = False,
    similar: bool = False,
    regions: Outlines | None = None,
    heat: ArrayLike | None = None,
    heat_on: bool = True,
    points: Iterable[Mapping[str, Any]] | None = None,
    mode: Literal["", "point", "box", "outline", "region"] = "",
    field: str = "",
    per_image: bool = False,
    keys_field: str = "",
) -> dict[str, Any]:
    """Show images. Nothing that is known about them is sent unless an option asks for it."""
    frames = [images] if isinstance(images, Image) else list(images)
    if not frames:
        return {}
    start = start if start and start in frames else _cover(frames)
    stacks = defaultdict(list)
    for image in frames:
        stacks[image.series_id or image.token].append(image)
    is_ct = bool(start.display and start.case and start.case.modality == "CT")

    def describe(image: Image) -> dict[str, Any]:
        facts = {
            "token": image.token,
            "version": version_of(image),
            "width": image.width,
            "height": image.height,
            "millimetres": _millimetres(image),
            "hounsfield": _has_hounsfield_units(image, is_ct),
            "outlines": outlines and image.outlines,
            "caption": captions and image.caption,
        }
        return {name: fact for name, fact in facts.items() if fact}

    # A template passes "" for a variable that is not there.
    grid = np.asarray(heat)
    heat_map = grid.astype(float).round(2).tolist() if grid.ndim == 2 else None
    settings = {
        "stacks": [[describe(image) for image in stack] for stack in stacks.values()],
        "start": start.token,
        "urls": {
            "picture": reverse("viewing:display", args=[start.token]),
            "values": reverse("viewing:values", args=[start.token]),
        },
        "link": link,
        "regions": regions or [],
        "heat": heat_map,
        "heatOn": bool(heat_on),
        "points": list(points or []),
        "mode": mode,
        "field": field,
        "perImage": per_image,
        "keysField": keys_field,
    }
    has_presets = any(_has_hounsfield_units(image, is_ct) for image in frames)
    return {
        "settings": _json(settings),
        "start": start,
        "covers": [(_cover(stack), len(stack)) for stack in stacks.values()],
        "presets": has_presets and _presets(),
        "has_outlines": outlines and any(image.outlines for image in frames),
        "has_heat": heat_map is not None,
        "label": label,
        "size": size,
        "mode": mode,
        "keys_field": keys_field,
        "captions": captions,
        "similar": similar,
    }


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=str)


def _presets() -> dict[str, str]:
    return {
        name: _json({"level": level, "width": width}) for name, (level, width) in CT_WINDOWS.items()
    }


def _cover(images: list[Image]) -> Image:
    return next((image for image in images if image.is_key), images[len(images) // 2])


def _has_hounsfield_units(image: Image, is_ct: bool) -> bool:
    """A query has no case to name its modality, but only CT rescales to start below air."""
    deep = image.dtype != "uint8" and bool(image.display)
    return (is_ct and deep) or image.display.get("intercept", 0) <= _AIR


def _millimetres(image: Image) -> tuple[float, float] | None:
    """Return the image's width and height. Spacing is between stored pixels, before stretching."""
    if not image.spacing:
        return None
    between_rows, between_columns = image.spacing
    aspect = image.display.get("aspect", 1)
    columns, rows = image.width * min(aspect, 1), image.height / max(aspect, 1)
    return columns * between_columns, rows * between_rows
