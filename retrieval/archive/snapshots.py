"""What a revision keeps of a case, as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from retrieval.models import Case, Diagnosis, Finding, Image, Series

Snapshot: TypeAlias = dict[str, Any]

CASE_FIELDS = [
    "reference", "state", "type_id", "tumour", "pathology", "diagnosis_id", "certainty",
    "modality", "age", "sex", "history", "findings", "discussion", "credit", "tags", "difficulty",
]  # fmt: skip
#: Kept for each image that has any of them set.
IMAGE_FIELDS = ["is_key", "caption", "annotations"]
#: What to prefetch before taking many.
RELATED = ["type", "diagnosis", "series", "listed_findings", "other_diagnoses__term"]


class Lists(NamedTuple):
    """What a case has several of. The terms are saved; the findings need not be."""

    further: Sequence[Diagnosis] = ()
    differential: Sequence[Diagnosis] = ()
    findings: Sequence[Finding] = ()

    @classmethod
    def of(cls, case: Case) -> "Lists":
        return cls(case.further_diagnoses, case.differential, list(case.listed_findings.all()))


def take(case: Case, images: Iterable[Image], series: Iterable[Series], lists: Lists) -> Snapshot:
    diagnoses = [case.diagnosis, *lists.further, *lists.differential]
    return {name: getattr(case, name) for name in CASE_FIELDS} | {
        "further_ids": [term.pk for term in lists.further],
        "differential_ids": [term.pk for term in lists.differential],
        # A term may since have been merged or forgotten.
        "type_names": {str(case.type.pk): case.type.name} if case.type else {},
        "diagnosis_names": {str(term.pk): term.name for term in diagnoses if term},
        "listed_findings": [
            {"key": each.key, "text": each.text, "present": each.present} for each in lists.findings
        ],
        "series": [{"key": each.pk, "name": each.name, "study": each.study} for each in series],
        "images": {
            str(image.token): {name: getattr(image, name) for name in IMAGE_FIELDS}
            for image in images
            if image.is_key or image.caption or image.annotations
        },
    }
