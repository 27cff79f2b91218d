"""Everything that one fit learns from an archive's labels, and its stored form."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrieval.engine import ranking
from retrieval.engine.label_table import TYPE, UNKNOWN
from retrieval.engine.learning import heads, image_features, looks, sampling
from retrieval.engine.learning.examples import Examples
from retrieval.engine.learning.heads import Head
from retrieval.engine.types import Floats, Ints, Mask

#: Returns the named vector (see `image_features`) of each of some images.
VectorsOf: TypeAlias = Callable[[str, Ints], NDArray[Any]]

MOST_EXAMPLES = 12_000
_MOST_FOR_A_HEAD = 2_500
_MOST_QUERIES = 300
_LEAST_FOR_NOVELTY = 5  # patients
_NOVELTY_MARGIN, _NOVELTY_QUANTILE = 1.25, 0.95


class Topic(NamedTuple):
    """The label that a head predicts, and for which type of image."""

    type: int
    label: str
    #: What it sees besides the whole scene: "lesion" (as found), "region" (as drawn) or nothing.
    clue: str = ""

    def inputs(self, vector: Callable[[str], NDArray[Any]]) -> Floats:
        return np.hstack([vector(name) for name in self.vector_names], dtype=np.float32)

    @property
    def vector_names(self) -> list[str]:
        return ["scene", self.clue] if self.clue else ["scene"]


TYPE_TOPIC = Topic(UNKNOWN, TYPE)


@dataclass(frozen=True)
class Knowledge:
    heads: dict[Topic, Head] = field(default_factory=dict)
    #: For each type, the distance by look beyond which a query is unlike its images.
    novelty_thresholds: dict[int, float] = field(default_factory=dict)
    #: The fold of each patient who was learned from.
    folds: dict[int, int] = field(default_factory=dict)

    def fold_of(self, patient: int | None) -> int:
        """Return which of a head's models never saw the patient."""
        return heads.ALL_FOLDS if patient is None else self.folds.get(patient, heads.ALL_FOLDS)

    def topic(self, type: int, label: str, *, regional: bool = False) -> Topic | None:
        """Return the best informed head that there is for a label."""
        clues = ["region", "lesion", ""] if regional else ["lesion", ""]
        return next((t for clue in clues if (t := Topic(type, label, clue)) in self.heads), None)

    def to_bytes(self) -> bytes:
        arrays = {
            f"{' '.join(map(str, topic))}/{part}": np.asarray(value)
            for topic, head in self.heads.items()
            for part, value in vars(head).items()
        }
        tables: dict[str, Any] = {"thresholds": self.novelty_thresholds, "folds": self.folds}
        return packed(arrays | {name: list(table.items()) for name, table in tables.items()})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Knowledge":
        arrays, learned = unpacked(data), {}
        for name in {key.partition("/")[0] for key in arrays if "/" in key}:
            type, label, clue = name.split(" ")
            parts: list[Any] = [arrays[f"{name}/{part.name}"][()] for part in fields(Head)]
            learned[Topic(int(type), label, clue)] = Head(*parts)
        thresholds = {int(type): threshold for type, threshold in arrays["thresholds"].tolist()}
        return cls(learned, thresholds, dict(arrays["folds"].tolist()))


def packed(arrays: Mapping[str, Any]) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, allow_pickle=False, **arrays)
    return stream.getvalue()


def unpacked(data: bytes) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)


def sample(examples: Examples) -> Ints:
    """Return the rows to learn from."""
    return sampling.balanced(examples.patients, examples.labels.kinds()[1], MOST_EXAMPLES)


