"""A row's box, in any of the ways that tables give one."""

from typing import Any

from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.transfer.reading.columns import BOXES


def as_outline(numbers: dict[str, Any]) -> dict[str, Any]:
    """Return the `outline` that a row's box columns give, or nothing if they mark no lesion."""
    form = next((form for form in BOXES if numbers.keys() >= set(form)), None)
    if form is None:
        if numbers.keys() <= {"width", "height"}:
            return {}
        raise Refusal("The box lacks one of its four numbers")
    x, y, third, fourth = given = numbers.get("box") or [numbers[name] for name in form]
    if set(given) <= {-1, 0} or given == [0, 0, 1, 1]:  # what programs write for "no box"
        return {}
    width, height = (third - x, fourth - y) if "x_max" in form else (third, fourth)
    if width <= 0 or height <= 0:
        raise Refusal("The box has no width or no height")
    if "x_centre" in form:
        x, y = x - width / 2, y - height / 2
    outline = {"outline": [regions.box(x, y, width, height)]}
    if max(given) > 1:
        return outline
    if "x_max" in form or "x_centre" in form:
        return outline | {"in_fractions": True}
    raise Refusal(
        "In fractions of the image, x and y may be the box's corner or its centre. "
        "Read them as x_centre and y_centre, or give pixels"
    )
