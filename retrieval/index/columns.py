"""The labels of the published cases and the keys of their images, as arrays."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from django.db.models import QuerySet

from retrieval.engine.label_table import UNKNOWN
from retrieval.engine.types import Ints, Mask
from retrieval.index.texts import Texts
from retrieval.models import Case, Finding, Image, OtherDiagnosis, Pathology, State

#: The values of the strainers P2 and P3, by code.
TUMOURS = (None, False, True)
PATHOLOGIES = ("", *Pathology.values)


class Kind(NamedTuple):
    """What a case records of its disease."""

    diagnosis_id: int | None
    tumour: bool | None
    pathology: str


class CaseColumns(NamedTuple):
    """A row for each case. A case that leaves keeps its row, no longer alive."""

    id: Ints
    alive: Mask
    type: Ints
    tumour: Ints
    pathology: Ints
    diagnosis: Ints
    modality: Ints  # a position in the catalogue's list of modalities
    patient: Ints
    findings: Ints  # the prose, as a number in the catalogue's texts
    listed: Ints  # the findings that are present and the tags, likewise
    has_findings: Mask  # in prose or listed, even as absent


class ImageColumns(NamedTuple):
    id: Ints
    alive: Mask
    case: Ints  # a row of the cases
    whole_key: Ints
    lesion_key: Ints
    outlined: Mask

    def of(self, rows: Ints | Mask) -> "ImageColumns":
        return ImageColumns._make(column[rows] for column in self)

    def keys(self, regional: bool) -> Ints:
        """Return what each image's vectors are cached under."""
        return self.lesion_key if regional else self.whole_key


Columns = TypeVar("Columns", CaseColumns, ImageColumns)
_DTYPES = {
    CaseColumns: ("i8", "?", "i4", "i1", "i1", "i4", "i4", "i8", "i4", "i4", "?"),
    ImageColumns: ("i8", "?", "i8", "i8", "i8", "?"),
}


def number(digest: str, region: str = "") -> int:
    """Return 60 bits of a hexadecimal digest, or of two together."""
    return int(digest[:15], 16) ^ int(region[:15] or "0", 16)


def of_rows(kind: type[Columns], rows: Sequence[tuple[Any, ...]] = ()) -> Columns:
    table = np.array(list(rows), dtype=list(zip(kind._fields, _DTYPES[kind], strict=True)))
    return kind(*(np.ascontiguousarray(table[name]) for name in kind._fields))


def read_cases(cases: QuerySet[Case], modalities: list[str], texts: Texts) -> CaseColumns:
    rows = []
    listed = defaultdict(list)
    findings = Finding.objects.filter(case__in=cases).values_list("case", "text", "present")
    for case_id, text, present in findings.iterator():
        listed[case_id].extend([text] if present else [])
    labels = ["type_id", "tumour", "pathology", "diagnosis_id", "modality"]
    fields = ["pk", "state", "patient", "findings", "tags", *labels]
    for case in cases.order_by("pk").values_list(*fields, named=True).iterator():
        if case.state != State.PUBLISHED:
            continue
        if case.modality not in modalities:
            modalities.append(case.modality)
        rows.append(
            (
                case.pk,
                True,
                case.type_id or UNKNOWN,
                TUMOURS.index(case.tumour),
                PATHOLOGIES.index(case.pathology),
                case.diagnosis_id or UNKNOWN,
                modalities.index(case.modality),
                number(case.patient),
                texts.number(case.findings),
                texts.number(*listed.get(case.pk, ()), *case.tags),
                bool(case.findings) or case.pk in listed,
            )
        )
    return of_rows(CaseColumns, rows)


def read_images(images: QuerySet[Image], cases: CaseColumns) -> ImageColumns:
    fields = images.order_by("pk").values_list("pk", "case_id", "content", "region")
    fresh = of_rows(
        ImageColumns,
        [
            (pk, True, case_id, number(content), number(content, region), bool(region))
            for pk, case_id, content, region in fields.iterator()
        ],
    )
    fresh = fresh._replace(case=rows_of(cases.id, fresh.case))
    return fresh.of(_are_published(cases, fresh.case))


def read_further(changed: QuerySet[Case], cases: CaseColumns) -> Ints:
    """Return (N, 2): a case's row, and one of its further diagnoses."""
    further = OtherDiagnosis.objects.filter(case__in=changed, role=OtherDiagnosis.Role.FURTHER)
    pairs = np.array(list(further.values_list("case", "term")), np.int64).reshape(-1, 2)
    pairs[:, 0] = rows_of(cases.id, pairs[:, 0])
    return np.asarray(pairs[_are_published(cases, pairs[:, 0])])


def _are_published(cases: CaseColumns, rows: Ints) -> Mask:
    """The rest are drafts, withdrawn cases, or ones that the next change will bring."""
    return np.append(cases.alive, False)[rows]


def rows_of(column: Ints, values: Ints) -> Ints:
    """Return the last row that holds each value, or -1."""
    rows = np.flatnonzero(np.isin(column, values))
    found = dict(zip(column[rows].tolist(), rows.tolist(), strict=True))
    return np.array([found.get(value, -1) for value in values.tolist()], np.int64)


def merged(old: Columns, gone: Mask, fresh: Columns, rows: Ints) -> Columns:
    """Return new arrays: `gone` rows retired, then `fresh` ones put at `rows`, or added at -1."""
    placed = rows >= 0
    columns: list[Any] = []
    for before, after in zip(old._replace(alive=old.alive & ~gone), fresh, strict=True):
        column = np.concatenate([before, after[~placed]])
        column[rows[placed]] = after[placed]
        columns.append(column)
    return type(old)(*columns)
