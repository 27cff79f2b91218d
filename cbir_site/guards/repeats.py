"""A form that arrives twice is acted on once, and the repeat gets the first one's answer.

Django masks the CSRF token afresh for each page that it renders. So a repeat is a request with the
same token, address and content as the last one by which that browser changed anything. A page that
stays open may rightly send the same thing again: its script then changes `Idempotency-Key`.

The answer is stored under a key made from the request, so only a repeat can read it. A streamed
answer is not stored, and its view must be safe to run twice.
"""

import base64
import hashlib
import json
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import OperationalError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone

from cbir_site import database, outages
from cbir_site.callers import is_for_api
from cbir_site.guards import sealing
from cbir_site.models import LastAnswer

#: Larger requests are uploads, which are recognised by their pixels.
_MOST_BYTES = 64 * 2**20
_LOCKS = 256


@dataclass
class _Submission:
    held: ExitStack
    fingerprint: str = ""
    has_written: bool = False
    earlier_answer: HttpResponse | None = None

    def watch(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.has_written |= sql.startswith(database.WRITES)
        return execute(sql, *rest)


class AnswerRepeats:
    """Stands outside the middleware that sets cookies, since they are part of an answer."""

    def __init__(self, next_step: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.next_step = next_step

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.method != "POST" or is_for_api(request):
            return self.next_step(request)
        with ExitStack() as held:
            submission = request.META[__name__] = _Submission(held)
            response = self.next_step(request)
            if submission.earlier_answer is not None:
                return submission.earlier_answer
            if submission.has_written:
                with suppress(OperationalError):  # the work is done, so its answer must go out
                    _remember(request, submission.fingerprint, response)
            return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        """Runs before the CSRF check, which a repeat fails if the first signed the user in."""
        submission: _Submission | None = request.META.get(__name__)
        if not (submission and (fingerprint := _fingerprint(request))):
            return None
        with outages.unless_disk_is_full():
            submission.held.enter_context(database.lock(f"form-{int(fingerprint, 16) % _LOCKS}"))
        submission.earlier_answer = _recall(request, fingerprint)
        if submission.earlier_answer is not None:
            return HttpResponse()  # for the inner middleware to write on
        submission.fingerprint = fingerprint
        submission.held.enter_context(connection.execute_wrapper(submission.watch))
        return None


def forget_old_answers() -> None:
    LastAnswer.objects.filter(at__lt=timezone.now() - LastAnswer.LIFETIME).delete()


def _fingerprint(request: HttpRequest) -> str | None:
    if request.content_type not in ("application/x-www-form-urlencoded", "multipart/form-data"):
        return None
    if int(request.headers.get("Content-Length") or 0) > _MOST_BYTES:
        return None
    token = request.POST.get("csrfmiddlewaretoken") or request.headers.get("X-CSRFToken", "")
    if len(token) != CSRF_TOKEN_LENGTH:  # a program that sends the cookie's value has no page
        return None
    headers = [request.headers.get(name) for name in ("Idempotency-Key", "HX-Prompt")]
    parts = [token, request.get_full_path(), headers, list(request.POST.lists())]
    digest = hashlib.sha256(json.dumps(parts).encode())
    for _, files in request.FILES.lists():
        for file in files:
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return digest.hexdigest()


def _remember(request: HttpRequest, fingerprint: str, response: HttpResponseBase) -> None:
    if response.status_code >= 400 or not (browser := request.META.get("CSRF_COOKIE")):
        return
    sealed = ""  # this still displaces the browser's answer before it
    # A visitor who is shown the form again has failed to sign in, and every such try must count.
    has_failed = response.status_code == 200 and not request.user.is_authenticated
    if isinstance(response, HttpResponse) and not has_failed:
        answer = {
            "sessions": [_session_sent(request), request.session.session_key],
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "content": base64.b64encode(response.content).decode(),
        }
        sealed = sealing.seal(answer, fingerprint)
    LastAnswer.objects.bulk_create(
        [LastAnswer(_digest(browser), _digest(fingerprint), sealed, timezone.now())],
        update_conflicts=True,
        unique_fields=["browser"],
        update_fields=["request", "sealed", "at"],
    )


def _recall(request: HttpRequest, fingerprint: str) -> HttpResponse | None:
    stored = LastAnswer.objects.filter(request=_digest(fingerprint)).first()
    answer = stored and sealing.unseal(stored.sealed, fingerprint, LastAnswer.LIFETIME)
    if not answer or _session_sent(request) not in answer["sessions"]:
        return None
    content = base64.b64decode(answer["content"])
    response = HttpResponse(content, status=answer["status"], headers=answer["headers"])
    for cookie in answer["cookies"]:
        response.cookies.load(cookie)
    return response


def _session_sent(request: HttpRequest) -> str | None:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
