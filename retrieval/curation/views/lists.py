"""The list of cases, and the second look."""

from collections import Counter
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from cbir_site.access import Request, curators_only, teachers_only
from cbir_site.models import User
from retrieval.archive import changes
from retrieval.curation import bulk, gaps, second_look
from retrieval.curation.forms.lists import ConfirmForm, ListFilter
from retrieval.curation.views.shared import PAGE_SIZE, with_covers
from retrieval.models import Case, State

TAGS_OFFERED = 100
CHANGES_OFFERED = 10


def _managed_by(user: User) -> QuerySet[Case]:
    return Case.objects.all() if user.is_curator else Case.objects.filter(author=user)


def _recent_tags(cases: QuerySet[Case]) -> list[str]:
    lists = cases.order_by("-change").values_list("tags", flat=True)[:1_000]
    counts = Counter(tag for tags in lists for tag in tags)
    return sorted(tag for tag, _ in counts.most_common(TAGS_OFFERED))


@teachers_only
@require_safe
def home(request: Request) -> HttpResponse:
    seen = changes.current().value
    form = ListFilter(request.GET)
    cases = form.narrow(_managed_by(request.user))
    counts = dict(cases.values_list("state").annotate(Count("pk")))
    waiting = [State.IN_REVIEW, State.DRAFT] if request.user.is_curator else [State.DRAFT]
    state = form.cleaned_data.get("state") or next(
        (state for state in [*waiting, *State] if state in counts), waiting[0]
    )
    # Whoever has waited longest for a review comes first.
    order = ["updated_at", "pk"] if state == State.IN_REVIEW else ["-updated_at", "-pk"]
    listed = cases.filter(state=state).order_by(*order)
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    shown = with_covers(list(page))
    prefetch_related_objects(shown, "comments")
    undoable = bulk.undoable_by(request.user).filter(undone=False)
    context = {
        "form": form,
        "state": state,
        "tabs": [(value, label, counts.get(value, 0)) for value, label in State.choices],
        "page": page,
        "cases": shown,
        "seen": seen,
        "tags": _recent_tags(_managed_by(request.user)),
        "undoable": list(undoable.select_related("author")[:CHANGES_OFFERED]),
        "selectable": request.user.is_curator or state in (State.DRAFT, State.IN_REVIEW),
    }
    return render(request, "curation/home.html", context)


@curators_only
@require_safe
def doubts(request: Request) -> HttpResponse:
    queue = second_look.queue()
    page = Paginator(queue or [], PAGE_SIZE).get_page(request.GET.get("page"))
    cases = Case.objects.in_bulk([doubt.case_id for doubt in page])
    with_covers(list(cases.values()))
    context = {
        "page": page,
        "doubts": [(cases[doubt.case_id], doubt) for doubt in page if doubt.case_id in cases],
        "gaps": [(name, gaps.GAPS[name].label, n) for name, n in gaps.counts().items() if n],
        "learned": queue is not None,
    }
    return render(request, "curation/second_look.html", context)


@curators_only
@require_POST
def confirm(request: Request, token: UUID) -> HttpResponse:
    case, form = get_object_or_404(Case, token=token), ConfirmForm(request.POST)
    if form.is_valid():
        second_look.confirm(case, by=request.user, **form.cleaned_data)
        messages.success(request, "The label stands. It comes back here only if it changes.")
    return redirect("curation:second_look")
