"""Which diagnoses a wording names, whether a student typed it or a case came with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

from django.db.models import Q

from retrieval.archive import vocabulary
from retrieval.models import Case, Diagnosis, Nature
from retrieval.models.names import fold, loosen, words
from retrieval.models.vocabulary import Source, TermQuerySet
from teaching.questions import phrasing
from teaching.questions.phrasing import QUALIFIERS

#: Families whose members lie all over the body.
SCATTERED_FAMILIES = frozenset(
    {
        "aneurysm",
        "arthritis",
        "benign bone tumour",
        "demyelinating disease",
        "dislocation",
        "foreign body",
        "fracture",
        "gastrointestinal tumour",
        "hernia",
        "normal",
        "phakomatosis",
        "tendon tear",
        "tuberculosis",
        "venous thromboembolism",
    }
)
_ABNORMALITY = re.compile(r"abnormal|finding|patholog", re.IGNORECASE)
_MOST_WORDS, _LONGEST_NAME = 12, 6
#: A shorter word may be an abbreviation by accident: "as", "or".
_SHORTEST_WORD = 5
_LOADED = ("parent__parent__parent__parent", "same_as")


@dataclass(frozen=True)
class Meaning:
    wording: str
    #: The terms that it names, in order. "Ruptured appendicitis with abscess" may name two.
    terms: tuple[Diagnosis, ...] = ()
    #: Does it begin with the first? If other words come before, it is only a kind of that term.
    leads: bool = False
    #: Is the first all that it says, but for qualifiers such as "left"?
    is_known: bool = False

    @property
    def term(self) -> Diagnosis | None:
        return self.terms[0] if self.terms else None

    @property
    def whole(self) -> Diagnosis | None:
        """The term that it is, and does not merely hold: "malignant meningioma" is not benign."""
        return self.terms[-1] if self.is_known else None

    @property
    def is_normal(self) -> bool:
        return bool(self.term and self.term.is_normal)

    def overlaps(self, other: "Meaning") -> bool:
        """Could both be true of a case, as synonyms could, or a term and a kind of it?"""
        apart = (vocabulary.Relation.SIBLING, vocabulary.Relation.UNRELATED)
        pairs = product(self.terms, other.terms)
        return (
            (self.is_normal and other.is_normal)
            or any(vocabulary.relation(*pair) not in apart for pair in pairs)
            or self.specifies(other)
            or other.specifies(self)
            or self._may_be_kind_of(other)
            or other._may_be_kind_of(self)
        )

    def _may_be_kind_of(self, other: "Meaning") -> bool:
        """Nobody has placed "pontine infarct", but it has the noun of "cerebral infarct"."""
        if not (self.whole and _is_unplaced(self.whole) and other.term):
            return False
        family = other.term.same_as or other.term
        nouns = {
            loosen(noun) for name in [family.name, *family.other_names] for noun in words(name)[-1:]
        }
        is_alike = not nouns.isdisjoint(map(loosen, words(self.wording)))
        return is_alike and not family.is_normal and family.children.exists()

    def specifies(self, other: "Meaning") -> bool:
        """Do its words make it a kind of the other, though the vocabulary does not?

        So "pleural effusion" is of a case's "Effusion", and "brain metastasis" of "metastasis".
        """
        if not (general := other.whole):
            return False
        name = phrasing.stems(general.name)
        own = phrasing.stems(self.term.name) if self.term else name
        if _is_unplaced(general):
            # Its first diagnosis must be part of the name, or any list that held the name would do.
            said = phrasing.stems(" ".join(phrasing.affirmed(self.wording)))
            return not name.isdisjoint(own) and name <= said
        # Not so for other diseases: usual interstitial pneumonia is no pneumonia.
        return general.nature in (Nature.BENIGN, Nature.MALIGNANT) and name < own


def terms(among: TermQuerySet[Diagnosis] | None = None) -> TermQuerySet[Diagnosis]:
    """Return diagnoses with their ancestors. Unordered, since a scan by name is slower."""
    among = Diagnosis.objects.all() if among is None else among
    return among.select_related(*_LOADED).order_by()


def interpret(wording: str, among: TermQuerySet[Diagnosis] | None = None) -> Meaning:
    among = terms(among)
    if not fold(wording):
        return Meaning(wording)
    if term := vocabulary.recognise(wording, among):
        return meaning_of(term, wording)
    meaning = _by_phrases(wording, among)
    if not meaning.terms and _calls_it_normal(wording, among):
        return Meaning(wording, tuple(normal(among)), leads=True)
    return meaning


def normal(among: TermQuerySet[Diagnosis] | None = None) -> list[Diagnosis]:
    """Return the broadest term that means normal, if there is one."""
    return list(terms(among).filter(is_normal=True, parent=None, same_as=None).order_by("key")[:1])


def meaning_of(term: Diagnosis, wording: str = "") -> Meaning:
    """A term that came with a case, and that nobody has placed, means what its words say."""
    wording = wording or term.name
    if _is_unplaced(term):
        said = _by_phrases(term.name, terms().exclude(pk=term.pk))
        if said.terms and not term.children.exists():
            return Meaning(wording, (*said.terms, term), said.leads, is_known=True)
    return Meaning(wording, (term,), leads=True, is_known=True)


def diagnoses_of(case: Case) -> list[Meaning]:
    """Return the primary diagnosis, if there is one, and then the further ones."""
    ids = [term.pk for term in [case.diagnosis, *case.further_diagnoses] if term]
    found = terms().in_bulk(ids)
    return [meaning_of(found[pk]) for pk in ids if pk in found]


def _is_unplaced(term: Diagnosis) -> bool:
    return term.source == Source.CASE and not (term.parent_id or term.same_as_id or term.is_normal)


def _calls_it_normal(wording: str, among: TermQuerySet[Diagnosis]) -> bool:
    """As "normal wrist", "nothing abnormal" and "no fracture" do, but not "no clue"."""
    if said := phrasing.affirmed(wording):
        return "normal" in said
    denial, _, denied = fold(wording).partition(" ")
    return denial in ("no", "nil", "nothing") and bool(
        _ABNORMALITY.search(denied) or _by_phrases(denied, among).terms
    )


def _by_phrases(wording: str, among: TermQuerySet[Diagnosis]) -> Meaning:
    said = phrasing.affirmed(wording)[:_MOST_WORDS]
    phrases = {span: " ".join(said[slice(*span)]) for span in _spans(len(said))}
    # A name may itself hold a denial: "invasive carcinoma of no special type".
    wholes = [*phrasing.rearranged(fold(wording).split()[:_MOST_WORDS]), *phrasing.rearranged(said)]
    candidates = list(among.filter(_may_have({*phrases.values(), *wholes})))
    content = [word for word in said if word not in QUALIFIERS]

    @cache
    def look_up(form: str) -> list[Diagnosis]:
        return [term for term in candidates if f"|{form}|" in term.wordings]

    def named_by(phrase: str) -> Diagnosis | None:
        term = vocabulary.meaning.recognised_by(look_up, phrase)
        if term is None or [word for word in phrase.split() if word in content] == content:
            return term
        is_accident = len(phrase) < _SHORTEST_WORD and phrase.upper() not in wording
        return None if term.is_normal or (is_accident and phrase != term.key) else term

    found: list[Diagnosis] = []
    rest: list[str] = []
    leads, reached = False, 0
    for (start, end), phrase in phrases.items():
        if start < reached:
            continue
        if phrase not in QUALIFIERS and (term := named_by(phrase)):
            leads = leads or not (found or rest)
            found.append(term)
            reached = end
        elif end == start + 1 and phrase not in QUALIFIERS:
            rest.append(phrase)
            reached = end + (phrase == "non")  # which denies the next word
    if len({term.concept for term in found}) == 1 and not rest:
        return Meaning(wording, tuple(found), leads, is_known=True)
    for whole in wholes:
        if term := vocabulary.meaning.recognised_by(look_up, whole):
            return Meaning(wording, (term,), leads=True, is_known=True)
    # "Fracture of the tibia" is no more any fracture than "tibial fracture" is.
    has_site = bool(rest and found) and found[0].key in SCATTERED_FAMILIES
    return Meaning(wording, tuple(found), leads and not has_site)


def _spans(length: int) -> Iterator[tuple[int, int]]:
    """Yield the runs of words from left to right, the longest of each start first."""
    for start in range(length):
        for end in range(min(start + _LONGEST_NAME, length), start, -1):
            yield start, end


def _may_have(phrases: set[str]) -> Q:
    """Other names are tried only for built-in terms, since a large vocabulary is slow to scan."""
    other_names = (Q(wordings__contains=f"|{form}|") for form in set(map(loosen, phrases)))
    return Q(key__in=phrases) | Q(source=Source.BUILT_IN) & Q(*other_names, _connector=Q.OR)
