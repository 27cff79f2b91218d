"""A student's answer set against the closest cases. Nobody knows the truth, so nothing is right."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from retrieval.engine import regions
from retrieval.index.catalogue import Catalogue
from retrieval.models import Case
from retrieval.models.names import fold
from teaching.models.submissions import Reading, Submission
from teaching.questions import options

_TUMOUR = {True: "tumour", False: "no tumour", None: ""}


@dataclass(frozen=True)
class Agreement:
    """One strainer. A blank is "don't know" from the student, and "not recorded" from a case."""

    title: str
    answer: str
    #: For each case, closest first: "agrees", "differs", "unrecorded", or "" with no answer.
    votes: list[str]
    commonest: str
    commonest_count: int

    @property
    def agreeing(self) -> int:
        return self.votes.count("agrees")

    @property
    def unrecorded(self) -> int:
        return self.votes.count("unrecorded")


def by_strainer(reading: Reading, closest: Sequence[Case], catalogue: Catalogue) -> list[Agreement]:
    terms = catalogue.vocabulary

    def same_type(label: str) -> bool:
        return terms.type_named.get(fold(reading.type)) == terms.type_named.get(fold(label))

    def same_diagnosis(label: str) -> bool:
        family = [term.name for term in options.ancestors(catalogue, label)]
        return any(options.is_same(catalogue, reading.diagnosis, name) for name in [label, *family])

    tumour = _TUMOUR[reading.tumour]
    rows = [
        _tally("Type", reading.type, [str(case.type or "") for case in closest], same_type),
        _tally("Tumour", tumour, [_TUMOUR[case.tumour] for case in closest], tumour.__eq__),
        _tally(
            "Pathology",
            reading.pathology,
            [case.pathology or ("no tumour" if case.tumour is False else "") for case in closest],
            reading.pathology.__eq__,
        ),
        _tally(
            "Diagnosis",
            reading.diagnosis,
            [str(case.diagnosis or "") for case in closest],
            same_diagnosis,
        ),
    ]
    return [row for row in rows if row.title != "Pathology" or reading.tumour is not False]


def mark_against_heat(submission: Submission, peak: tuple[float, float] | None) -> str:
    if peak is None:
        return ""
    if submission.mark:
        inside = regions.contains(submission.mark, *peak)
        return f"The heat map is hottest {'inside' if inside else 'outside'} the mark."
    return "The heat map shows where a lesion is likeliest, if there is one."


def _tally(title: str, answer: str, labels: list[str], agrees: Callable[[str], bool]) -> Agreement:
    def vote(label: str) -> str:
        if not label:
            return "unrecorded"
        return ("agrees" if agrees(label) else "differs") if answer else ""

    commonest = Counter(filter(None, labels)).most_common(1) or [("", 0)]
    return Agreement(title, answer, [vote(label) for label in labels], *commonest[0])
