"""The vocabularies and the cases' findings, held in memory for the α strainers."""

import threading
from array import array
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from retrieval.engine.types import Mask
from retrieval.models import Diagnosis, ImageType
from retrieval.models.names import fold


def _searchable(folded: str) -> str:
    """Pad folded text, and join "non" to its word: non-Hodgkin lymphoma is not Hodgkin lymphoma."""
    return f" {folded}".replace(" non ", " non") + " "


@dataclass(frozen=True)
class Vocabulary:
    types: dict[int, ImageType]
    diagnoses: dict[int, Diagnosis]
    type_named: dict[str, ImageType]
    diagnosis_named: dict[str, Diagnosis]

    @classmethod
    def load(cls) -> "Vocabulary":
        types, diagnoses = ImageType.objects.all(), Diagnosis.objects.all()
        return cls(
            {term.pk: term for term in types},
            {term.pk: term for term in diagnoses},
            types.by_any_name(),
            diagnoses.by_any_name(),
        )

    def diagnoses_with(self, phrase: str) -> list[int]:
        """Return the diagnoses with a folded phrase in a name, and all their descendants."""
        wanted = _searchable(phrase)
        found = {pk for name, pk in self._diagnosis_names if wanted in name}
        newest = found
        while newest := {child for parent in newest for child in self._children[parent]} - found:
            found = found | newest
        return sorted(found)

    @cached_property
    def _diagnosis_names(self) -> list[tuple[str, int]]:
        return [(_searchable(name), term.pk) for name, term in self.diagnosis_named.items()]

    @cached_property
    def _children(self) -> defaultdict[int | None, list[int]]:
        children = defaultdict(list)
        for term in self.diagnoses.values():
            children[term.parent_id].append(term.pk)
        return children


class Texts:
    """Distinct texts by number, with an index of their words. It only grows; number 0 is blank."""

    def __init__(self) -> None:
        self._numbers = {"": 0}
        self._waiting = [""]
        self._folded: list[str] = []
        self._having: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._lock = threading.Lock()

    def number(self, text: str) -> int:
        with self._lock:
            if text not in self._numbers:
                self._numbers[text] = len(self._numbers)
                self._waiting.append(text)
            return self._numbers[text]

    def containing(self, phrase: str) -> Mask:
        """Mark, by number, the texts that hold a folded phrase."""
        wanted = _searchable(phrase)
        with self._lock:
            self._index_waiting()
            lists = [np.array(self._having.get(word, ()), np.int32) for word in wanted.split()]
            found = np.zeros(len(self._folded), np.bool_)
        numbers = reduce(lambda a, b: np.intersect1d(a, b, assume_unique=True), lists)
        if len(lists) > 1:
            numbers = numbers[[wanted in self._folded[number] for number in numbers.tolist()]]
        found[numbers] = True
        return found

    def _index_waiting(self) -> None:
        for text in self._waiting:
            folded = _searchable(fold(text))
            for word in set(folded.split()):
                self._having[word].append(len(self._folded))
            self._folded.append(folded)
        self._waiting.clear()
