"""What a student or a teacher says about a submitted image."""

import json
from typing import Any

from django import forms
from django.utils.text import capfirst

from cbir_site.models import User
from retrieval.curation.forms.fields import CHECKED
from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.intake.forms import IdentityCheckedForm
from retrieval.models import Case, Diagnosis, Image, ImageType, Pathology
from retrieval.vocabulary.fields import DiagnosesField, DiagnosisField
from teaching.models.attempts import DONT_KNOW, Confidence
from teaching.models.submissions import MAX_TEXT, Reading
from teaching.questions import own_words
from teaching.questions.forms import UNSURE, lesion_field, one_of
from teaching.questions.overruling import OverruleForm

ALL_STAFF = "staff"
_FREE_TEXT = ("diagnosis", "further_diagnoses", "reasoning", "text", "reason")
_NO_IDENTITY = "Leave out anything that identifies the patient."


def _text(label: str, placeholder: str = _NO_IDENTITY) -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 3, "placeholder": placeholder})
    return forms.CharField(label=label, required=False, max_length=MAX_TEXT, widget=widget)


class AboutImageForm(IdentityCheckedForm):
    """Queries free text that repeats what the image's header said of the patient."""

    def __init__(self, data: Any = None, *, image: Image, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.image = image

    def clean(self) -> None:
        super().clean()
        said = {name: self.cleaned_data.get(name) or "" for name in _FREE_TEXT}
        texts = {name: t if isinstance(t, str) else "\n".join(t) for name, t in said.items()}
        self.check_identity(self.image, texts)


class ReadingForm(AboutImageForm):
    """A diagnosis. The three strainers are optional, and the page folds them away."""

    OPEN: tuple[str, ...] = ("diagnosis", "further_diagnoses", "confidence")
    FOLDED = ("lesion", "type", "tumour", "pathology", "reasoning")

    def __init__(self, data: Any = None, *, like: Reading | None = None, **kwargs: Any) -> None:
        super().__init__(data, initial=_values_of(like) if like else None, **kwargs)
        types = ImageType.objects.standing_or_of(Case.objects.published())
        names = [term.name for term in types] + ([like.type] if like and like.type else [])
        choices: dict[str, tuple[str, list[Any]]] = {
            "type": ("Type of image", [(name, capfirst(name)) for name in dict.fromkeys(names)]),
            "tumour": ("Is there a tumour or mass?", [("yes", "Yes"), ("no", "No")]),
            "pathology": ("Benign or malignant?", Pathology.choices),
        }
        self.fields["diagnosis"] = DiagnosisField(label="Diagnosis")
        for name, (label, answers) in choices.items():
            style = "chips" if name == "type" else "segmented"
            self.fields[name] = one_of(label, [*answers, UNSURE], style, required=False)

    @property
    def open_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.OPEN if name in self.fields]

    @property
    def folded_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.FOLDED if name in self.fields]

    @property
    def is_unfolded(self) -> bool:
        return any(field.errors for field in self.folded_fields)

    def values(self) -> dict[str, Any]:
        """Return a valid form as the fields of a Reading."""
        data = {name: value for name, value in self.cleaned_data.items() if value != DONT_KNOW}
        tumour = {"yes": True, "no": False}.get(data.get("tumour", ""))
        # The page hides this question after any other answer to the last than yes.
        is_hidden = self.cleaned_data["tumour"] in ("no", DONT_KNOW)
        pathology = "" if is_hidden else data.get("pathology", "")
        return {
            "type": data.get("type", ""),
            "tumour": True if pathology else tumour,
            "pathology": pathology,
            "diagnosis": _named(data.get("diagnosis", "")),
            "further_diagnoses": list(filter(None, map(_named, data.get("further_diagnoses", ())))),
            "confidence": int(data["confidence"]) if "confidence" in data else None,
            "reasoning": data.get("reasoning", ""),
        }


class OpinionForm(ReadingForm):
    def __init__(self, data: Any = None, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.fields["diagnosis"].label = "What is the diagnosis?"
        self.fields["diagnosis"].widget.attrs["placeholder"] = "Leave it blank if you don’t know"
        self.fields["confidence"] = one_of("How sure are you?", Confidence.choices)
        self.fields["reasoning"] = _text("Your reasoning", f"Why do you think so? {_NO_IDENTITY}")


class CommitmentForm(OpinionForm, own_words.OwnWordsForm):
    mark = forms.CharField(required=False, widget=forms.HiddenInput)
    lesion = lesion_field(required=False)

    def __init__(self, data: Any = None, *, student: User, **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.query_wording("diagnosis", student)

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        data["diagnosis"] = self.settled_wording("diagnosis")
        try:
            drawn = data.get("mark") if data.get("lesion") in ("marked", "") else ""
            data["mark"] = regions.checked(json.loads(drawn or "[]"))
        except Refusal as refusal:
            self.add_error("lesion", str(refusal))
        except (ValueError, RecursionError):
            self.add_error("lesion", "The mark could not be read. Draw it again.")
        else:
            if data.get("lesion") == "marked" and not data["mark"]:
                self.add_error("lesion", "Mark the abnormality on the image.")


class TruthForm(ReadingForm):
    further_diagnoses = DiagnosesField(
        label="Further diagnoses (optional)", help_text="One on each line. Each earns half."
    )

    def clean(self) -> None:
        super().clean()
        if not self.errors and not (truth := self.values())["diagnosis"]:
            if truth["further_diagnoses"]:
                self.add_error("diagnosis", "Give the main diagnosis too.")
            elif truth["tumour"] is None:
                self.add_error("diagnosis", "Give a diagnosis, or say whether there is a tumour.")


class SubmissionOverruleForm(AboutImageForm, OverruleForm):
    pass


class MessageForm(AboutImageForm):
    text = _text("Reply")


class ShareForm(forms.Form):
    to = forms.ChoiceField()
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


def _named(typed: str) -> str:
    """Spell a term as the vocabulary does. Other words, abbreviations among them, stay as typed."""
    typed = own_words.tidied(typed)
    return str(Diagnosis.objects.named(typed) or typed) if typed else ""


def _values_of(reading: Reading) -> dict[str, Any]:
    return {
        "type": reading.type,
        "tumour": {True: "yes", False: "no", None: ""}[reading.tumour],
        "pathology": reading.pathology,
        "diagnosis": reading.diagnosis,
        "further_diagnoses": reading.further_diagnoses,
        "confidence": reading.confidence,
        "reasoning": reading.reasoning if reading.kind == Reading.Kind.SECOND_OPINION else "",
    }
