import json
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import QueryDict

from retrieval.archive.vocabulary.entries import AnyTerm
from retrieval.engine.errors import Refusal
from retrieval.models import Diagnosis, ImageType, Nature
from retrieval.models.vocabulary import MAX_NAME, Source
from retrieval.vocabulary import spreadsheet
from retrieval.vocabulary.editing import radlex_code
from retrieval.vocabulary.fields import MAX_NAMES, DiagnosisField, NamesField


class KnownDiagnosisField(DiagnosisField):
    def clean(self, value: Any) -> Diagnosis | None:
        if not (name := super().clean(value)):
            return None
        term: Diagnosis | None = Diagnosis.objects.named(name)
        if term is None:
            raise forms.ValidationError("There is no such diagnosis. Pick one as you type.")
        return term


class TermForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput, required=False)
    name = forms.CharField(max_length=MAX_NAME)
    synonyms = NamesField(
        most=MAX_NAMES,
        help_text="One on each line. A case that is given one is filed under the name above.",
    )
    aliases = NamesField(
        3,
        most=MAX_NAMES,
        label="Also understood",
        help_text="Abbreviations and other wordings. They count in answers and searches, "
        "but a case that is given one keeps it.",
    )
    parent = KnownDiagnosisField(
        help_text="The broader diagnosis. Answering with the parent or a sibling is a near miss."
    )
    same_as = KnownDiagnosisField(
        label="Means the same as", help_text="Either term is then a right answer for the other."
    )
    nature = forms.ChoiceField(
        choices=[("", "Unknown, or it varies"), *Nature.choices],
        required=False,
        help_text="It guides marking and prefills the editor. What a case records always wins.",
    )
    is_normal = forms.BooleanField(label="It means that the study is normal", required=False)
    must_not_miss = forms.BooleanField(
        label="It must not be missed",
        required=False,
        help_text="Missing it costs a student as much as missing a cancer.",
    )
    radlex = forms.CharField(label="RadLex code", required=False, max_length=20)

    def __init__(self, data: QueryDict | None, *, term: AnyTerm) -> None:
        super().__init__(data)
        self.term = term
        held = [name for name in self.fields if hasattr(type(term), name)]
        self.fields = {name: self.fields[name] for name in ["seen", *held]}
        self.initial = {name: getattr(term, name) for name in held}
        self.fields["seen"].initial = self.stored = json.dumps(self.initial, default=str)

    def edited_term(self) -> AnyTerm:
        for field in self.cleaned_data.keys() - {"seen"}:
            setattr(self.term, field, self.cleaned_data[field])
        return self.term

    def clean(self) -> None:
        if self.cleaned_data.get("seen") != self.stored:
            self.add_error(None, "Someone else has changed this term. Open it again to see how.")

    def clean_radlex(self) -> str:
        try:
            return radlex_code(self.cleaned_data["radlex"])
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None


class MergeForm(forms.Form):
    def __init__(self, data: QueryDict | None, *, term: AnyTerm) -> None:
        super().__init__(data)
        types = ImageType.objects.exclude(pk=term.pk)
        self.fields["into"] = (
            KnownDiagnosisField(label="Merge into", required=True)
            if isinstance(term, Diagnosis)
            else forms.ModelChoiceField(types, label="Merge into", empty_label="Choose a type")
        )


class ListFilter(forms.Form):
    q = forms.CharField(required=False, max_length=MAX_NAME)
    show = forms.ChoiceField(
        choices=[("", "All terms"), ("used", "Used by cases"), *Source.choices], required=False
    )


class LoadForm(forms.Form):
    sheet = forms.FileField(
        label="Spreadsheet", widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"})
    )

    def clean_sheet(self) -> bytes:
        sheet: UploadedFile[bytes] = self.cleaned_data["sheet"]
        if (sheet.size or 0) > spreadsheet.MAX_BYTES:
            raise forms.ValidationError(f"It may have at most {spreadsheet.MAX_BYTES >> 20} MB.")
        return bytes(sheet.read())


class EraseForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, widget=forms.TextInput({"autocomplete": "off"}))
