"""The upload page. Its script sends one file in each request, and then asks for the cases."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import IO, cast
from uuid import UUID, uuid4

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max, Prefetch, Sum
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
from retrieval.engine.imaging import limits
from retrieval.intake import assembly
from retrieval.intake.duplicates import Finder
from retrieval.intake.receiving import Batch, Outcome
from retrieval.models import Case, Image
from retrieval.models.uploads import Origin, Receipt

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
        "unfinished": unfinished.annotate(files=Count("pk"), latest=Max("at")).order_by("latest"),
        "max_bytes": limits.MAX_UPLOAD_BYTES,
    }
    return render(request, "upload/home.html", context)


@require_POST
@teachers_only
def add_file(request: Request, batch: UUID) -> HttpResponseBase:
    if (file := request.FILES.get("file")) is None:
        return HttpResponseBadRequest("No file was sent.", content_type="text/plain")
    receiver = Batch(request.user, batch, keep_text="keep_text" in request.POST)
    return _progress(map(asdict, receiver.receive(cast(IO[bytes], file))))


@require_POST
@teachers_only
def finish(request: Request, batch: UUID) -> HttpResponseBase:
    steps = assembly.finish(request.user, batch, join_pictures="join_pictures" in request.POST)
    return _progress({"done": share} for share in steps)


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
    made = (
        Case.objects.visible_to(request.user)
        .filter(pk__in=Origin.objects.filter(batch=batch).values("case"))
        .select_related("type")
        .annotate(frames=Count("images", distinct=True), stacks=Count("series", distinct=True))
        .prefetch_related(Prefetch("images", Image.objects.filter(is_key=True), to_attr="keys"))
        .order_by("pk")
    )
    page = Paginator(made, _CASES_ON_A_PAGE).get_page(request.GET.get("page"))
    origins = Origin.objects.filter(batch=batch).values_list("case").annotate(Sum("masked"))
    masked, finder = dict(origins), Finder(request.user)
    rows = [
        {"case": case, "masked": masked[case.pk], "duplicates": finder.duplicates(case)}
        for case in page
    ]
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
    except Exception as fault:
        if not (cause := outages.explain(fault)):
            raise
        yield asdict(Outcome("failed", cause, done=0))
