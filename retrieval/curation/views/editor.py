"""One case: its editor, comments, history and erasure."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from cbir_site.access import Request, teachers_only
from retrieval.archive import erasure
from retrieval.archive.cases import EditConflict
from retrieval.curation import descriptions, history, workflow
from retrieval.curation.forms.editor import CaseForm, CommentForm, RestoreForm
from retrieval.engine.errors import Refusal
from retrieval.index.probe import Probe
from retrieval.intake.duplicates import duplicates
from retrieval.models import Case, Diagnosis, State
from retrieval.search import service

SIMILAR_CASES = 5


def _editable(request: Request, token: UUID) -> Case:
    return get_object_or_404(Case.objects.editable_by(request.user), token=token)


def _form_for(case: Case, description: descriptions.Description) -> CaseForm:
    return CaseForm(initial=description | {"version": case.version})


@teachers_only
@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: Request, token: UUID) -> HttpResponse:
    case = get_object_or_404(Case.objects.visible_to(request.user), token=token)
    if request.method != "POST":
        if not Case.objects.editable_by(request.user).filter(pk=case.pk).exists():
            messages.info(request, "Only a curator can change this case.")
            return redirect(case)
        return _editor(request, case, _form_for(case, descriptions.current(case)))

    # If a curator has published it meanwhile, saving refuses, and the author keeps what they typed.
    if not request.user.is_curator:
        get_object_or_404(request.user.cases, pk=case.pk)
    form = CaseForm(request.POST)
    if form.is_valid():
        try:
            return _save(request, case, form)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
            case = get_object_or_404(Case, pk=case.pk)
    return _editor(request, case, form)


def _save(request: Request, case: Case, form: CaseForm) -> HttpResponse:
    user, chosen = request.user, form.cleaned_data
    new_term = chosen["diagnosis"] and not Diagnosis.objects.named(chosen["diagnosis"])
    try:
        workflow.save_and_move(
            case,
            form.description,
            chosen["move"],
            by=user,
            version=descriptions.latest_alike(case, chosen["version"]),
            checked=chosen["checked"],
        )
    except EditConflict:
        return _conflict(request, case, form)
    if new_term:
        messages.info(request, f"“{case.diagnosis}” is new, and was added to the vocabulary.")
    messages.success(request, f"The case is {chosen['move'].done if chosen['move'] else 'saved'}.")
    return redirect("curation:edit", case.token)


def _conflict(request: Request, case: Case, form: CaseForm) -> HttpResponse:
    """Save nothing. Show the other person's changes, and both edits combined in the form."""
    seen = form.cleaned_data["version"]
    base, theirs = descriptions.at_version(case, seen), descriptions.current(case)
    move = form.cleaned_data["move"]
    if form.description == theirs and (not move or move.to == case.state):  # sent twice
        return redirect("curation:edit", case.token)
    combined = _form_for(case, descriptions.merged(base, form.description, theirs))
    return _editor(request, case, combined, rivals=history.revisions(case, since=seen))


def _editor(request: Request, case: Case, form: CaseForm, **extra: Any) -> HttpResponse:
    moves = workflow.moves_for(case, request.user)
    context = {
        "case": case,
        "form": form,
        "images": list(case.images.all()),
        "masked": case.state != State.PUBLISHED and case.origins.filter(masked__gt=0).exists(),
        "moves": moves,
        "publishes": any(move.to == State.PUBLISHED for move in moves),
        "erasable": workflow.erasable_by(request.user).filter(pk=case.pk).exists(),
        "diagnoses": Diagnosis.objects.all(),
        "revisions": history.revisions(case),
        "next_in_review": request.user.is_curator and workflow.next_in_review(case),
    }
    return render(request, "curation/edit.html", context | _comments(case, CommentForm()) | extra)


@teachers_only
@require_safe
def similar(request: Request, token: UUID) -> HttpResponse:
    """The editor loads this after itself, since a new case's features may still be due."""
    case = _editable(request, token)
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
def comment(request: Request, token: UUID) -> HttpResponse:
    case, form = _editable(request, token), CommentForm(request.POST)
    if form.is_valid():
        try:
            workflow.comment(case, form.cleaned_data["text"], by=request.user)
            form = CommentForm()
        except Refusal as refusal:
            form.add_error("text", str(refusal))
    return render(request, "curation/comments.html", _comments(case, form))


def _comments(case: Case, form: CommentForm) -> dict[str, Any]:
    return {"case": case, "comments": case.comments.select_related("author"), "comment_form": form}


@teachers_only
@require_POST
def restore(request: Request, token: UUID) -> HttpResponse:
    case, form = _editable(request, token), RestoreForm(request.POST)
    try:
        if not form.is_valid():
            raise Refusal("Choose a version to restore.")
        descriptions.restore(case, by=request.user, **form.cleaned_data)
        messages.success(request, f"Version {form.cleaned_data['number']} is restored.")
    except Refusal as refusal:
        messages.error(request, f"Nothing was restored. {refusal}")
    return redirect("curation:edit", case.token)


@teachers_only
@require_http_methods(["GET", "HEAD", "POST"])
def erase(request: Request, token: UUID) -> HttpResponse:
    case = get_object_or_404(workflow.erasable_by(request.user), token=token)
    # A key image stands for its series, if it has one.
    covers = {
        image.series_id: image
        for image in case.images.order_by("series__position", "is_key", "frame")
    }
    part = request.POST.get("part") if request.POST.get("understood") else None
    if part == "all":
        erasure.erase([case], by=request.user)
        messages.success(request, "The case is erased.")
        return redirect("curation:home")
    if cover := next((one for one in covers.values() if str(one.token) == part), None):
        try:
            workflow.erase_series(case, cover.series_id or 0, by=request.user)
            messages.success(request, "The series is erased.")
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return redirect("curation:edit", case.token)
    return render(request, "curation/erase.html", {"case": case, "covers": covers.values()})
