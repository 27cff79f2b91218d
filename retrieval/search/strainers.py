"""The α cascade: from what the user asked for to the candidates, with a count at each step."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from retrieval.engine.errors import Refusal
from retrieval.engine.types import Mask
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import PATHOLOGY_CODES, UNKNOWN
from retrieval.models.names import fold
from retrieval.search import expression
from retrieval.search.conditions import Condition, Label

TUMOUR_CODES = {"yes": 1, "no": 0}
FACETS = ("type", "tumour", "pathology", "modality")


@dataclass(frozen=True)
class Strainers:
    """A blank strainer passes everything."""

    type: str = ""
    tumour: str = ""
    pathology: str = ""
    modality: str = ""
    where: str = ""
    #: Keep the cases that a strainer would drop only because they lack its label.
    unlabelled: bool = False


@dataclass(frozen=True)
class Stage:
    facet: str  # or "where"
    label: str
    passes: Mask
    left: int
    unlabelled: int


@dataclass(frozen=True)
class Option:
    value: str
    count: int
    chosen: bool


@dataclass(frozen=True)
class Funnel:
    catalogue: Catalogue
    strainers: Strainers
    allowed: Mask
    stages: list[Stage]
    candidates: Mask
    expression: expression.Expression

    @property
    def total(self) -> int:
        return int(np.count_nonzero(self.allowed))

    @property
    def left(self) -> int:
        return self.stages[-1].left if self.stages else self.total

    @property
    def unlabelled(self) -> int:
        return sum(stage.unlabelled for stage in self.stages)

    def options(self, facet: str) -> list[Option]:
        """Return a facet's values, each with the cases that choosing it would leave."""
        others = (stage.passes for stage in self.stages if stage.facet != facet)
        column = getattr(self.catalogue.cases, facet)
        held = column[reduce(np.logical_and, others, self.allowed)]
        values = _values(facet, self.catalogue)
        counts = np.bincount(held - UNKNOWN, minlength=max(values.values(), default=0) + 2)
        chosen = _facet(facet, getattr(self.strainers, facet), self.catalogue)
        options = [
            Option(name, int(counts[code - UNKNOWN]), bool(chosen and code in chosen.codes))
            for name, code in values.items()
        ]
        always = facet in ("tumour", "pathology")
        return [option for option in options if option.count or option.chosen or always]

    def unmatched(self) -> list[tuple[str, str | None]]:
        """Return the typed words that no case has, each with a likely correction."""
        return [
            (phrase.folded, expression.nearest_word(phrase, self.catalogue))
            for phrase in self.expression.phrases
            if not self.allowed[phrase.cases(self.catalogue, holds=True, unlabelled=False)].any()
        ]


def strain(catalogue: Catalogue, strainers: Strainers, allowed: Mask) -> Funnel:
    typed = expression.parse(strainers.where, catalogue)
    steps: list[tuple[str, str, Condition]] = [
        (facet, _label(facet, value), chosen)
        for facet in FACETS
        if (chosen := _facet(facet, value := getattr(strainers, facet), catalogue))
    ]
    steps += [("where", text, condition) for text, condition in typed.parts]

    stages, left = [], allowed
    for facet, label, condition in steps:
        sure = condition.cases(catalogue, holds=True, unlabelled=False)
        possible = condition.cases(catalogue, holds=True, unlabelled=True)
        unlabelled = int(np.count_nonzero(left & possible & ~sure))
        passes = possible if strainers.unlabelled else sure
        left = left & passes
        stages.append(Stage(facet, label, passes, int(np.count_nonzero(left)), unlabelled))
    return Funnel(catalogue, strainers, allowed, stages, left, typed)


def _values(facet: str, catalogue: Catalogue) -> dict[str, int]:
    if facet == "type":
        return {term.name: term.pk for term in catalogue.vocabulary.types.values()}
    if facet == "modality":
        return dict(sorted((name, code) for code, name in enumerate(catalogue.modalities)))
    return TUMOUR_CODES if facet == "tumour" else PATHOLOGY_CODES


def _facet(facet: str, value: str, catalogue: Catalogue) -> Label | None:
    if not value:
        return None
    if facet == "modality":
        return expression.modality(value, catalogue)
    if facet == "type" and (term := catalogue.vocabulary.type_named.get(fold(value))):
        return Label("type", (term.pk,))
    values = _values(facet, catalogue)
    if facet == "type" or fold(value) not in values:
        raise Refusal(f"The {facet} must be one of: {', '.join(values)}.")
    return Label("tumour" if facet == "tumour" else "pathology", (values[fold(value)],))


def _label(facet: str, value: str) -> str:
    if facet == "tumour":
        return "tumour" if TUMOUR_CODES[fold(value)] else "no tumour"
    return value
