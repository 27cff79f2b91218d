from django import template

from teaching.models.marks import Outcome
from teaching.questions import marking

register = template.Library()


@register.filter
def verdict(answer: marking.Answer) -> str:
    """Such as "Partly right: 2 of 3 marks"."""
    score = answer.score or 0
    word = "Partly right" if 0 < score < 1 else Outcome(answer.outcome).label
    return f"{word}: {as_marks(answer, score)}"


@register.filter
def as_marks(answer: marking.Answer, score: float) -> str:
    out_of = marking.out_of(answer)
    return f"{round(score * out_of, 1):g} of {out_of} mark{'s' * (out_of != 1)}"
