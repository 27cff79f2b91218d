from functools import cached_property
from typing import NamedTuple

from django import forms

from retrieval.curation import wordings
from retrieval.intake.forms import IdentityCheckedForm
from retrieval.vocabulary.fields import DiagnosesField, DiagnosisField


class NewWording(NamedTuple):
    field: str
    text: str
    #: The diagnoses that it seems to list, if it seems to be several.
    parts: list[str]
    accepted: bool


class DiagnosesForm(IdentityCheckedForm):
    """Diagnoses, none of which enters the vocabulary unasked. See curation/wordings.html."""

    diagnosis = DiagnosisField()
    further = DiagnosesField(1, label="Further diagnoses", help_text="One on each line.")
    differential = DiagnosesField(1, help_text="What else it might have been.")
    new_terms = forms.Field(required=False, widget=forms.CheckboxSelectMultiple)

    @cached_property
    def new_wordings(self) -> list[NewWording]:
        values = self.cleaned_data if self.is_bound else self.initial
        typed = [("diagnosis", " ".join(values.get("diagnosis", "").split()))]
        typed += [
            (role, text) for role in ("further", "differential") for text in values.get(role, [])
        ]
        accepted = values.get("new_terms") or []
        return [
            NewWording(field, text, wordings.parts(text), text in accepted)
            for field, text in typed
            if wordings.is_new(text)
        ]

    def check_wordings(self) -> None:
        for new in self.new_wordings:
            if not new.accepted:
                remedy = "Split it, or tick" if new.parts else "Pick a suggestion, or tick"
                self.add_error(None, f"“{new.text}” is new to the vocabulary. {remedy} “Add it”.")
