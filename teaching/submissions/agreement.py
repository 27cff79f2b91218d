"""A student's answer set against the closest cases. Nobody knows the truth, so nothing is right."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from retrieval.archive.vocabulary import Relation
from retrieval.engine import regions
from retrieval.models import Case, ImageType, Nature
from retrieval.models.labels import Labels
from teaching.models.submissions import Reading, Submission
from teaching.questions import wording
from teaching.questions.judging import fit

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


def by_strainer(reading: Reading, closest: Sequence[Case]) -> list[Agreement]:
    """The rows about tumours are there only if the answer or most of the cases concern one."""
    said = wording.interpret(reading.diagnosis)
    terms = wording.terms().in_bulk({case.diagnosis_id for case in closest if case.diagnosis_id})
    meanings = {term.name: wording.meaning_of(term) for term in terms.values()}
    own_type = str(ImageType.objects.named(reading.type) or "") if reading.type else ""

    def same_diagnosis(name: str) -> bool:
        return name in meanings and fit(meanings[name], said) in (Relation.SAME, Relation.NARROWER)

    rows = [_tally("Type", reading.type, [str(c.type or "") for c in closest], own_type.__eq__)]
    answer = Labels(reading.tumour, reading.pathology, said.whole)
    concerned = sum(case.labels.concerns_tumour for case in closest)
    if answer.concerns_tumour or 2 * concerned > len(closest):
        rows += _about_tumours(answer, closest)
    diagnoses = [str(case.diagnosis or "") for case in closest]
    return [*rows, _tally("Diagnosis", reading.diagnosis, diagnoses, same_diagnosis)]


def _about_tumours(answer: Labels, closest: Sequence[Case]) -> list[Agreement]:
    tumour, pathology = Nature.strainers(answer.nature)
    tumours = [_TUMOUR[case.tumour] for case in closest]
    pathologies = [c.pathology or ("no tumour" if c.tumour is False else "") for c in closest]
    rows = [_tally("Tumour", _TUMOUR[tumour], tumours, _TUMOUR[tumour].__eq__)]
    if tumour is not False:
        rows.append(_tally("Pathology", pathology, pathologies, pathology.__eq__))
    return rows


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
