"""The logic of the α strainers, in which unknown is a third value.

A condition is asked for the cases where it holds, or for those where it fails. A case with no
label is in neither set, unless `unlabelled` gives it the benefit of the doubt.
"""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from retrieval.engine.types import Mask
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import UNKNOWN


class Condition(Protocol):
    def cases(self, catalogue: Catalogue, *, holds: bool, unlabelled: bool) -> Mask: ...


def _decide(matches: Mask, blank: Mask, holds: bool, unlabelled: bool) -> Mask:
    decided = matches if holds else ~matches & ~blank
    return decided | blank if unlabelled else decided


@dataclass(frozen=True)
class Label:
    column: Literal["type", "tumour", "pathology", "diagnosis", "modality"]
    codes: tuple[int, ...]

    def cases(self, catalogue: Catalogue, *, holds: bool, unlabelled: bool) -> Mask:
        values = getattr(catalogue.cases, self.column)
        chosen = _decide(np.isin(values, self.codes), values == UNKNOWN, holds, unlabelled)
        if self.column == "pathology":  # without a tumour it is not unknown but meaningless
            chosen &= catalogue.cases.tumour != 0
        return chosen


@dataclass(frozen=True)
class Phrase:
    """Words in a case's diagnosis or findings."""

    folded: str

    def cases(self, catalogue: Catalogue, *, holds: bool, unlabelled: bool) -> Mask:
        cases = catalogue.cases
        named = np.isin(cases.diagnosis, catalogue.vocabulary.diagnoses_with(self.folded))
        described = catalogue.texts.containing(self.folded).take(cases.findings)
        blank = (cases.diagnosis == UNKNOWN) & (cases.findings == 0)
        return _decide(named | described, blank, holds, unlabelled)


@dataclass(frozen=True)
class Not:
    part: Condition

    def cases(self, catalogue: Catalogue, *, holds: bool, unlabelled: bool) -> Mask:
        return self.part.cases(catalogue, holds=not holds, unlabelled=unlabelled)


@dataclass(frozen=True)
class All:
    parts: tuple[Condition, ...]

    def cases(self, catalogue: Catalogue, *, holds: bool, unlabelled: bool) -> Mask:
        masks = [part.cases(catalogue, holds=holds, unlabelled=unlabelled) for part in self.parts]
        return np.asarray(np.all(masks, axis=0) if holds else np.any(masks, axis=0))


def any_of(parts: tuple[Condition, ...]) -> Condition:
    return Not(All(tuple(map(Not, parts))))
