"""The plots of progress, which are the same for one student and for a class."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from retrieval.search.casesets import CaseSet
from retrieval.viewing import charts
from teaching.models.attempts import DONT_KNOW, OTHER_WORDS, Confidence
from teaching.models.practice import Review
from teaching.models.progress import Facet
from teaching.practice.pool import kinds_by_label
from teaching.progress.tallies import Counts, Score
from teaching.questions.names import present_names

_MOST_POINTS = 15
_MOST_BARS = 12
_MOST_CONFUSED = 6
#: How soon reviews fall due, and how many days from now each span ends.
_SPANS = {"Now": 0, "Within a day": 1, "In 2 to 3 days": 3, "In 4 to 7 days": 7}


@dataclass(frozen=True)
class Due:
    now: int
    #: The diagnoses due now, each with its number of students, most first.
    labels: list[tuple[str, int]]
    chart: SafeString


def total(counts: Counts) -> Score:
    overall = Score()
    for score in _by(Facet.DAY, counts).values():
        overall.add(score)
    return overall


def over_time(counts: Counts) -> SafeString:
    """Plot accuracy by day or, over a long time, by runs of days that end on the latest."""
    days = {date.fromisoformat(day): score for day, score in _by(Facet.DAY, counts).items()}
    last = max(days)
    length = math.ceil(((last - min(days)).days + 1) / _MOST_POINTS)
    runs: dict[int, Score] = defaultdict(Score)
    for day in sorted(days):
        runs[-((last - day).days // length)].add(days[day])
    ends = {run: last + timedelta(days=run * length) for run in range(min(runs), 1)}
    return charts.lines(
        "Accuracy over time",
        [charts.Series("Right", list(runs), [score.percent for score in runs.values()])],
        x_label="Day" if length == 1 else f"The {length} days up to",
        y_label="Right (%)",
        x_range=None if len(runs) > 1 else (-1, 1),
        x_ticks={run: f"{end.day} {end:%b}" for run, end in ends.items()},
    )


def by_diagnosis(counts: Counts) -> SafeString:
    scores = _by(Facet.PAIR, counts)
    weakest = sorted(scores, key=lambda name: (_ease(scores[name]), name))[:_MOST_BARS]
    weakest.sort(key=lambda name: scores[name].percent)
    cut = f": the {_MOST_BARS} weakest of {len(scores)}" if len(scores) > _MOST_BARS else ""
    return charts.bars(f"Accuracy by diagnosis{cut}", [_bar(n, scores[n]) for n in weakest])


def confusions(counts: Counts) -> SafeString | None:
    """Tabulate the diagnoses most often mistaken, against the answers most often given instead."""
    pairs = {key[1:]: score for key, score in counts.items() if key[0] == Facet.PAIR}
    mistakes = Counter(
        {
            (truth, answer): score.answers - score.right
            for (truth, answer), score in sorted(pairs.items())
            if answer not in (truth, DONT_KNOW, OTHER_WORDS) and score.right < score.answers
        }
    )
    names: set[str] = set()
    for pair, _ in mistakes.most_common():
        if len(names | set(pair)) <= _MOST_CONFUSED:
            names.update(pair)
    if not names:
        return None
    columns = sorted(names, key=str.casefold)
    rows = [name for name in columns if any((name, answer) in pairs for answer in columns)]
    cells = [[pairs.get((row, column), Score()).answers for column in columns] for row in rows]
    truths, answers = ([capfirst(name) for name in side] for side in (rows, columns))
    return charts.matrix("What is confused with what", truths, answers, cells)


def calibration(counts: Counts) -> SafeString:
    scores = _by(Facet.CONFIDENCE, counts)
    bars = [
        _bar(level.label, scores[str(level.value)], reference=level.value)
        for level in Confidence
        if str(level.value) in scores
    ]
    return charts.bars("Confidence against accuracy", bars, reference_label="stated confidence")


def renamed(counts: Counts) -> Counts:
    """Count the answers to a renamed or merged diagnosis under its present name."""
    names = present_names(name for facet, *pair in counts if facet == Facet.PAIR for name in pair)
    merged: Counts = defaultdict(Score)
    for (facet, key, answer), score in counts.items():
        pair = (names[key], names[answer]) if facet == Facet.PAIR else (key, answer)
        merged[facet, *pair].add(score)
    return merged


def due(reviews: QuerySet[Review]) -> Due:
    """Leave out diagnoses with no published case, whose reviews could never be done."""
    now = timezone.now()
    ends = [now + timedelta(days=days) for days in _SPANS.values()]
    by_then = {f"by{n}": Count("pk", filter=Q(due__lte=end)) for n, end in enumerate(ends)}
    soon = reviews.filter(due__lte=ends[-1]).values("label").annotate(**by_then)
    rows = list(soon.order_by("label").values_list("label", *by_then))
    names = present_names(label for label, *_ in rows)
    askable = kinds_by_label(CaseSet.open_to(None), names.values())
    rows = [row for row in rows if names[row[0]] in askable]
    due_now = Counter[str]()
    for label, figure, *_ in rows:
        due_now[names[label]] += figure
    totals = [sum(row[column] for row in rows) for column in range(1, len(ends) + 1)]
    in_span = [later - earlier for earlier, later in pairwise([0, *totals])]
    bars = list(map(charts.Bar, _SPANS, in_span))
    chart = charts.bars("Reviews due", bars, maximum=None, unit="")
    return Due(due_now.total(), (+due_now).most_common(_MOST_BARS), chart)


def _by(facet: Facet, counts: Counts) -> dict[str, Score]:
    scores: dict[str, Score] = defaultdict(Score)
    for (kind, key, _), score in counts.items():
        if kind == facet:
            scores[key].add(score)
    return scores


def _ease(score: Score) -> float:
    """Laplace's rule of succession, by which one miss does not outrank fifty."""
    return (score.right + 1) / (score.answers + 2)


def _bar(label: str, score: Score, reference: float | None = None) -> charts.Bar:
    return charts.Bar(
        capfirst(label), score.percent, f"{score.right:,} of {score.answers:,}", reference
    )
