"""Notices about blacked-out pixels, for other parts' pages."""

from typing import Any

from django import template

from retrieval.intake import provenance
from retrieval.models import Case, Image
from retrieval.models.uploads import RedactionRequest
from retrieval.viewing.serving import url_of

register = template.Library()


@register.inclusion_tag("intake/redaction_requests.html", takes_context=True)
def redaction_requests(context: template.Context) -> dict[str, Any]:
    """Tell a curator of the cases that still show what was redacted in a copy."""
    waiting = RedactionRequest.objects.order_by().values("image__case").distinct()
    return {"count": waiting.count() if context["user"].is_curator else 0}


@register.filter
def has_masks(subject: Case | Image) -> bool:
    images = (
        subject.images.all() if isinstance(subject, Case) else Image.objects.filter(pk=subject.pk)
    )
    return provenance.with_boxes(images).exists()


@register.filter
def display_url(image: Image) -> str:
    return url_of("viewing:display", image)
