"""A submission's page sends all its forms at once, so that no button loses what is in another."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.db import transaction

from cbir_site.models import User
from teaching.models.submissions import Submission
from teaching.submissions import services
from teaching.submissions.forms import (
    MessageForm,
    OpinionForm,
    ShareForm,
    SubmissionOverruleForm,
    TruthForm,
)


class PageForms:
    """Binds the form whose button was `pressed`, and any other that the user has changed."""

    def __init__(
        self, submission: Submission, user: User, data: Any = None, pressed: str = ""
    ) -> None:
        self.submission, self.user = submission, user
        self.forms: dict[str, Any] = {}
        for name, make in self._makers().items():
            form = _with_initial(make(data, use_required_attribute=False))
            is_sent = name == pressed or (name != "share" and form.has_changed())
            if form.is_bound and not is_sent:
                form = _with_initial(make(None, use_required_attribute=False))
            self.forms[name] = form
        if not submission.shared_at:
            self.forms["message"]["text"].label = "Your question"
        self._sent = {name: form for name, form in self.forms.items() if form.is_bound}

    def is_valid(self) -> bool:
        return all(form.is_valid() for form in self._sent.values())

    @transaction.atomic
    def save(self) -> list[str]:
        """Returns what to tell the user."""
        submission, sent, done = self.submission, self._sent, []
        if form := sent.get("opinion"):
            services.give_second_opinion(submission, form.values())
            done.append("Your second opinion is stored beside your first answer.")
        if form := sent.get("truth"):
            services.set_truth(submission, teacher=self.user, answer=form.values())
            done.append("The student now sees the diagnosis, and how their answer scored.")
        if form := sent.get("overrule"):
            services.overrule(submission, form.cleaned_data["marks"], form.cleaned_data["reason"])
            done.append("The student now sees the marks that you chose.")
        if form := sent.get("share"):
            services.share(submission, teacher=form.teacher)
            done.append(f"Shared with {form.teacher or 'the staff'}.")
        if (form := sent.get("message")) and form.cleaned_data["text"]:
            services.write(submission, author=self.user, text=form.cleaned_data["text"])
        return done

    def _makers(self) -> dict[str, Callable[..., forms.Form]]:
        submission, image = self.submission, self.submission.image
        makers: dict[str, Callable[..., forms.Form]] = {
            "message": partial(MessageForm, image=image)
        }
        if submission.student_id == self.user.pk:
            latest = submission.second_opinion or submission.commitment
            makers["opinion"] = partial(OpinionForm, image=image, like=latest, prefix="second")
            makers["share"] = partial(ShareForm, student=self.user)
        else:
            makers["truth"] = partial(TruthForm, image=image, like=submission.truth, prefix="truth")
            if submission.marks:
                makers["overrule"] = partial(SubmissionOverruleForm, image=image, answer=submission)
        return makers


def _with_initial(form: forms.Form) -> forms.Form:
    """A change is told from what the page held, since another teacher may have saved meanwhile."""
    for field in form.fields.values():
        field.show_hidden_initial = True
    return form
