"""The upload page. Its script sends one file in each request, and then asks for the cases."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import IO, cast
from uuid import UUID, uuid4

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, Max, OuterRef, Prefetch, Subquery
from django.http import (
    HttpResponse,
    HttpResponseBadRequest,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from cbir_site import outages
from cbir_site.access import Request, teachers_only
from retrieval.engine.errors import Refusal
from retrieval.engine.imaging import limits
from retrieval.intake import assembly, provenance
from retrieval.intake.duplicates import Finder
from retrieval.intake.receiving import Batch, Outcome
from retrieval.models import Case, Image
from retrieval.models.uploads import Origin, Receipt
from retrieval.upload.forms import AddingForm

_CASES_ON_A_PAGE = 48


@require_GET
@never_cache  # going back must start a new batch
@teachers_only
def home(request: Request, token: UUID | None = None) -> HttpResponse:
    case = token and get_object_or_404(Case.objects.editable_by(request.user), token=token)
    unfinished = Receipt.objects.filter(owner=request.user).values("batch")
    context = {
        "batch": uuid4(),
        "case": case,
        "is_follow_up": "follow_up" in request.GET,
        "unfinished": unfinished.annotate(files=Count("pk"), latest=Max("at")).order_by("latest"),
        "max_bytes": limits.MAX_UPLOAD_BYTES,
    }
    return render(request, "upload/home.html", context)


@require_POST
@teachers_only
def add_file(request: Request, batch: UUID) -> HttpResponseBase:
    if (file := request.FILES.get("file")) is None:
        return HttpResponseBadRequest("No file was sent.", content_type="text/plain")
    choices = {name: name in request.POST for name in ("keep_text", "restore_erased")}
    receiver = Batch(request.user, batch, **choices)
    return _progress(map(asdict, receiver.receive(cast(IO[bytes], file))))


@require_POST
@teachers_only
def finish(request: Request, batch: UUID) -> HttpResponseBase:
    into, label = None, ""
    if "case" in request.POST:
        form = AddingForm(request.user, request.POST)
        if not form.is_valid():
            return HttpResponseBadRequest(form.problem, content_type="text/plain; charset=utf-8")
        into, label = form.cleaned_data["case"], form.cleaned_data["label"]
    join_pictures = "join_pictures" in request.POST
    steps = assembly.finish(
        request.user, batch, join_pictures=join_pictures, into=into, label=label
    )
    return _progress(map(asdict, steps))


@require_POST
@teachers_only
def settle(request: Request, batch: UUID) -> HttpResponse:
    """Keep or discard what arrived of an interrupted batch."""
    if "discard" in request.POST:
        assembly.discard(assembly.receipts(request.user, batch))
        messages.success(request, "The interrupted upload is deleted.")
        return redirect("upload:home")
    list(assembly.finish(request.user, batch))
    return redirect("upload:drafts", batch)


@require_GET
@never_cache  # one address gives both the page and a part of it
@teachers_only
def drafts(request: Request, batch: UUID) -> HttpResponse:
    origins = Origin.objects.filter(case=OuterRef("pk"))
    made = (
        (Case.objects.visible_to(request.user) & assembly.cases_of(batch))
        .select_related("type")
        .annotate(
            frames=Count("images"),
            stacks=Count("images__series", distinct=True),
            first_batch=Subquery(origins.order_by("pk").values("batch")[:1]),
            masked=Exists(provenance.with_boxes(Image.objects.filter(case=OuterRef("pk")))),
        )
        .prefetch_related(Prefetch("images", Image.objects.filter(is_key=True), to_attr="keys"))
        .order_by("pk")
    )
    page = Paginator(made, _CASES_ON_A_PAGE).get_page(request.GET.get("page"))
    finder = Finder(request.user)
    rows = [{"case": case, "duplicates": finder.duplicates(case)} for case in page]
    template = "upload/draft_tiles.html" if "part" in request.GET else "upload/drafts.html"
    return render(request, template, {"page": page, "rows": rows, "batch": batch})


def _progress(steps: Iterable[Mapping[str, object]]) -> StreamingHttpResponse:
    """Answer a line of JSON for each step, as it happens."""
    return StreamingHttpResponse(
        (json.dumps(step) + "\n" for step in _explaining_outages(steps)),
        content_type="application/x-ndjson",
        headers={"X-Accel-Buffering": "no"},  # or nginx holds the lines back
    )


def _explaining_outages(steps: Iterable[Mapping[str, object]]) -> Iterator[Mapping[str, object]]:
    """The status is already sent, so a full disk has to be told in a last, unfinished step."""
    try:
        yield from steps
    except Refusal as refusal:
        yield asdict(Outcome("failed", str(refusal), done=0))
    except Exception as fault:
        if not (cause := outages.explain(fault)):
            raise
        yield asdict(Outcome("failed", cause, done=0))
