"""The parts of the editor that load by themselves, and so leave the typed text alone."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from cbir_site.access import Request, teachers_only
from retrieval.curation import comments, history
from retrieval.curation.forms.diagnoses import DiagnosesForm
from retrieval.curation.forms.editor import CommentForm, PreviewForm
from retrieval.curation.views.shared import editable
from retrieval.engine.errors import Refusal
from retrieval.index.probe import Probe
from retrieval.intake.duplicates import duplicates
from retrieval.search import service

SIMILAR_CASES = 6


@teachers_only
@require_safe
def similar(request: Request, token: UUID) -> HttpResponse:
    """The editor loads this after itself, since a new case's features may still be due."""
    case = editable(request, token)
    context: dict[str, Any] = {"case": case}
    try:
        context["duplicates"] = duplicates(case, request.user)
        # An outlined key image first: it is the one that shows the disease.
        if image := case.images.searched().order_by("-region", "series__position", "frame").first():
            results = service.search(Probe.of_image(image), user=request.user, top=SIMILAR_CASES)
            context |= {"image": image, "hits": results.hits}
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return render(request, "curation/similar.html", context)


@teachers_only
@require_POST
def wordings(request: Request) -> HttpResponse:
    form = DiagnosesForm(request.POST)
    form.full_clean()
    return render(request, "curation/wordings.html", {"form": form})


@teachers_only
@require_POST
def preview(request: Request) -> HttpResponse:
    form, field = PreviewForm(request.POST), request.POST.get("previewed", "")
    form.full_clean()
    listed = [] if field == "history" else form.cleaned_data.get("listed_findings", [])
    context = {
        "text": form.cleaned_data.get(field, "") if field != "listed_findings" else "",
        "errors": form.errors.get(field),
        "findings": {finding["key"]: finding["text"] for finding in listed},
    }
    return render(request, "curation/preview.html", context)


@teachers_only
@require_POST
def comment(request: Request, token: UUID) -> HttpResponse:
    case = editable(request, token)
    form = CommentForm(request.POST, case=case)
    if form.is_valid():
        comments.add(case, form.cleaned_data["comment"], by=request.user)
        form = CommentForm(case=case)
    listed = case.comments.select_related("author")
    context = {"case": case, "comments": listed, "form": form, "alone": True}
    return render(request, "curation/comments.html", context)


@teachers_only
@require_POST
def delete_comment(request: Request, token: UUID) -> HttpResponse:
    case, chosen = editable(request, token), request.POST.get("id", "")
    if chosen.isdecimal() and len(chosen) < 19:
        comments.delete(case, int(chosen), by=request.user)
    context = {"case": case, "comments": case.comments.select_related("author")}
    return render(request, "curation/comment_list.html", context)


@teachers_only
@require_safe
def earlier_versions(request: Request, token: UUID) -> HttpResponse:
    case, before = editable(request, token), request.GET.get("before", "0")
    if not before.isdecimal() or len(before) > 9:
        raise Http404
    revisions = history.revisions(case, before=int(before))
    context = {"case": case, "revisions": revisions, "restorable": True}
    return render(request, "curation/revisions.html", context)
