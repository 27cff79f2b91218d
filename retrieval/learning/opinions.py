"""From a judgement to a differential, with what a reader must know to weigh it."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from django.utils.text import get_text_list

from retrieval.engine.label_table import TYPE, UNKNOWN
from retrieval.engine.learning.judging import Judgement
from retrieval.engine.types import Floats, Ints
from retrieval.index.catalogue import Catalogue

UNFAMILIAR = "This image is unlike anything in the archive, so it gets no differential."
STILL_LEARNING = "The archive is still being indexed, so there is no differential yet."
_MOST_NAMED = 8
_MOST_WITHOUT_PERCENTAGES = 10
_RARE_ONES_SHOWN = 2
_UNLIKELY = 0.05


@dataclass(frozen=True)
class Possibility:
    """One value that a label may have for the query."""

    label: str
    #: Calibrated on unseen patients; None where the archive cannot tell the values apart.
    probability: float | None = None
    code: int = UNKNOWN  # as in the catalogue's labels


@dataclass(frozen=True)
class Opinion:
    #: Diagnoses, likeliest first.
    differential: list[Possibility] = field(default_factory=list)
    #: Benign against malignant and tumour against none, where the archive can tell them apart.
    nature: list[Possibility] = field(default_factory=list)
    #: What a reader must know to weigh it, in whole sentences.
    caveats: list[str] = field(default_factory=list)


def formed(judgement: Judgement, rows: Ints, distances: Floats, catalogue: Catalogue) -> Opinion:
    """Return the opinion on a query, among the labels that the candidate `rows` have."""
    if judgement.is_unfamiliar:
        return Opinion(caveats=[UNFAMILIAR])
    gallery, names = judgement.gallery, catalogue.names
    closest = gallery.least(distances, rows)
    type = judgement.type_among(np.isfinite(closest))
    order = np.argsort(closest)[: np.count_nonzero(np.isfinite(closest))]
    kinds = gallery.kinds.of(order[gallery.kinds[TYPE][order] == type])
    cases = f"{names[TYPE][type]} cases" if type in names[TYPE] else "cases"

    def held(label: str) -> dict[int, str]:
        """The candidates' values, in the order of their closest cases."""
        return {code: names[label][code] for code in kinds[label].tolist() if code in names[label]}

    opinion = Opinion()
    for label in ("tumour", "pathology"):
        probabilities = _probabilities(judgement, type, label, held(label))
        opinion.nature.extend(Possibility(names[label][c], p, c) for c, p in probabilities.items())
    if len(diagnoses := held("diagnosis")) < 2:
        only = f"only one diagnosis, {diagnoses.popitem()[1]}" if diagnoses else "no diagnosis"
        opinion.caveats.append(f"The {cases} searched have {only}, so there is no differential.")
    elif judgement.weight(type, "diagnosis") < 1:
        opinion.caveats.append(
            f"This image is unlike the {cases} that have a diagnosis, so it gets no differential."
        )
    else:
        probabilities = _probabilities(judgement, type, "diagnosis", diagnoses)
        _add_differential(opinion, probabilities, diagnoses, cases)
    normal = catalogue.normal & catalogue.cases.alive & (catalogue.cases.type == type)
    if (opinion.differential or opinion.nature) and not normal.any():
        opinion.caveats.append(
            f"The archive has no {cases} diagnosed as normal, "
            "so it cannot suggest that an image is normal."
        )
    return opinion


def _probabilities(
    judgement: Judgement, type: int, label: str, codes: Collection[int]
) -> dict[int, float]:
    """Return the probabilities of the learned codes, likeliest first; none if they would mislead.

    What they leave of 1 belongs to the rare codes together.
    """
    prediction = judgement.prediction(type, label)
    if prediction is None or prediction.weight < 1 or not prediction.head.is_sure:
        return {}
    head = prediction.head
    classes = np.setdiff1d(head.classes(np.array(list(codes), np.int64)), [head.no_class])
    if len(classes) < 2:
        return {}
    shares = prediction.probabilities[classes].astype(float) + 1e-12
    learned = head.codes[classes[classes < len(head.codes)]]
    pairs = zip(learned.tolist(), (shares / shares.sum()).tolist(), strict=False)
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def _add_differential(
    opinion: Opinion, probabilities: dict[int, float], diagnoses: dict[int, str], cases: str
) -> None:
    """`diagnoses` are in the order of their closest cases."""
    names = sorted(list(diagnoses.values())[:_MOST_NAMED], key=str.casefold)
    if len(diagnoses) > _MOST_NAMED:
        names.append(f"{len(diagnoses) - _MOST_NAMED} more")
    opinion.caveats.append(
        f"The archive knows only its own diseases. The {cases} searched hold "
        f"{get_text_list(list(names), 'and')}; anything else will be mistaken for one of these."
    )
    unlearned = [code for code in diagnoses if code not in probabilities]
    if probabilities:
        likely = [code for code, each in probabilities.items() if each >= _UNLIKELY]
        listed = [*likely, *unlearned[:_RARE_ONES_SHOWN], *list(probabilities)[len(likely) :]]
        if unlearned:
            rare = 1 - sum(probabilities.values())
            together = f"; together they have {rare:.0%}" if rare >= 0.01 else ""
            opinion.caveats.append(f"Diagnoses with few cases get no percentage{together}.")
    else:
        listed = unlearned[:_MOST_WITHOUT_PERCENTAGES]
        opinion.caveats.append(
            "On patients that it has not seen, the archive cannot yet tell these diagnoses apart. "
            "They are listed by their closest cases, without percentages."
        )
    opinion.differential.extend(
        Possibility(diagnoses[code], probabilities.get(code), code) for code in listed
    )
