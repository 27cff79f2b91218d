"""Labelled images, and the rules for which of them are searched and which count as relevant."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from retrieval.engine import straining
from retrieval.engine.label_table import TYPE, UNKNOWN, LabelTable, encoded
from retrieval.engine.learning import sampling
from retrieval.engine.types import Ints

LABELS = ("type", "tumour", "pathology", "diagnosis")

#: Which of the query's labels act as α strainers. A label that the query lacks strains nothing.
STAGES = {"alone": (), "combination-1": ("type",), "combination-2": ("type", "tumour")}

#: A result is relevant when it is of the query's type and has the same value of this label.
RELEVANCES = ("type", "diagnosis", "pathology")

_BLOCK_CELLS = 400_000  # queries × candidates ranked at once; about 150 bytes each


class Labelled(NamedTuple):
    """One image. A blank label is unknown."""

    case: object
    patient: object
    type: str
    tumour: str = ""
    pathology: str = ""
    diagnosis: str = ""
    #: Does its diagnosis say that it shows no disease?
    normal: bool = False


class Block(NamedTuple):
    """Queries that share their candidates."""

    queries: Ints
    candidates: Ints
    fold: int
    stage: str


@dataclass(frozen=True)
class Collection:
    """The images to score, which everything else refers to by position.

    With `held_out` = "patients" each of five folds of patients searches the other four. The
    papers hold out "nothing", or only the "query"; these need one image to a case.
    """

    images: list[Labelled]
    held_out: Literal["patients", "query", "nothing"] = "patients"

    @cached_property
    def cases(self) -> Ints:
        return _numbered(image.case for image in self.images)

    @cached_property
    def patients(self) -> Ints:
        return _numbered(image.patient for image in self.images)

    @cached_property
    def labels(self) -> LabelTable:
        return LabelTable({label: codes for label, (_, codes) in self._encoded.items()})

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """Each label's values, by code."""
        return {label: names for label, (names, _) in self._encoded.items()}

    @cached_property
    def folds(self) -> Ints:
        if self.held_out != "patients":
            return np.zeros(len(self.images), np.int64)
        return sampling.folds(self.patients, self.labels.kinds()[1])

    def classes(self, relevance: str) -> tuple[list[tuple[str, str]], Ints]:
        """Return each class as (type, label), and each image's class, or -1 if it has none."""
        pairs = [(image.type, getattr(image, relevance)) for image in self.images]
        known = sorted({pair for pair in pairs if pair[1]})
        numbers = {pair: number for number, pair in enumerate(known)}
        return known, np.array([numbers.get(pair, -1) for pair in pairs])

    def blocks(self, queries: Ints, stages: Sequence[str]) -> Iterator[Block]:
        """Yield each query once for each stage, fold by fold, if it has any candidates."""
        for fold in np.unique(self.folds[queries]).tolist():
            asking = queries[self.folds[queries] == fold]
            archive = np.flatnonzero((self.folds != fold) | (self.held_out != "patients"))
            for stage in stages:
                strainers = {label: self.labels[label] for label in STAGES[stage]}
                kind = LabelTable(strainers).of(asking).kinds()[1] if strainers else 0 * asking
                for alike in (asking[kind == each] for each in np.unique(kind)):
                    passed = self.strained(archive, alike[0], stage)
                    size = max(_BLOCK_CELLS // max(len(passed), 1), 8)
                    for start in range(0, len(alike) if len(passed) else 0, size):
                        yield Block(alike[start : start + size], passed, fold, stage)

    def strained(self, images: Ints, query: int, stage: str) -> Ints:
        """Return those of the images that pass a stage's strainers, set to the query's labels."""
        for codes in (self.labels[label] for label in STAGES[stage]):
            if codes[query] != UNKNOWN:
                images = images[straining.having(codes[images], [codes[query]]).holds]
        return images

    def sample(self, limit: int) -> Ints:
        """Return every image, or `limit` of them at random."""
        return np.sort(np.random.default_rng(0).permutation(len(self.images))[:limit])

    def balanced_sample(self, limit: int) -> Ints:
        """Return up to `limit` images, taking the types in turn, and within each its patients."""
        return sampling.balanced(self.patients, self.labels[TYPE], limit)

    @cached_property
    def _encoded(self) -> dict[str, tuple[list[str], Ints]]:
        return {name: encoded([getattr(each, name) for each in self.images]) for name in LABELS}


def _numbered(values: Iterable[object]) -> Ints:
    """Number the distinct values from 0, in order of first appearance."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)
