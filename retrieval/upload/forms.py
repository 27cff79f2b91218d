from typing import Any

from django import forms

from cbir_site.models import User
from retrieval.archive import identity
from retrieval.models import Case, Series


class AddingForm(forms.Form):
    """The case that a batch is for, and the label that makes the batch a follow-up study."""

    label = forms.CharField(
        required=False, max_length=getattr(Series._meta.get_field("study"), "max_length", None)
    )

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        gone = "You can no longer change this case. The Upload page can keep the files as a draft."
        self.fields["case"] = forms.ModelChoiceField(
            Case.objects.editable_by(user),
            to_field_name="token",
            error_messages={"invalid_choice": gone},
        )

    def clean(self) -> None:
        case, label = self.cleaned_data.get("case"), self.cleaned_data.get("label", "")
        if case and (words := identity.repeated_words(case, label)):
            self.add_error("label", f"{identity.describe(words)} Give the study another label.")

    @property
    def problem(self) -> str:
        return " ".join(str(message) for each in self.errors.values() for message in each)
