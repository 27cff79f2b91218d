"""Telling a student, before they commit, that the vocabulary does not know their wording."""

from typing import Any

from django import forms
from django.utils.text import capfirst

from cbir_site.models import User
from retrieval.archive import vocabulary
from retrieval.models.names import fold
from retrieval.models.vocabulary import MAX_NAME
from teaching.questions.wording import interpret

_MOST_OFFERED = 5
_NO_DIAGNOSIS = {"", "unknown", "no idea", "not sure", "unsure"} | {
    f"{start}{negation} know" for start in ("", "i ") for negation in ("don t", "dont", "do not")
}


def tidied(typed: str) -> str:
    """Return a typed diagnosis, or a blank for any way of saying "don't know"."""
    return "" if fold(typed) in _NO_DIAGNOSIS else " ".join(typed.split())


def is_unknown(typed: str, student: User) -> bool:
    return bool(typed) and not interpret(typed, vocabulary.offered_to(student)).is_known


def nearest(typed: str, student: User) -> list[str]:
    said = interpret(typed, vocabulary.offered_to(student))
    # The terms nearest to "no fracture" are all fractures.
    terms = [*said.terms, *([] if said.is_normal else vocabulary.nearest(typed, student))]
    by_concept = {term.concept: term.name for term in terms}
    return list(by_concept.values())[:_MOST_OFFERED]


class OwnWordsForm(forms.Form):
    """Call `query_wording` once the fields are made, and `settled_wording` from `clean`."""

    #: What was typed, if the vocabulary does not know it.
    unknown = ""

    def query_wording(self, name: str, student: User) -> None:
        field: Any = self.fields[name]
        field.template_name = "questions/own_words.html"
        typed = tidied(self[name].value() or "")
        if len(typed) <= MAX_NAME and is_unknown(typed, student):
            self.unknown = typed
            choices = [(each, capfirst(each)) for each in nearest(typed, student)]
            widget = forms.RadioSelect({"class": "choices"}, [*choices, ("", "Keep my words")])
            self.fields["meant"] = forms.CharField(
                label="Did you mean one of these?" if choices else "No term is like them.",
                required=False,
                max_length=MAX_NAME,
                widget=widget,
            )

    def settled_wording(self, name: str, *, insist: bool = True) -> str:
        """Return the term that the student meant, or their words. They are asked once."""
        typed = tidied(self.cleaned_data.get(name, ""))
        if self.unknown and self.data.get("queried") == self.unknown:
            return str(self.cleaned_data.get("meant") or typed)
        if self.unknown and insist:
            self.add_error(name, "Check these words before you go on.")
        return typed
