import json
from contextlib import suppress
from typing import Any

from django import forms

from retrieval.models import ImageType
from retrieval.models.vocabulary import MAX_NAME

CHECKED = "I have checked the images and text: nothing identifies the patient"
TUMOUR = {"True": True, "False": False, "": None}
TUMOUR_CHOICES = [("True", "Yes"), ("False", "No"), ("", "Unknown")]


class Prose(forms.CharField):
    def __init__(self, rows: int = 2, max_length: int = 20_000, **options: Any) -> None:
        options.setdefault("required", False)
        super().__init__(widget=forms.Textarea({"rows": rows}), max_length=max_length, **options)

    def to_python(self, value: Any) -> Any:
        # Browsers send CR LF, which would make an untouched text look edited.
        return super().to_python(value and value.replace("\r\n", "\n"))


class HiddenJSON(forms.Field):
    """A list or a mapping that the page's script keeps."""

    widget = forms.HiddenInput

    def __init__(self, container: type[list[Any] | dict[str, Any]]) -> None:
        super().__init__(required=False)
        self.container = container

    def prepare_value(self, value: Any) -> Any:
        return json.dumps(value) if isinstance(value, self.container) else value

    def to_python(self, value: Any) -> Any:
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value) if value else self.container()
            if isinstance(parsed, self.container):
                return parsed
        raise forms.ValidationError("The marks could not be read. Reload the page.")


def type_names() -> list[tuple[str, str]]:
    return [("", "Unknown"), *ImageType.objects.values_list("name", "name")]


def number_field() -> forms.IntegerField:
    return forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=2**31 - 1)


def diagnosis_field() -> forms.CharField:
    completing = forms.TextInput({"list": "diagnoses", "autocomplete": "off"})
    return forms.CharField(required=False, max_length=MAX_NAME, widget=completing)
