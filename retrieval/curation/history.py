"""A case's revisions, as what each one changed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from django.template.defaultfilters import pluralize

from retrieval.curation import descriptions
from retrieval.curation.descriptions import Description
from retrieval.models import Case, Revision

PAGE_SIZE = 8
#: In characters: of a passage that changed, of one that did not, and of all those of one field.
_LONGEST_CHANGE, _LONGEST_CONTEXT, _LONGEST_DIFFERENCE = 400, 60, 1_200


class Passage(NamedTuple):
    kind: Literal["kept", "deleted", "inserted"]
    text: str


@dataclass(frozen=True)
class Difference:
    label: str
    passages: list[Passage]


def revisions(
    case: Case, *, since: int = 0, before: int | None = None
) -> list[tuple[Revision, list[Difference]]]:
    """Return a page of the revisions between two numbers, newest first."""
    between = case.revisions.filter(number__gte=since, number__lt=before or case.version + 1)
    rows = list(between.select_related("author")[: PAGE_SIZE + 1])
    states = descriptions.of_snapshots(row.snapshot for row in rows)
    return [
        (row, _differences(earlier, later))
        for row, later, earlier in zip(rows, states, states[1:] + states[-1:], strict=True)
        if row.number > since
    ][:PAGE_SIZE]


def compare(before: str, after: str) -> Iterator[Passage]:
    """Compare two texts word by word."""
    old, new = (re.findall(r"\S+|\n", text) for text in (before, after))
    for verb, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        if verb == "equal":
            yield Passage("kept", " ".join(new[start:end]))
        if verb in ("delete", "replace"):
            yield Passage("deleted", " ".join(old[old_start:old_end]))
        if verb in ("insert", "replace"):
            yield Passage("inserted", " ".join(new[start:end]))


def _differences(before: Description, after: Description) -> list[Difference]:
    found = []
    for field, value in descriptions.changed(before, after).items():
        was, now = _words(field, before[field]), _words(field, value)
        passages = compare(was, f"{now} (changed)" if was == now else now)
        found.append(Difference(descriptions.label(field), list(_abridged(passages))))
    return found


def _abridged(passages: Iterator[Passage]) -> Iterator[Passage]:
    room = _LONGEST_DIFFERENCE
    for kind, text in passages:
        if room < 0:
            yield Passage("kept", "…")
            return
        half = (_LONGEST_CONTEXT if kind == "kept" else _LONGEST_CHANGE) // 2
        short = text if len(text) <= 2 * half else f"{text[:half]} … {text[-half:]}"
        room -= len(short) + len("<del></del>")
        yield Passage(kind, short)


def _words(field: str, value: Any) -> str:
    match field, value:
        case "keys", _:
            return str(len(value))
        case "annotations", _:
            marks = [mark for drawn in value.values() for mark in drawn]
            kinds = sorted(Counter(mark["kind"] for mark in marks).items())
            lines = [
                f"{n} {kind}{pluralize(n, 'es' if kind == 'box' else 's')}" for kind, n in kinds
            ]
            return "\n".join(lines + [f"“{mark['text']}”" for mark in marks if "text" in mark])
        case "captions", _:
            return "\n".join(sorted(value.values()))
        case "listed_findings", _:
            return "\n".join(one["text"] + ("" if one["present"] else " (absent)") for one in value)
        case "series", _:
            return "\n".join(f"{one['name'] or 'unnamed'} {one['study']}" for one in value)
        case _, list():
            return "\n".join(value)
        case _, bool():
            return "yes" if value else "no"
    return "" if value is None else str(value)
