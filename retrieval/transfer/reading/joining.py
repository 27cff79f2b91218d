"""Joins tables' rows: those of one image's lesions into an image, and images into cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from retrieval.engine.errors import Refusal
from retrieval.transfer.reading import cells, classes
from retrieval.transfer.reading.columns import BOX_COLUMNS, COLUMNS
from retrieval.transfer.reading.listing import ListedCase, Listing, Problem, Row
from retrieval.transfer.reading.manifest import Manifest

_LISTS = {
    "label",
    "further_diagnoses",
    "findings_present",
    "findings_absent",
    "differential",
    "tags",
}
_PROSE = {"findings", "discussion", "caption"}
_ALSO_SPEAKS_FOR = {
    **dict.fromkeys(BOX_COLUMNS, ("outline",)),
    "label": ("diagnosis", "further_diagnoses"),
}


@dataclass(slots=True)
class _Entry:
    """What one or more rows say of an image, and where the first of them is."""

    manifest: Manifest
    line: int
    values: dict[str, Any]

    @property
    def lesion(self) -> tuple[object, object]:
        return self.values.get("outline"), self.values.get("mask")

    def problem(self, refusal: Refusal) -> Problem:
        return Problem(self.manifest.name, self.line, str(refusal))


def join(manifests: Sequence[Manifest]) -> Listing:
    listing = Listing(manifests[0].name)
    cases: dict[object, ListedCase] = {}
    for entry in _images(manifests, listing):
        key = entry.manifest.name, entry.values.get("case", entry.line)
        try:
            _add_image(cases.setdefault(key, ListedCase()), entry)
        except Refusal as refusal:
            listing.problems.append(entry.problem(refusal))
    listing.cases = [case for case in cases.values() if case.rows]
    for case in listing.cases:
        case.values = classes.settled(case.values)
    _forget_zero_patient(listing.cases)
    for manifest in manifests:
        listing.tables.append(manifest.headings)
        listing.skipped += manifest.notes()
        for column in manifest.columns:
            listing.columns |= {column, *_ALSO_SPEAKS_FOR.get(column, ())}
    listing.problems.sort()
    return listing


def _images(manifests: Sequence[Manifest], listing: Listing) -> list[_Entry]:
    entries: list[_Entry] = []
    by_file: dict[str, _Entry] = {}
    by_case: dict[tuple[str, str], _Entry] = {}
    for manifest in manifests:
        for record, values in manifest.rows:
            if isinstance(values, Refusal):
                listing.problems.append(Problem(manifest.name, record.line, str(values)))
                continue
            entry = _Entry(manifest, record.line, values)
            first = by_case.setdefault((values["file"], values.get("case", "")), entry)
            if (earliest := by_file.setdefault(values["file"], entry)).manifest is not manifest:
                first = earliest
            if first is entry or not _adds_to(first, entry):
                entries.append(entry)
                continue
            try:
                first.values = _with_lesion(first, entry)
            except Refusal as refusal:
                listing.problems.append(entry.problem(refusal))
    return entries


def _adds_to(first: _Entry, later: _Entry) -> bool:
    """Does a second row of an image say more of it, rather than repeat or contradict the first?"""
    return (
        first.manifest is not later.manifest
        or first.lesion != later.lesion
        or "label" in later.manifest.columns
    )


def _with_lesion(first: _Entry, later: _Entry) -> dict[str, Any]:
    values = later.values | first.values
    for name in first.values.keys() & later.values.keys():
        old, new = first.values[name], later.values[name]
        if old == new:
            continue
        if name in ("outline", "mask"):
            values[name] = old + type(old)(each for each in new if each not in old)
        elif name == "diagnosis":
            both = cells.distinct(old + new)
            values[name] = tuple(each for each in both if each.casefold() != "normal") or old
        elif name == "pathology":
            values[name] = "malignant"
        elif name in ("tumour", "key"):
            values[name] = True
        elif name in _PROSE:
            values[name] = old if new in old else f"{old}\n{new}"
        else:
            values[name] = _agreed(name, old, later, f"line {first.line}, which has the same file")
    return values


def _add_image(case: ListedCase, entry: _Entry) -> None:
    """Any row may describe its case, and the others may leave those cells blank."""
    values = entry.values
    of_image = {n: v for n, v in values.items() if n not in COLUMNS or COLUMNS[n].of_image}
    merged = {name: values[name] for name in values if name not in of_image} | case.values
    for name in case.values.keys() & values.keys():
        where = f"an earlier row of this case, which starts on line {case.line}"
        merged[name] = _agreed(name, case.values[name], entry, where)
    if "pathology" in merged and merged.setdefault("tumour", True) is False:
        raise Refusal("Benign or malignant implies a tumour, but “tumour” says no.")
    first = case.rows.setdefault(values["file"], Row(entry.line, of_image, entry.manifest.name))
    if first.values != of_image:
        raise Refusal(f"Line {first.line} lists the same file. Give an image one row.")
    case.values = merged


def _agreed(name: str, earlier: Any, later: _Entry, where: str) -> Any:
    value = later.values[name]
    if name in _LISTS:
        return cells.distinct(earlier + value)
    if earlier != value and _gist(earlier) != _gist(value):
        if name not in later.manifest.likely:
            raise Refusal(
                f"“{name}” differs from {where}. "
                "Make them agree, or give the row a case of its own."
            )
        later.manifest.pass_over(later.line, f"“{name}” differs from an earlier row of its case")
    return earlier


def _gist(value: object) -> set[str]:
    parts = value if isinstance(value, tuple) else [value]
    return {cells.folded(str(part)).rstrip(".") for part in parts}


def _forget_zero_patient(cases: list[ListedCase]) -> None:
    """Zeros stand in for a patient's number, unless the table counts its patients from 0."""
    if not any(case.values.get("patient", "").lstrip("0") == "1" for case in cases):
        for case in cases:
            if not case.values.get("patient", "").strip("0"):
                case.values.pop("patient", None)
