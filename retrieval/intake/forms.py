"""Keep the patient's name out of what people type, and let them say when a word is not the name."""

from collections.abc import Mapping

from django import forms

from retrieval.archive import identity
from retrieval.models import Case, Image

CONFIRMATION = "not_identity"


def confirmed_words(form: forms.Form) -> list[str]:
    boxes, name = forms.CheckboxSelectMultiple(), form.add_prefix(CONFIRMATION)
    return list(boxes.value_from_datadict(form.data, form.files, name) or ())


class IdentityCheckedForm(forms.Form):
    """Call `check_identity` from `clean`, and include intake/not_identity.html in the page."""

    def check_identity(self, subject: Case | Image, texts: Mapping[str, str | None]) -> None:
        """Put an error on each field whose text repeats the name or number of the patient.

        The form then gains a tick box for each such word. A ticked word is cleared at once, for
        this case or image, so that no later check asks about it again.
        """
        ticked = set(confirmed_words(self))
        found = {name: identity.repeated_words(subject, text or "") for name, text in texts.items()}
        identity.clear(subject, ticked.intersection(set().union(*found.values())))
        asked: dict[str, str] = {}
        for name in filter(found.get, found):
            if words := identity.repeated_words(subject, texts[name] or ""):
                remedy = "Remove it, or confirm that it means something else."
                field = name if name in self.fields else None
                self.add_error(field, f"{identity.describe(words)} {remedy}")
                asked |= {word: f"“{word}” is not the patient’s name or number" for word in words}
        if asked:
            self.fields[CONFIRMATION] = forms.MultipleChoiceField(
                label="Does it mean something else here, as in “Baker’s cyst”?",
                choices=asked,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
