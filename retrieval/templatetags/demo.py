"""`{% demo_samples %}`: images to try, while the demo archive is published."""

from typing import Any

from django import template

from retrieval.demo import samples

register = template.Library()


@register.inclusion_tag("demo/samples.html", takes_context=True)
def demo_samples(context: template.Context) -> dict[str, Any]:
    """Its buttons post the form around them."""
    return {"samples": samples.offered(), "user": context.get("user")}
