from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from cbir_site.access import Request, teachers_only
from retrieval.models import Case
from teaching.classes.access import own_class
from teaching.models.practice import Review
from teaching.practice import scheduling
from teaching.progress import hardest, plots, tallies


def _plotted(counts: tallies.Counts, reviews: QuerySet[Review]) -> dict[str, Any]:
    if not counts:
        return {}
    counts = plots.renamed(counts)
    return {
        "total": plots.total(counts),
        "over_time": plots.over_time(counts),
        "by_diagnosis": plots.by_diagnosis(counts),
        "confusions": plots.confusions(counts),
        "calibration": plots.calibration(counts),
        "due": plots.due(reviews),
    }


@require_safe
def home(request: Request) -> HttpResponse:
    scheduling.repair(request.user)
    context = _plotted(tallies.of_student(request.user), request.user.reviews.all())
    return render(request, "progress/home.html", context)


@require_safe
@teachers_only
def class_progress(request: Request, token: UUID) -> HttpResponse:
    classroom = own_class(request, token)
    reviews = Review.objects.filter(student__memberships__classroom=classroom)
    context = {"classroom": classroom, "hardest": hardest.cases(classroom)}
    context |= _plotted(tallies.of_class(classroom), reviews)
    return render(request, "progress/class.html", context)


@require_safe
@teachers_only
def clicks(request: Request, token: UUID, case_token: UUID) -> HttpResponse:
    classroom = own_class(request, token)
    cases = Case.objects.visible_to(request.user).select_related("diagnosis")
    case = get_object_or_404(cases, token=case_token)
    responses = hardest.responses(hardest.latest_answers(classroom, case))
    images = list(case.images.all())
    context = {
        "classroom": classroom,
        "case": case,
        "images": images,
        "start": responses.most_clicked(images),
        "responses": responses,
    }
    return render(request, "progress/clicks.html", context)
