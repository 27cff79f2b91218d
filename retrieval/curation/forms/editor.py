from typing import Any

from django import forms
from django.http import QueryDict

from retrieval.curation import descriptions, workflow
from retrieval.curation.forms.diagnoses import DiagnosesForm
from retrieval.curation.forms.fields import (
    CHECKED,
    TUMOUR,
    TUMOUR_CHOICES,
    HiddenJSON,
    Prose,
    Rows,
    TagsField,
    number_field,
    type_names,
)
from retrieval.engine import annotations
from retrieval.engine.errors import Refusal
from retrieval.intake.forms import IdentityCheckedForm
from retrieval.models import Case, Certainty, Difficulty, Pathology, Sex, State
from retrieval.models.cases import OLDEST_AGE
from retrieval.models.vocabulary import MAX_NAME

_MAX_CAPTION = 2_000
_MAX_COMMENT = 5_000


def _segments() -> forms.RadioSelect:
    return forms.RadioSelect({"class": "segmented"})


class FindingRow(forms.Form):
    key = forms.SlugField(max_length=16)
    text = forms.CharField(max_length=MAX_NAME)
    present = forms.BooleanField(required=False)


class SeriesRow(forms.Form):
    key = forms.IntegerField()
    name = forms.CharField(required=False, max_length=100)
    study = forms.CharField(required=False, max_length=100)


def _comment_field() -> Prose:
    field = Prose(max_length=_MAX_COMMENT, label="Add a comment")
    field.widget.attrs["form"] = "case-form"  # so that every button of the editor sends it
    return field


class CaseForm(DiagnosesForm):
    """A whole description, and optionally a comment and a move."""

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
    certainty = forms.ChoiceField(choices=[("", "Unknown"), *Certainty.choices], required=False)
    age = forms.IntegerField(required=False, min_value=0, max_value=130)
    sex = forms.ChoiceField(choices=[("", "Unknown"), *Sex.choices], required=False)
    history = Prose(help_text="Students read this before they answer.")
    findings = Prose(3, label="Report", help_text="Readers can click the findings that it names.")
    discussion = Prose(3, label="Teaching points")
    tags = TagsField(help_text="Between commas, such as: on call, exam")
    difficulty = forms.ChoiceField(choices=[("", "Not rated"), *Difficulty.choices], required=False)
    credit = Prose(1, max_length=2_000)
    reference = forms.CharField(
        label="Case reference", max_length=200, help_text="Never shown to students."
    )
    listed_findings = Rows(FindingRow, 200, label="Findings")
    series = Rows(SeriesRow, 10_000)
    keys = HiddenJSON(list)
    annotations = HiddenJSON(dict)
    captions = HiddenJSON(dict)
    #: The one that the viewer shows.
    image = forms.UUIDField(required=False, widget=forms.HiddenInput)
    comment = _comment_field()
    move = forms.TypedChoiceField(
        choices=[(name, name) for name in workflow.MOVES],
        coerce=workflow.MOVES.get,
        empty_value=None,
        required=False,
    )
    checked = forms.BooleanField(label=CHECKED, required=False)

    def __init__(self, data: QueryDict | None = None, *, case: Case, **options: Any) -> None:
        super().__init__(data, **options)
        self.case = case
        self.stored = descriptions.current(case)
        self.initial = self.stored | {"version": case.version} | dict(self.initial)

    def clean_age(self) -> int | None:
        age: int | None = self.cleaned_data["age"]
        return age and min(age, OLDEST_AGE)

    def clean_tags(self) -> Any:
        # An imported tag may hold a comma.
        untouched = self["tags"].value() == ", ".join(self.stored["tags"])
        return (self.stored if untouched else self.cleaned_data)["tags"]

    def clean_keys(self) -> list[str]:
        return sorted({str(token) for token in self.cleaned_data["keys"]})

    def clean_annotations(self) -> dict[str, Any]:
        stored = self.stored["annotations"]
        try:
            return {
                token: stored[token] if drawn == stored.get(token) else annotations.checked(drawn)
                for token, drawn in self.cleaned_data["annotations"].items()
                if drawn
            }
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def clean_captions(self) -> dict[str, str]:
        caption = Prose(max_length=_MAX_CAPTION)
        written = self.cleaned_data["captions"].items()
        cleaned = {token: caption.clean(str(text)) for token, text in written}
        return {token: text for token, text in cleaned.items() if text}

    def clean(self) -> None:
        self.check_wordings()
        move, checked = self.cleaned_data.get("move"), self.description
        # What is already stored must not stand in the way of withdrawing or erasing it.
        if not move or move.to not in (State.IN_REVIEW, State.PUBLISHED):
            checked = descriptions.changed(self.stored, checked)
        comment = {"comment": self.cleaned_data.get("comment")}
        self.check_identity(self.case, descriptions.texts(checked) | comment)

    @property
    def description(self) -> descriptions.Description:
        cleaned = self.cleaned_data
        return {field: cleaned[field] for field in descriptions.FIELDS if field in cleaned}


class CommentForm(IdentityCheckedForm):
    comment = _comment_field()

    def __init__(self, data: QueryDict | None = None, *, case: Case) -> None:
        super().__init__(data, auto_id="comment_%s")
        self.case = case

    def clean(self) -> None:
        self.check_identity(self.case, {"comment": self.cleaned_data.get("comment")})


class PreviewForm(forms.Form):
    history = Prose()
    findings = Prose()
    discussion = Prose()
    listed_findings = Rows(FindingRow, 200)
