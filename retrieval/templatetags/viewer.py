"""`{% viewer images %}`, an image's thumbnail, and an author's text. See docs/viewer.md."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from django import template
from django.urls import reverse
from django.utils.safestring import mark_safe
from numpy.typing import ArrayLike

from retrieval.engine import prose
from retrieval.engine.annotations import MAX_TEXT
from retrieval.engine.types import Outlines
from retrieval.models import Case, Image
from retrieval.viewing.serving import url_of
from retrieval.viewing.stacks import cover_of, describe, has_hounsfield_units, stacks_of

register = template.Library()

#: Level and width, in Hounsfield units.
CT_WINDOWS = {
    "Brain": (40, 80),
    "Stroke": (35, 35),
    "Subdural": (75, 215),
    "Soft tissue": (50, 400),
    "Liver": (60, 160),
    "Lung": (-600, 1500),
    "Bone": (400, 1800),
}


@register.filter
def thumbnail_url(image: Image | None) -> str:
    return url_of("viewing:thumbnail", image) if image else ""


@register.filter
def markdown(text: str, findings: Case | Mapping[str, str] | None = None) -> str:
    """Given a case, or the words of findings by their keys, it links the text to them."""
    if isinstance(findings, Case):
        findings = {each.key: each.text for each in findings.listed_findings.all()}
    return _block(prose.to_html(text, findings))


@register.filter
def markdown_without_links(text: str) -> str:
    """For a question, whose answer an address could name."""
    return _block(prose.to_html(text, linked=False))


@register.filter
def plain(text: str) -> str:
    return prose.to_plain(text) if text else ""


@register.inclusion_tag("viewing/viewer.html")
def viewer(
    images: Image | Iterable[Image],
    *,
    label: str = "Image",
    start: Image | None = None,
    size: Literal["", "small", "fill"] = "",
    link: str = "",
    annotations: bool = False,
    captions: bool = False,
    similar: bool = False,
    regions: Outlines | None = None,
    heat: ArrayLike | None = None,
    heat_on: bool = True,
    points: Iterable[Mapping[str, Any]] | None = None,
    mode: Literal["", "point", "box", "region", "annotate"] = "",
    hint: str = "",
    field: str = "",
    per_image: bool = False,
    keys_field: str = "",
) -> dict[str, Any]:
    """Show images. Nothing that could answer a question is sent unless an option asks for it."""
    frames = [images] if isinstance(images, Image) else list(images)
    if not frames:
        return {}
    start = start if start and start in frames else cover_of(frames)
    stacks = stacks_of(frames, named=annotations or mode == "annotate")
    is_ct = bool(start.display and start.case and start.case.modality == "CT")

    # A template passes "" for a variable that is not there.
    grid = np.asarray(heat)
    heat_map = grid.astype(float).round(2).tolist() if grid.ndim == 2 else None
    settings = {
        "stacks": [
            describe(stack, is_ct=is_ct, annotations=annotations, captions=captions)
            for stack in stacks
        ],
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
        "hint": hint,
        "field": field,
        "perImage": per_image,
        "keysField": keys_field,
    }
    has_presets = any(has_hounsfield_units(image, is_ct) for image in frames)
    return {
        "settings": _json(settings),
        "start": start,
        "stacks": stacks,
        "presets": has_presets and _presets(),
        "has_annotations": annotations and any(image.annotations for image in frames),
        "has_heat": heat_map is not None,
        "has_studies": any(stack.study for stack in stacks),
        "has_positions": any(stack.frame_of_reference for stack in stacks),
        "max_text": MAX_TEXT,
        "label": label,
        "size": size,
        "mode": mode,
        "keys_field": keys_field,
        "captions": captions,
        "similar": similar,
    }


def _block(html: str) -> str:
    return html and mark_safe(f'<div class="markdown">{html}</div>')


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), default=str)


def _presets() -> dict[str, str]:
    return {
        name: _json({"level": level, "width": width}) for name, (level, width) in CT_WINDOWS.items()
    }
