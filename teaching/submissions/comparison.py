"""A query image beside one of its results."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from cbir_site.access import Request
from retrieval.engine.errors import Refusal
from retrieval.index.probe import Probe
from retrieval.models import Case, Image
from retrieval.search import page
from retrieval.search.forms import SearchForm
from retrieval.search.results import Hit, Results
from teaching.models.submissions import Submission
from teaching.reach import case_among
from teaching.submissions import lookalikes


@require_GET
@never_cache
def compare(request: Request, token: UUID) -> HttpResponse:
    """Step through a submission's differential or, given `image`, the search in the address."""
    user, form = request.user, SearchForm(request.GET)
    image = get_object_or_404(Image.objects.select_related("case"), token=token)
    visible = Submission.objects.visible_to(user).prefetch_related("readings")
    submission = visible.filter(image=image).first()
    if not (submission or image.is_open_to(user)) or not form.is_valid():
        raise Http404
    if image.sealed:
        return redirect("submissions:commit", token)

    state = request.GET.copy()
    wanted = state.pop("with", [""])[-1]
    if submission and "image" not in state:
        back = submission.get_absolute_url()
    else:
        back = reverse("search:home", query={**state.dict(), "image": token})
    probe = Probe.of_image(image, form.cleaned_data["region"])
    try:
        results = _results(request, probe, form)
        hits = lookalikes.in_order(results)
        place = _place(request, wanted, hits)
        mimic = lookalikes.mimic(probe, user, hits[0]) if place == 0 else None
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(back)

    links = [
        reverse(
            "submissions:compare", args=[token], query={**state.dict(), "with": hit.image.token}
        )
        for hit in hits
    ]
    context = {
        "image": image,
        "submission": submission,
        "regions": probe.region or (submission.mark if submission else None),
        "back": back,
        "hit": hits[place],
        "role": f"Result {place + 1}" if place else "Best match",
        "mimic": mimic,
        "strip": list(zip(hits, links, strict=True)),
        "position": f"{place + 1} of {len(hits)}",
        "previous": links[place - 1] if place else "",
        "following": links[place + 1] if place + 1 < len(links) else "",
    }
    return render(request, "submissions/compare.html", context)


def _results(request: Request, probe: Probe, form: SearchForm) -> Results:
    if form.cleaned_data["image"]:
        results = page.context(form, probe, request.user).get("results")
        if isinstance(results, Results):
            return results
    return lookalikes.differential(probe, request.user, lookalikes.closest(probe, request.user))


def _place(request: Request, wanted: str, hits: list[Hit]) -> int:
    """Find the wanted image among the hits, adding it if the search no longer lists it."""
    tokens = [str(hit.image.token) for hit in hits]
    if wanted in tokens:
        return tokens.index(wanted)
    if not wanted:
        if not hits:
            raise Refusal("There is no case to compare this image with yet.")
        return 0
    try:
        images = Image.objects.filter(case_among(Case.objects.visible_to(request.user)))
        image = get_object_or_404(images.select_related("case"), token=UUID(wanted))
    except ValueError:
        raise Http404 from None
    assert image.case
    hits.append(Hit(image.case, image))
    return len(hits) - 1
