"""Labels that the held-out model and a case's neighbours both contradict."""

import heapq
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from retrieval import index
from retrieval.engine import embedding
from retrieval.engine.label_table import TYPE, UNKNOWN
from retrieval.index.catalogue import Catalogue
from retrieval.learning import fits, vectors

NEIGHBOURS = 10
#: Each costs a scan of the archive. More come up as these are dealt with.
MOST_DOUBTS = 300

#: By case id, field and code.
Probabilities = Mapping[int, Mapping[str, Mapping[int, float]]]


@dataclass(frozen=True)
class Doubt:
    case_id: int
    field: str
    #: The case's own term's id, or the place of its value among "no, yes" or "benign, malignant".
    label: int
    label_name: str
    rival_name: str
    probability: float
    agreeing: int = 0
    neighbours: int = 0

    @property
    def support(self) -> float:
        """The label's probability times the share of neighbours that have it, never quite 0."""
        return self.probability * (self.agreeing + 1) / (self.neighbours + 2)


def find(is_settled: Callable[[Doubt], bool]) -> list[Doubt] | None:
    """Return each doubtful case once, least supported first. None if there is no model to ask."""
    if not embedding.is_at_hand() or not (held_out := fits.held_out()):
        return None
    catalogue = index.current()
    unsettled = (each for each in _contradicted(catalogue, held_out) if not is_settled(each))
    worst = heapq.nsmallest(MOST_DOUBTS, unsettled, key=lambda doubt: doubt.probability)
    polled = (_with_neighbours(doubt, catalogue) for doubt in worst)
    by_case: dict[int, Doubt] = {}
    for doubt in sorted(polled, key=lambda doubt: doubt.support):
        # Together they must give the label less than even odds.
        if doubt.neighbours and doubt.probability + doubt.agreeing / doubt.neighbours < 1:
            by_case.setdefault(doubt.case_id, doubt)
    return list(by_case.values())


def _contradicted(catalogue: Catalogue, held_out: Probabilities) -> Iterator[Doubt]:
    cases = catalogue.cases
    for field, codes in catalogue.labels.items():
        names = catalogue.names[field]
        own = getattr(cases, field) - (field in ("tumour", "pathology"))  # their codes count from 1
        columns = (column[cases.alive].tolist() for column in (cases.id, codes, own))
        for case_id, code, label in zip(*columns, strict=True):
            odds = held_out.get(case_id, {}).get(field, {})
            rival = max(odds, key=odds.__getitem__, default=code)
            if code in odds and rival != code and {code, rival} <= names.keys():
                yield Doubt(case_id, field, label, names[code], names[rival], odds[code])


def _with_neighbours(doubt: Doubt, catalogue: Catalogue) -> Doubt:
    """Count the label among the closest labelled cases of other patients."""
    cases, codes, look = catalogue.cases, catalogue.labels[doubt.field], vectors.look()
    is_own = cases.id == doubt.case_id
    row, (matrix, present) = is_own.argmax(), catalogue.vectors(look)
    own = catalogue.image_rows(is_own)
    if not len(own := own[present[own]]):
        return doubt
    voters = cases.alive & (codes != UNKNOWN) & (cases.patient != cases.patient[row])
    if doubt.field != TYPE:
        voters &= cases.type == cases.type[row]
    closest = catalogue.nearest(look, matrix[own[len(own) // 2]], voters, NEIGHBOURS)
    agreeing = int(np.count_nonzero(codes[catalogue.images.case[closest]] == codes[row]))
    return replace(doubt, agreeing=agreeing, neighbours=len(closest))
