import json
import re

from django import forms
from django.forms import model_to_dict
from django.http import QueryDict

from retrieval.curation.forms.fields import (
    Prose,
)
from retrieval.models import Diagnosis
from retrieval.models.vocabulary import MAX_NAME
from retrieval.vocabulary.editing import AnyTerm


class TermForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput, required=False)
    name = forms.CharField(max_length=MAX_NAME)
    synonyms = Prose(
        3, max_length=5_000, help_text="One on each line. Search and import know them."
    )
    radlex = forms.CharField(label="RadLex code", required=False, max_length=20)
    parent = forms.ModelChoiceField(
        Diagnosis.objects,
        required=False,
        empty_label="None",
        help_text="In practice, answering with the parent or a sibling is a near miss.",
    )

    def __init__(self, data: QueryDict | None, *, term: AnyTerm) -> None:
        initial = model_to_dict(term) | {"synonyms": "\n".join(term.synonyms)}
        super().__init__(data, initial=initial)
        self.term = term
        self.fields["seen"].initial = self.stored = json.dumps(initial, sort_keys=True)
        if not isinstance(term, Diagnosis):
            del self.fields["parent"]

    def edited_term(self) -> AnyTerm:
        for field in self.cleaned_data.keys() - {"seen"}:
            setattr(self.term, field, self.cleaned_data[field])
        return self.term

    def clean(self) -> None:
        if self.cleaned_data.get("seen") != self.stored:
            self.add_error(None, "Someone else has changed this term. Open it again to see how.")

    def clean_name(self) -> str:
        return " ".join(self.cleaned_data["name"].split())

    def clean_synonyms(self) -> list[str]:
        return re.split(r"[\n;]", self.cleaned_data["synonyms"])

    def clean_radlex(self) -> str:
        code: str = self.cleaned_data["radlex"].upper().replace(" ", "")
        if code and not re.fullmatch("RID[0-9]+", code):
            raise forms.ValidationError("A RadLex code is RID followed by digits.")
        return code


class MergeForm(forms.Form):
    def __init__(self, data: QueryDict | None, *, term: AnyTerm) -> None:
        super().__init__(data)
        others = type(term).objects.exclude(pk=term.pk)
        self.fields["into"] = forms.ModelChoiceField(
            others, label="Merge into", empty_label="Choose a term"
        )
