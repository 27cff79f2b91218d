"""The β methods: from a name to distances between a query and the candidate images."""

from dataclasses import dataclass

import numpy as np

from cbir_site.models import User
from retrieval.archive import features
from retrieval.archive.features import Feature
from retrieval.engine import descriptors, distances, embedding
from retrieval.engine.choices import Choice
from retrieval.engine.errors import Refusal
from retrieval.engine.learning import looks
from retrieval.engine.ranking import CONFIGURATIONS, DISLIKE_WEIGHT, NO_FEEDBACK, Feedback
from retrieval.engine.types import Floats, Ints
from retrieval.index.catalogue import Catalogue
from retrieval.index.probe import Probe
from retrieval.learning import inference, vectors
from retrieval.search.results import Ranking

LEARNED = ("best", "looks")
_WITHOUT_MODEL = "C7"
NO_MODEL = (
    "The image model is not installed, so searches use C7. "
    "The operator can get it with the command “lookalike fetch_model”."
)


@dataclass(frozen=True)
class Method:
    name: str
    #: Descriptors, each with its distance. A learned method has none.
    measures: tuple[tuple[str, str], ...] = ()

    def features(self, *, regional: bool) -> list[Feature]:
        """Return what an image must have to be ranked."""
        if self.measures:
            return [features.of_descriptor(name, regional=regional) for name, _ in self.measures]
        kinds = {regional, False} if self.name == "best" else {regional}
        return [vectors.look(regional=each) for each in kinds]

    def rank(
        self, probe: Probe, catalogue: Catalogue, rows: Ints, feedback: Feedback = NO_FEEDBACK
    ) -> Ranking:
        wanted = self.features(regional=bool(probe.region))
        present = catalogue.having(wanted)
        rows, feedback = rows[present[rows]], feedback.among(present)
        if not len(rows):
            return Ranking(rows, [np.empty(0, np.float32) for _ in wanted])
        if self.name == "best":
            found, by_look, opinion = inference.judge(probe, catalogue, rows, feedback)
            return Ranking(rows, [found], by_look, opinion)
        queries = probe.values(wanted, catalogue)
        scans = [(queries[each], catalogue.vectors(each).matrix) for each in wanted]
        if self.name == "looks":
            ((query, matrix),) = scans
            return Ranking(
                rows, [looks.distances(looks.moved(query, matrix, feedback), matrix, rows)]
            )
        lists = [
            _with_feedback(distance, query, matrix, rows, feedback)
            for (_, distance), (query, matrix) in zip(self.measures, scans, strict=True)
        ]
        return Ranking(rows, lists)


def choose(name: str, distance: str | None = None, user: User | None = None) -> Method:
    """Return the method of that name, as far as the user may use it and this site can run it."""
    choice = Choice.parse(f"{name}:{distance}" if distance else name)
    name, _, distance = choice.name.partition(":")
    if name in LEARNED:
        if distance:
            raise Refusal(f"The method {name} has a distance of its own; leave yours out.")
        return Method(name) if embedding.is_at_hand() else choose(_WITHOUT_MODEL)
    if name not in CONFIGURATIONS and user and not user.is_teacher:
        raise Refusal("The method must be best, looks or one of C1 to C7.")
    if not all(descriptors.get(each).available() for each in choice.descriptors):
        raise Refusal(NO_MODEL)
    return Method(name, choice.parts)


def by_look(catalogue: Catalogue, rows: Ints) -> Method:
    """Return `looks`, or C7 if there is no model or it has indexed under half of the images."""
    method = choose("looks")
    indexed = catalogue.having(method.features(regional=False))[rows]
    return method if 2 * np.count_nonzero(indexed) >= len(rows) else choose(_WITHOUT_MODEL)


def _with_feedback(
    distance: str, query: Floats, matrix: Floats, rows: Ints, feedback: Feedback
) -> Floats:
    def mean_distance(examples: Floats) -> Floats:
        scans = distances.pairwise(distance, examples, matrix, rows)
        return np.asarray(scans[0] if len(scans) == 1 else scans.mean(axis=0))

    near = mean_distance(np.vstack([query, matrix[feedback.liked]]))
    if len(feedback.disliked):
        return near - np.float32(DISLIKE_WEIGHT) * mean_distance(matrix[feedback.disliked])
    return near
