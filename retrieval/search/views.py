"""The search page."""

from dataclasses import asdict
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from cbir_site.access import Request
from retrieval import index
from retrieval.engine.errors import Refusal
from retrieval.index import indexing
from retrieval.index.probe import Probe
from retrieval.learning import training
from retrieval.learning.inference import Recognition
from retrieval.models import Case, Image, Job, JobState
from retrieval.search import page, service
from retrieval.search.forms import SearchForm

_QUIET_SPELL = timedelta(seconds=10)


@require_GET
@never_cache  # one address gives both the page and a part of it
def home(request: Request) -> HttpResponse:
    form = SearchForm(request.GET)
    if not form.is_valid():
        faulty = ", ".join(form.errors)
        messages.error(request, f"Part of that address made no sense, and was left out: {faulty}.")
        kept = {name: value for name, value in request.GET.items() if name not in form.errors}
        return redirect(reverse("search:home", query=kept))

    probe, reading = None, Recognition()
    if token := form.cleaned_data["image"]:
        image = Image.objects.select_related("case").filter(token=token).first()
        if not image or not image.is_open_to(request.user):
            return render(request, "search/gone.html", _lifetime(), status=404)
        if image.sealed:
            return redirect(settings.COMMITMENT_URL, image.token)
        probe = Probe.of_image(image, form.cleaned_data["region"])
        try:
            reading = service.read(probe, user=request.user)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect("search:home")

    # No `type` at all asks for the recognised one; a blank `type` has undone that.
    suggested = reading.type if "type" not in request.GET and not reading.unfamiliar else None
    if suggested:
        form.cleaned_data["type"] = suggested.name
    context = page.context(form, probe, request.user)
    context |= {"probe": probe, "reading": reading, "suggested": suggested}
    context |= {"asked": form.cleaned_data}
    if request.htmx:
        return render(request, "search/update.html", context)
    return render(request, "search/home.html", context | _lifetime() | _progress())


@require_POST
def forget(request: Request, token: str) -> HttpResponse:
    query = Image.objects.owned_by(request.user).filter(token=token, expires_at__isnull=False)
    if not query.delete()[0]:
        raise Http404
    messages.success(request, "Your image is deleted.")
    return redirect("search:home")


@require_GET
def progress(request: Request) -> HttpResponse:
    # A quick worker keeps an import's backlog at nought, so only a quiet spell means the end.
    lately = Case.objects.published().filter(updated_at__gt=timezone.now() - _QUIET_SPELL)
    context = _progress() | {"polled": True, "growing": lately.exists()}
    return render(request, "search/progress.html", context)


def _progress() -> dict[str, object]:
    backlog = indexing.backlog(published_only=True)
    total = max(int(index.current().images.alive.sum()), backlog.waiting)
    ready = total - backlog.waiting
    # A fit can hold the worker for a minute, in which the count above stands still.
    running = Job.objects.filter(kind=training.JOB_KIND, state=JobState.RUNNING)
    learning = backlog.waiting and running.first()
    return asdict(backlog) | {"ready": ready, "total": total, "learning": learning}


def _lifetime() -> dict[str, object]:
    return {"lifetime_hours": int(settings.QUERY_LIFETIME.total_seconds() // 3600)}
