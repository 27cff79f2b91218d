"""Read single values from a header that may break the standard in any way."""

import math
import re
from collections.abc import MutableSequence
from typing import Any

from pydicom import Dataset
from pydicom.datadict import keyword_dict


def value(dataset: Dataset, keyword: str) -> Any:
    """Return an element's value, or None if it is absent or unreadable."""
    tag = keyword_dict[keyword]
    if tag not in dataset.keys():  # noqa: SIM118 - most are absent, and pydicom is slow to say so
        return None
    try:
        return dataset[tag].value
    except Exception:  # each value representation has its own way to fail
        return None


def values(dataset: Dataset, keyword: str) -> list[Any]:
    found = value(dataset, keyword)
    if found is None:
        return []
    return list(found) if isinstance(found, MutableSequence) else [found]


def text(dataset: Dataset, keyword: str) -> str:
    return " ".join(map(str, values(dataset, keyword))).strip()


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    try:
        found = [float(str(number).replace(",", ".")) for number in values(dataset, keyword)]
    except ValueError:
        return []
    return found if all(map(math.isfinite, found)) else []


def number(dataset: Dataset, keyword: str, default: float = 0) -> float:
    return next(iter(numbers(dataset, keyword)), default)


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    return [item for item in values(dataset, keyword) if isinstance(item, Dataset)]


def functional_group(dataset: Dataset, frame: int, keyword: str) -> Dataset:
    """Return where a frame's settings are: its own group, the shared one, or the header itself."""
    for holder, index in (
        ("PerFrameFunctionalGroupsSequence", frame),
        ("SharedFunctionalGroupsSequence", 0),
    ):
        groups = value(dataset, holder) or ()
        if index < len(groups) and (found := items(groups[index], keyword)):
            return found[0]
    return dataset


def words(dataset: Dataset, *keywords: str) -> list[str]:
    """Return the runs of letters in some elements, in lower case."""
    return re.findall("[a-z]+", " ".join(text(dataset, keyword) for keyword in keywords).lower())


def private_number(dataset: Dataset, group: int, offset: int, creator: str) -> float | None:
    """Return the first number of a maker's own element."""
    try:
        element = dataset.get_private_item(group, offset, creator)
        found = float(element.value[0] if element.VM > 1 else element.value)
    except Exception:  # absent, or as above
        return None
    return found if math.isfinite(found) else None
