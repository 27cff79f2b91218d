from django import forms

from retrieval.curation import descriptions, workflow
from retrieval.curation.forms.fields import (
    CHECKED,
    TUMOUR,
    TUMOUR_CHOICES,
    HiddenJSON,
    Prose,
    diagnosis_field,
    number_field,
    type_names,
)
from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.models import Certainty, Pathology, Sex
from retrieval.models.cases import OLDEST_AGE
from retrieval.vocabulary.editing import TERMS

_MAX_CAPTION = 2_000


def _segments() -> forms.RadioSelect:
    return forms.RadioSelect({"class": "segmented"})


class CaseForm(forms.Form):
    """A whole description, and optionally a move."""

    version = number_field()
    type = forms.ChoiceField(choices=type_names, required=False)
    modality = forms.CharField(required=False, max_length=16)
    tumour = forms.TypedChoiceField(
        label="Tumour or mass",
        choices=TUMOUR_CHOICES,
        coerce=TUMOUR.get,
        empty_value=None,
        required=False,
        widget=_segments(),
    )
    pathology = forms.ChoiceField(
        choices=[*Pathology.choices, ("", "Unknown")], required=False, widget=_segments()
    )
    diagnosis = diagnosis_field()
    certainty = forms.ChoiceField(choices=[("", "Unknown"), *Certainty.choices], required=False)
    age = forms.IntegerField(required=False, min_value=0, max_value=130)
    sex = forms.ChoiceField(choices=[("", "Unknown"), *Sex.choices], required=False)
    history = Prose(help_text="Students read this before they answer.")
    findings = Prose(3)
    discussion = Prose(3, label="Teaching points")
    credit = Prose(1, max_length=2_000)
    reference = forms.CharField(max_length=200, help_text="Never shown to students.")
    keys = HiddenJSON(list)
    outlines = HiddenJSON(dict)
    captions = HiddenJSON(dict)
    move = forms.TypedChoiceField(
        choices=[(name, name) for name in workflow.MOVES],
        coerce=workflow.MOVES.get,
        empty_value=None,
        required=False,
    )
    checked = forms.BooleanField(label=CHECKED, required=False)

    def clean_age(self) -> int | None:
        age: int | None = self.cleaned_data["age"]
        return age and min(age, OLDEST_AGE)

    def clean_keys(self) -> list[str]:
        return sorted({str(token) for token in self.cleaned_data["keys"]})

    def clean_outlines(self) -> dict[str, regions.Polygons]:
        drawn = self.cleaned_data["outlines"].items()
        try:
            return {token: regions.checked(polygons) for token, polygons in drawn if polygons}
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def clean_captions(self) -> dict[str, str]:
        caption = Prose(max_length=_MAX_CAPTION)
        written = self.cleaned_data["captions"].items()
        cleaned = {token: caption.clean(str(text)) for token, text in written}
        return {token: text for token, text in cleaned.items() if text}

    @property
    def description(self) -> descriptions.Description:
        fields = [*TERMS, *descriptions.PLAIN, "keys", "outlines", "captions"]
        return {field: self.cleaned_data[field] for field in fields}


class CommentForm(forms.Form):
    text = Prose(max_length=5_000, required=True, label="Add a comment")


class RestoreForm(forms.Form):
    number = number_field()
    version = number_field()
