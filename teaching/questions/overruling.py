"""The form on which a teacher gives an answer other marks than the rule does."""

from typing import Any

from django import forms

from teaching.models.marks import MAX_REASON
from teaching.questions import marking


class OverruleForm(forms.Form):
    prefix = "overrule"
    marks = forms.TypedChoiceField(coerce=float, empty_value=None, required=False)
    reason = forms.CharField(
        label="Why? The student sees this (optional)", required=False, max_length=MAX_REASON
    )

    def __init__(self, data: Any = None, *, answer: marking.Answer, **kwargs: Any) -> None:
        out_of = marking.out_of(answer)
        given = f"{round((answer.score or 0) * out_of, 1):g}" if answer.is_overruled else ""
        super().__init__(data, initial={"marks": given, "reason": answer.overrule_reason}, **kwargs)
        by_rule = marking.total(marking.lines(answer))[1] * out_of
        halves = [f"{half / 2:g}" for half in range(2 * out_of, -1, -1)]
        field: Any = self.fields["marks"]
        field.choices = [("", f"By the rule: {by_rule:g} of {out_of}")]
        field.choices += [(marks, f"{marks} of {out_of}") for marks in halves]

    def clean(self) -> None:
        super().clean()
        is_overruled = self.initial["marks"] or self.cleaned_data.get("marks") is not None
        if self.cleaned_data.get("reason") and not is_overruled:
            self.add_error("marks", "Choose the marks that go with your reason.")
