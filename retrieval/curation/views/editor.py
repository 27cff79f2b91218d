"""The editor. Each of its buttons first saves all that was typed."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from cbir_site.access import Request, teachers_only
from retrieval.archive.cases import EditConflict
from retrieval.curation import actions, comments, descriptions, history, merging, workflow
from retrieval.curation.forms.editor import CaseForm
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Image, Series, State


@teachers_only
@require_http_methods(["GET", "HEAD", "POST"])
def edit(request: Request, token: UUID) -> HttpResponse:
    case = get_object_or_404(Case.objects.visible_to(request.user), token=token)
    if request.method != "POST":
        if not Case.objects.editable_by(request.user).filter(pk=case.pk).exists():
            messages.info(request, "Only a curator can change this case.")
            return redirect(case)
        return _editor(
            request, case, CaseForm(case=case, initial={"image": request.GET.get("image")})
        )

    # If a curator has published it meanwhile, saving refuses, and the author keeps what they typed.
    if not request.user.is_curator:
        get_object_or_404(request.user.cases, pk=case.pk)
    form = CaseForm(request.POST, case=case)
    if form.is_valid():
        try:
            return _save(request, case, form)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
            case = get_object_or_404(Case, pk=case.pk)
    return _editor(request, case, form)


def _save(request: Request, case: Case, form: CaseForm) -> HttpResponse:
    chosen, version = form.cleaned_data, case.version
    try:
        workflow.save_and_move(
            case,
            form.description,
            chosen["move"],
            by=request.user,
            version=descriptions.latest_alike(case, chosen["version"]),
            checked=chosen["checked"],
            comment=chosen["comment"],
        )
    except EditConflict:
        return _conflict(request, case, form)
    for new in form.new_wordings:
        messages.info(request, f"“{new.text}” was added to the vocabulary.")
    action, then = request.POST.get("action"), request.POST.get("then")
    if case.version != version or not (action or then):
        done = chosen["move"].done if chosen["move"] else "saved"
        messages.success(request, f"The case is {done}.")
    if action:
        try:
            messages.success(
                request, actions.perform(action, case, chosen["image"], by=request.user)
            )
        except Refusal as refusal:
            messages.error(request, str(refusal))
    if then and url_has_allowed_host_and_scheme(then, allowed_hosts=None) and then.startswith("/"):
        return redirect(then)
    return _reopen(case, chosen["image"])


def _reopen(case: Case, image: UUID | None) -> HttpResponse:
    return redirect(
        reverse("curation:edit", args=[case.token], query={"image": image} if image else None)
    )


def _conflict(request: Request, case: Case, form: CaseForm) -> HttpResponse:
    """Save nothing. Show the other person's changes, and both edits combined in the form."""
    chosen = form.cleaned_data
    base, theirs = descriptions.at_version(case, chosen["version"]), descriptions.current(case)
    move = chosen["move"]
    is_repeat = form.description == theirs and (not move or move.to == case.state)
    if is_repeat and "action" not in request.POST:
        comments.add(case, chosen["comment"], by=request.user)
        return _reopen(case, chosen["image"])
    kept = {field: chosen[field] for field in ["comment", "new_terms", "image"]}
    combined = CaseForm(case=case, initial=merging.merged(base, form.description, theirs) | kept)
    return _editor(request, case, combined, rivals=history.revisions(case, since=chosen["version"]))


def _editor(request: Request, case: Case, form: CaseForm, **extra: Any) -> HttpResponse:
    user, images = request.user, list(case.images.all())
    moves = workflow.moves_for(case, user)
    context = {
        "case": case,
        "form": form,
        "images": images,
        "start": next(
            (each for each in images if str(each.token) == str(form["image"].value())), None
        ),
        "stacks": _stacks(case, images),
        "masked": case.state != State.PUBLISHED and case.origins.filter(masked__gt=0).exists(),
        "moves": [(move, move.needs_reason(case, user)) for move in moves],
        "publishes": any(move.to == State.PUBLISHED for move in moves),
        "erasable": workflow.erasable_by(user).filter(pk=case.pk).exists(),
        "comments": case.comments.select_related("author"),
        "revisions": history.revisions(case),
        "next_in_review": user.is_curator and workflow.next_in_review(case),
    }
    return render(request, "curation/edit.html", context | extra)


def _stacks(case: Case, images: list[Image]) -> list[tuple[Series, Image, int]]:
    """Return each series, with the image that stands for it and how many it has."""
    stacks = defaultdict(list)
    for image in images:
        stacks[image.series_id].append(image)
    return [
        (each, next((one for one in stack if one.is_key), stack[len(stack) // 2]), len(stack))
        for each in case.series.all()
        if (stack := stacks[each.pk])
    ]
