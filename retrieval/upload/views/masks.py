"""Showing what was blacked out, and putting a box back. The browser sends the file for that."""

import json
from collections import defaultdict
from itertools import groupby
from typing import IO, Any, cast
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from cbir_site.access import Request, teachers_only
from retrieval.engine import imaging, regions
from retrieval.engine.errors import Refusal
from retrieval.intake import assembly, provenance, redaction, unmasking
from retrieval.models import Case, Image
from retrieval.upload.views.redaction import way_back

_IMAGES_ON_A_PAGE = 12
_PICTURE_SIDE = 1024


@require_GET
@teachers_only
def of_batch(request: Request, batch: UUID) -> HttpResponse:
    images = redaction.changeable_by(request.user).filter(case__in=assembly.cases_of(batch))
    return _page(request, images, reverse("upload:drafts", args=[batch]))


@require_GET
def of_case(request: Request, token: UUID) -> HttpResponse:
    case = get_object_or_404(Case.objects.editable_by(request.user), token=token)
    return _page(request, case.images.all(), reverse("curation:edit", args=[token]))


@require_GET
def of_image(request: Request, token: UUID) -> HttpResponse:
    image = get_object_or_404(redaction.changeable_by(request.user), token=token)
    return _page(request, Image.objects.filter(pk=image.pk), way_back(request, image))


@require_POST
@never_cache
def original(request: Request, token: UUID) -> HttpResponse:
    """Show the sender what their own file has under the boxes. Nothing is stored."""
    image = get_object_or_404(redaction.changeable_by(request.user), token=token)
    try:
        picture = imaging.render(unmasking.original_of(image, _files(request)))
    except Refusal as refusal:
        return HttpResponseBadRequest(str(refusal), content_type="text/plain; charset=utf-8")
    return HttpResponse(imaging.thumbnail(picture, _PICTURE_SIDE), content_type="image/jpeg")


@require_POST
def put_back(request: Request, token: UUID) -> HttpResponse:
    """`token` is any image of the series. Each `box` is an image's token and its corners."""
    allowed = redaction.changeable_by(request.user)
    image = get_object_or_404(allowed, token=token)
    series = allowed.filter(series=image.series_id) if image.series_id else [image]
    images = {str(each.token): each for each in series}
    boxes: dict[Image, regions.Polygons] = defaultdict(list)
    try:
        for value in request.POST.getlist("box"):
            name, corners = _box(value)
            if name in images:
                boxes[images[name]] += corners
        if not boxes:
            raise Refusal("Choose a box to put back.")
        whole_series = "whole_series" in request.POST
        count = unmasking.put_back(
            boxes, _files(request), by=request.user, whole_series=whole_series
        )
    except Refusal as refusal:
        return HttpResponseBadRequest(str(refusal), content_type="text/plain; charset=utf-8")
    return JsonResponse({"restored": count})


def _box(value: str) -> tuple[str, regions.Polygons]:
    token, _, corners = value.partition(" ")
    try:
        return token, regions.checked([json.loads(corners)])
    except (ValueError, RecursionError):
        raise Refusal("That box is not on this image. Reload the page.") from None


def _files(request: Request) -> list[IO[bytes]]:
    return cast(list[IO[bytes]], request.FILES.getlist("file"))


@never_cache  # one address gives both the page and a part of it
def _page(request: Request, images: QuerySet[Image], back: str) -> HttpResponse:
    altered = provenance.with_boxes(images).order_by("case", *Image._meta.ordering or ())
    pages = Paginator(
        altered.select_related("series", "case__type", "case__diagnosis"), _IMAGES_ON_A_PAGE
    )
    page = pages.get_page(request.GET.get("page"))
    groups = [
        {
            "tiles": [_tile(image) for image in members],
            "tokens": altered.filter(series=series).values_list("token", flat=True),
        }
        for series, members in groupby(page, lambda image: image.series_id)
    ]
    template = "upload/mask_tiles.html" if "part" in request.GET else "upload/masks.html"
    return render(request, template, {"page": page, "groups": groups, "back": back})


def _tile(image: Image) -> dict[str, Any]:
    known, boxes = provenance.of(image), []
    for box in unmasking.distinct(known.masked) + known.redacted:
        left, top, right, bottom = (100 * edge for edge in regions.bounds([box]))
        boxes.append(
            {
                "value": f"{image.token} {json.dumps(box)}",
                "is_redacted": box in known.redacted,
                "place": [f"{each:.2f}%" for each in (left, top, right - left, bottom - top)],
            }
        )
    return {"image": image, "boxes": boxes}
