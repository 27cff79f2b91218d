"""Which diagnosis a wording stands for, and how two diagnoses are related."""

from collections.abc import Callable, Iterable
from enum import Enum, auto

from retrieval.models.names import fold, loosen, readings
from retrieval.models.vocabulary import Diagnosis, TermQuerySet


class Relation(Enum):
    """How one diagnosis stands to another."""

    SAME = auto()
    NARROWER = auto()  # one of its descendants
    BROADER = auto()  # one of its ancestors
    SIBLING = auto()
    UNRELATED = auto()


def recognise(wording: str, among: TermQuerySet[Diagnosis] | None = None) -> Diagnosis | None:
    """Return the diagnosis that a name, synonym, abbreviation or other spelling stands for."""
    terms = Diagnosis.objects.all() if among is None else among
    return terms.filter(key=fold(wording)).first() or recognised_by(terms.answering_to, wording)


def recognised_by(look_up: Callable[[str], Iterable[Diagnosis]], wording: str) -> Diagnosis | None:
    """`look_up` gives the terms that have a wording. One that may mean two things means neither."""
    # A wording's own abbreviation says too little: "Mitral stenosis (MS)".
    forms = (form(each) for each in readings(wording)[:2] for form in (fold, loosen))
    for form in dict.fromkeys(forms):
        found = sorted(look_up(form), key=lambda term: (term.same_as_id is not None, term.pk))
        named = [term for term in found if form in (term.key, loosen(term.name))]
        if found := named or found:
            return found[0] if len({term.concept for term in found}) == 1 else None
    return None


def meaning_of(term: Diagnosis) -> dict[str, object]:
    """The facts that all the wordings of one diagnosis share."""
    return {fact: getattr(term, fact) for fact in ("nature", "is_normal", "must_not_miss")}


def inherit(term: Diagnosis, known: Diagnosis | None) -> None:
    """Make a term another wording of one that is known. It takes the facts that it lacks."""
    if known:
        term.same_as_id = known.concept
        if not (term.parent_id or (term.pk and term in lineage(known))):
            term.parent_id = known.parent_id
        for fact, value in meaning_of(known).items():
            setattr(term, fact, getattr(term, fact) or value)


def lineage(term: Diagnosis | None) -> list[Diagnosis]:
    """Return a term, its parent, and so on up."""
    terms = []
    while term and term not in terms:
        terms.append(term)
        term = term.parent
    return terms


def relation(one: Diagnosis, other: Diagnosis) -> Relation:
    """Return how `one` stands to `other`."""
    own, others = ([term.concept for term in lineage(each)] for each in (one, other))
    if own[0] == others[0]:
        return Relation.SAME
    if others[0] in own:
        return Relation.NARROWER
    if own[0] in others:
        return Relation.BROADER
    return Relation.SIBLING if own[1:] and own[1:2] == others[1:2] else Relation.UNRELATED
