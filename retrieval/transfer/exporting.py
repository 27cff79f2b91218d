"""Writes cases as a zip of ordinary images and a manifest, which imports back without loss."""

import io
import json
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import PIL.Image
from django.db.models import QuerySet

from cbir_site.models import User
from cbir_site.spreadsheets import write_csv
from retrieval.archive import images as store
from retrieval.archive import patients
from retrieval.archive.vocabulary import entries
from retrieval.engine import annotations, imaging, regions
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging.packing import Samples
from retrieval.models import AuditEntry, Case, Image, Series
from retrieval.transfer import findings, merging
from retrieval.transfer.reading import cells, description
from retrieval.transfer.reading.columns import EXPORTED
from retrieval.transfer.writing import LISTS

_YES_OR_NO = {True: "yes", False: "no", None: ""}
LEFT_OUT = "left-out.txt"


def exportable(*, published_only: bool = False) -> QuerySet[Case]:
    """The archive's own cases: the demo's count only while they are published."""
    own = Case.objects.filter(synthetic=False)
    cases = Case.objects.published() if published_only else Case.objects.published() | own
    return cases.order_by("pk")


class _Pipe(io.RawIOBase):
    """Holds what a zip has written until it is sent on."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def drained(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


@dataclass
class Export:
    cases: QuerySet[Case]
    by: User | None
    cases_done: int = 0
    images_done: int = 0
    left_out: list[str] = field(default_factory=list)

    def chunks(self) -> Iterator[bytes]:
        """Yield the zip piece by piece, holding one image at a time."""
        ids = list(self.cases.values_list("pk", flat=True))
        AuditEntry.objects.create(user=self.by, action="exported", detail=f"{len(ids):,} cases")
        pipe = _Pipe()
        with (
            zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive,
            tempfile.TemporaryFile("w+") as rows,
        ):
            archive.writestr(
                description.NAME, description.write_description(entries.exported(self.cases))
            )
            for case in _one_by_one(ids):
                self.cases_done += 1
                for row in self._rows(archive, case):
                    # The manifest comes last in the zip, so its rows wait on disk.
                    print(json.dumps([row.get(column, "") for column in EXPORTED]), file=rows)
                    yield pipe.drained()
            rows.seek(0)
            with io.TextIOWrapper(archive.open("cases.csv", "w"), "utf-8", newline="") as manifest:
                write_csv(manifest, chain([EXPORTED], map(json.loads, rows)))
            if self.left_out:
                archive.writestr(LEFT_OUT, "\n".join(self.left_out))
        yield pipe.drained()

    def _rows(self, archive: zipfile.ZipFile, case: Case) -> Iterator[dict[str, object]]:
        described, is_first = _case_cells(case), True
        for number, image in enumerate(case.images.select_related("series"), 1):
            try:
                pixels = store.frame_of(image).pixels
            except Refusal as refusal:
                self.left_out.append(f"An image of {case.get_absolute_url()}: {refusal}")
                continue
            extension, data = _encoded(pixels)
            name = description.image_name(self.cases_done, number, extension)
            archive.writestr(name, data, zipfile.ZIP_STORED)
            self.images_done += 1
            # A stack's other slices need not repeat the text hundreds of times.
            of_case = described if is_first or image.is_key else {"case": case.reference}
            is_first = False
            yield {"file": name, **of_case, **_image_cells(image, pixels)}


def _one_by_one(ids: list[int]) -> Iterator[Case]:
    """Read each case afresh, so that a slow download holds no cursor and sends nothing erased."""
    cases = Case.objects.select_related("type", "diagnosis").prefetch_related(*LISTS)
    for pk in ids:
        yield from cases.filter(pk=pk)


def _case_cells(case: Case) -> dict[str, object]:
    as_stored = (
        "state pathology certainty modality sex history findings discussion credit difficulty"
    )
    return {name: getattr(case, name) for name in as_stored.split()} | {
        "case": case.reference,
        "patient": patients.EXPORT_MARK + case.patient,
        "type": str(case.type or ""),
        "tumour": _YES_OR_NO[case.tumour],
        "diagnosis": str(case.diagnosis or ""),
        "age": "" if case.age is None else case.age,
        "synthetic": "yes" if case.synthetic else "",
        "revision": merging.revision_of(case),
        "further_diagnoses": cells.joined(map(str, case.further_diagnoses)),
        "differential": cells.joined(map(str, case.differential)),
        "tags": cells.joined(case.tags),
        **findings.to_cells(list(case.listed_findings.all())),
    }


def _image_cells(image: Image, pixels: Samples) -> dict[str, object]:
    height, width = pixels.shape[:2]
    polygons = regions.to_pixels(image.outlines, width, height)
    is_retyped = pixels.dtype.kind == "i" or pixels.dtype == np.uint32
    series = image.series or Series()
    says_more = image.annotations != annotations.with_outlines([], image.outlines)
    return {
        "caption": image.caption,
        "outline": "|".join(";".join(f"{x:.9g} {y:.9g}" for x, y in each) for each in polygons),
        "stack": series.position + 1,
        "key": _YES_OR_NO[image.is_key],
        "spacing": " ".join(map(str, image.spacing or ())),
        "display": json.dumps(image.display) if image.display else "",
        "samples": pixels.dtype.name if is_retyped else "",
        "series_name": series.name,
        "study_label": series.study,
        "frame_of_reference": series.frame_of_reference,
        "annotations": json.dumps(image.annotations, ensure_ascii=False) if says_more else "",
        "placement": json.dumps(image.placement) if image.placement else "",
    }


def _encoded(pixels: Samples) -> tuple[str, bytes]:
    """PNG holds unsigned pixels of up to 16 bits; the others go into a 32-bit TIFF."""
    if pixels.dtype in (np.uint8, np.uint16):
        return "png", imaging.to_png(pixels)
    file = io.BytesIO()
    wide = pixels if pixels.dtype.kind == "f" else pixels.astype(np.int32)
    PIL.Image.fromarray(wide).save(file, "TIFF", compression="tiff_adobe_deflate")
    return "tif", file.getvalue()
