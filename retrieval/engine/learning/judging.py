"""Applying what was learned to one query: what it shows, and how far each candidate is from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.engine.label_table import TYPE, UNKNOWN, LabelTable
from retrieval.engine.learning import looks
from retrieval.engine.learning.heads import ALL_FOLDS, Head
from retrieval.engine.learning.knowledge import TYPE_TOPIC, Knowledge, Topic
from retrieval.engine.ranking import NO_FEEDBACK, Feedback
from retrieval.engine.types import Floats, Ints, Mask

#: What a distance by look counts for, where 1 is being sure that a label differs.
_LOOK_WEIGHT = 0.5
#: The lesion's share of the look, where it was found and where it was marked.
_FOUND_SHARE, _MARKED_SHARE = 0.3, 0.7
#: A head's weight falls from 1 at the novelty threshold to 0 at this many times it.
_MOST_NOVELTY = 1.5
#: Feedback: what a liked case adds to its class's score, and what a disliked one leaves of it.
_LIKED, _DISLIKED, _LEAST_SCORE = 2.0, 0.4, 0.01
#: Keeps promoted cases in their order by look, without letting any other case between them.
_TIE_BREAK = 1e-3
_ANY_DISTANCE = 2.0  # no cosine distance is greater


@dataclass(frozen=True)
class Gallery:
    """The archive, by image row."""

    #: Returns a look (see `image_features`) of every image, and which images have it.
    looks: Callable[[str], tuple[looks.Looks, Mask]]
    #: The images that the archive holds now, whether candidates or not.
    rows: Ints
    cases: Ints
    #: The distinct combinations of labels, and which of them each image has.
    kinds: LabelTable
    kind: Ints

    def least(self, distances: Floats, rows: Ints) -> Floats:
        """Return each kind's least distance among the rows; infinity if it has none."""
        from retrieval.engine.learning._scan import least_of_each

        return np.asarray(least_of_each(distances, rows, self.kind, len(self.kinds[TYPE])))


class Prediction(NamedTuple):
    head: Head
    likelihoods: Floats
    #: How far to trust it: 1 for a query like the head's examples, down to 0.
    weight: float

    @property
    def probabilities(self) -> Floats:
        return self.head.probabilities(self.likelihoods)


