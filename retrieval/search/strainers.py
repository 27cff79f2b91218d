"""The α cascade: from what the user asked for to the candidates, with a count at each step."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass
from functools import reduce

import numpy as np

from retrieval.engine.errors import Refusal
from retrieval.engine.straining import Condition, having
from retrieval.engine.types import Mask
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import TUMOURS
from retrieval.models.names import fold
from retrieval.search import conditions, expression, lexer

FACETS = ("type", "tumour", "pathology", "modality")
_TUMOUR_CODES = {"yes": TUMOURS.index(True), "no": TUMOURS.index(False)}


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
    #: The typed words and diagnoses that no allowed case has, folded.
    unknown_words: list[str]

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
        held = getattr(self.catalogue.cases, facet)[reduce(np.logical_and, others, self.allowed)]
        values = _values(facet, self.catalogue)
        counts = np.bincount(held, minlength=max(values.values(), default=0) + 1)
        value = getattr(self.strainers, facet)
        chosen = _codes(facet, value, self.catalogue) if value else ()
        options = [Option(name, int(counts[code]), code in chosen) for name, code in values.items()]
        always = facet in ("tumour", "pathology")
        return [option for option in options if option.count or option.chosen or always]

    def unmatched(self) -> list[tuple[str, str | None]]:
        """Return the typed words that no case has, each with a likely correction."""
        if not self.unknown_words:
            return []
        terms = self.catalogue.terms
        # Only the allowed cases' diagnoses, or a suggestion could give a withheld one away.
        held = set(np.unique(self.catalogue.cases.diagnosis[self.allowed]).tolist())
        diagnoses = [name for name, pk in terms.diagnosis_named.items() if pk in held]
        known = set(" ".join([*lexer.LABELS, *terms.type_named, *diagnoses]).split())
        return [
            (word, next(iter(difflib.get_close_matches(word, known - {word}, 1, 0.75)), None))
            for word in self.unknown_words
        ]


def strain(catalogue: Catalogue, strainers: Strainers, allowed: Mask) -> Funnel:
    typed = expression.parse(strainers.where, catalogue)
    chosen = {facet: value for facet in FACETS if (value := getattr(strainers, facet))}
    steps = [(facet, *_facet(facet, value, catalogue)) for facet, value in chosen.items()]
    steps += [("where", text, condition) for text, condition in typed.parts]

    stages, left = [], allowed
    for facet, label, condition in steps:
        unlabelled = int(np.count_nonzero(left & condition.may_hold & ~condition.holds))
        passes = condition.may_hold if strainers.unlabelled else condition.holds
        left = left & passes
        stages.append(Stage(facet, label, passes, int(np.count_nonzero(left)), unlabelled))
    unknown = [word for word, found in typed.words if not (allowed & found.holds).any()]
    return Funnel(catalogue, strainers, allowed, stages, left, unknown)


def _values(facet: str, catalogue: Catalogue) -> dict[str, int]:
    if facet == "tumour":
        return _TUMOUR_CODES
    if facet == "modality":
        return dict(sorted((name, code) for code, name in enumerate(catalogue.modalities) if code))
    return {name: code for code, name in catalogue.names[facet].items()}


def _codes(facet: str, value: str, catalogue: Catalogue) -> Collection[int]:
    if facet == "modality":
        return conditions.modality_codes(catalogue, value)
    if facet == "type" and (types := catalogue.terms.types_meant_by(value)):
        return types
    if fold(value) not in (values := _values(facet, catalogue)):
        raise Refusal(f"The {facet} must be one of: {', '.join(values)}.")
    return [values[fold(value)]]


def _facet(facet: str, value: str, catalogue: Catalogue) -> tuple[str, Condition]:
    """Return what the funnel calls a chosen value, and its condition."""
    codes = _codes(facet, value, catalogue)
    if facet == "pathology":
        return value, conditions.pathology(catalogue, fold(value))
    label = catalogue.names[facet][min(codes)] if facet == "tumour" else value
    return label, having(getattr(catalogue.cases, facet), codes)
