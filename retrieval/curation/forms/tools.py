"""The forms of the pages beside the editor."""

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from retrieval.intake.forms import IdentityCheckedForm
from retrieval.models import Case


class JoinForm(IdentityCheckedForm):
    other = forms.ModelChoiceField(
        Case.objects.none(),
        to_field_name="token",
        error_messages={
            "required": "Choose the other draft.",
            "invalid_choice": "That draft is gone, or is no longer a draft.",
        },
    )
    study = forms.CharField(
        label="If it is a follow-up study, name it",
        help_text="Such as “Six months later”. Leave it blank if it is the same examination.",
        required=False,
        max_length=100,
    )
    same_patient = forms.BooleanField(label="I am sure that it is the same patient", required=False)

    def __init__(self, data: QueryDict | None, *, case: Case, drafts: QuerySet[Case]) -> None:
        super().__init__(data)
        self.case = case
        self.fields["other"].queryset = drafts  # type: ignore[attr-defined]

    def clean(self) -> None:
        for case in filter(None, [self.case, self.cleaned_data.get("other")]):
            self.check_identity(case, {"study": self.cleaned_data.get("study")})


class StrikeForm(forms.Form):
    ticked = forms.Field(required=False, widget=forms.CheckboxSelectMultiple)
    text = forms.CharField(
        label="Text to strike",
        help_text="As it was typed. Letter case does not matter.",
        required=False,
        max_length=2_000,
        widget=forms.TextInput({"autocomplete": "off"}),
    )

    def clean(self) -> None:
        if not self.errors and not self.passages:
            self.add_error(None, "Tick or type the text to strike.")

    @property
    def passages(self) -> list[str]:
        given = [*(self.cleaned_data["ticked"] or ()), self.cleaned_data["text"]]
        return [passage for passage in given if passage.strip()]
