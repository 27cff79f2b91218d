"""The cases' findings and tags, held in memory for typed queries."""

import threading
from array import array
from collections import defaultdict
from functools import reduce

import numpy as np

from retrieval.engine import prose
from retrieval.engine.types import Mask
from retrieval.models.names import fold


def searchable(folded: str) -> str:
    """Pad folded text, and join "non" to its word: non-Hodgkin lymphoma is not Hodgkin lymphoma."""
    return f" {folded}".replace(" non ", " non") + " "


class Texts:
    """Distinct groups of texts by number, with an index of their words. It only grows."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, ...], int] = {}
        self._waiting: list[tuple[str, ...]] = []
        self._folded: list[str] = []
        self._having: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._lock = threading.Lock()

    def number(self, *texts: str) -> int:
        with self._lock:
            if texts not in self._numbers:
                self._numbers[texts] = len(self._numbers)
                self._waiting.append(texts)
            return self._numbers[texts]

    def containing(self, phrase: str) -> Mask:
        """Mark, by number, the groups in which some one text holds a folded phrase."""
        wanted = searchable(phrase)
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
        for texts in self._waiting:
            folded = "\n".join(searchable(fold(_without_markup(text))) for text in texts)
            for word in set(folded.split()):
                self._having[word].append(len(self._folded))
            self._folded.append(folded)
        self._waiting.clear()


def _without_markup(text: str) -> str:
    """Parsing is slow, and folding drops all of Markdown but links' addresses and underscores."""
    return prose.to_plain(text) if "](" in text or "_" in text else text
