"""The form on which a question is answered."""

import json
from typing import Any
from uuid import UUID

from django import forms
from django.utils.text import capfirst

from retrieval.models import Image, Nature
from teaching.models.attempts import DONT_KNOW, Attempt, Confidence, Part, Question

_NATURES = {
    Part.TUMOUR: [Nature.TUMOUR, Nature.NO_TUMOUR],
    Part.PATHOLOGY: [Nature.BENIGN, Nature.MALIGNANT, Nature.NO_TUMOUR],
}
UNSURE = (DONT_KNOW, "Don’t know")


def one_of(label: str, choices: list[Any], style: str = "segmented") -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label,
        choices=choices,
        widget=forms.RadioSelect(attrs={"class": style}),
        error_messages={"required": "Choose one."},
    )


class PointField(forms.CharField):
    """The viewer's mark, cleaned to (x, y, image token) or None."""

    widget = forms.HiddenInput

    def clean(self, value: Any) -> tuple[float, float, UUID] | None:
        if not (text := super().clean(value)):
            return None
        try:
            point = json.loads(text)
            x, y, image = float(point["x"]), float(point["y"]), UUID(str(point["image"]))
            if 0 <= x <= 1 and 0 <= y <= 1:
                return x, y, image
        except (ValueError, TypeError, KeyError):
            pass
        raise forms.ValidationError("The mark is not on the image. Click the lesion again.")


class AnswerForm(forms.Form):
    """Holds only what a student may see before answering. Pass an attempt to show its answer."""

    def __init__(
        self, question: Question, data: Any = None, *, attempt: Attempt | None = None
    ) -> None:
        answered = attempt is not None and attempt.answered_at is not None
        super().__init__(data, initial=_answer_of(attempt) if attempt and answered else None)
        self.question = question
        if Part.LESION in question.parts:
            self.fields["click"] = PointField(required=False, max_length=200)
            places = [("marked", "Marked"), ("none", "No lesion"), UNSURE]
            self.fields["lesion"] = one_of("Where is the lesion?", places)
        for part, natures in _NATURES.items():
            if part in question.parts:
                label = (
                    "Is there a tumour or mass?" if part == Part.TUMOUR else "What is its nature?"
                )
                choices = [(nature.value, nature.label) for nature in natures]
                self.fields["nature"] = one_of(label, [*choices, UNSURE])
        if Part.DIAGNOSIS in question.parts:
            choices = [(name, capfirst(name)) for name in question.options]
            self.fields["diagnosis"] = one_of(
                "What is the diagnosis?", [*choices, UNSURE], "options"
            )
        self.fields["confidence"] = one_of("How sure are you?", Confidence.choices)

    @property
    def images(self) -> list[Image]:
        case = self.question.case
        return list(case.images.all()) if case else []

    def clean(self) -> None:
        data = self.cleaned_data
        if "click" in self.errors:
            self.add_error("lesion", self.errors.pop("click"))
        elif data.get("lesion") == "marked" and not data["click"]:
            self.add_error("lesion", "Click the lesion on the image.")

    def fill(self, attempt: Attempt) -> None:
        """Copy a valid answer to an attempt."""
        data = {name: value for name, value in self.cleaned_data.items() if value != DONT_KNOW}
        click = data["click"] if data.get("lesion") == "marked" else (None, None, None)
        attempt.click_x, attempt.click_y, attempt.click_image = click
        attempt.no_lesion = data.get("lesion") == "none"
        attempt.nature, attempt.diagnosis = data.get("nature", ""), data.get("diagnosis", "")
        attempt.confidence = int(data["confidence"])


def _answer_of(attempt: Attempt) -> dict[str, Any]:
    point = {"x": attempt.click_x, "y": attempt.click_y, "image": str(attempt.click_image)}
    unmarked = "none" if attempt.no_lesion else DONT_KNOW
    return {
        "click": json.dumps(point) if attempt.click_image else "",
        "lesion": "marked" if attempt.click_image else unmarked,
        "nature": attempt.nature or DONT_KNOW,
        "diagnosis": attempt.diagnosis or DONT_KNOW,
        "confidence": attempt.confidence,
    }
