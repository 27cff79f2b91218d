"""What a student or a teacher says about a submitted image."""

import json
from typing import Any

from django import forms
from django.utils.text import capfirst

from cbir_site.models import User
from retrieval import index
from retrieval.archive.identity import repeats_identity
from retrieval.curation.forms.fields import CHECKED
from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.models import Image, Pathology
from retrieval.models.names import fold
from teaching.models.attempts import DONT_KNOW, Confidence
from teaching.models.submissions import MAX_TEXT, Reading
from teaching.questions.forms import UNSURE, one_of

ALL_STAFF = "staff"
_NO_DIAGNOSIS = {fold(DONT_KNOW), "dont know", "do not know", "i don t know", "unknown", ""}


def _text(label: str, *, required: bool) -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 2, "placeholder": "Name no patient."})
    return forms.CharField(label=label, required=required, max_length=MAX_TEXT, widget=widget)


class AboutImageForm(forms.Form):
    """Refuses free text that repeats what the image's header said of the patient."""

    def __init__(self, data: Any = None, *, image: Image, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.image = image

    def clean(self) -> None:
        for name in ("diagnosis", "reasoning", "text"):
            if (text := self.cleaned_data.get(name)) and repeats_identity(self.image, text):
                self.add_error(name, "This repeats the patient’s name or number. Leave it out.")


class ReadingForm(AboutImageForm):
    """The three strainers and a diagnosis. The page supplies the list `diagnoses`."""

    def __init__(self, data: Any = None, *, like: Reading | None = None, **kwargs: Any) -> None:
        super().__init__(data, initial=_values_of(like) if like else None, **kwargs)
        self.vocabulary = index.current().vocabulary
        types = [(term.name, capfirst(term.name)) for term in self.vocabulary.types.values()]
        self.fields["type"] = one_of("Type of image", [*types, UNSURE], "chips")
        self.fields["tumour"] = one_of("A tumour or mass?", [("yes", "Yes"), ("no", "No"), UNSURE])
        self.fields["pathology"] = one_of("Benign or malignant?", [*Pathology.choices, UNSURE])
        self.fields["pathology"].required = False
        self.fields["diagnosis"] = forms.CharField(
            required=False,
            max_length=200,
            widget=forms.TextInput(
                attrs={"list": "diagnoses", "autocomplete": "off", "placeholder": "Don’t know"}
            ),
        )

    def clean_diagnosis(self) -> str:
        typed = " ".join(self.cleaned_data["diagnosis"].split())
        if term := self.vocabulary.diagnosis_named.get(fold(typed)):
            return term.name
        return "" if fold(typed) in _NO_DIAGNOSIS else typed

    def values(self) -> dict[str, Any]:
        """Return a valid form as the fields of a Reading."""
        data = {name: value for name, value in self.cleaned_data.items() if value != DONT_KNOW}
        tumour = {"yes": True, "no": False}.get(data.get("tumour", ""))
        # The page hides this question once the answer to the last is no.
        pathology = "" if tumour is False else data.get("pathology", "")
        return {
            "type": data.get("type", ""),
            "tumour": True if pathology else tumour,
            "pathology": pathology,
            "diagnosis": data.get("diagnosis", ""),
            "confidence": int(data["confidence"]) if "confidence" in data else None,
            "reasoning": data.get("reasoning", ""),
        }


class OpinionForm(ReadingForm):
    def __init__(self, data: Any = None, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.fields["confidence"] = one_of("How sure are you?", [*Confidence.choices, UNSURE])
        self.fields["reasoning"] = _text("Your reasoning", required=False)


class CommitmentForm(OpinionForm):
    mark = forms.CharField(required=False, widget=forms.HiddenInput)
    lesion = one_of("Where is the lesion?", [("marked", "Marked"), ("none", "No lesion"), UNSURE])

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        try:
            marked = data.get("lesion") == "marked"
            data["mark"] = regions.checked(json.loads(data.get("mark") or "[]")) if marked else []
        except Refusal as refusal:
            self.add_error("lesion", str(refusal))
        except (ValueError, RecursionError):
            self.add_error("lesion", "The mark could not be read. Draw it again.")
        else:
            if marked and not data["mark"]:
                self.add_error("lesion", "Draw round the lesion on the image.")


class TruthForm(ReadingForm):
    def clean(self) -> None:
        super().clean()
        if not self.errors and self.values()["tumour"] is None and not self.values()["diagnosis"]:
            raise forms.ValidationError("Give a diagnosis, or say whether there is a tumour.")


class MessageForm(AboutImageForm):
    text = _text("Reply", required=True)


class ShareForm(AboutImageForm):
    to = forms.ChoiceField()
    text = _text("Your question", required=False)
    checked = forms.BooleanField(label=CHECKED)

    def __init__(self, data: Any = None, *, student: User, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        teachers = User.objects.filter(classes_taught__students=student, is_active=True).distinct()
        self.teachers = {teacher.username: teacher for teacher in teachers}
        choices = [(f"to-{name}", str(teacher)) for name, teacher in self.teachers.items()]
        self.fields["to"] = forms.ChoiceField(
            label="Who", choices=[*choices, (ALL_STAFF, "Any member of staff")]
        )

    @property
    def teacher(self) -> User | None:
        to = self.cleaned_data["to"]
        return None if to == ALL_STAFF else self.teachers[to.removeprefix("to-")]


def _values_of(reading: Reading) -> dict[str, Any]:
    return {
        "type": reading.type or DONT_KNOW,
        "tumour": {True: "yes", False: "no", None: DONT_KNOW}[reading.tumour],
        "pathology": reading.pathology or DONT_KNOW,
        "diagnosis": reading.diagnosis,
        "confidence": reading.confidence or DONT_KNOW,
        "reasoning": reading.reasoning if reading.kind == Reading.Kind.SECOND_OPINION else "",
    }
