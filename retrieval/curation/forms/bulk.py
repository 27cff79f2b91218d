from typing import Any, cast
from uuid import UUID

from django import forms
from django.http import QueryDict

from cbir_site.models import User
from retrieval.curation import bulk, descriptions, workflow
from retrieval.curation.forms.diagnoses import DiagnosesForm
from retrieval.curation.forms.fields import (
    CHECKED,
    TUMOUR,
    TUMOUR_CHOICES,
    Prose,
    TagsField,
    number_field,
    type_names,
)
from retrieval.models import Case, Certainty, Difficulty, Pathology

_KEEP = "keep"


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


class BulkForm(DiagnosesForm):
    type = _or_keep(type_names)
    tumour = _or_keep(TUMOUR_CHOICES, label="Tumour or mass")
    pathology = _or_keep([*Pathology.choices, ("", "Unknown")])
    certainty = _or_keep([*Certainty.choices, ("", "Unknown")])
    difficulty = _or_keep([*Difficulty.choices, ("", "Not rated")])
    modality = forms.CharField(required=False, max_length=16)
    credit = forms.CharField(required=False, max_length=2_000)
    tags = TagsField(label="Add tags", help_text="Between commas.")
    untag = TagsField(label="Remove tags")
    move = forms.ChoiceField(label="State", required=False)
    reason = Prose(max_length=5_000, help_text="The authors will read it.")
    checked = forms.BooleanField(label=CHECKED, required=False)

    def __init__(self, data: QueryDict | None, *, user: User, cases: list[Case]) -> None:
        super().__init__(data)
        self.user, self.cases = user, cases
        moves = [move for move in workflow.MOVES.values() if user.is_curator or move.staff]
        field = cast(forms.ChoiceField, self.fields["move"])
        field.choices = [("", "Leave as it is"), *((move.name, move.label) for move in moves)]
        self.fields["further"].label = "Add further diagnoses"
        self.fields["differential"].label = "Add to the differential"

    def clean(self) -> None:
        if self.errors:
            return
        chosen, edit, move = self.cleaned_data, self.edit, self.chosen_move
        if not (move and move.takes_reason):
            chosen["reason"] = ""  # the page has hidden it
        texts = descriptions.texts(edit.values | edit.added) | {"reason": chosen["reason"]}
        if not edit.fields and not move:
            self.add_error(None, "Choose something to change.")
        if chosen["move"] == "publish" and not chosen["checked"]:
            self.add_error("checked", "Confirm this to publish.")
        owed = move and any(move.needs_reason(case, self.user) for case in self.cases)
        if owed and not chosen["reason"]:
            self.add_error("reason", "Tell the authors why.")
        self.check_wordings()
        for case in self.cases:
            if not self.errors:
                self.check_identity(case, texts)
                if self.errors:
                    self.add_error(None, f"Some of this may name the patient of {case.reference}.")

    @property
    def chosen_move(self) -> workflow.Move | None:
        return workflow.MOVES.get(self.cleaned_data["move"])

    @property
    def edit(self) -> bulk.Edit:
        def filled(*fields: str) -> dict[str, Any]:
            return {field: value for field in fields if (value := self.cleaned_data[field])}

        chosen = {
            field: self.cleaned_data[field]
            for field in ["type", "tumour", "pathology", "certainty", "difficulty"]
            if self.data.get(field, _KEEP) != _KEEP
        }
        if "tumour" in chosen:
            chosen["tumour"] = TUMOUR[chosen["tumour"]]
        return bulk.Edit(
            values=chosen | filled("diagnosis", "modality", "credit"),
            added=filled("further", "differential", "tags"),
            removed={"tags": self.cleaned_data["untag"]} if filled("untag") else {},
        )
