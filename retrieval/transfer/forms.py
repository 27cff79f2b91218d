from django import forms

from cbir_site.models import User
from retrieval.intake.forms import confirmed_words
from retrieval.transfer.mappings import Mappings
from retrieval.transfer.reading.columns import COLUMNS
from retrieval.transfer.reading.survey import Reading
from retrieval.transfer.writing import Options


class ImportForm(forms.Form):
    bundle = forms.FileField(allow_empty_file=True)
    index = forms.FileField()
    confirmed = forms.BooleanField(required=False)
    publish = forms.BooleanField(required=False)
    apply_changes = forms.BooleanField(required=False)
    keep_text = forms.BooleanField(required=False)
    restore_erased = forms.BooleanField(required=False)
    folders = forms.ChoiceField(
        label="Folder names",
        required=False,
        choices=[
            ("auto", "Are diagnoses if Lookalike knows them all"),
            ("diagnoses", "Are diagnoses"),
            ("ignore", "Mean nothing"),
        ],
    )

    def reading(self, mappings: Mappings) -> Reading:
        """A mapping arrives as one field for each heading, named `column:HEADING`."""
        mapping = {
            name.removeprefix("column:"): column
            for name, column in self.data.items()
            if name.startswith("column:") and column in ("", *COLUMNS)
        }
        return Reading(mapping, self.cleaned_data["folders"] or "auto", mappings.recall)

    @property
    def not_identity(self) -> list[str]:
        return confirmed_words(self)

    def options(self, user: User) -> Options:
        chosen = self.cleaned_data
        return Options(
            by=user,
            publish=chosen["confirmed"] and chosen["publish"] and user.is_curator,
            apply_changes=chosen["confirmed"] and chosen["apply_changes"],
            dry_run=not chosen["confirmed"],
            keep_text=chosen["keep_text"],
            restore_erased=chosen["restore_erased"],
            not_identity=tuple(self.not_identity),
            quotes_identity=True,
        )
