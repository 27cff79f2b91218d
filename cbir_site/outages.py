"""Faults that are nobody's mistake and pass: a full disk, or a service that is away."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from cbir_site.callers import is_for_api, wants_a_page

DISK_FULL = "The server's disk is full, so nothing more can be saved."
DATABASE_AWAY = "The database cannot be reached, or is too busy."
FILES_AWAY = "The file store cannot be reached."

_ADVICE = "What was saved before is safe. Try again shortly, or tell whoever runs this site."
# SQLite reports a full disk as an I/O error when it cannot grow its shared memory file.
_SQLITE_FULL = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
_SQLITE_AWAY = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_CANTOPEN", "SQLITE_IOERR")
_POSTGRESQL_FULL = "53100"


def explain(fault: BaseException | None) -> str | None:
    """Return a sentence that names the outage, or None if the fault is not one."""
    if isinstance(fault, OSError) and fault.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    if isinstance(fault, OperationalError | InterfaceError):
        return _of_database(fault.__cause__)
    if "botocore" in sys.modules:  # slow to import, and only S3 needs it
        from botocore import exceptions

        if isinstance(fault, exceptions.ConnectionError | exceptions.HTTPClientError):
            return FILES_AWAY
        if isinstance(fault, exceptions.ClientError):
            status = fault.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            return FILES_AWAY if status >= 500 else None
    return None


@contextmanager
def unless_disk_is_full() -> Iterator[None]:
    """For bookkeeping that must not stop someone who only reads. A full disk ends the block."""
    try:
        yield
    except (OSError, OperationalError) as fault:
        if explain(fault) != DISK_FULL:
            raise


def _of_database(cause: BaseException | None) -> str | None:
    sqlite_code = getattr(cause, "sqlite_errorname", "")
    if sqlite_code in _SQLITE_FULL or getattr(cause, "sqlstate", "") == _POSTGRESQL_FULL:
        return DISK_FULL
    # SQLite also calls a faulty query an operational error.
    return DATABASE_AWAY if not sqlite_code or sqlite_code.startswith(_SQLITE_AWAY) else None


def server_error(request: HttpRequest) -> HttpResponse:
    """The site's `handler500`, which Django calls while the fault is being handled."""
    is_api = is_for_api(request)
    if not (outage := explain(sys.exception())):
        if is_api:
            return JsonResponse({"detail": "Something went wrong on our side."}, status=500)
        return defaults.server_error(request)
    message = f"{outage} {_ADVICE}"
    response: HttpResponse
    if is_api:
        response = JsonResponse({"detail": message})
    elif not wants_a_page(request):
        response = HttpResponse(message, content_type="text/plain; charset=utf-8")
    else:  # without the request, whose user would have to come from the database
        response = HttpResponse(render_to_string("503.html", {"message": message}))
    response.status_code = 503
    response["Retry-After"] = "30"
    return response
