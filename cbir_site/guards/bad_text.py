"""Refusing text that cannot be stored: a null character, or half of a UTF-16 surrogate pair."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from cbir_site.callers import is_for_api, refuse, wants_a_page
from cbir_site.guards import interruptions

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ESCAPED = re.compile(r"\\u(0000|d[89a-f])", re.IGNORECASE)


def problem_with(text: str) -> str | None:
    """Return a sentence that says what is wrong with the text, or with the JSON that it holds."""
    if not (found := _UNSTORABLE.search(_decoded_json(text) or text)):
        return None
    kind = "a null character" if found[0] == "\0" else "half of a character, such as a cut emoji"
    return f"The text holds {kind} (U+{ord(found[0]):04X}), which cannot be stored."


class RefuseBadText(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if not (problem := next(filter(None, map(problem_with, _texts(request))), None)):
            return None
        is_a_form = request.method == "POST" and wants_a_page(request) and not is_for_api(request)
        if is_a_form and (kept := interruptions.KeptForm.of(request, request.user.pk)):
            mended = [(_mended(name), _mended(text)) for name, text in kept.fields]
            response = interruptions.offer(request, replace(kept, fields=mended), problem)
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


def _decoded_json(text: str) -> str | None:
    """If the text is JSON with doubtful escapes, return it with the characters themselves."""
    if not _ESCAPED.search(text):
        return None
    try:
        plain = json.dumps(json.loads(text), ensure_ascii=False)
    except (ValueError, RecursionError):
        return None
    return re.sub(r"\\(\\|u0000)", lambda escape: "\0" if escape[1] != "\\" else escape[0], plain)


def _mended(text: str) -> str:
    return _UNSTORABLE.sub("", _decoded_json(text) or text)
