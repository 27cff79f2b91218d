from typing import Any, cast
from uuid import UUID

from django import forms
from django.db.models import Q, QuerySet
from django.http import QueryDict

from cbir_site.models import User
from retrieval.curation import descriptions, workflow
from retrieval.curation.forms.fields import (
    CHECKED,
    TUMOUR,
    TUMOUR_CHOICES,
    diagnosis_field,
    number_field,
    type_names,
)
from retrieval.curation.gaps import GAPS
from retrieval.engine.learning.labels import LEVELS
from retrieval.models import Case, Certainty, Diagnosis, ImageType, Pathology, State
from retrieval.vocabulary.editing import TERMS

_KEEP = "keep"


class ListFilter(forms.Form):
    state = forms.ChoiceField(choices=State, required=False)
    q = forms.CharField(required=False, max_length=200)
    type = forms.ModelChoiceField(ImageType.objects, required=False, empty_label="Any type")
    diagnosis = forms.ModelChoiceField(Diagnosis.objects, required=False, widget=forms.HiddenInput)
    gap = forms.ChoiceField(
        choices=[("", "With or without gaps"), *((name, gap.label) for name, gap in GAPS.items())],
        required=False,
    )

    def narrow(self, cases: QuerySet[Case]) -> QuerySet[Case]:
        """Apply all but the state, whose tabs count what the rest leaves."""
        if not self.is_valid():
            return cases.none()
        chosen = self.cleaned_data
        for word in chosen["q"].split():
            texts = ["reference", "diagnosis__name", "history", "findings", "author__username"]
            matches = [(f"{text}__icontains", word) for text in texts]
            cases = cases.filter(Q(*matches, _connector=Q.OR))
        cases = cases.filter(**{name: chosen[name] for name in TERMS if chosen[name]})
        return cases.filter(GAPS[chosen["gap"]].condition) if chosen["gap"] else cases


class SelectionForm(forms.Form):
    seen = number_field()
    everything = forms.BooleanField(required=False)
    cases = forms.Field(required=False, widget=forms.MultipleHiddenInput)

    def clean_cases(self) -> list[UUID]:
        # The bulk page joins them in one value, since Django limits a request's fields.
        tokens = " ".join(self.cleaned_data["cases"] or ()).split()
        return [forms.UUIDField().clean(token) for token in tokens]


def _or_keep(choices: Any, **options: Any) -> forms.ChoiceField:
    def offered() -> list[tuple[str, str]]:
        return [(_KEEP, "Leave as it is"), *(choices() if callable(choices) else choices)]

    return forms.ChoiceField(choices=offered, initial=_KEEP, required=False, **options)


class BulkForm(forms.Form):
    type = _or_keep(type_names)
    tumour = _or_keep(TUMOUR_CHOICES, label="Tumour or mass")
    pathology = _or_keep([*Pathology.choices, ("", "Unknown")])
    certainty = _or_keep([*Certainty.choices, ("", "Unknown")])
    diagnosis = diagnosis_field()
    modality = forms.CharField(required=False, max_length=16)
    credit = forms.CharField(required=False, max_length=2_000)
    move = forms.ChoiceField(label="State", required=False)
    checked = forms.BooleanField(label=CHECKED, required=False)

    def __init__(self, data: QueryDict | None, *, user: User) -> None:
        super().__init__(data)
        moves = [move for move in workflow.MOVES.values() if user.is_curator or move.staff]
        field = cast(forms.ChoiceField, self.fields["move"])
        field.choices = [("", "Leave as it is"), *((move.name, move.label) for move in moves)]

    def clean(self) -> None:
        if self.errors:
            return
        if not self.description and not self.cleaned_data["move"]:
            self.add_error(None, "Choose something to change.")
        if self.cleaned_data["move"] == "publish" and not self.cleaned_data["checked"]:
            self.add_error("checked", "Confirm this to publish.")

    @property
    def description(self) -> descriptions.Description:
        chosen = {
            field: self.cleaned_data[field]
            for field in ["type", "tumour", "pathology", "certainty"]
            if self.data.get(field, _KEEP) != _KEEP
        }
        if "tumour" in chosen:
            chosen["tumour"] = TUMOUR[chosen["tumour"]]
        typed = {field: self.cleaned_data[field] for field in ["diagnosis", "modality", "credit"]}
        return chosen | {field: text for field, text in typed.items() if text}


class ConfirmForm(forms.Form):
    field = forms.ChoiceField(choices=[(name, name) for name in LEVELS])
    label = number_field()
