"""Taking in the image that someone wants to search with."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from cbir_site.access import Request
from retrieval.engine.errors import Refusal
from retrieval.intake import private
from retrieval.models import Image


@require_POST
def upload(request: Request) -> HttpResponse:
    """Take a query image, or one of the demo archive's samples."""
    try:
        if not (file := request.FILES.get("image")):
            raise Refusal("Choose an image to search with.")
        image = private.receive(file, owner=request.user, keep_text="keep_text" in request.POST)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(reverse("search:home", query=_state(request)))
    return search_with(request, image)


def search_with(request: Request, image: Image) -> HttpResponse:
    """Go on to the results for a private image that has just been stored."""
    state = _state(request)
    if image.sealed:
        return redirect(settings.COMMITMENT_URL, image.token)
    # Strainers chosen before any image carry over; those chosen for another image do not.
    carried = ["method", "distance"] if "image" in state else state.keys() - {"page"}
    query = {name: state[name] for name in carried if state.get(name)}
    return redirect(reverse("search:home", query={**query, "image": image.token}))


def _state(request: Request) -> dict[str, Any]:
    return QueryDict(request.POST.get("state", "")).dict()
