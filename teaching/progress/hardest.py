"""The cases that a class gets wrong, and where its students looked."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from django.db.models import F, Max, Prefetch, QuerySet
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from retrieval.models import Case, Image
from retrieval.viewing import charts
from teaching.models.attempts import Attempt
from teaching.models.classes import Classroom
from teaching.models.progress import Facet
from teaching.progress import tallies
from teaching.progress.tallies import Score
from teaching.questions.names import present_names

_SHOWN = 9
_AT_A_TIME = 40  # some will have been withdrawn or erased


@dataclass(frozen=True)
class Responses:
    students: int
    points: list[dict[str, object]]
    found: int
    chart: SafeString

    def most_clicked(self, images: Iterable[Image]) -> Image | None:
        clicks = Counter(point["image"] for point in self.points)
        return max(images, key=lambda image: clicks[image.token], default=None) if clicks else None


def cases(classroom: Classroom) -> list[tuple[Case, Score]]:
    """Return the published cases least often right, allowing for how few answers some have."""
    missed = classroom.tallies.filter(facet=Facet.CASE, right__lt=F("answers"))
    ranked = missed.order_by((F("right") + 1.0) / (F("answers") + 2.0), "key")
    rows = ranked.values_list("key", "answers", "right")
    scores: dict[int, Score] = {}
    shown: list[int] = []
    for start in count(0, _AT_A_TIME):
        batch = {int(key): Score(*figures) for key, *figures in rows[start : start + _AT_A_TIME]}
        published = set(Case.objects.published().filter(pk__in=batch).values_list("pk", flat=True))
        scores |= batch
        shown = [*shown, *(pk for pk in batch if pk in published)][:_SHOWN]
        if len(shown) == _SHOWN or len(batch) < _AT_A_TIME:
            break
    key_images = Prefetch("images", Image.objects.searched(), to_attr="key_images")
    found = Case.objects.select_related("diagnosis").prefetch_related(key_images).in_bulk(shown)
    return [(found[pk], scores[pk]) for pk in shown if pk in found]


def latest_answers(classroom: Classroom, case: Case) -> QuerySet[Attempt]:
    """Return each student's latest answer to a case."""
    answers = tallies.attempts_in(classroom).filter(question__case=case)
    latest = answers.values("student").annotate(latest=Max("pk")).values("latest")
    return Attempt.objects.filter(pk__in=latest)


def responses(attempts: QuerySet[Attempt]) -> Responses:
    """Gather what was answered and clicked, without saying by whom."""
    rows = attempts.values_list("answer", "click_x", "click_y", "click_image", "lesion_found")
    points: list[dict[str, object]] = [
        {"x": x, "y": y, "image": image, "kind": "hit" if found else "miss"}
        for _, x, y, image, found in rows
        if image
    ]
    names = present_names(row[0] for row in rows)
    answers = Counter(names[row[0]] for row in rows)
    bars = [charts.Bar(capfirst(answer), students) for answer, students in answers.most_common(8)]
    chart = charts.bars("Answers given", bars, maximum=len(rows), unit="")
    return Responses(len(rows), points, sum(point["kind"] == "hit" for point in points), chart)