def learn(examples: Examples, found_types: Ints, vectors: VectorsOf) -> Knowledge:
    """Fit a head for the type, and within each type one for each label that varies.

    `found_types` are the types whose lesions the finder knows.
    """
    labels, patients, outlined = examples.labels, examples.patients, examples.outlined
    folds = sampling.folds(patients, labels.kinds()[1])
    knowledge = Knowledge(folds=dict(zip(patients.tolist(), folds.tolist(), strict=True)))

    def fit(topic: Topic, marked: Mask) -> None:
        rows, codes = np.flatnonzero(marked), labels[topic.label]
        if len(np.unique(codes[rows])) < 2:
            return
        rows = rows[sampling.balanced(patients[rows], codes[rows], _MOST_FOR_A_HEAD)]
        parts = {name: vectors(name, rows) for name in topic.vector_names}
        emphasis = np.hstack([image_features.emphasis(n, v.shape[1]) for n, v in parts.items()])
        inputs = topic.inputs(parts.__getitem__)
        if head := heads.fit(inputs, emphasis, codes[rows], patients[rows], folds[rows]):
            classes = head.classes(codes[rows])
            rival = _accuracy_of_looks(vectors("look", rows), classes, patients[rows], folds[rows])
            knowledge.heads[topic] = replace(head, accuracy_of_looks=rival)

    # Cases that have some label but no type form a type of their own.
    fit(TYPE_TOPIC, labels.any_known)
    for type in np.unique(examples.types).tolist():
        of_type = examples.types == type
        for label in labels.within_type:
            labelled = of_type & (labels[label] != UNKNOWN)
            fit(Topic(type, label, "lesion" if type in found_types else ""), labelled)
            if 2 * np.count_nonzero(labelled & outlined) > np.count_nonzero(labelled):
                fit(Topic(type, label, "region"), labelled & outlined)
        rows = np.flatnonzero(of_type)
        if len(np.unique(patients[rows])) >= _LEAST_FOR_NOVELTY:
            threshold = _novelty_threshold(vectors("look", rows), patients[rows])
            knowledge.novelty_thresholds[type] = threshold
    return knowledge


def held_out(
    knowledge: Knowledge, examples: Examples, cases: Ints, vectors: VectorsOf
) -> dict[str, NDArray[Any]]:
    """Return each sure head's codes, its cases' ids, and their out-of-fold probabilities."""
    arrays: dict[str, NDArray[Any]] = {}
    for topic, head in knowledge.heads.items():
        if topic.clue == "region" or not head.is_sure:
            continue
        of_type = (examples.types == topic.type) | (topic == TYPE_TOPIC)
        # A case with a rare value cannot be doubted by a head that has not learned it.
        codes = examples.labels[topic.label]
        rows = np.flatnonzero(of_type & (codes != UNKNOWN) & np.isin(codes, head.codes))
        inputs = topic.inputs(
            {name: vectors(name, rows) for name in topic.vector_names}.__getitem__
        )
        ids, case, counts = np.unique(cases[rows], return_inverse=True, return_counts=True)
        table = np.zeros((len(ids), len(head.codes)), np.float32)
        for vector, patient, row in zip(inputs, examples.patients[rows], case, strict=True):
            likelihoods = head.likelihoods(vector, knowledge.fold_of(int(patient)))
            table[row] += head.probabilities(likelihoods)[: len(head.codes)] / counts[row]
        name = f"{topic.label} {topic.type}"
        arrays |= {f"{name}/codes": head.codes, f"{name}/ids": ids, f"{name}/table": table}
    return arrays


def _accuracy_of_looks(matrix: looks.Looks, classes: Ints, patients: Ints, folds: Ints) -> float:
    """Return the balanced accuracy of nearest neighbours, which a head must match to be used."""

    def agreement(row: int) -> float:
        others = np.flatnonzero(folds != folds[row])
        found = looks.distances(matrix[row], matrix, others)
        nearest = ranking.top_cases([found], patients[others], heads.LEAST_PATIENTS).positions
        return float(np.mean(classes[others[nearest]] == classes[row]))

    queries = sampling.balanced(patients, classes, _MOST_QUERIES)
    weights = sampling.weights(patients[queries], classes[queries])
    return float(weights @ [agreement(row) for row in queries.tolist()])


def _novelty_threshold(matrix: looks.Looks, patients: Ints) -> float:
    """Unfamiliar images get no percentages.

    The threshold is a little above a high percentile of the distance from an archive image to its
    nearest other patient.
    """

    def to_another_patient(row: int) -> float:
        return float(looks.distances(matrix[row], matrix)[patients != patients[row]].min())

    queries = sampling.balanced(patients, np.zeros_like(patients), _MOST_QUERIES)
    distances = [to_another_patient(row) for row in queries]
    return _NOVELTY_MARGIN * float(np.quantile(distances, _NOVELTY_QUANTILE))
