"""What the classes mean that collections sort their images into, by cell, column or folder."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from retrieval.archive import vocabulary
from retrieval.transfer.reading import cells

_NO_FINDING = {
    *("no finding", "no findings", "nofinding", "no abnormality", "no abnormalities"),
    *("no abnormality detected", "no abnormal findings"),
}
#: Labels that are no diagnosis, the gravest last.
_CLASSES: dict[str, dict[str, Any]] = {
    **{f"no{gap}{word}": {"tumour": False} for gap in ("", " ") for word in ("tumour", "tumor")},
    **{word: {"tumour": word != "no"} for word in ("no", "yes", "tumour", "tumor")},
    "benign": {"tumour": True, "pathology": "benign"},
    "malignant": {"tumour": True, "pathology": "malignant"},
}


def is_no_finding(name: str) -> bool:
    return cells.folded(name).rstrip(".") in _NO_FINDING


def _is_normal(name: str) -> bool:
    return is_no_finding(name) or cells.folded(name) == "normal"


def is_class(name: str) -> bool:
    return cells.folded(name) in _CLASSES or _is_normal(name)


def recogniser() -> Callable[[str], bool]:
    """Return a test of whether a name is a class, or in the vocabulary as it now stands."""
    return cache(lambda name: is_class(name) or bool(vocabulary.recognise(name.replace("_", " "))))


def of_diagnoses(text: str) -> dict[str, tuple[str, ...]]:
    """Read a `diagnosis` cell. "No Finding" is a class: another row may find something."""
    names = cells.split(text)
    lists = {
        "diagnosis": tuple(name for name in names if not is_no_finding(name)),
        "label": tuple(filter(is_no_finding, names)),
    }
    return {column: names for column, names in lists.items() if names}


def of_flags(flags: Mapping[str, bool | None]) -> dict[str, tuple[str, ...]]:
    """Read a row's yes-or-no columns, each headed by a label."""
    present = tuple(name for name, flag in flags.items() if flag)
    absent = tuple(name for name, flag in flags.items() if flag is False and not is_class(name))
    lists = {"label": present, "findings_absent": absent}
    if any(map(is_no_finding, present)):  # what goes with it is no disease: a pacemaker, say
        others = tuple(name for name in present if not is_class(name))
        lists |= {"label": ("normal",), "findings_present": others}
    return {column: names for column, names in lists.items() if names}


def settled(listed: Mapping[str, Any]) -> dict[str, Any]:
    """Turn all of a case's `diagnosis` and `label` names into its fields."""
    values = dict(listed)
    labels = values.pop("label", ())
    named = [*values.pop("diagnosis", ()), *(name for name in labels if not is_class(name))]
    implied: dict[str, Any] = {}
    spelt = set(map(cells.folded, labels))
    for name, facts in _CLASSES.items():
        if name in spelt:
            implied |= facts
    if any(map(_is_normal, labels)) and not (named or (implied | values).get("tumour")):
        named, implied = ["normal"], {"tumour": False}
    if values.get("tumour") is not False:
        values = implied | values
    further = values.pop("further_diagnoses", ())
    if named:
        values["diagnosis"], *rest = cells.distinct([*named, *further])
        further = tuple(rest)
    seen = {name.casefold() for name in labels}  # one reader's no yields to another's yes
    absent = tuple(n for n in values.pop("findings_absent", ()) if n.casefold() not in seen)
    lists = {"further_diagnoses": further, "findings_absent": absent}
    return values | {column: names for column, names in lists.items() if names}
