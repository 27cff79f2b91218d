"""A student's reading of their image, set against a teacher's by the marking rule."""

from retrieval.models.labels import Labels
from teaching.models.attempts import DONT_KNOW
from teaching.models.marks import Outcome
from teaching.models.submissions import Reading
from teaching.questions import judging, marking
from teaching.questions.wording import interpret


def lines(answer: Reading, truth: Reading) -> list[marking.Line]:
    """Nature is marked only where the truth concerns a tumour, and follows from the diagnosis."""
    primary, *further = map(interpret, [truth.diagnosis, *truth.further_diagnoses])
    labels = judging.labels_of(truth.tumour, truth.pathology, primary)
    is_grave = judging.must_not_miss(labels, primary, further)
    judge = judging.Judge(truth.diagnosis, truth.further_diagnoses, labels.nature, is_grave)
    outcome = judge.outcome(answer.diagnosis) if truth.diagnosis else None
    marked = []
    # "No tumour" says nothing more about a diagnosis that is not in the vocabulary.
    if labels.concerns_tumour and not (truth.diagnosis and truth.tumour is False):
        said = Labels(answer.tumour, answer.pathology, judge.meaning(answer.diagnosis).whole).nature
        if not answer.nature and outcome in (Outcome.RIGHT, Outcome.FURTHER):
            marked.append(marking.Line("Nature", said or labels.nature, labels.nature, outcome))
        else:
            judged = marking.judge_nature(said, labels.nature)
            marked.append(marking.Line("Nature", said or DONT_KNOW, labels.nature, judged))
    if outcome:
        marked.append(marking.diagnosis_line(answer.diagnosis, truth.diagnosis, outcome))
    return marked
