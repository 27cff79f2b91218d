"""A vocabulary as a spreadsheet, for curators to load their own or to take this one away."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from django.db import transaction

from cbir_site.models import User
from cbir_site.spreadsheets import unguard
from retrieval.archive.vocabulary.entries import Entry, Intake
from retrieval.archive.vocabulary.lookup import tidied
from retrieval.engine.errors import Refusal
from retrieval.models import Diagnosis, Nature
from retrieval.models.curation import TermChange
from retrieval.models.names import fold
from retrieval.models.vocabulary import Source
from retrieval.transfer.reading.tables import Record, read_table
from retrieval.vocabulary.editing import Vocabulary, radlex_code
from retrieval.vocabulary.fields import MAX_NAMES

MAX_BYTES = 50 * 2**20
MAX_TERMS = 100_000
_TITLE_ROWS = 20
_NATURES = {
    **{
        fold(wording): nature.value for nature in Nature for wording in (nature.value, nature.label)
    },
    **dict.fromkeys(["not a tumour", "non tumour", "non neoplastic"], Nature.NO_TUMOUR.value),
    "unknown": "",
}
_FLAGS = dict.fromkeys(["yes", "y", "true", "1", "x"], True) | dict.fromkeys(
    ["no", "n", "false", "0"], False
)


def _names(cell: str) -> list[str]:
    names = [tidied(name) for name in re.split(r"[|;\n]", cell) if fold(name)]
    if len(names) > MAX_NAMES:
        raise Refusal(f"A term may have at most {MAX_NAMES} other names.")
    return names


def _one_of(choices: dict[str, Any], wanted: str) -> Callable[[str], Any]:
    def read(cell: str) -> Any:
        if fold(cell) not in choices:
            raise Refusal(f"It must be {wanted}.")
        return choices[fold(cell)]

    return read


#: Each part of an entry: how its cell is read, then its headings. The first is the one written.
_COLUMNS: dict[str, tuple[Callable[[str], Any], list[str]]] = {
    "name": (tidied, ["name", "term", "diagnosis", "type", "label", "preferred label"]),
    "synonyms": (_names, ["synonyms", "synonym"]),
    "aliases": (_names, ["also understood", "abbreviations", "abbreviation", "aliases"]),
    "radlex": (radlex_code, ["radlex", "radlex code", "radlex id", "rid"]),
    "parent": (tidied, ["parent"]),
    "same_as": (tidied, ["same as"]),
    "nature": (_one_of(_NATURES, "benign, malignant, tumour or no tumour"), ["nature"]),
    "is_normal": (_one_of(_FLAGS, "yes or no"), ["normal", "is normal", "means normal"]),
    "must_not_miss": (_one_of(_FLAGS, "yes or no"), ["must not miss", "must not be missed"]),
}
_PARTS = {heading: part for part, (_, headings) in _COLUMNS.items() for heading in headings}


def load(vocabulary: Vocabulary, data: bytes, *, by: User) -> Counter[str]:
    """Add the sheet's terms, and give those that are here its facts. All of it, or none."""
    entries = _entries(read_table(data))
    with transaction.atomic():
        intake = Intake(vocabulary)
        intake.add(entries, source=Source.CURATOR, overrule=True)
        action = f"loaded a spreadsheet of {len(entries):,} terms"
        TermChange.objects.create(vocabulary=vocabulary.__name__, author=by, action=action)
    return intake.counts + Counter(listed=len(entries))


def rows(vocabulary: Vocabulary) -> Iterator[list[str]]:
    parts = [part for part in _COLUMNS if hasattr(vocabulary, part)]
    yield [_COLUMNS[part][1][0] for part in parts]
    links = ["parent", "same_as"] if vocabulary is Diagnosis else [None]
    for term in vocabulary.objects.select_related(*links):
        yield [_cell(getattr(term, part)) for part in parts]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "|".join(value) if isinstance(value, list) else str(value or "")


def _entries(records: list[Record]) -> list[Entry]:
    at, parts = _header(records)
    listed = [
        record for record in records[at + 1 :] if record.error or "".join(record.cells).strip()
    ]
    if not 0 < len(listed) <= MAX_TERMS:
        raise Refusal(f"The sheet must list from 1 to {MAX_TERMS:,} terms.")
    return [_entry(record, parts) for record in listed]


def _header(records: list[Record]) -> tuple[int, dict[int, str]]:
    """Return which record holds the headings, and the part that each known column holds."""
    found = []
    for at, record in enumerate(records[:_TITLE_ROWS]):
        headings = (fold(cell.replace("_", " ")) for cell in record.cells)
        parts = {place: _PARTS[each] for place, each in enumerate(headings) if each in _PARTS}
        if "name" in parts.values():
            found.append((at, parts))
    if not found:
        raise Refusal("The sheet needs a column headed “name”.")
    at, parts = max(found, key=lambda header: len(header[1]))
    part, count = Counter(parts.values()).most_common(1)[0]
    if count > 1:
        twins = " and ".join(f"“{records[at].cells[n]}”" for n in parts if parts[n] == part)
        raise Refusal(f"The columns {twins} would hold the same thing. Rename or delete one.")
    return at, parts


def _entry(record: Record, parts: dict[int, str]) -> Entry:
    entry = {}
    for place, cell in enumerate(record.cells):
        if place in parts and cell.strip():
            read, headings = _COLUMNS[parts[place]]
            try:
                entry[parts[place]] = read(unguard(cell).strip())
            except Refusal as refusal:
                raise Refusal(f"Line {record.line}, “{headings[0]}”: {refusal}") from None
    if record.error or "name" not in entry:
        raise Refusal(f"Line {record.line}: {record.error or 'The term has no name.'}")
    return entry
