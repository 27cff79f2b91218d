"""The redaction page, for a case or for a private image."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from cbir_site.access import Request
from retrieval.engine import regions
from retrieval.engine.errors import Refusal
from retrieval.intake import redaction
from retrieval.models import Case, Image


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
    return _page(request, list(case.images.all()), reverse("curation:edit", args=[token]))


def of_image(request: Request, token: UUID) -> HttpResponse:
    image = get_object_or_404(redaction.changeable_by(request.user), token=token)
    back = request.GET.get("next", "")
    if not (back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)):
        back = reverse("search:home", query={"image": token})
    return _page(request, [image], back)


@never_cache
def _page(request: Request, images: list[Image], back: str) -> HttpResponse:
    form, suggested = RedactionForm(images, request.POST), {}
    try:
        if request.method != "POST":
            suggested = redaction.suggestions(images)
            form = RedactionForm(images, initial={"boxes": suggested})
        elif form.is_valid():
            count = redaction.redact(by=request.user, **form.cleaned_data)
            messages.success(request, f"Blacked out for good in {count:,} image{pluralize(count)}.")
            return redirect(back)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(back)
    context = {
        "form": form,
        "images": images,
        "start": next((image for image in images if str(image.token) in suggested), None),
        "suggested": sum(map(len, suggested.values())),
        "has_stack": any(image.frame for image in images),
        "back": back,
    }
    return render(request, "upload/redact.html", context)
