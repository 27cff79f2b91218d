"""The import and export page."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from cbir_site import outages
from cbir_site.access import Request, curators_only, teachers_only
from retrieval.engine.errors import Refusal
from retrieval.models import Case
from retrieval.transfer import bundles
from retrieval.transfer.exporting import Export, exportable
from retrieval.transfer.forms import ImportForm
from retrieval.transfer.importing import import_collections
from retrieval.transfer.mappings import Mappings
from retrieval.transfer.reading.columns import COLUMNS
from retrieval.transfer.reading.labels import UnclearFolders
from retrieval.transfer.reading.manifest import UnclearColumns
from retrieval.transfer.reading.survey import survey
from retrieval.transfer.report import Report

_ROWS_SHOWN = 500
_SECONDS_BETWEEN_UPDATES = 0.2


@require_safe
@teachers_only
def home(request: Request) -> HttpResponse:
    context = {
        "max_bytes": bundles.MAX_BYTES,
        "synthetic": Case.objects.filter(synthetic=True).count(),
    }
    return render(request, "transfer/home.html", context)


@require_POST
@teachers_only
def import_files(request: Request) -> HttpResponseBase:
    """Preview or import. The answer is lines of JSON: progress, and last the HTML to show."""
    form = ImportForm(request.POST, request.FILES)
    lines = (json.dumps(update) + "\n" for update in _updates(request, form))
    return StreamingHttpResponse(
        lines, content_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"}
    )


def _updates(request: Request, form: ImportForm) -> Iterator[dict[str, Any]]:
    report = Report()
    context: dict[str, Any] = {
        "form": form,
        "columns": list(COLUMNS),
        "may_publish": request.user.is_curator,
        "row_limit": _ROWS_SHOWN,
    }
    try:
        if not form.is_valid():
            raise Refusal("The files did not arrive whole. Choose them again.")
        options = form.options(request.user)
        with ExitStack() as cleanup:
            folder = bundles.open_bundle(
                form.cleaned_data["bundle"].file, form.cleaned_data["index"].file, cleanup
            )
            reading = form.reading(mappings := Mappings())
            collections = survey("the files", folder, reading)
            listings = [collection.listing for collection in collections]
            if not options.dry_run:
                mappings.remember((t for each in listings for t in each.tables), reading.mapping)
            context["recalled"] = bool(mappings.recalled)
            context["headings"] = list(dict.fromkeys(h for each in listings for h in each.headings))
            context["has_folders"] = any(each.has_folders for each in listings)
            context["masks_text"] = any(each.vocabulary is None for each in listings)
            steps = cleanup.enter_context(closing(import_collections(collections, options, report)))
            due = 0.0
            for _ in steps:
                if time.monotonic() > due:
                    due = time.monotonic() + _SECONDS_BETWEEN_UPDATES
                    yield {"done": report.files_read, "total": report.files}
        context |= {"report": report, "is_preview": options.dry_run}
        context["doubted"] = list(report.doubted.values())[:_ROWS_SHOWN]
    except UnclearColumns as unclear:
        context |= {"refusal": unclear, "headings": unclear.headings, "is_preview": True}
    except UnclearFolders as unclear:
        context |= {"refusal": unclear, "has_folders": True, "is_preview": True}
    except Refusal as refusal:
        context["refusal"] = refusal
    except Exception as fault:  # the response has begun, so no error page can be shown
        if not (outage := outages.explain(fault)):
            raise
        context["refusal"] = f"{outage} Import the same files again to resume."
    if "headings" in context:
        context["headings"] = [heading for heading in context["headings"] if heading.text]
        context["unmapped"] = [h for h in context["headings"] if not h.column]
    yield {
        "html": render_to_string("transfer/outcome.html", context),
        "masked": report.masked_files,
    }


@require_POST
@curators_only
def export(request: Request) -> HttpResponseBase:
    cases = exportable(published_only=request.POST.get("cases") == "published")
    if not cases.exists():
        messages.error(request, "There is no case to export.")
        return redirect("transfer:home")
    disposition = content_disposition_header(True, f"lookalike-{timezone.localdate()}.zip") or ""
    return StreamingHttpResponse(
        Export(cases, by=request.user).chunks(),
        content_type="application/zip",
        headers={"Content-Disposition": disposition},
    )
