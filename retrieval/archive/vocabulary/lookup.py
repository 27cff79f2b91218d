"""The term that a case gets for a name. The built-in vocabulary never changes that name."""

from typing import TypeVar

from django.db import transaction

from retrieval.archive import changes
from retrieval.archive.vocabulary.meaning import inherit, recognise
from retrieval.engine.errors import Refusal
from retrieval.models.names import fold
from retrieval.models.vocabulary import MAX_NAME, Diagnosis, Source, Term

T = TypeVar("T", bound=Term)


def tidied(name: str) -> str:
    if not fold(name) or len(name) > MAX_NAME:
        raise Refusal(f"A term needs a letter or digit, and at most {MAX_NAME} characters.")
    return " ".join(name.split())


def find(vocabulary: type[T], name: str) -> T:
    """Return the term with this name or synonym, or else an unsaved one. Writes nothing."""
    found: T | None = vocabulary.objects.named(tidied(name))
    return found or vocabulary(name=tidied(name), key=fold(name))


def term(vocabulary: type[T], name: str) -> T:
    """Return the term with this name or synonym, adding it if there is none."""
    found = find(vocabulary, name)
    if found.pk and not _takes_spelling(found, name):
        return found
    with transaction.atomic():
        changes.bump("vocabulary")
        found = find(vocabulary, name)  # again, now that no other writer can add it
        if found.pk is None and isinstance(found, Diagnosis):
            inherit(found, recognise(name))
        if found.pk is None or _takes_spelling(found, name):
            found.name = tidied(name)
            found.save()
    return found


def _takes_spelling(found: Term, name: str) -> bool:
    """A built-in term is spelt as its first real case spells it. One with synonyms is settled."""
    return (
        found.source == Source.BUILT_IN
        and found.name != tidied(name)
        and not found.synonyms
        and not type(found).objects.filter(pk=found.pk).of_real_cases().exists()
    )
