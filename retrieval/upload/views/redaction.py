"""The redaction page, for a case or for a private image, and the copies that await a curator."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Min
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from cbir_site.access import Request, curators_only
from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.intake import redaction
from retrieval.models import Case, Image
from retrieval.models.uploads import RedactionRequest

_CASES_ON_A_PAGE = 48


class RedactionForm(forms.Form):
    boxes = forms.JSONField(widget=forms.HiddenInput, required=False)
    whole_stack = forms.BooleanField(required=False, initial=True)

    def __init__(self, images: list[Image], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.images = {str(image.token): image for image in images}

    def clean_boxes(self) -> dict[Image, regions.Polygons]:
        drawn = self.cleaned_data["boxes"] or {}
        if not isinstance(drawn, dict) or drawn.keys() - self.images.keys():
            raise forms.ValidationError("Those boxes are not on these images. Reload the page.")
        try:
            boxes = {self.images[token]: regions.checked(on) for token, on in drawn.items() if on}
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        if not boxes:
            raise forms.ValidationError("Draw a box over what should be blacked out.")
        return boxes


def of_case(request: Request, token: UUID) -> HttpResponse:
    case = get_object_or_404(Case.objects.editable_by(request.user), token=token)
    return _page(request, list(case.images.all()), reverse("curation:edit", args=[token]), case)


def of_image(request: Request, token: UUID) -> HttpResponse:
    image = get_object_or_404(redaction.changeable_by(request.user), token=token)
    return _page(request, [image], way_back(request, image))


@require_GET
@curators_only
def requests(request: Request) -> HttpResponse:
    one_for_each_case = RedactionRequest.objects.values("image__case").annotate(first=Min("pk"))
    waiting = RedactionRequest.objects.filter(pk__in=one_for_each_case.values("first"))
    listed = waiting.select_related("image__case__diagnosis", "by").order_by("at", "pk")
    page = Paginator(listed, _CASES_ON_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "upload/redaction_requests.html", {"page": page})


@require_POST
@curators_only
def dismiss(request: Request, token: UUID) -> HttpResponse:
    redaction.close_requests(get_object_or_404(Case, token=token))
    messages.success(request, "The case is left as it is.")
    return redirect("upload:redaction_requests")


def way_back(request: Request, image: Image) -> str:
    back = request.GET.get("next", "")
    if back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None):
        return back
    return reverse("search:home", query={"image": image.token})


@never_cache
def _page(
    request: Request, images: list[Image], back: str, case: Case | None = None
) -> HttpResponse:
    form, suggested = RedactionForm(images, request.POST), {}
    asked = {str(each.token): on for each, on in redaction.requested(case).items()} if case else {}
    try:
        if request.method != "POST":
            suggested = asked or redaction.suggestions(images)
            form = RedactionForm(images, initial={"boxes": suggested, "whole_stack": not asked})
        elif form.is_valid():
            _tell(request, redaction.redact(by=request.user, **form.cleaned_data))
            return redirect(
                "upload:redaction_requests" if asked and request.user.is_curator else back
            )
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(back)
    context = {
        "form": form,
        "images": images,
        "start": next((image for image in images if str(image.token) in suggested), None),
        "suggested": sum(map(len, suggested.values())),
        "asked": bool(asked),
        "is_of_case": any(image.case_id for image in images),
        "has_stack": any(image.frame for image in images),
        "back": back,
    }
    return render(request, "upload/redact.html", context)


def _tell(request: Request, done: redaction.Redacted) -> None:
    count = done.changed
    messages.success(request, f"Blacked out for good in {count:,} image{pluralize(count)}.")
    if count := done.referred:
        messages.warning(
            request,
            f"{count:,} case{pluralize(count)} that you may not change still "
            f"show{pluralize(count, 's,')} the same pixels. Your boxes were sent to the curators.",
        )
