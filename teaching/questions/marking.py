"""The marking rule. It reads a question's snapshot and an answer, and no other row."""

from dataclasses import dataclass

import numpy as np

from retrieval.engine import regions
from retrieval.models import Diagnosis, Nature
from teaching.models.attempts import DONT_KNOW, Attempt, Outcome, Part, Question

RULE = (
    "Each question is worth one mark, shared among its parts; the diagnosis counts double. "
    "A near miss (a parent, child or sibling of the true diagnosis) earns half of its part, as "
    "does malignant for benign. Calling a malignant case benign or normal loses the whole mark."
)
_CREDIT = {Outcome.RIGHT: 1.0, Outcome.NEAR: 0.5, Outcome.WRONG: 0.0, Outcome.DANGEROUS: 0.0}
_HARMLESS = (Nature.BENIGN, Nature.NO_TUMOUR)
#: A click this far outside an outline still finds it, as a fraction of the image's side.
_SLACK = 0.015
_SLIPS = [(0.0, 0.0)] + [
    (_SLACK * np.cos(turn), _SLACK * np.sin(turn)) for turn in np.arange(8) * np.pi / 4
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
    if truth == Nature.MALIGNANT and answer in _HARMLESS:
        return Outcome.DANGEROUS
    if answer and Nature.NO_TUMOUR not in (answer, truth):
        return Outcome.NEAR
    return Outcome.WRONG


def judge_miss(
    answer: Diagnosis | None, truth: Diagnosis | None, answer_nature: str, true_nature: str
) -> Outcome:
    """Judge a term that is not the truth. Either is None if the vocabulary lacks it."""
    if judge_nature(answer_nature, true_nature) == Outcome.DANGEROUS:
        return Outcome.DANGEROUS
    if answer and truth and {answer.pk, answer.parent_id} & {truth.pk, truth.parent_id} - {None}:
        return Outcome.NEAR
    return Outcome.WRONG


def lines(question: Question, attempt: Attempt) -> list[Line]:
    """Return the marked parts, the one that matters most last."""
    found = []
    if Part.LESION in question.parts:
        found.append(_lesion_line(question, attempt))
    if question.nature and {Part.TUMOUR, Part.PATHOLOGY} & set(question.parts):
        truth = question.nature
        if Part.TUMOUR in question.parts and truth != Nature.NO_TUMOUR:
            truth = Nature.TUMOUR.value
        outcome = judge_nature(attempt.nature, truth)
        found.append(Line("Nature", attempt.nature or DONT_KNOW, truth, outcome))
    if question.diagnosis and Part.DIAGNOSIS in question.parts:
        outcome = Outcome(question.outcomes.get(attempt.diagnosis, Outcome.WRONG))
        found.append(diagnosis_line(attempt.diagnosis, question.diagnosis, outcome))
    return found


def diagnosis_line(answer: str, truth: str, outcome: Outcome) -> Line:
    return Line("Diagnosis", answer or DONT_KNOW, truth, outcome, weight=2)


def mark(attempt: Attempt) -> None:
    """Fill in the attempt's result, without saving it."""
    question = attempt.question
    attempt.lesion_found = _finds_lesion(question, attempt)
    marked = lines(question, attempt)
    attempt.truth, attempt.answer = marked[-1].truth, marked[-1].answer
    attempt.outcome, attempt.score = total(marked)
    if attempt.outcome == Outcome.DANGEROUS and marked[-1].outcome == Outcome.RIGHT:
        attempt.answer = attempt.nature  # the right name for it, but not how grave it is


def total(marked: list[Line]) -> tuple[Outcome, float]:
    if any(line.outcome == Outcome.DANGEROUS for line in marked):
        return Outcome.DANGEROUS, 0.0
    earned = sum(line.weight * _CREDIT[line.outcome] for line in marked)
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
    truth = "lesion" if question.outlines else "no lesion"
    if attempt.lesion_found:
        return Line("Lesion", truth, truth, Outcome.RIGHT)
    answer = "no lesion" if attempt.no_lesion else DONT_KNOW
    return Line("Lesion", "another place" if attempt.click_image else answer, truth, Outcome.WRONG)
