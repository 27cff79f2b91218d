"""What a diagnosis earns, in whatever words it is given. `marking` adds the other parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from retrieval.archive.vocabulary import Relation, lineage, relation
from retrieval.models import Case, Diagnosis, Nature, Pathology
from retrieval.models.labels import Labels
from retrieval.models.names import loosen
from retrieval.models.vocabulary import Source
from teaching.models.attempts import Question
from teaching.models.marks import Outcome
from teaching.questions import phrasing
from teaching.questions.wording import Meaning, interpret

HARMLESS = (Nature.BENIGN, Nature.NO_TUMOUR)


def labels_of(tumour: bool | None, pathology: str, truth: Meaning) -> Labels:
    """A true diagnosis that has no nature of its own takes that of the term it begins with."""
    own = truth.whole
    return Labels(
        tumour, pathology, truth.term if truth.leads and not (own and own.nature) else own
    )


def must_not_miss(labels: Labels, primary: Meaning, further: Sequence[Meaning]) -> bool:
    """Is any of the case's diagnoses grave, or any that their words name?"""
    named = [replace(labels, diagnosis=term) for term in primary.terms]
    named += [Labels(None, "", term) for each in further for term in each.terms]
    return any(each.must_not_miss for each in [labels, *named])


@dataclass(frozen=True)
class Judge:
    """Judges answers against one truth, and looks each wording up once."""

    diagnosis: str
    further_diagnoses: Sequence[str]
    nature: str
    must_not_miss: bool
    meanings: dict[str, Meaning] = field(default_factory=dict)

    @classmethod
    def of(cls, question: Question, known: Sequence[Meaning] = ()) -> Self:
        truth = question.diagnosis, question.further_diagnoses
        meanings = {each.wording: each for each in known}
        return cls(*truth, question.nature, question.must_not_miss, meanings)

    def meaning(self, wording: str) -> Meaning:
        if wording not in self.meanings:
            self.meanings[wording] = interpret(wording)
        return self.meanings[wording]

    def outcome(self, wording: str) -> Outcome:
        if not wording:
            return Outcome.WRONG
        answer = self.meaning(wording)
        kinship = fit(answer, self._primary)
        if kinship in (Relation.SAME, Relation.NARROWER) and not self._plays_down(answer):
            return Outcome.NEAR if self._overreaches(answer, kinship) else Outcome.RIGHT
        further = (fit(answer, self.meaning(name)) for name in self.further_diagnoses)
        if any(each in (Relation.SAME, Relation.NARROWER) for each in further):
            return Outcome.FURTHER
        if self.nature == Nature.MALIGNANT:
            if self._plays_down(answer) or _usual_nature(answer.whole) in HARMLESS:
                return Outcome.MISSED_MALIGNANCY
        elif self.must_not_miss and kinship != Relation.BROADER and _can_wait(answer.whole):
            return Outcome.MISSED_CRITICAL
        return Outcome.WRONG if kinship == Relation.UNRELATED else Outcome.NEAR

    @cached_property
    def _primary(self) -> Meaning:
        return self.meaning(self.diagnosis)

    def _plays_down(self, answer: Meaning) -> bool:
        return self.nature == Nature.MALIGNANT and self._calls_it(answer, Pathology.BENIGN)

    def _calls_it(self, answer: Meaning, word: str) -> bool:
        """Does it open with a word that the truth lacks? Later, it may be about something else."""
        own, true = map(phrasing.affirmed, (answer.wording, self.diagnosis))
        opening = [each for each in own if each not in phrasing.QUALIFIERS][:1]
        return opening == [word] and word not in true

    def _overreaches(self, answer: Meaning, kinship: Relation) -> bool:
        """Does it add to the truth something that the case gainsays?"""
        natures = {answer.term.nature if answer.term else "", self.nature}
        return (
            (kinship == Relation.NARROWER and natures == {Nature.BENIGN, Nature.MALIGNANT})
            or (self.nature == Nature.BENIGN and self._calls_it(answer, Pathology.MALIGNANT))
            or phrasing.contradict(answer.wording, self.diagnosis)
        )


def fit(answer: Meaning, truth: Meaning) -> Relation:
    """Return how an answer stands to a truth. Of several diagnoses in it, the first counts."""
    if loosen(answer.wording) == loosen(truth.wording) or (answer.is_normal and truth.is_normal):
        return Relation.SAME
    if answer.whole and answer.whole == truth.whole:
        return Relation.SAME
    if answer.specifies(truth):
        return Relation.NARROWER
    if not (answer.term and truth.term):
        return Relation.UNRELATED
    kinship = relation(answer.term, truth.term)
    if kinship == Relation.SIBLING and _is_heading(truth.term.parent):
        kinship = Relation.UNRELATED
    if truth.leads and kinship != Relation.UNRELATED:
        return kinship
    # The answer has part of a longer truth, such as "appendicitis" of "ruptured appendicitis".
    fits = {relation(answer.term, term) for term in truth.terms}
    is_part = fits - {Relation.SIBLING, Relation.UNRELATED} or truth.specifies(answer)
    return Relation.BROADER if is_part else kinship


def _is_heading(parent: Diagnosis | None) -> bool:
    """To share no more than "brain tumour", as glioma and meningioma do, is not to be near."""
    if parent is None or parent.parent_id or parent.source != Source.BUILT_IN:
        return False
    return parent.nature in ("", Nature.TUMOUR)


def _can_wait(term: Diagnosis | None) -> bool:
    """Is it known to be less grave than what must not be missed? An unknown term may not be."""
    if term is None or not (term.is_normal or term.nature in HARMLESS):
        return False
    return not any(Labels(None, "", each).must_not_miss for each in lineage(term))


def _usual_nature(term: Diagnosis | None) -> str:
    """Return a term's nature or, where it has none, the harmless one that its cases agree on."""
    if term is None:
        return ""
    if term.is_normal or term.nature not in ("", Nature.TUMOUR):
        return term.nature or Nature.NO_TUMOUR
    cases = Case.objects.published().filter(diagnosis=term)
    natures = {Nature.of(*each) for each in cases.values_list("tumour", "pathology").distinct()}
    if Nature.MALIGNANT in natures:
        return ""
    if Nature.BENIGN in natures:
        return Nature.BENIGN
    return Nature.NO_TUMOUR if natures == {Nature.NO_TUMOUR} else ""
