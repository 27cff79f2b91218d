"""Answers keep a diagnosis by its name, which a curator may since have changed."""

from collections.abc import Iterable

from django.db.models import Q

from retrieval.engine.batching import batches
from retrieval.models import Diagnosis, Nature
from retrieval.models.names import fold
from teaching.models.attempts import DONT_KNOW, ERASED, OTHER_WORDS

_NO_DIAGNOSES = {"", DONT_KNOW, ERASED, OTHER_WORDS, *Nature.values}


def present_names(names: Iterable[str]) -> dict[str, str]:
    """Map each name to what its diagnosis is called now, after any renaming or merging."""
    keys = {name: fold(name) for name in set(names)}
    wanted = {key for name, key in keys.items() if name not in _NO_DIAGNOSES}
    present: dict[str, str] = {}
    for batch in batches(wanted):
        present.update(Diagnosis.objects.filter(key__in=batch).values_list("key", "name"))
    for batch in batches(wanted - present.keys(), 100):
        holding = Q(*(Q(wordings__contains=f"|{key}|") for key in batch), _connector=Q.OR)
        found = Diagnosis.objects.filter(holding).order_by().by_any_name()
        present |= {key: found[key].name for key in batch if key in found}
    return {name: present.get(key, name) for name, key in keys.items()}
