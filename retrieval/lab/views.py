"""The lab's pages."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from cbir_site.access import Request, teachers_only
from cbir_site.spreadsheets import csv_response
from retrieval.engine import embedding
from retrieval.engine.errors import Refusal
from retrieval.lab import export, runs
from retrieval.lab.forms import ExperimentForm
from retrieval.lab.presentation import Presentation
from retrieval.models.lab import Run

_RUNS_A_PAGE = 15


def _runs() -> QuerySet[Run]:
    return Run.objects.select_related("job", "author").defer("report")


def _managed(request: Request, token: UUID) -> Run:
    run = get_object_or_404(_runs(), token=token)
    if not run.is_managed_by(request.user):
        raise PermissionDenied
    return run


@teachers_only
def home(request: Request) -> HttpResponse:
    form = ExperimentForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return redirect(runs.start(form.experiment(), by=request.user))
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    page = Paginator(_runs(), _RUNS_A_PAGE).get_page(request.GET.get("page"))
    context = {"form": form, "page": page, "has_model": embedding.is_at_hand()}
    return render(request, "lab/home.html", context)


@teachers_only
def run_page(request: Request, token: UUID) -> HttpResponse:
    run = get_object_or_404(_runs(), token=token)
    results = Presentation(run.report, request.GET.dict(), request.user) if run.report else None
    context = {"run": run, "results": results, "manages": run.is_managed_by(request.user)}
    return render(request, "lab/run.html", context)


@teachers_only
def progress(request: Request, token: UUID) -> HttpResponse:
    run = _runs().filter(token=token).first()
    if run is None or not run.is_under_way:
        return HttpResponseClientRefresh()
    return render(request, "lab/progress.html", {"run": run})


@teachers_only
def download(request: Request, token: UUID) -> HttpResponse:
    run = get_object_or_404(Run, token=token)
    if not run.report:
        raise Http404
    return csv_response(f"lab-{run.created_at:%Y-%m-%d-%H%M}.csv", export.rows(run.report))


@require_POST
@teachers_only
def cancel(request: Request, token: UUID) -> HttpResponse:
    run = _managed(request, token)
    runs.cancel(run)
    return redirect(run)


@require_POST
@teachers_only
def delete(request: Request, token: UUID) -> HttpResponse:
    runs.delete(_managed(request, token))
    messages.success(request, "The run was deleted.")
    return redirect("lab:home")
