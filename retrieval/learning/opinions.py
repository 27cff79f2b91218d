"""From a judgement to a differential, with what a reader must know to weigh it."""

from collections.abc import Collection
from typing import Literal

import numpy as np
from django.utils.text import get_text_list

from retrieval.engine.learning.judging import Judgement
from retrieval.engine.learning.labels import (
    BLANK,
    DIAGNOSIS,
    NO_TUMOUR,
    PATHOLOGY,
    RARE,
    TUMOUR,
    TYPE,
)
from retrieval.engine.types import Floats, Ints
from retrieval.index.columns import PATHOLOGY_CODES
from retrieval.index.terms import Vocabulary
from retrieval.search.results import Opinion, Possibility

UNFAMILIAR = "This image is unlike anything in the archive, so it gets no differential."
STILL_LEARNING = "The archive is still being indexed, so there is no differential yet."
_MOST_NAMED = 8
_MOST_WITHOUT_PERCENTAGES = 10
_RARE_ONES_SHOWN = 2
_UNLIKELY = 0.05
_NATURES: list[tuple[Literal["tumour", "pathology"], int, dict[int, str]]] = [
    ("tumour", TUMOUR, {NO_TUMOUR: "no tumour", NO_TUMOUR + 1: "tumour"}),
    ("pathology", PATHOLOGY, {code: name for name, code in PATHOLOGY_CODES.items()}),
]


def formed(judgement: Judgement, rows: Ints, distances: Floats, terms: Vocabulary) -> Opinion:
    """Return the opinion on a query, among the labels that the candidate `rows` have."""
    if judgement.is_unfamiliar:
        return Opinion(caveats=[UNFAMILIAR])
    gallery = judgement.gallery
    closest = gallery.least(distances, rows)
    type = judgement.type_among(np.isfinite(closest))
    order = np.argsort(closest)[: np.count_nonzero(np.isfinite(closest))]
    kinds = gallery.kinds[order[gallery.kinds[order, TYPE] == type]]
    cases = f"{terms.types[type].name} cases" if type in terms.types else "cases"

    opinion = Opinion()
    for column, level, names in _NATURES:
        chances = _chances(judgement, type, level, set(kinds[:, level].tolist()) - {BLANK})
        opinion.nature.extend(Possibility(column, c, names[c], p) for c, p in chances.items())
    diagnoses = {
        code: terms.diagnoses[code].name
        for code in kinds[:, DIAGNOSIS].tolist()
        if code in terms.diagnoses
    }
    if len(diagnoses) < 2:
        only = f"only one diagnosis, {diagnoses.popitem()[1]}" if diagnoses else "no diagnosis"
        opinion.caveats.append(f"The {cases} searched have {only}, so there is no differential.")
    elif judgement.say(type, DIAGNOSIS) < 1:
        opinion.caveats.append(
            f"This image is unlike the {cases} that have a diagnosis, so it gets no differential."
        )
    else:
        _add_differential(
            opinion, _chances(judgement, type, DIAGNOSIS, diagnoses), diagnoses, cases
        )
    if (opinion.differential or opinion.nature) and not _has_normals(judgement, type, terms):
        opinion.caveats.append(
            f"The archive has no normal {cases}, so it cannot suggest that an image is normal."
        )
    return opinion


def _chances(
    judgement: Judgement, type: int, level: int, codes: Collection[int]
) -> dict[int, float]:
    """Return the probabilities of the codes, likeliest first, or none if they would mislead."""
    belief = judgement.belief(type, level)
    if belief is None or belief.say < 1 or not belief.head.is_sure:
        return {}
    places = np.setdiff1d(belief.head.places(np.array(list(codes), np.int64)), [-1])
    if len(places) < 2:
        return {}
    chances = belief.head.probabilities(belief.likelihoods)[places].astype(float) + 1e-12
    pairs = zip(belief.head.codes[places].tolist(), (chances / chances.sum()).tolist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def _add_differential(
    opinion: Opinion, chances: dict[int, float], diagnoses: dict[int, str], cases: str
) -> None:
    """`diagnoses` are in the order of their closest cases."""
    names = sorted(list(diagnoses.values())[:_MOST_NAMED], key=str.casefold)
    if len(diagnoses) > _MOST_NAMED:
        names.append(f"{len(diagnoses) - _MOST_NAMED} more")
    opinion.caveats.append(
        f"The archive knows only its own diseases. The {cases} searched hold "
        f"{get_text_list(list(names), 'and')}; anything else will be mistaken for one of these."
    )
    unlearned = [code for code in diagnoses if code not in chances]
    if chances:
        rare = chances.pop(RARE, 0)
        likely = [code for code, chance in chances.items() if chance >= _UNLIKELY]
        listed = [*likely, *unlearned[:_RARE_ONES_SHOWN], *list(chances)[len(likely) :]]
        if unlearned:
            together = f"; together they have {rare:.0%}" if rare >= 0.01 else ""
            opinion.caveats.append(f"Diagnoses with few cases get no percentage{together}.")
    else:
        listed = unlearned[:_MOST_WITHOUT_PERCENTAGES]
        opinion.caveats.append(
            "On patients that it has not seen, the archive cannot yet tell these diagnoses apart. "
            "They are listed by their closest cases, without percentages."
        )
    opinion.differential.extend(
        Possibility("diagnosis", code, diagnoses[code], chances.get(code)) for code in listed
    )


def _has_normals(judgement: Judgement, type: int, terms: Vocabulary) -> bool:
    """A case without a tumour may have another disease: a normal one has none, or says so."""
    kinds = judgement.gallery.kinds[np.isfinite(judgement.nearest)]
    kinds = kinds[kinds[:, TYPE] == type]
    undiagnosed = (kinds[:, TUMOUR] == NO_TUMOUR) & (kinds[:, DIAGNOSIS] == BLANK)
    called_normal = np.isin(kinds[:, DIAGNOSIS], terms.diagnoses_with("normal"))
    return bool((undiagnosed | called_normal).any())
