"""The file that marks a folder as an export, and carries its version and vocabulary."""

import json
import re
from typing import Any

from retrieval.engine.errors import Refusal

NAME = "lookalike.json"
FORMAT = "lookalike-export"
VERSION = 2

_DAMAGED = f"{NAME} is damaged. Export the archive again."


def image_name(case: int, image: int, extension: str) -> str:
    return f"images/{case:05}/{image:04}.{extension}"


def is_image_name(name: str) -> bool:
    """Tells an export's own images from files that someone has added to it."""
    return bool(re.fullmatch(r"images/\d{5,}/\d{4,}\.(png|tif)", name))


def write_description(vocabulary: dict[str, list[dict[str, Any]]]) -> str:
    content = {"format": FORMAT, "version": VERSION, **vocabulary}
    return json.dumps(content, indent=1, ensure_ascii=False)


def read_vocabulary(data: bytes) -> dict[str, list[dict[str, Any]]]:
    """Return the entries of each vocabulary. Their facts are checked when they are adopted."""
    try:
        content = json.loads(data)
        is_ours, is_newer = content.pop("format") == FORMAT, content.pop("version") > VERSION
        if is_ours and not is_newer:
            names = [entry["name"] for entries in content.values() for entry in entries]
            is_ours = {"types", "diagnoses"} <= content.keys() and {*map(type, names)} <= {str}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise Refusal(_DAMAGED) from None
    if not is_ours:
        raise Refusal(_DAMAGED)
    if is_newer:
        raise Refusal("A newer Lookalike made this export. Upgrade to read it.")
    return dict(content)
