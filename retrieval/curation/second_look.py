"""Cases whose label the held-out model and their neighbours contradict."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cbir_site.models import User
from retrieval import index
from retrieval.engine import ranking
from retrieval.engine.learning import looks
from retrieval.engine.learning.labels import LEVELS
from retrieval.index.catalogue import Catalogue
from retrieval.index.matrices import Vectors
from retrieval.learning import features, fits
from retrieval.models import Case
from retrieval.models.curation import ConfirmedLabel

NEIGHBOURS = 10
#: Each costs a scan of the archive. More come up as these are dealt with.
MOST_DOUBTS = 300

#: By case id, field and label.
Probabilities = Mapping[int, Mapping[str, Mapping[int, float]]]


@dataclass(frozen=True)
class Doubt:
    case_id: int
    row: int
    field: str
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


def queue() -> list[Doubt] | None:
    """Return each doubtful case once, least supported first. None if there is no model to ask."""
    look, held_out = features.look(), fits.held_out()
    if look is None or not held_out:
        return None
    catalogue = index.current()
    return judge(catalogue, catalogue.vectors(look), held_out)


def judge(catalogue: Catalogue, vectors: Vectors, held_out: Probabilities) -> list[Doubt]:
    contradicted = _contradicted_by_model(catalogue, held_out)
    worst = heapq.nsmallest(MOST_DOUBTS, contradicted, key=lambda doubt: doubt.probability)
    by_case: dict[int, Doubt] = {}
    polled = (_ask_neighbours(doubt, catalogue, vectors) for doubt in worst)
    for doubt in sorted(polled, key=lambda doubt: doubt.support):
        # Together they must give the label less than even odds.
        if doubt.neighbours and doubt.probability + doubt.agreeing / doubt.neighbours < 1:
            by_case.setdefault(doubt.case_id, doubt)
    return list(by_case.values())


def confirm(case: Case, *, field: str, label: int, by: User) -> None:
    ConfirmedLabel.objects.get_or_create(
        case=case, field=field, label=label, defaults={"author": by}
    )


def _contradicted_by_model(catalogue: Catalogue, held_out: Probabilities) -> Iterator[Doubt]:
    confirmed = set(ConfirmedLabel.objects.values_list("case_id", "field", "label"))
    names: dict[str, Mapping[int, object]] = {
        "type": catalogue.vocabulary.types,
        "tumour": {0: "no tumour", 1: "tumour"},
        "pathology": {0: "benign", 1: "malignant"},
        "diagnosis": catalogue.vocabulary.diagnoses,
    }
    ids = catalogue.cases.id.tolist()
    for field in LEVELS:
        labels = getattr(catalogue.cases, field).tolist()
        for row in np.flatnonzero(catalogue.cases.alive).tolist():
            case_id, label = ids[row], labels[row]
            odds = held_out.get(case_id, {}).get(field, {})
            if label not in odds or (case_id, field, label) in confirmed:
                continue
            rival = max(odds, key=odds.__getitem__)
            if rival != label and rival in names[field]:
                label_name, rival_name = str(names[field][label]), str(names[field][rival])
                yield Doubt(case_id, row, field, label, label_name, rival_name, odds[label])


def _ask_neighbours(doubt: Doubt, catalogue: Catalogue, vectors: Vectors) -> Doubt:
    """Count the label among the closest labelled cases of other patients."""
    cases, labels = catalogue.cases, getattr(catalogue.cases, doubt.field)
    voters = cases.alive & (labels >= 0) & (cases.patient != cases.patient[doubt.row])
    if doubt.field != "type":
        voters &= cases.type == cases.type[doubt.row]
    own, rows = (
        found[vectors.present[found]]
        for found in map(catalogue.image_rows, [cases.id == doubt.case_id, voters])
    )
    if not len(own) or not len(rows):
        return doubt
    distances = looks.distances(vectors.matrix[own[len(own) // 2]], vectors.matrix, rows)
    groups = catalogue.images.case[rows]
    closest = groups[ranking.top_cases([distances], groups, NEIGHBOURS).positions]
    agreeing = int(np.count_nonzero(labels[closest] == doubt.label))
    return replace(doubt, agreeing=agreeing, neighbours=len(closest))