@dataclass
class Judgement:
    knowledge: Knowledge
    gallery: Gallery
    #: Returns one of the query's vectors, by name.
    vector: Callable[[str], NDArray[Any]]
    regional: bool = False
    #: Which of the heads' models to use; see `Knowledge.fold_of`.
    fold: int = ALL_FOLDS

    @cached_property
    def by_look(self) -> Floats:
        """The distance to every image, whole against whole."""
        return looks.distances(self.vector("look"), self.gallery.looks("look")[0])

    @cached_property
    def original(self) -> int | None:
        """The archive's image that the query seems to be a copy or a neighbouring slice of."""
        rows = self.gallery.rows
        copies = looks.standing_out(self.by_look[rows], self.gallery.cases[rows], looks.COPY)
        return int(rows[copies[0]]) if len(copies) else None

    @cached_property
    def nearest(self) -> Floats:
        """The distance to the nearest image of each kind."""
        return self.gallery.least(self.by_look[self.gallery.rows], self.gallery.rows)

    @cached_property
    def novelty(self) -> Floats:
        """`nearest`, in units of the novelty threshold of each kind's type."""
        thresholds = self.knowledge.novelty_thresholds
        widest = max(thresholds.values(), default=_ANY_DISTANCE)
        limits = [thresholds.get(type, widest) for type in self.gallery.kinds[TYPE].tolist()]
        return np.asarray(self.nearest / (np.array(limits) + 1e-6), np.float32)

    @property
    def is_unfamiliar(self) -> bool:
        return bool((self.novelty > 1).all())

    def type_among(self, kinds: Mask) -> int:
        """Return the query's likeliest type, of those that the marked kinds have."""
        labelled = kinds & self.gallery.kinds.any_known
        if (self.novelty[labelled] <= 1).any():
            kinds = labelled
        types, penalties = self.gallery.kinds[TYPE][kinds], np.zeros(1, np.float32)
        if prediction := self._type_prediction:
            penalties = _shortfall(prediction.head.classes(types), prediction.likelihoods)
        return int(types[np.argmin(penalties + _LOOK_WEIGHT * self.nearest[kinds])])

    def prediction(self, type: int, label: str) -> Prediction | None:
        topic = self.knowledge.topic(type, label, regional=self.regional)
        return self._predicted(topic, self.weight(type, label)) if topic else None

    def weight(self, type: int, label: str) -> float:
        """Return 1 if the query is like the images that have a label, falling to 0 if not."""
        kinds = self.gallery.kinds
        labelled = (kinds[TYPE] == type) & (kinds[label] != UNKNOWN)
        least = self.novelty[labelled].min(initial=_MOST_NOVELTY)
        return float(np.interp(least, [1, _MOST_NOVELTY], [1, 0]))

    def distances(self, rows: Ints, feedback: Feedback = NO_FEEDBACK) -> tuple[Floats, Floats]:
        """Return the distance to each of some images, in all and by look alone."""
        kind = self.gallery.kind[rows]
        present = np.bincount(kind, minlength=len(self.nearest)) > 0
        type = self.type_among(present)
        as_given = self.with_marked_region(self.looks_like("look", rows, feedback), rows, feedback)
        look = self.with_found_lesion(as_given, type, rows, feedback)
        total = _LOOK_WEIGHT * look + self.label_penalties(type, present, feedback)[kind]
        return self.with_lookalikes_promoted(total, as_given, look, rows), look

    def looks_like(self, name: str, rows: Ints, feedback: Feedback = NO_FEEDBACK) -> Floats:
        """Return distances by one look, or NaN for the images that lack it."""
        matrix, present = self.gallery.looks(name)
        if not present.any():
            return np.full(len(rows), np.nan, np.float32)
        feedback = feedback.among(present)
        if name == "look" and not feedback:
            return self.by_look[rows]
        found = looks.distances(looks.moved(self.vector(name), matrix, feedback), matrix, rows)
        return np.where(present[rows], found, np.float32(np.nan))

    def with_marked_region(self, look: Floats, rows: Ints, feedback: Feedback) -> Floats:
        """Blend in the look of the lesion that the user drew round."""
        if not self.regional:
            return look
        return look + _MARKED_SHARE * (self.looks_like("region_look", rows, feedback) - look)

    def with_found_lesion(self, look: Floats, type: int, rows: Ints, feedback: Feedback) -> Floats:
        """Where nothing was drawn, blend in the look of the lesion that the finder sees."""
        topics = self.knowledge.heads
        if self.regional or not any(t.clue == "lesion" and t.type == type for t in topics):
            return look
        close = self.looks_like("lesion_look", rows, feedback)
        # While the archive is being pooled again, some images have no lesion's look.
        return np.where(np.isnan(close), look, look + _FOUND_SHARE * (close - look))

    def label_penalties(self, type: int, present: Mask, feedback: Feedback) -> Floats:
        """Return, for each kind, how much less likely its labels are than the likeliest."""
        kinds = self.gallery.kinds
        of_type = kinds[TYPE] == type
        penalties = np.zeros(len(of_type), np.float32)
        for label in kinds.within_type:
            if (prediction := self.prediction(type, label)) and prediction.head.helps_ranking:
                head, labelled = prediction.head, of_type & (kinds[label] != UNKNOWN)
                classes = np.where(labelled, head.classes(kinds[label]), head.no_class)
                penalties += self._penalties(prediction, classes, present, feedback)
        # Another type must not come out ahead for having no labels to be judged by.
        penalties[~of_type] = penalties[of_type & present].max()
        if prediction := self._type_prediction:
            classes = prediction.head.classes(kinds[TYPE])
            penalties += self._penalties(prediction, classes, present, feedback)
        return penalties

    def with_lookalikes_promoted(
        self, total: Floats, as_given: Floats, look: Floats, rows: Ints
    ) -> Floats:
        """Keep a case of a rare disease from being buried by heads that never learned it.

        One that looks just like the query comes straight after the heads' first choice, and a
        copy of the query before it.
        """
        cases = self.gallery.cases[rows]
        if len(alike := looks.standing_out(as_given, cases, looks.JUST_LIKE)):
            second = total.min() + _TIE_BREAK * _LOOK_WEIGHT * as_given[alike]
            total[alike] = np.minimum(total[alike], second)
            copies = looks.standing_out(as_given, cases, looks.COPY)
            total[copies] = _LOOK_WEIGHT * np.minimum(as_given[copies], look[copies])
        return total

    def _penalties(
        self, prediction: Prediction, classes: Ints, present: Mask, feedback: Feedback
    ) -> Floats:
        """Return one head's penalty for each kind, given the kinds' classes."""

        def count(kinds: Ints | Mask) -> Ints:
            return np.bincount(classes[kinds], minlength=prediction.head.no_class + 1)[:-1]

        likes, dislikes = (count(self.gallery.kind[rows]) for rows in feedback)
        scores = (prediction.likelihoods + _LEAST_SCORE) * _DISLIKED**dislikes + _LIKED * likes
        scores *= count(present) > 0
        return _shortfall(classes, scores / (scores.sum() + 1e-12)) * np.float32(prediction.weight)

    @cached_property
    def _type_prediction(self) -> Prediction | None:
        """None for a query that looks like no type that the head has learned."""
        head, kinds = self.knowledge.heads.get(TYPE_TOPIC), self.gallery.kinds
        if head is None or not head.helps_ranking:
            return None
        kind = np.argmin(np.where(kinds.any_known, self.nearest, np.inf))
        is_known = kinds[TYPE][kind] in head.codes and self.novelty[kind] <= _MOST_NOVELTY
        return self._predicted(TYPE_TOPIC, 1) if is_known else None

    def _predicted(self, topic: Topic, weight: float) -> Prediction:
        head = self.knowledge.heads[topic]
        return Prediction(head, head.likelihoods(topic.inputs(self.vector), self.fold), weight)


def _shortfall(classes: Ints, likelihoods: Floats) -> Floats:
    """Return how far each class falls short of the likeliest. `no_class` counts as average."""
    possible = likelihoods[likelihoods > 0]
    with_no_class = np.r_[likelihoods, possible.mean() if len(possible) else 0]
    return np.asarray(likelihoods.max() - with_no_class[classes], np.float32)
