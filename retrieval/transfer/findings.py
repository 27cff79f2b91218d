"""A case's listed findings in a manifest: two columns of their texts, and one of their keys."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError

from retrieval.archive import patients
from retrieval.models import Finding, Image
from retrieval.models.cases import new_finding_key
from retrieval.models.names import fold
from retrieval.transfer.reading import cells

#: Each column, with whether its findings are present.
COLUMNS = {"findings_present": True, "findings_absent": False}


def texts(findings: Iterable[Finding], column: str) -> list[str]:
    return [each.text for each in findings if each.present == COLUMNS[column]]


def to_cells(findings: Sequence[Finding]) -> dict[str, str]:
    keyed = [{"key": each.key, "text": each.text, "present": each.present} for each in findings]
    written = {column: cells.joined(texts(findings, column)) for column in COLUMNS}
    return written | {"finding_keys": json.dumps(keyed, ensure_ascii=False) if keyed else ""}


def from_cells(values: Mapping[str, Any]) -> list[Finding]:
    """The columns say which findings there are, and `finding_keys` their keys and their order."""
    keyed, findings = _keyed(values.get("finding_keys", "[]")), []
    for column, present in COLUMNS.items():
        own, listed = [each for each in keyed if each.present == present], values.get(column, ())
        # A cell drops repeats and tidies its texts, so an unedited one yields to the keys.
        if cells.split(cells.joined(each.text for each in own)) != listed:
            keys = {each.text: each.key for each in own}
            own = [
                Finding(key=keys.get(text) or _key(text, column), text=text, present=present)
                for text in listed
            ]
        findings += own
    order = {each.key: position for position, each in enumerate(keyed)}
    return distinctly_keyed(sorted(findings, key=lambda each: order.get(each.key, len(order))))


def replaced(held: Sequence[Finding], listed: Sequence[Finding], column: str) -> list[Finding]:
    """Take one column's findings from the manifest. Those that the case has keep their keys."""
    present = COLUMNS[column]
    keys = {each.text: each.key for each in held}
    taken = [
        Finding(key=keys.get(each.text, each.key), text=each.text, present=present)
        for each in listed
        if each.present == present
    ]
    kept = [each for each in held if each.present != present]
    return distinctly_keyed([*taken, *kept] if present else [*kept, *taken])


def distinctly_keyed(findings: list[Finding]) -> list[Finding]:
    seen = set()
    for each in findings:
        each.key = new_finding_key() if each.key in seen else each.key
        seen.add(each.key)
    return findings


def link(images: Iterable[Image], listed: Sequence[Finding], held: Sequence[Finding]) -> None:
    """An annotation may name its finding by its text. The case's own key for that text stands."""
    by_text = {fold(each.text): each.key for each in (*listed, *held)}
    keys = {each.key: by_text[fold(each.text)] for each in listed if held}
    keys = {each.key: each.key for each in listed} | keys | {each.key: each.key for each in held}
    for annotation in (each for image in images for each in image.annotations):
        named = annotation.pop("finding", "")
        if key := named and (keys.get(named) or by_text.get(fold(named))):
            annotation["finding"] = key


def _key(text: str, column: str) -> str:
    """The same at each import, so that an annotation which points at it is unchanged too."""
    return patients.keyed_hash(f"{column} {text}")[:8]


def _keyed(cell: str) -> list[Finding]:
    try:
        entries = json.loads(cell)
        findings = [Finding(**{n: each[n] for n in ("key", "text", "present")}) for each in entries]
        for each in findings:
            each.clean_fields(exclude=["case"])
    except (ValueError, TypeError, KeyError, RecursionError, ValidationError):
        return []
    return findings
