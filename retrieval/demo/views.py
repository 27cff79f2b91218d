from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST, require_safe

from cbir_site.access import Request, curators_only
from retrieval.archive import images
from retrieval.demo import samples
from retrieval.demo.archive import demo_remove
from retrieval.engine import imaging
from retrieval.engine.errors import Refusal
from retrieval.upload.views.queries import search_with


@require_safe
@cache_control(private=True, max_age=24 * 3600)
def sample(request: Request, key: str) -> HttpResponse:
    picture = imaging.render(_frame(key))
    return HttpResponse(imaging.thumbnail(picture), content_type="image/jpeg")


@require_POST
def search(request: Request, key: str) -> HttpResponse:
    return search_with(request, images.add_private(_frame(key), owner=request.user))


@require_POST
@curators_only
def remove(request: Request) -> HttpResponse:
    messages.success(request, f"Removed {demo_remove(by=request.user)} synthetic cases.")
    return redirect("transfer:home")


def _frame(key: str) -> imaging.Frame:
    try:
        return samples.frame(key)
    except Refusal:
        raise Http404 from None
