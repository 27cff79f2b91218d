"""The part of the vocabulary that the published cases use, held in memory for the α strainers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from retrieval.index.texts import searchable
from retrieval.models import Diagnosis, ImageType
from retrieval.models.names import fold, loosen
from retrieval.models.vocabulary import Source, Term

T = TypeVar("T", bound=Term)
K = TypeVar("K")


@dataclass(frozen=True)
class Terms:
    """Every type, and the diagnoses in use with those that they are a kind or a wording of."""

    types: dict[int, ImageType] = field(default_factory=dict)
    diagnoses: dict[int, Diagnosis] = field(default_factory=dict)
    used_types: frozenset[int] = frozenset()
    used_diagnoses: frozenset[int] = frozenset()

    @classmethod
    def load(
        cls, types: frozenset[int], diagnoses: frozenset[int], known: Mapping[int, Diagnosis]
    ) -> "Terms":
        """`known` are diagnoses that were read before and have not changed since."""
        loaded: dict[int, Diagnosis] = {}
        wanted = set(diagnoses)
        while wanted:
            found = {pk: known[pk] for pk in wanted & known.keys()}
            found |= Diagnosis.objects.in_bulk(wanted - found.keys())
            loaded |= found
            links = {
                pk for term in found.values() for pk in (term.parent_id, term.same_as_id) if pk
            }
            wanted = links - loaded.keys()
        return cls(ImageType.objects.in_bulk(), loaded, types, diagnoses)

    @cached_property
    def type_named(self) -> dict[str, int]:
        """The types that a typed query reads as terms, by folded name and synonym."""
        return _by_name(_own(self.types, self.used_types))

    @cached_property
    def diagnosis_named(self) -> dict[str, int]:
        """The same for diagnoses."""
        return _by_name(_own(self.diagnoses, self.used_diagnoses))

    def concept(self, pk: int) -> int:
        return self.diagnoses[pk].concept if pk in self.diagnoses else pk

    def types_meant_by(self, wording: str) -> list[int]:
        """Return the types with this name, or else with this synonym, alias or spelling."""
        named = self.type_named.get(fold(wording))
        return [named] if named else _answering(self._type_wordings, wording)

    def diagnoses_meant_by(self, wording: str) -> set[int]:
        """Return all that a name, abbreviation or other spelling can mean, and all kinds of it."""
        meant = {self.concept(pk) for pk in _answering(self._diagnosis_wordings, wording)}
        if not meant:
            return meant
        meant = _with_descendants(meant, self._children_by_concept)
        return {pk for pk, term in self.diagnoses.items() if term.concept in meant}

    def diagnoses_with(self, phrase: str) -> set[int]:
        """Return the diagnoses with a folded phrase in a name, and all their descendants."""
        wanted = searchable(phrase)
        found = {pk for name, pk in self._searchable_names if wanted in name}
        return _with_descendants(found, self._children)

    @cached_property
    def _searchable_names(self) -> list[tuple[str, int]]:
        return [(searchable(name), pk) for name, pk in self.diagnosis_named.items()]

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        return _grouped((t.parent_id, t.pk) for t in self.diagnoses.values() if t.parent_id)

    @cached_property
    def _children_by_concept(self) -> dict[int, list[int]]:
        terms = self.diagnoses.values()
        return _grouped((self.concept(t.parent_id), t.concept) for t in terms if t.parent_id)

    @cached_property
    def _type_wordings(self) -> dict[str, list[int]]:
        return _by_wording(self.types.values())

    @cached_property
    def _diagnosis_wordings(self) -> dict[str, list[int]]:
        return _by_wording(self.diagnoses.values())


def _with_descendants(found: set[int], children: Mapping[int, list[int]]) -> set[int]:
    newest = found
    while newest := {child for parent in newest for child in children.get(parent, ())} - found:
        found = found | newest
    return found


def _own(terms: Mapping[int, T], used: frozenset[int]) -> list[T]:
    """Leave out the built-in terms that the site has not taken up. They stay ordinary words."""
    return [t for t in terms.values() if t.pk in used or t.source != Source.BUILT_IN or t.synonyms]


def _by_name(terms: list[T]) -> dict[str, int]:
    synonyms = {fold(synonym): term.pk for term in terms for synonym in term.synonyms}
    return synonyms | {term.key: term.pk for term in terms}


def _by_wording(terms: Iterable[Term]) -> dict[str, list[int]]:
    return _grouped((each, term.pk) for term in terms for each in term.wordings.split("|") if each)


def _answering(wordings: Mapping[str, list[int]], wording: str) -> list[int]:
    return wordings.get(fold(wording)) or wordings.get(loosen(wording), [])


def _grouped(pairs: Iterable[tuple[K, int]]) -> dict[K, list[int]]:
    groups = defaultdict(list)
    for key, pk in pairs:
        groups[key].append(pk)
    return dict(groups)
