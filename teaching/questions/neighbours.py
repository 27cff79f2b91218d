"""Which published cases can be asked about, and which of them look alike."""

import numpy as np

from cbir_site.models import User
from retrieval.engine import ranking
from retrieval.engine.types import Ints, Mask
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import UNKNOWN
from retrieval.index.probe import Probe
from retrieval.models import Image, Nature
from retrieval.models.cases import withheld_from
from retrieval.search import methods

#: Labels for cases without a diagnosis. They are negative, so that they clash with no term's id.
_NATURES = {
    -3: Nature.NO_TUMOUR.value,
    -4: Nature.TUMOUR.value,
    -5: Nature.BENIGN.value,
    -6: Nature.MALIGNANT.value,
}


def open_cases(catalogue: Catalogue, user: User | None) -> Mask:
    withheld = list(withheld_from(user)) if user else []
    return catalogue.cases.alive & ~np.isin(catalogue.cases.id, withheld)


def labels(catalogue: Catalogue) -> Ints:
    """Number each case by the most exact thing it records; UNKNOWN if that is only its type."""
    cases = catalogue.cases
    natures = -3 - cases.tumour.astype(np.int64) - (cases.pathology + 1)
    natures[cases.tumour == UNKNOWN] = UNKNOWN
    return np.where(cases.diagnosis == UNKNOWN, natures, cases.diagnosis)


def label_codes(catalogue: Catalogue, among: Mask) -> dict[str, int]:
    """Return the labels that the marked cases have, by name."""
    terms = catalogue.vocabulary.diagnoses
    codes = np.unique(labels(catalogue)[among]).tolist()
    return {_NATURES.get(code) or terms[code].name: code for code in codes if code != UNKNOWN}


def differing(catalogue: Catalogue, row: int) -> Mask:
    """Mark the cases known to be something else. A blank label differs from nothing."""
    cases = catalogue.cases
    differs = np.zeros(len(cases.id), np.bool_)
    for column in (cases.diagnosis, cases.pathology, cases.tumour):
        if column[row] != UNKNOWN:
            differs |= (column != UNKNOWN) & (column != column[row])
    own = cases.diagnosis[row]
    return differs if own == UNKNOWN else differs & (cases.diagnosis != own)


def row_of(catalogue: Catalogue, case_id: int | None) -> int | None:
    rows = np.flatnonzero(catalogue.cases.alive & (catalogue.cases.id == case_id))
    return int(rows[-1]) if len(rows) else None


def nearest(catalogue: Catalogue, row: int, among: Mask, groups: Ints, top: int) -> Ints:
    """Return the image rows that look most like a case, at most one from each group of cases.

    The case's own patient is left out.
    """
    cases = catalogue.cases
    own = Image.objects.searched().filter(case=int(cases.id[row]))
    rows = catalogue.image_rows(among & (cases.patient != cases.patient[row]))
    nothing = rows[:0]
    if not len(rows) or not (image := own.first()):
        return nothing
    for name in ("looks", methods.WITHOUT_MODEL):  # a new model may still be indexing
        ranked = methods.choose(name).rank(Probe.of_image(image), catalogue, rows, nothing, nothing)
        if 2 * len(ranked.rows) > len(rows):
            break
    best = ranking.top_cases(ranked.distances, groups[catalogue.images.case[ranked.rows]], top)
    return ranked.rows[best.positions]
