"""The few diagnoses to offer for what somebody has typed."""

from typing import NamedTuple

from django.db.models.functions import Length

from cbir_site.models import User
from retrieval.models import Case
from retrieval.models.names import fold, loosen
from retrieval.models.vocabulary import MAX_NAME, Diagnosis, TermQuerySet

_MOST_RANKED = 300
#: Out of 100. Two swapped letters in a word of eight score 87.
_LEAST_LIKENESS = 75


class Suggestion(NamedTuple):
    term: Diagnosis
    #: The synonym or abbreviation that matched, where the name did not.
    matched: str = ""


def offered_to(user: User) -> TermQuerySet[Diagnosis]:
    """A term that came with a case is hidden until the case is published.

    A withheld case's terms stay, or the one option that is never suggested would be the answer.
    """
    terms: TermQuerySet[Diagnosis] = Diagnosis.objects.all()
    cases = Case.objects.visible_to(user) if user.is_teacher else Case.objects.published()
    return terms if user.is_curator else terms.standing_or_of(cases)


def suggest(text: str, user: User, most: int = 8) -> list[Suggestion]:
    """Return the terms that the text may be the start of, or else those nearest to it."""
    if not (typed := fold(text[:MAX_NAME])):
        return []
    offered = offered_to(user)
    short = offered.containing(typed).order_by(Length("name"), "key")[:_MOST_RANKED]
    ranked = []
    for term in {*offered.answering_to(typed)[:most], *short}:
        fit, place = min((_misfit(typed, name), at) for at, name in enumerate(_names(term)))
        matched = _names(term)[place] if place else ""
        ranked.append(((fit, bool(place), len(term.name), term.key), Suggestion(term, matched)))
    by_concept: dict[int, Suggestion] = {}
    for (fit, *_), suggestion in sorted(ranked, key=lambda pair: pair[0]):
        if fit < _SCATTERED:
            by_concept.setdefault(suggestion.term.concept, suggestion)
    return list(by_concept.values())[:most] or list(map(Suggestion, nearest(text, user, most)))


def nearest(text: str, user: User, most: int = 5) -> list[Diagnosis]:
    """Return the terms most like a wording that is misspelt, or has words too many or too few."""
    from rapidfuzz import fuzz, process

    if len(typed := fold(text[:MAX_NAME])) < 4:
        return []
    rows = offered_to(user).order_by().values_list("pk", "wordings")
    # Short wordings are abbreviations, which are found inside any text.
    known = [(pk, each) for pk, joined in rows for each in joined.split("|") if len(each) > 4]
    wordings = [wording for _, wording in known]
    likeness: dict[int, float] = {}
    for scorer in (fuzz.ratio, fuzz.token_set_ratio):
        close = process.extract(
            typed, wordings, scorer=scorer, score_cutoff=_LEAST_LIKENESS, limit=_MOST_RANKED
        )
        for wording, score, at in close:
            pk = known[at][0]
            likeness[pk] = max(likeness.get(pk, 0), score + fuzz.ratio(typed, wording))
    closest = sorted(likeness, key=lambda pk: -likeness[pk])[: 2 * most]
    terms = Diagnosis.objects.in_bulk(closest)
    by_concept: dict[int, Diagnosis] = {}
    for pk in closest:
        by_concept.setdefault(terms[pk].concept, terms[pk])
    return list(by_concept.values())[:most]


def _names(term: Diagnosis) -> list[str]:
    return [term.name, *term.other_names]


_WHOLE, _START, _WORD_STARTS, _INSIDE, _SCATTERED = range(5)


def _misfit(typed: str, name: str) -> int:
    folded, loose = fold(name), loosen(name)
    if loosen(typed) == loose:
        return _WHOLE
    if folded.startswith(typed) or loose.startswith(loosen(typed)):
        return _START
    if all(f" {word}" in f" {folded}" for word in typed.split()):
        return _WORD_STARTS
    inside = all(word in folded or loosen(word) in loose for word in typed.split())
    return _INSIDE if inside and len(typed) > 3 else _SCATTERED
