"""Changing many cases at once, and undoing that."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from cbir_site.access import Request, teachers_only
from retrieval.archive import erasure, snapshots
from retrieval.curation import bulk
from retrieval.curation.forms.bulk import BulkForm, SelectionForm
from retrieval.curation.forms.lists import ListFilter
from retrieval.curation.views.shared import PAGE_SIZE, with_covers
from retrieval.models import Case

SHOWN = 12
NAMED = 5


@teachers_only
@require_POST
def edit(request: Request) -> HttpResponse:
    """Ask what to do with the ticked cases, or all that the list's filter matches; then do it."""
    back = redirect(f"{reverse('curation:home')}?{request.GET.urlencode()}")
    selection = SelectionForm(request.POST)
    if not selection.is_valid():
        messages.error(request, "That selection could not be read. Tick the cases again.")
        return back
    cases = _selected(request, selection)
    if not 0 < len(cases) <= bulk.MAX_CASES:
        messages.error(request, f"Select from 1 to {bulk.MAX_CASES:,} cases.")
        return back

    form = BulkForm(
        request.POST if "apply" in request.POST else None, user=request.user, cases=cases
    )
    if form.is_valid():
        _apply(request, cases, form, selection.cleaned_data["seen"])
        return back
    if "erase" in request.POST and request.POST.get("understood") and request.user.is_curator:
        count = erasure.erase(cases, by=request.user)
        messages.success(request, f"Erased {count} case{pluralize(count)}.")
        return back
    context = {
        "form": form,
        "cases": cases,
        "shown": with_covers(cases[:SHOWN]),
        "seen": selection.cleaned_data["seen"],
        "back": back.url,
    }
    return render(request, "curation/bulk.html", context)


def _selected(request: Request, selection: SelectionForm) -> list[Case]:
    cases: QuerySet[Case] = Case.objects.editable_by(request.user)
    if selection.cleaned_data["everything"]:
        listing = ListFilter(request.GET)
        cases = listing.narrow(cases).filter(state=listing.cleaned_data.get("state"))
    else:
        cases = cases.filter(token__in=selection.cleaned_data["cases"][: bulk.MAX_CASES + 1])
    return list(cases.order_by("pk")[: bulk.MAX_CASES + 1])


def _apply(request: Request, cases: list[Case], form: BulkForm, seen: int) -> None:
    move, chosen = form.chosen_move, form.cleaned_data
    prefetch_related_objects(cases, *snapshots.RELATED)
    outcome = bulk.change(
        cases,
        form.edit,
        move,
        by=request.user,
        seen=seen,
        checked=chosen["checked"],
        reason=chosen["reason"],
    )
    if count := outcome.done:
        done = move.done if move else "saved"
        messages.success(request, f"{count} case{pluralize(count)} {done}.")
    for reason, left in outcome.refusals.items():
        names = ", ".join(case.reference for case in left[:NAMED]) + ", …" * (len(left) > NAMED)
        messages.error(
            request, f"{len(left)} case{pluralize(left)} left unchanged ({names}). {reason}"
        )


@teachers_only
@require_http_methods(["GET", "HEAD", "POST"])
def undo(request: Request, token: UUID) -> HttpResponse:
    """Undo a bulk change, or name the cases that undoing it left alone."""
    record = get_object_or_404(bulk.undoable_by(request.user), token=token)
    if request.method == "POST":
        bulk.undo(record, by=request.user)
        if record.left:
            return redirect("curation:undo", record.token)
        messages.success(request, "The change is undone.")
    if not record.left:
        return redirect("curation:home")
    left = Case.objects.visible_to(request.user).filter(pk__in=record.left).order_by("pk")
    page = Paginator(left, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"record": record, "page": page, "cases": with_covers(list(page))}
    return render(request, "curation/left.html", context)
