import uuid
from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.formats import date_format

from cbir_site.models import User
from teaching.models.assignments import Assignment
from teaching.models.classes import Classroom
from teaching.models.playlists import Playlist

_FURTHEST = timedelta(days=5 * 366)


class LocalTimeField(forms.DateTimeField):
    """A time to the minute, in the site's time zone, which the label names."""

    def __init__(self, label: str) -> None:
        super().__init__(
            label=f"{label} ({timezone.get_default_timezone_name()})",
            widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
        )

    def validate(self, value: datetime) -> None:
        super().validate(value)
        if abs(value - timezone.now()) > _FURTHEST:
            raise forms.ValidationError("Check the year: that is over five years away.")


class AssignmentForm(forms.ModelForm[Assignment]):
    opens_at = LocalTimeField("Opens")
    closes_at = LocalTimeField("Closes")

    class Meta:
        model = Assignment
        fields = ["title", "instructions", "opens_at", "closes_at"]
        widgets = {"instructions": forms.Textarea({"rows": 3})}
        labels = {"instructions": "Instructions (optional)"}
        help_texts = {"title": "Students see the title, so keep the answers out of it."}

    def clean(self) -> None:
        super().clean()
        opens_at, closes_at = map(self.cleaned_data.get, ["opens_at", "closes_at"])
        if opens_at and closes_at and closes_at <= opens_at:
            self.add_error("closes_at", "It must close after it opens.")
        elif closes_at and not self.instance.pk and closes_at <= timezone.now():
            self.add_error("closes_at", "That time has passed.")
        elif opens_at and opens_at > timezone.now() and self.instance.pk and self._has_begun():
            self.add_error(
                "opens_at", "Students have begun, and could look up its cases meanwhile."
            )

    def _has_begun(self) -> bool:
        return self.instance.sittings.filter(answered__gt=0).exists()


class ClassField(forms.ModelChoiceField[Classroom]):
    def label_from_instance(self, obj: Classroom) -> str:
        """This year's class may have last year's name."""
        return f"{obj} (made {date_format(timezone.localtime(obj.created_at), 'j M Y')})"


class NewAssignmentForm(AssignmentForm):
    classroom = ClassField(
        Classroom.objects.none(), label="Class", to_field_name="token", empty_label=None
    )
    playlist = forms.ModelChoiceField(
        Playlist.objects.none(), to_field_name="token", empty_label=None
    )
    token = forms.UUIDField(widget=forms.HiddenInput, initial=uuid.uuid4)
    field_order = ["classroom", "playlist"]

    def __init__(self, teacher: User, data: Any, chosen: dict[str, Any]) -> None:
        now = timezone.localtime()
        times = {"opens_at": now, "closes_at": now.replace(hour=23, minute=59) + timedelta(weeks=1)}
        super().__init__(data, initial=chosen | times)
        self.classes = Classroom.objects.taught_by(teacher).order_by("-created_at")
        self.playlists = Playlist.objects.visible_to(teacher)
        fields: dict[str, Any] = self.fields
        fields["classroom"].queryset, fields["playlist"].queryset = self.classes, self.playlists


class ExtensionForm(forms.Form):
    until = LocalTimeField("More time, until")
