"""The β methods: from a name to distances between a query and the candidate images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbir_site.models import User
from retrieval.archive import features
from retrieval.archive.features import Feature
from retrieval.engine import descriptors, distances
from retrieval.engine.choices import Choice
from retrieval.engine.errors import Refusal
from retrieval.engine.learning.judging import NO_ROWS
from retrieval.engine.ranking import CONFIGURATIONS
from retrieval.engine.types import Floats, Ints
from retrieval.index.catalogue import Catalogue
from retrieval.index.probe import Probe
from retrieval.learning import ranking as learned
from retrieval.search.results import Ranking

LEARNED = ("best", "looks")
WITHOUT_MODEL = "C7"
NO_MODEL = (
    "The image model is not installed, so searches use C7. "
    "The operator can get it with the command “lookalike fetch_model”."
)
#: How hard "not like this" pushes, against a pull of 1 from the query and from each liked image.
_DISLIKE = 0.5


@dataclass(frozen=True)
class Method:
    name: str
    #: Descriptors, each with its distance. A learned method has none.
    measures: tuple[tuple[str, str], ...] = ()

    def features(self, *, regional: bool) -> list[Feature]:
        if not self.measures:
            return learned.features_for(self.name, regional=regional)
        return [features.of_descriptor(name, regional=regional) for name, _ in self.measures]

    def rank(
        self,
        probe: Probe,
        catalogue: Catalogue,
        rows: Ints,
        liked: Ints = NO_ROWS,
        disliked: Ints = NO_ROWS,
    ) -> Ranking:
        wanted = self.features(regional=bool(probe.region))
        present = catalogue.having(wanted)
        rows, liked, disliked = (some[present[some]] for some in (rows, liked, disliked))
        if not self.measures:
            return learned.rank(self.name, probe, catalogue, rows, liked, disliked)
        query, lists = probe.values(wanted, catalogue), []
        for feature, (_, distance) in zip(wanted, self.measures, strict=True):
            matrix = catalogue.vectors(feature).matrix
            pulling, pushing = [query[feature], *matrix[liked]], list(matrix[disliked])
            lists.append(_with_feedback(distance, pulling, pushing, matrix, rows))
        return Ranking(rows, lists)


def choose(name: str, distance: str | None = None, user: User | None = None) -> Method:
    """Return the method of that name, as far as the user may use it and this site can run it."""
    choice = Choice.parse(f"{name}:{distance}" if distance else name)
    name, _, distance = choice.name.partition(":")
    if name in LEARNED:
        if distance:
            raise Refusal(f"The method {name} has a distance of its own; leave yours out.")
        return Method(name) if learned.is_available() else choose(WITHOUT_MODEL)
    if name not in CONFIGURATIONS and user and not user.is_teacher:
        raise Refusal("The method must be best, looks or one of C1 to C7.")
    if not all(descriptors.get(each).available() for each in choice.descriptors):
        raise Refusal(NO_MODEL)
    return Method(name, choice.parts)


def by_look(catalogue: Catalogue, rows: Ints) -> Method:
    """Return `looks`, or C7 if there is no model or it has indexed under half of the images."""
    method = choose("looks")
    indexed = catalogue.having(method.features(regional=False))[rows]
    return method if 2 * np.count_nonzero(indexed) >= len(rows) else choose(WITHOUT_MODEL)


def _with_feedback(
    distance: str, wanted: Sequence[Floats], unwanted: Sequence[Floats], matrix: Floats, rows: Ints
) -> Floats:
    def mean_distance(examples: Sequence[Floats]) -> Floats:
        scans = [distances.scan(distance, example, matrix, rows) for example in examples]
        return scans[0] if len(scans) == 1 else np.mean(scans, axis=0, dtype=np.float32)

    if not len(rows):
        return np.empty(0, np.float32)
    near = mean_distance(wanted)
    return near - np.float32(_DISLIKE) * mean_distance(unwanted) if unwanted else near
