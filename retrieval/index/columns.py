"""The labels of the published cases and the keys of their images, as arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from django.db.models import QuerySet

from retrieval.engine.types import Ints, Mask
from retrieval.index.terms import Texts
from retrieval.models import Case, Image, Pathology, State

UNKNOWN = -1
PATHOLOGY_CODES = {Pathology.BENIGN.value: 0, Pathology.MALIGNANT.value: 1}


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
    findings: Ints  # a number in the catalogue's texts
    synthetic: Mask


class ImageColumns(NamedTuple):
    id: Ints
    alive: Mask
    case: Ints  # a row of the cases
    whole_key: Ints
    lesion_key: Ints
    outlined: Mask


Columns = TypeVar("Columns", CaseColumns, ImageColumns)
_DTYPES = {
    CaseColumns: ("i8", "?", "i4", "i1", "i1", "i4", "i4", "i8", "i4", "?"),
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
    labels = ["type_id", "tumour", "pathology", "diagnosis_id", "modality", "findings"]
    fields = ["pk", "state", "patient", "synthetic", *labels]
    for case in cases.order_by("pk").values_list(*fields, named=True).iterator():
        if case.state != State.PUBLISHED:
            continue
        if case.modality and case.modality not in modalities:
            modalities.append(case.modality)
        rows.append(
            (
                case.pk,
                True,
                case.type_id or UNKNOWN,
                UNKNOWN if case.tumour is None else case.tumour,
                PATHOLOGY_CODES.get(case.pathology, UNKNOWN),
                case.diagnosis_id or UNKNOWN,
                modalities.index(case.modality) if case.modality else UNKNOWN,
                number(case.patient),
                texts.number(case.findings),
                case.synthetic,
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
    # The rest are of drafts, of withdrawn cases, or of ones that the next change will bring.
    published = np.append(cases.alive, False)[fresh.case]
    return ImageColumns._make(column[published] for column in fresh)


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
