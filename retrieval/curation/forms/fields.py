import json
from contextlib import suppress
from typing import Any

from django import forms

from retrieval.models import ImageType
from retrieval.models.cases import MAX_TAGS

CHECKED = "I have checked the images and text: nothing identifies the patient"
TUMOUR = {"True": True, "False": False, "": None}
TUMOUR_CHOICES = [("True", "Yes"), ("False", "No"), ("", "Unknown")]
UNREADABLE = "The page sent something that could not be read. Copy your text, and reload it."
MAX_TAG = 100


class Prose(forms.CharField):
    def __init__(self, rows: int = 2, max_length: int = 20_000, **options: Any) -> None:
        options.setdefault("required", False)
        super().__init__(widget=forms.Textarea({"rows": rows}), max_length=max_length, **options)

    def to_python(self, value: Any) -> Any:
        # Browsers send CR LF, which would make an untouched text look edited.
        return super().to_python(value and value.replace("\r\n", "\n"))


class TagsField(forms.CharField):
    """Words between commas. It cleans to a list without repeats."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        tags: dict[str, str] = {}
        for typed in super().clean(value).split(","):
            if tag := " ".join(typed.split()):
                tags.setdefault(tag.casefold(), tag)
        if len(tags) > MAX_TAGS or any(len(tag) > MAX_TAG for tag in tags.values()):
            raise forms.ValidationError(
                f"Give at most {MAX_TAGS} tags, between commas, each of up to {MAX_TAG} characters."
            )
        return list(tags.values())


class HiddenJSON(forms.Field):
    """A list or a mapping that the page's script keeps."""

    widget = forms.HiddenInput

    def __init__(self, container: type[list[Any] | dict[str, Any]], **options: Any) -> None:
        super().__init__(required=False, **options)
        self.container = container

    def prepare_value(self, value: Any) -> Any:
        return json.dumps(value) if isinstance(value, self.container) else value

    def to_python(self, value: Any) -> Any:
        with suppress(ValueError, RecursionError):
            parsed = json.loads(value) if value else self.container()
            if isinstance(parsed, self.container):
                return parsed
        raise forms.ValidationError(UNREADABLE)


class Rows(HiddenJSON):
    """A list of rows, each with a key of its own. A form cleans each row."""

    def __init__(self, row: type[forms.Form], most: int, **options: Any) -> None:
        super().__init__(list, **options)
        self.row, self.most = row, most

    def clean(self, value: Any) -> list[dict[str, Any]]:
        given = super().clean(value)
        if len(given) > self.most:
            raise forms.ValidationError(f"A case may have at most {self.most}.")
        if not all(isinstance(each, dict) for each in given):
            raise forms.ValidationError(UNREADABLE)
        rows = [self.row(each) for each in given]
        for row in rows:
            for problems in row.errors.as_data().values():
                raise problems[0]
        return list({row.cleaned_data["key"]: row.cleaned_data for row in rows}.values())


def type_names() -> list[tuple[str, str]]:
    return [("", "Unknown"), *ImageType.objects.values_list("name", "name")]


def number_field() -> forms.IntegerField:
    return forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=2**31 - 1)
