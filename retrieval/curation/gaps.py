"""What a case may lack that search or teaching would use."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from retrieval.models import Case, Finding, Image, Nature


class Gap(NamedTuple):
    label: str
    condition: Q


_OUTLINED = Exists(Image.objects.searched().filter(case=OuterRef("pk")).exclude(region=""))
_LISTED = Exists(Finding.objects.filter(case=OuterRef("pk")))

GAPS = {
    "type": Gap("No type", Q(type=None)),
    "tumour": Gap("Tumour unknown", Q(~Q(diagnosis__nature=Nature.NO_TUMOUR), tumour=None)),
    "diagnosis": Gap("No diagnosis", Q(diagnosis=None)),
    "pathology": Gap("Benign or malignant unknown", Q(tumour=True, pathology="")),
    "outline": Gap("Tumour not outlined", Q(~_OUTLINED, tumour=True)),
    "findings": Gap("No findings", Q(~_LISTED, findings="")),
}


def counts() -> dict[str, int]:
    """Return how many published cases have each gap."""
    return {
        name: Case.objects.published().filter(gap.condition).count() for name, gap in GAPS.items()
    }
