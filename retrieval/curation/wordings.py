"""Telling when a typed diagnosis would add a term to the vocabulary, and when it is really two."""

import re

from retrieval.archive import vocabulary
from retrieval.models import Diagnosis
from retrieval.models.names import fold

_SEPARATOR = re.compile(r"[;|]")
#: These also occur inside the name of one disease.
_CONJUNCTION = re.compile(r"[,/&]|\s(?:\+|and|with|plus|or|vs\.?|versus)\s", re.IGNORECASE)


def is_new(wording: str) -> bool:
    if not fold(wording):
        return False
    return not (Diagnosis.objects.named(wording) or vocabulary.recognise(wording))


def parts(wording: str) -> list[str]:
    """Return the diagnoses that a new wording seems to list, or nothing if it seems to be one."""
    separated = _split(_SEPARATOR, wording)
    if len(separated) > 1:
        return separated
    joined = _split(_CONJUNCTION, wording)
    return joined if len(joined) > 1 and not any(map(is_new, joined)) else []


def _split(separator: re.Pattern[str], wording: str) -> list[str]:
    return [part.strip() for part in separator.split(wording) if fold(part)]
