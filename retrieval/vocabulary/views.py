from typing import Any, cast

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from cbir_site.access import Request, curators_only
from cbir_site.spreadsheets import csv_response
from retrieval.archive.erasure import empty_log
from retrieval.archive.vocabulary import suggest
from retrieval.archive.vocabulary.entries import AnyTerm
from retrieval.archive.vocabulary.erasure import erase_name
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Diagnosis
from retrieval.vocabulary import editing, spreadsheet
from retrieval.vocabulary.forms import EraseForm, ListFilter, LoadForm, MergeForm, TermForm

PAGE_SIZE = 50
RECENT_CHANGES = 10


def _vocabulary(kind: str) -> editing.Vocabulary:
    if kind not in editing.TERMS:
        raise Http404
    return editing.TERMS[kind]


@require_POST
def suggestions(request: Request) -> HttpResponse:
    listed = [
        {"name": term.name, "matched": matched, "nature": term.nature}
        for term, matched in suggest(request.POST.get("text", ""), request.user)
    ]
    return JsonResponse(listed, safe=False)


@curators_only
@require_safe
def listing(request: Request, kind: str) -> HttpResponse:
    vocabulary, form = _vocabulary(kind), ListFilter(request.GET)
    chosen = form.cleaned_data if form.is_valid() else {}
    terms: Any = vocabulary.objects.containing(chosen.get("q", ""))
    if (show := chosen.get("show")) == "used":
        terms = terms.of(Case.objects.all())
    elif show:
        terms = terms.filter(source=show)
    if vocabulary is Diagnosis:
        terms = terms.select_related("parent")
    page = Paginator(terms, PAGE_SIZE).get_page(request.GET.get("page"))
    cases = Case.objects.filter(**{f"{kind}__in": list(page)})
    uses = dict(cases.values_list(kind).annotate(Count("pk")))
    context = {
        "kind": kind,
        "form": form,
        "page": page,
        "terms": [(term, uses.get(term.pk, 0)) for term in page],
        "changes": editing.changes_to(vocabulary).select_related("author")[:RECENT_CHANGES],
        "undoable": editing.latest_change(vocabulary),
    }
    return render(request, "vocabulary/listing.html", context)


@curators_only
@require_http_methods(["GET", "HEAD", "POST"])
def term(request: Request, kind: str, pk: int | None = None) -> HttpResponse:
    """Add, edit, merge or remove a term, as the button pressed says."""
    vocabulary = _vocabulary(kind)
    term = cast(AnyTerm, vocabulary() if pk is None else get_object_or_404(vocabulary, pk=pk))
    action = request.POST.get("action")
    form = TermForm(request.POST if action == "save" else None, term=term)
    merging = MergeForm(request.POST if action == "merge" and pk else None, term=term)
    context = {"kind": kind, "name": term.name, "pk": pk, "form": form, "merging": merging}
    context["source"] = term.get_source_display()
    try:
        if form.is_valid():
            change = editing.save(form.edited_term(), by=request.user)
        elif merging.is_valid():
            change = editing.merge(term, merging.cleaned_data["into"], by=request.user)
        elif action == "remove" and pk:
            change = editing.remove(term, by=request.user)
        else:
            return render(request, "vocabulary/term.html", context)
    except Refusal as refusal:
        return render(request, "vocabulary/term.html", context | {"problem": str(refusal)})
    messages.success(request, f"You {change}.")
    return redirect("vocabulary:listing", kind)


@curators_only
@require_POST
def undo(request: Request, kind: str, pk: int) -> HttpResponse:
    try:
        editing.undo(_vocabulary(kind), pk, by=request.user)
        messages.success(request, "The change is undone.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("vocabulary:listing", kind)


@curators_only
@require_http_methods(["GET", "HEAD", "POST"])
def load(request: Request, kind: str) -> HttpResponse:
    vocabulary = _vocabulary(kind)
    form = LoadForm(request.POST, request.FILES) if request.method == "POST" else LoadForm()
    if form.is_valid():
        try:
            counts = spreadsheet.load(vocabulary, form.cleaned_data["sheet"], by=request.user)
        except Refusal as refusal:
            form.add_error("sheet", f"Nothing was loaded. {refusal}")
        else:
            messages.success(
                request, f"Terms read: {counts['listed']:,}. New: {counts['added']:,}."
            )
            if taken := counts["synonyms taken"]:
                messages.info(request, f"Synonyms left out, as they name other terms: {taken:,}.")
            return redirect("vocabulary:listing", kind)
    return render(request, "vocabulary/load.html", {"kind": kind, "form": form})


@curators_only
@require_safe
def download(request: Request, kind: str) -> HttpResponse:
    return csv_response(f"{kind}-vocabulary.csv", spreadsheet.rows(_vocabulary(kind)))


@curators_only
@require_http_methods(["GET", "HEAD", "POST"])
def erase(request: Request, kind: str) -> HttpResponse:
    vocabulary = _vocabulary(kind)
    form = EraseForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            erase_name(vocabulary, form.cleaned_data["name"], by=request.user)
        except Refusal as refusal:
            form.add_error("name", str(refusal))
        else:
            empty_log()
            messages.success(request, "The name is erased.")
            return redirect("vocabulary:listing", kind)
    return render(request, "vocabulary/erase.html", {"kind": kind, "form": form})
