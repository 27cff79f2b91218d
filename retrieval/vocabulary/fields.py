"""Form fields in which a diagnosis is picked by typing ahead. Any other wording is let through."""

import re
from typing import Any

from django import forms
from django.urls import reverse_lazy

from retrieval.models.names import fold
from retrieval.models.vocabulary import MAX_NAME

MAX_DIAGNOSES = 30
#: The other names that a form or a sheet may give a term.
MAX_NAMES = 200
_TYPE_AHEAD = {"data-type-ahead": reverse_lazy("vocabulary:suggestions"), "autocomplete": "off"}


class DiagnosisField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        options.setdefault("required", False)
        super().__init__(max_length=MAX_NAME, widget=forms.TextInput(_TYPE_AHEAD), **options)


class NamesField(forms.CharField):
    """Names, one on each line. It cleans to a list without repeats."""

    def __init__(self, rows: int = 2, most: int = MAX_DIAGNOSES, **options: Any) -> None:
        options.setdefault("required", False)
        super().__init__(widget=forms.Textarea({"rows": rows}), **options)
        self.most = most

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = (" ".join(line.split()) for line in re.split("[\r\n]", super().clean(value)))
        names = list({fold(line): line for line in lines if fold(line)}.values())
        if len(names) > self.most or any(len(name) > MAX_NAME for name in names):
            raise forms.ValidationError(
                f"Give at most {self.most}, each on its own line of up to {MAX_NAME} characters."
            )
        return names


class DiagnosesField(NamesField):
    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return super().widget_attrs(widget) | _TYPE_AHEAD
