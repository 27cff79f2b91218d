"""The vocabulary as an import uses it."""

from typing import Any

from retrieval.archive import vocabulary
from retrieval.engine.errors import Refusal
from retrieval.models import Diagnosis, ImageType
from retrieval.models.names import fold
from retrieval.models.vocabulary import MAX_NAME, Term


class Terms:
    def __init__(self, *, may_add_types: bool) -> None:
        self._may_add_types = may_add_types

    def find(self, column: str, name: str) -> Term:
        """Return the term with this name or synonym, unsaved if it is new."""
        if not fold(name) or len(name) > MAX_NAME:
            raise Refusal(f"“{column}” needs a letter or digit, and at most 200 characters.")
        kind: type[Term] = ImageType if column == "type" else Diagnosis
        term = vocabulary.find(kind, name)
        if column == "type" and term.pk is None and not self._may_add_types:
            types = ", ".join(ImageType.objects.values_list("name", flat=True))
            raise Refusal(f"“type” must be one of {types}. Only a curator can add a type.")
        if term.key == fold(name):
            term.name = name  # which a built-in term takes when it is saved
        return term


def saved(value: Any) -> Any:
    """Add the terms that `Terms.find` did not know. Other values pass through."""
    if isinstance(value, Term):
        return vocabulary.term(type(value), value.name)
    return list(map(saved, value)) if isinstance(value, list) else value
