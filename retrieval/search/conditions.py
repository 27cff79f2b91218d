"""What each strainer, term and word says of the published cases."""

from collections.abc import Collection

from retrieval.engine.label_table import UNKNOWN
from retrieval.engine.straining import Condition, having
from retrieval.engine.types import Mask
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import PATHOLOGIES, TUMOURS
from retrieval.models.names import fold

MODALITY_WORDS = {
    "mri": ("MR", "MRI"),
    "ultrasound": ("US",),
    **dict.fromkeys(["x ray", "xray", "radiograph"], ("DX", "CR")),
}


def of_type(catalogue: Catalogue, type_ids: Collection[int]) -> Condition:
    return having(catalogue.cases.type, type_ids)


def tumour(catalogue: Catalogue, present: bool = True) -> Condition:
    return having(catalogue.cases.tumour, [TUMOURS.index(present)])


def pathology(catalogue: Catalogue, name: str) -> Condition:
    recorded = having(catalogue.cases.pathology, [PATHOLOGIES.index(name)])
    return recorded.applying_to(tumour(catalogue).may_hold)


def modality_codes(catalogue: Catalogue, name: str) -> list[int]:
    names = MODALITY_WORDS.get(fold(name), (name.strip().upper(),))
    return [code for code, known in enumerate(catalogue.modalities) if code and known in names]


def modality(catalogue: Catalogue, name: str) -> Condition:
    return having(catalogue.cases.modality, modality_codes(catalogue, name))


def diagnosis(catalogue: Catalogue, folded: str) -> Condition:
    """A diagnosis is not sought in the findings' prose, which may name it only to rule it out."""
    cases = catalogue.cases
    matches = _named(catalogue, folded) | catalogue.texts.containing(folded).take(cases.listed)
    return Condition.of(matches, cases.diagnosis == UNKNOWN)


def words(catalogue: Catalogue, folded: str) -> Condition:
    cases, texts = catalogue.cases, catalogue.texts.containing(folded)
    matches = _named(catalogue, folded) | texts.take(cases.listed) | texts.take(cases.findings)
    return Condition.of(matches, (cases.diagnosis == UNKNOWN) & ~cases.has_findings)


def meant_by(catalogue: Catalogue, wording: str) -> Condition | None:
    """Return the condition for another name of a diagnosis or a type that cases have."""
    cases, terms = catalogue.cases, catalogue.terms
    if diagnoses := terms.diagnoses_meant_by(wording):
        return Condition.of(catalogue.diagnosed_with(diagnoses), cases.diagnosis == UNKNOWN)
    types = terms.used_types.intersection(terms.types_meant_by(wording))
    return of_type(catalogue, types) if types else None


def _named(catalogue: Catalogue, folded: str) -> Mask:
    return catalogue.diagnosed_with(catalogue.terms.diagnoses_with(folded))
