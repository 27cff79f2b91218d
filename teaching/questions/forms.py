"""The form on which a question is answered."""

import json
from typing import Any
from uuid import UUID

from django import forms
from django.utils.text import capfirst

from cbir_site.models import User
from retrieval.models import Image, Nature
from retrieval.vocabulary.fields import DiagnosisField
from teaching.models.attempts import DONT_KNOW, Attempt, Confidence, Part, Question
from teaching.questions import own_words

_NATURES = {
    Part.TUMOUR: ("Is there a tumour or mass?", [Nature.TUMOUR, Nature.NO_TUMOUR]),
    Part.PATHOLOGY: ("What is its nature?", [Nature.BENIGN, Nature.MALIGNANT, Nature.NO_TUMOUR]),
}
UNSURE = (DONT_KNOW, "Don’t know")


def one_of(
    label: str, choices: list[Any], style: str = "segmented", *, required: bool = True
) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label,
        choices=choices,
        required=required,
        widget=forms.RadioSelect(attrs={"class": style}),
        error_messages={"required": "Choose one."},
    )


def lesion_field(*, required: bool = True) -> forms.ChoiceField:
    places = [("marked", "Marked"), ("none", "None"), UNSURE]
    return one_of("Where is the abnormality?", places, required=required)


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
        raise forms.ValidationError("The mark is not on the image. Make it again.")


class AnswerForm(own_words.OwnWordsForm):
    """Holds only what a student may see before answering. Pass an attempt to show its answer.

    A `draft` may leave any part out, which then counts as "don't know".
    """

    def __init__(
        self,
        question: Question,
        data: Any = None,
        *,
        student: User,
        attempt: Attempt | None = None,
        draft: bool = False,
    ) -> None:
        initial = _answer_of(attempt, question) if attempt and attempt.answered_at else None
        super().__init__(data, initial=initial)
        self.question, self.is_draft = question, draft
        if Part.LESION in question.parts:
            self.fields["click"] = PointField(required=False, max_length=200)
            self.fields["lesion"] = lesion_field(required=not draft)
        for part, (label, natures) in _NATURES.items():
            if part in question.parts:
                choices = [(nature.value, nature.label) for nature in natures]
                self.fields["nature"] = one_of(label, [*choices, UNSURE], required=not draft)
        if Part.DIAGNOSIS in question.parts:
            choices = [(name, capfirst(name)) for name in question.options]
            self.fields["diagnosis"] = one_of(
                "What is the diagnosis?", [*choices, UNSURE], "options", required=False
            )
            self.fields["typed"] = DiagnosisField(label="Or give it in your own words")
            self.query_wording("typed", student)
        self.fields["confidence"] = one_of(
            "How sure are you?", Confidence.choices, required=not draft
        )

    @property
    def images(self) -> list[Image]:
        case = self.question.case
        return list(case.images.all()) if case else []

    @property
    def parts(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name != "meant"]

    def clean(self) -> None:
        data = self.cleaned_data
        if "click" in self.errors:
            self.add_error("lesion", self.errors.pop("click"))
        elif data.get("lesion") == "marked" and not data["click"] and not self.is_draft:
            self.add_error("lesion", "Click or tap the abnormality on the image.")
        if data.get("typed"):
            data["diagnosis"] = self.settled_wording("typed", insist=not self.is_draft)
        elif data.get("diagnosis") == data.get("typed") == "" and not self.is_draft:
            self.add_error("diagnosis", "Choose one, or give your own words.")

    def fill(self, attempt: Attempt) -> None:
        """Copy a valid answer to an attempt."""
        data = {name: value for name, value in self.cleaned_data.items() if value != DONT_KNOW}
        click = data["click"] if data.get("lesion") == "marked" else None
        attempt.click_x, attempt.click_y, attempt.click_image = click or (None, None, None)
        attempt.no_lesion = data.get("lesion") == "none"
        attempt.nature, attempt.diagnosis = data.get("nature", ""), data.get("diagnosis", "")
        attempt.confidence = int(data["confidence"]) if data["confidence"] else None


def _answer_of(attempt: Attempt, question: Question) -> dict[str, Any]:
    point = {"x": attempt.click_x, "y": attempt.click_y, "image": str(attempt.click_image)}
    blank = DONT_KNOW if attempt.confidence else ""  # a draft's blanks are still to be answered
    unmarked = "none" if attempt.no_lesion else blank
    is_typed = attempt.diagnosis and attempt.diagnosis not in question.options
    return {
        "click": json.dumps(point) if attempt.click_image else "",
        "lesion": "marked" if attempt.click_image else unmarked,
        "nature": attempt.nature or blank,
        "typed" if is_typed else "diagnosis": attempt.diagnosis or blank,
        "confidence": attempt.confidence,
    }
