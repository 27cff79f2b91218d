"""What a search gives back, to a page, the command or the API."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from retrieval.engine.types import Floats, Ints
from retrieval.learning.opinions import Opinion, Possibility
from retrieval.models import Case, Image
from retrieval.search.strainers import Funnel


@dataclass(frozen=True)
class Ranking:
    """Distances from a query to the candidate images that have the vectors needed."""

    rows: Ints
    #: One list, or several to intersect.
    distances: list[Floats]
    #: The distances by look alone, where they differ from the above.
    looks: Floats | None = None
    opinion: Opinion = field(default_factory=Opinion)


@dataclass(frozen=True)
class Hit:
    """A case, shown by its best image."""

    case: Case
    image: Image
    #: For an intersection, the worst rank. None when browsing.
    distance: float | None = None
    #: The image's rank among the candidates by T, C and F, if asked for.
    ranks: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Group:
    possibility: Possibility
    hits: list[Hit]


@dataclass(frozen=True)
class Results:
    method: str
    hits: list[Hit]
    funnel: Funnel
    opinion: Opinion = field(default_factory=Opinion)
    #: The differential's leading diagnoses, each with the cases that look most like the query.
    groups: list[Group] = field(default_factory=list)
    #: Candidate images left out because their vectors are still to be computed.
    pending: int = 0
    #: How many of the liked and disliked images the user may search, and so were counted.
    liked: int = 0
    disliked: int = 0

    @property
    def candidates(self) -> int:
        return self.funnel.left

    def by_title(self) -> "Results":
        """Group the hits by their cases' titles, for when the archive offers no differential."""
        titled = defaultdict(list)
        for hit in self.hits:
            titled[hit.case.title].append(hit)
        return replace(
            self, groups=[Group(Possibility(each), hits) for each, hits in titled.items()]
        )
