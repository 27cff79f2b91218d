from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.db.models.lookups import Exact

from cbir_site.caseless import Folded, fold
from retrieval.curation.forms.fields import MAX_TAG, number_field
from retrieval.curation.gaps import GAPS
from retrieval.curation.second_look import FIELDS
from retrieval.models import (
    Case,
    Diagnosis,
    Difficulty,
    Finding,
    ImageType,
    OtherDiagnosis,
    State,
)
from retrieval.models.cases import MAX_TAGS

_OTHER_DIAGNOSES = OtherDiagnosis.objects.filter(case=OuterRef("pk"))
_FINDINGS = Finding.objects.filter(case=OuterRef("pk"))
_MOST_WORDS = 10


def _tagged(tag: str) -> Q:
    # SQLite cannot ask whether a JSON list contains something.
    places = (Folded(Cast(KT(f"tags__{at}"), TextField())) for at in range(MAX_TAGS))
    return Q(*(Exact(place, fold(tag)) for place in places), _connector=Q.OR)


def with_words(cases: QuerySet[Case], words: str) -> QuerySet[Case]:
    texts = ["reference", "diagnosis__name", "history", "findings", "author__username"]
    for word in words.split()[:_MOST_WORDS]:
        anywhere = Q(
            *((f"{text}__icontains", word) for text in texts),
            Exists(_OTHER_DIAGNOSES.filter(term__name__icontains=word)),
            Exists(_FINDINGS.filter(text__icontains=word)),
            _connector=Q.OR,
        )
        cases = cases.filter(anywhere)
    return cases


class ListFilter(forms.Form):
    state = forms.ChoiceField(choices=State, required=False)
    q = forms.CharField(required=False, max_length=200)
    type = forms.ModelChoiceField(ImageType.objects, required=False, empty_label="Any type")
    diagnosis = forms.ModelChoiceField(Diagnosis.objects, required=False, widget=forms.HiddenInput)
    tag = forms.CharField(
        required=False,
        max_length=MAX_TAG,
        widget=forms.TextInput({"list": "tags", "placeholder": "Any tag", "size": 10}),
    )
    difficulty = forms.ChoiceField(
        choices=[("", "Any difficulty"), *Difficulty.choices], required=False
    )
    gap = forms.ChoiceField(
        choices=[("", "With or without gaps"), *((name, gap.label) for name, gap in GAPS.items())],
        required=False,
    )

    @property
    def is_narrowing(self) -> bool:
        return any(self[name].value() for name in self.fields if name != "state")

    def narrow(self, cases: QuerySet[Case]) -> QuerySet[Case]:
        """Apply all but the state, whose tabs count what the rest leaves."""
        if not self.is_valid():
            return cases.none()
        chosen = self.cleaned_data
        cases = with_words(cases, chosen["q"])
        cases = cases.filter(
            **{name: chosen[name] for name in ["type", "difficulty"] if chosen[name]}
        )
        if term := chosen["diagnosis"]:
            cases = cases.filter(Q(diagnosis=term) | Exists(_OTHER_DIAGNOSES.filter(term=term)))
        if chosen["tag"]:
            cases = cases.filter(_tagged(chosen["tag"]))
        return cases.filter(GAPS[chosen["gap"]].condition) if chosen["gap"] else cases


class ConfirmForm(forms.Form):
    field = forms.ChoiceField(choices=[(name, name) for name in FIELDS])
    label = number_field()
