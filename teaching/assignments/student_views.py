"""Sitting an assignment, and going over it afterwards."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from cbir_site.access import Request
from retrieval.engine.errors import Refusal
from retrieval.models import Case
from retrieval.models.cases import withheld_from
from teaching.assignments import overview, sitting, standing
from teaching.classes.access import plain_text, showing_refusals
from teaching.models.assignments import Assignment, Item
from teaching.questions import marking, own_words, reveal
from teaching.questions.forms import AnswerForm


def _set_for(request: Request, token: UUID) -> Assignment:
    assignments = Assignment.objects.set_for(request.user).select_related("classroom")
    return get_object_or_404(assignments, token=token)


def _open_questions(request: Request, assignment: Assignment) -> list[overview.Entry]:
    """Return the questions that can be answered: not voided, with a case still published."""
    entries = overview.entries(assignment, Case.objects.published(), request.user)
    return [entry for entry in entries if entry.image and not entry.item.void]


@require_safe
@never_cache
def assignment_page(request: Request, token: UUID) -> HttpResponse:
    if Assignment.objects.filter(token=token, classroom__teacher=request.user).exists():
        return redirect("assignments:manage", token)
    assignment = _set_for(request, token)
    own = standing.of(assignment, request.user)
    context = {"assignment": assignment, "standing": own, "rule": marking.RULE}
    if own.can_answer:
        entries = overview.entries(assignment, Case.objects.published(), request.user)
        waiting = [e for e in entries if e.image and not e.item.void and not e.is_done]
        unknown = [e for e in entries if own_words.is_unknown(e.typed, request.user)]
        context |= {"entries": entries, "waiting": waiting, "unknown": unknown}
    else:
        context["changed"] = assignment.items.exclude(void=False, regraded=False)
        if assignment.is_released:
            context["overruled"] = overview.overruled(assignment, request.user)
    return render(request, "assignments/assignment.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def question(request: Request, token: UUID, number: int) -> HttpResponse:
    assignment = _set_for(request, token)
    own = standing.of(assignment, request.user)
    entries = _open_questions(request, assignment) if own.can_answer else []
    entry = next((entry for entry in entries if entry.item.number == number), None)
    if entry is None:
        if request.method == "POST":
            messages.error(request, "That question no longer takes answers: yours was not saved.")
        return redirect(assignment)
    data = request.POST if request.method == "POST" else None
    form = AnswerForm(entry.item.question, data, student=request.user, attempt=entry.attempt)
    try:
        if form.is_valid():
            sitting.answer(entry.item, form, request.user)
            later = [e.item.number for e in entries if e.item.number > number and not e.is_done]
            return (
                redirect("assignments:question", token, later[0]) if later else redirect(assignment)
            )
        if form.is_bound:
            _save_draft(request, entry.item)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(assignment)
    context = {"standing": own, "entries": entries, "number": number, "form": form}
    return render(request, "assignments/question.html", context | {"assignment": assignment})


@require_POST
def autosave(request: Request, token: UUID, number: int) -> HttpResponse:
    """Keep an answer as far as it has got, and say so in a line of text."""
    items = _set_for(request, token).items.select_related("question__case")
    item = get_object_or_404(items, number=number)
    try:
        form = _save_draft(request, item)
    except Refusal as refusal:
        return plain_text(str(refusal), status=409)
    if form.errors:
        return plain_text("Not saved. Press Save and continue to see why.", status=400)
    if form.unknown and request.POST.get("queried") != form.unknown:
        return plain_text(
            "Saved, but your words are unknown. Save and continue offers the nearest."
        )
    return plain_text("Saved.")


def _save_draft(request: Request, item: Item) -> AnswerForm:
    form = AnswerForm(item.question, request.POST, student=request.user, draft=True)
    if form.is_valid():
        sitting.answer(item, form, request.user)
    return form


@require_POST
def hand_in(request: Request, token: UUID) -> HttpResponse:
    assignment = _set_for(request, token)
    sitting.hand_in(assignment, request.user)
    return redirect(assignment)


@require_safe
@never_cache
def results(request: Request, token: UUID) -> HttpResponse:
    assignment = _set_for(request, token)
    with showing_refusals(request):
        sitting.see_answers(assignment, request.user)
        context = {
            "assignment": assignment,
            "standing": standing.of(assignment, request.user),
            "entries": overview.entries(
                assignment, Case.objects.visible_to(request.user), request.user
            ),
            "withheld": withheld_from(request.user),
        }
        return render(request, "assignments/results.html", context)
    return redirect(assignment)


@require_safe
@never_cache
def review(request: Request, token: UUID, number: int) -> HttpResponse:
    assignment = _set_for(request, token)
    item = get_object_or_404(assignment.items.select_related("question"), number=number)
    with showing_refusals(request):
        sitting.see_answers(assignment, request.user)
        if item.question.case_id in withheld_from(request.user):
            messages.info(request, "That answer is hidden until your open assignment closes.")
            return redirect("assignments:results", token)
        attempt = item.question.attempts.filter(student=request.user).first()
        context = {
            "assignment": assignment,
            "item": item,
            "reveal": reveal.of(item.question, attempt, user=request.user),
            "is_last": not assignment.items.filter(number__gt=number).exists(),
        }
        return render(request, "assignments/review.html", context)
    return redirect(assignment)
