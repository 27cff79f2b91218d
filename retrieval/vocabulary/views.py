from typing import cast

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from cbir_site.access import Request, curators_only
from retrieval.archive.vocabulary import suggest
from retrieval.engine.errors import Refusal
from retrieval.models import Diagnosis
from retrieval.vocabulary import editing as terms
from retrieval.vocabulary.editing import TERMS
from retrieval.vocabulary.forms import MergeForm, TermForm

RECENT_CHANGES = 20


def _vocabulary(kind: str) -> terms.Vocabulary:
    if kind not in TERMS:
        raise Http404
    return TERMS[kind]


@require_POST
def suggestions(request: Request) -> HttpResponse:
    found = suggest(request.POST.get("text", ""), request.user)
    listed = [{"name": term.name, "matched": matched} for term, matched in found]
    return JsonResponse(listed, safe=False)


@curators_only
@require_safe
def listing(request: Request, kind: str) -> HttpResponse:
    vocabulary = _vocabulary(kind)
    found = (
        Diagnosis.objects.select_related("parent") if kind == "diagnosis" else vocabulary.objects
    )
    context = {
        "kind": kind,
        "terms": found.annotate(uses=Count("cases")).order_by("key"),
        "changes": terms.changes_to(vocabulary).select_related("author")[:RECENT_CHANGES],
        "undoable": terms.latest_change(vocabulary),
    }
    return render(request, "vocabulary/listing.html", context)


@curators_only
@require_http_methods(["GET", "HEAD", "POST"])
def term(request: Request, kind: str, pk: int | None = None) -> HttpResponse:
    """Add, edit, merge or remove a term, as the button pressed says."""
    vocabulary = _vocabulary(kind)
    term = cast(terms.AnyTerm, vocabulary() if pk is None else get_object_or_404(vocabulary, pk=pk))
    action = request.POST.get("action")
    form = TermForm(request.POST if action == "save" else None, term=term)
    merging = MergeForm(request.POST if action == "merge" and pk else None, term=term)
    context = {"kind": kind, "name": term.name, "pk": pk, "form": form, "merging": merging}
    try:
        if form.is_valid():
            terms.save(form.edited_term(), by=request.user)
        elif merging.is_valid():
            terms.merge(term, merging.cleaned_data["into"], by=request.user)
        elif action == "remove" and pk:
            terms.remove(term, by=request.user)
        else:
            return render(request, "vocabulary/term.html", context)
    except Refusal as refusal:
        return render(request, "vocabulary/term.html", context | {"problem": str(refusal)})
    messages.success(request, f"You {terms.changes_to(vocabulary).filter(author=request.user)[0]}.")
    return redirect("vocabulary:listing", kind)


@curators_only
@require_POST
def undo(request: Request, kind: str, pk: int) -> HttpResponse:
    try:
        terms.undo(_vocabulary(kind), pk, by=request.user)
        messages.success(request, "The change is undone.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("vocabulary:listing", kind)
