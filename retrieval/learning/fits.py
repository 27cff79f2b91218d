"""The last good fit, which searches use while the next is made."""

from dataclasses import dataclass, field
from functools import lru_cache
from uuid import UUID

from retrieval.engine.learning import knowledge
from retrieval.engine.learning.knowledge import Knowledge
from retrieval.learning import finders
from retrieval.learning.finders import StoredFinder
from retrieval.models.fits import Fit


@dataclass(frozen=True)
class Fitted:
    """Before the first fit it knows nothing, and `best` ranks by look."""

    knowledge: Knowledge = field(default_factory=Knowledge)
    finder: StoredFinder | None = None


def newest(*fields: str) -> Fit | None:
    """Return the last good fit's row, with only the named fields read."""
    return Fit.objects.filter(version=finders.version()).order_by("pk").only(*fields).last()


def current() -> Fitted:
    row = newest("token")
    return _load(row.token) if row else Fitted()


def held_out() -> dict[int, dict[str, dict[int, float]]]:
    """Return, by case id and label, each code's probability when the patient was left out.

    Only labels that the archive can tell apart are there, for the cases that were learned from.
    """
    row = newest("held_out")
    arrays = knowledge.unpacked(bytes(row.held_out)) if row else {}
    cases: dict[int, dict[str, dict[int, float]]] = {}
    for topic in (key.removesuffix("/codes") for key in arrays if key.endswith("/codes")):
        codes, ids, table = (arrays[f"{topic}/{p}"].tolist() for p in ("codes", "ids", "table"))
        for case, probabilities in zip(ids, table, strict=True):
            by_code = dict(zip(codes, probabilities, strict=True))
            cases.setdefault(case, {})[topic.split()[0]] = by_code
    return cases


@lru_cache(maxsize=1)
def _load(token: UUID) -> Fitted:
    row = Fit.objects.filter(token=token).values_list("data", "finder__token").first()
    if row is None:  # replaced a moment ago
        return current()
    return Fitted(Knowledge.from_bytes(bytes(row[0])), finders.load(row[1]) if row[1] else None)
