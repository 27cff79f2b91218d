"""Built into every template, where it takes the place of Django's own `{% csrf_token %}`."""

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

from cbir_site.guards import interruptions

register = template.Library()


@register.simple_tag(takes_context=True)
def page_user(context: template.Context) -> str:
    """Whom the page is for, signed, so that a form can be kept for them when their session ends."""
    return interruptions.signature_of(getattr(getattr(context, "request", None), "user", None))


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> str:
    token = CsrfTokenNode().render(context)
    if not (signature := page_user(context)):
        return token
    field = interruptions.WRITER_FIELD
    return format_html('{}<input type="hidden" name="{}" value="{}">', token, field, signature)
