"""What a question may say about the patient."""

import re
from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Q

from retrieval.models import Case, Diagnosis
from retrieval.models.names import loosen, readings
from teaching.questions import wording
from teaching.questions.wording import Meaning

BLANK = "[…]"
_WORD = re.compile(r"[^\W_]+(?:['’]s\b)?")
_MOST_WORDS = 12
_NEIGHBOURING_BLANKS = re.compile(rf"{re.escape(BLANK)}(?:[\s'’-]+{re.escape(BLANK)})+")
#: Shorter names count only as they are written, so that "MS" does not blank "Ms".
_SHORTEST_WORD = 4


def patient_in_words(case: Case) -> str:
    age = f"aged {case.age_label}" if case.age_label else ""
    return ", ".join(filter(None, [case.get_sex_display().lower(), age]))


def without_answer(case: Case, answers: Sequence[Meaning] | None = None) -> str:
    """Return the history without any name of `answers`, which default to its diagnoses."""
    if not case.history:
        return ""
    answers = wording.diagnoses_of(case) if answers is None else answers
    return blanked(case.history, _all_names([each for each in answers if not each.is_normal]))


def blanked(text: str, names: Iterable[str]) -> str:
    """Blank each name in any spelling, word by word, so that markup between them survives."""
    wordings = {each for name in names for each in readings(name)}
    abbreviations = {each for each in wordings if len(each) < _SHORTEST_WORD}
    forms = {form for each in wordings - abbreviations for form in _forms(each)}
    found = list(_WORD.finditer(text))
    loose = [loosen(word[0]) for word in found]
    hidden = {at for at, word in enumerate(found) if word[0].removesuffix("s") in abbreviations}
    for start in range(len(found)):
        for end in range(start + 1, min(start + _MOST_WORDS, len(found)) + 1):
            if "".join(loose[start:end]) in forms:
                hidden.update(range(start, end))
    places = {found[at].start() for at in hidden}
    text = _WORD.sub(lambda word: BLANK if word.start() in places else word[0], text)
    return _NEIGHBOURING_BLANKS.sub(BLANK, text)


def _forms(name: str) -> Iterator[str]:
    yield loosen(name)
    in_order = "".join(loosen(word) for word in _WORD.findall(name))
    yield from (in_order, f"{in_order}s")


def _all_names(answers: Sequence[Meaning]) -> list[str]:
    concepts = {term.concept for answer in answers for term in answer.terms}
    alike = Diagnosis.objects.filter(Q(pk__in=concepts) | Q(same_as__in=concepts))
    names = [name for term in alike for name in [term.name, *term.other_names]]
    return names + [answer.wording for answer in answers]
