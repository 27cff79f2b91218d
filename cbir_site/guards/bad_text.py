"""Refusing a request that holds text which cannot be stored."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from cbir_site.callers import is_for_api, refuse, wants_a_page
from cbir_site.guards import interruptions
from cbir_site.unstorable import mended, problem_with


class RefuseBadText(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if not (problem := next(filter(None, map(problem_with, _texts(request))), None)):
            return None
        is_a_form = request.method == "POST" and wants_a_page(request) and not is_for_api(request)
        if is_a_form and (kept := interruptions.KeptForm.of(request, request.user.pk)):
            fields = [(mended(name), mended(text)) for name, text in kept.fields]
            response = interruptions.offer(request, replace(kept, fields=fields), problem)
            response.status_code = 400
            return response
        status = 422 if is_for_api(request) else 400
        return refuse(request, status, f"{problem} Take it out and try again.")


def _texts(request: HttpRequest) -> Iterator[str]:
    yield request.path
    yield unquote(request.headers.get("HX-Prompt", ""))
    if request.content_type == "application/json":
        yield request.body.decode(errors="replace")
    # The API takes only files in a form, and must not read them before it has seen the token.
    for fields in [request.GET] if is_for_api(request) else [request.GET, request.POST]:
        for name, values in fields.lists():
            yield name
            yield from values
