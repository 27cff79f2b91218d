"""The marking rule, for practice, assignments and students' own images alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from retrieval.engine import regions
from retrieval.models import Nature
from teaching.models.attempts import DONT_KNOW, OTHER_WORDS, Attempt, Part, Question
from teaching.models.marks import DANGEROUS, Outcome
from teaching.models.submissions import Submission
from teaching.questions.judging import HARMLESS, Judge

Answer: TypeAlias = Attempt | Submission

RULE = (
    "Every question counts equally. Within one, the diagnosis carries two marks and any other part "
    "one. Synonyms and abbreviations count. A near miss, or another of the case’s diagnoses than "
    "the main one, earns half. Calling a cancer or another must-not-miss diagnosis normal, or "
    "something less grave, loses all the question’s marks."
)
_DIAGNOSIS_MARKS = 2
_CREDIT = {Outcome.RIGHT: 1.0, Outcome.NEAR: 0.5, Outcome.FURTHER: 0.5}
#: A click this far outside an outline still finds it, as a fraction of the image's side.
_SLACK = 0.015
_SLIPS = [(0.0, 0.0)] + [
    (_SLACK * math.cos(step * math.pi / 4), _SLACK * math.sin(step * math.pi / 4))
    for step in range(8)
]


@dataclass(frozen=True)
class Line:
    """One part of an answer, marked."""

    title: str
    answer: str
    truth: str
    outcome: Outcome
    weight: int = 1


def judge_nature(answer: str, truth: str) -> Outcome:
    if answer == truth or (truth == Nature.TUMOUR and answer in (Nature.BENIGN, Nature.MALIGNANT)):
        return Outcome.RIGHT
    if truth == Nature.MALIGNANT and answer in HARMLESS:
        return Outcome.MISSED_MALIGNANCY
    if answer and Nature.NO_TUMOUR not in (answer, truth):
        return Outcome.NEAR
    return Outcome.WRONG


def diagnosis_line(answer: str, truth: str, outcome: Outcome) -> Line:
    return Line("Diagnosis", answer or DONT_KNOW, truth, outcome, _DIAGNOSIS_MARKS)


def lines(answer: Answer) -> list[Line]:
    """Return the parts as they were marked, the one that matters most last."""
    if isinstance(answer, Submission):
        return [Line(**line | {"outcome": Outcome(line["outcome"])}) for line in answer.marks]
    question, found = answer.question, []
    if Part.LESION in question.parts:
        found.append(_lesion_line(question, answer))
    if question.nature and {Part.TUMOUR, Part.PATHOLOGY} & set(question.parts):
        truth = question.nature
        if Part.TUMOUR in question.parts and truth != Nature.NO_TUMOUR:
            truth = Nature.TUMOUR.value
        outcome = judge_nature(answer.nature, truth)
        found.append(Line("Nature", answer.nature or DONT_KNOW, truth, outcome))
    if question.diagnosis and Part.DIAGNOSIS in question.parts:
        judged = answer.diagnosis_outcome or question.outcomes.get(answer.diagnosis, Outcome.WRONG)
        found.append(diagnosis_line(answer.diagnosis, question.diagnosis, Outcome(judged)))
    return found


def out_of(answer: Answer) -> int:
    return sum(line.weight for line in lines(answer))


def mark(attempt: Attempt, judge: Judge) -> None:
    """Fill in the attempt's result, without saving it."""
    question = attempt.question
    attempt.lesion_found = _finds_lesion(question, attempt)
    is_own_words = bool(attempt.diagnosis) and attempt.diagnosis not in question.outcomes
    attempt.diagnosis_outcome = judge.outcome(attempt.diagnosis) if is_own_words else ""
    marked = lines(attempt)
    last = marked[-1]
    attempt.truth, attempt.answer = last.truth, last.answer
    if last.outcome == Outcome.RIGHT:
        # The name can be right when its gravity is not.
        attempt.answer = attempt.nature if total(marked)[0] in DANGEROUS else last.truth
    elif is_own_words:
        attempt.answer = str(judge.meaning(attempt.diagnosis).whole or OTHER_WORDS)
    settle(attempt)


def settle(answer: Answer) -> None:
    """Add up the parts. A mark that a teacher gave stands."""
    outcome, score = total(lines(answer))
    if answer.is_overruled:
        answer.score_by_rule = score
    else:
        answer.outcome, answer.score = outcome, score


def overrule(answer: Answer, marks: float | None, reason: str = "") -> None:
    """Put a teacher's marks in place of the rule's or, given None, go back to the rule."""
    answer.score_by_rule, answer.overrule_reason = None, ""
    settle(answer)
    if marks is None:
        return
    answer.score_by_rule, answer.overrule_reason = answer.score, reason
    answer.score = min(marks / out_of(answer), 1.0)
    if answer.score != answer.score_by_rule:
        answer.outcome = {0.0: Outcome.WRONG, 1.0: Outcome.RIGHT}.get(answer.score, Outcome.NEAR)


def total(marked: Sequence[Line]) -> tuple[Outcome, float]:
    for line in marked:
        if line.outcome in DANGEROUS:
            return line.outcome, 0.0
    earned = sum(line.weight * _CREDIT.get(line.outcome, 0) for line in marked)
    return marked[-1].outcome, earned / sum(line.weight for line in marked)


def _finds_lesion(question: Question, attempt: Attempt) -> bool | None:
    if Part.LESION not in question.parts:
        return None
    if not question.outlines:
        return attempt.no_lesion
    if attempt.click_x is None or attempt.click_y is None:
        return False
    token = str(attempt.click_image)
    outlines = question.outlines.get(question.nearby.get(token, token), [])
    x, y = attempt.click_x, attempt.click_y
    return any(regions.contains(outlines, x + across, y + down) for across, down in _SLIPS)


def _lesion_line(question: Question, attempt: Attempt) -> Line:
    truth = "abnormal" if question.outlines else "nothing abnormal"
    if attempt.lesion_found:
        return Line("Location", truth, truth, Outcome.RIGHT)
    answer = "nothing abnormal" if attempt.no_lesion else DONT_KNOW
    answer = "another place" if attempt.click_image else answer
    return Line("Location", answer, truth, Outcome.WRONG)
