"""The lock on an account after failed sign-ins. django-axes counts them, by folded username."""

import threading
import unicodedata
from collections.abc import Iterable
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from cachetools import TTLCache
from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest
from django.utils import timezone

from cbir_site import outages
from cbir_site.caseless import fold
from cbir_site.models import User


def counted_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Return the same name for every way of typing a username."""
    typed = str((credentials or request.POST).get("username") or "")
    return fold(unicodedata.normalize("NFKC", typed.strip()))


def locked_out(users: Iterable[User]) -> set[str]:
    """Return the usernames that cannot sign in from some address at present."""
    names = {user.username: fold(user.username) for user in users}
    recent = AccessAttempt.objects.filter(
        username__in=names.values(), attempt_time__gt=timezone.now() - settings.AXES_COOLOFF_TIME
    )
    totals = recent.values("username", "ip_address").annotate(total=Sum("failures_since_start"))
    locked = {row["username"] for row in totals.filter(total__gte=settings.AXES_FAILURE_LIMIT)}
    return {name for name, folded in names.items() if folded in locked}


def lift(user: User, **_: object) -> None:
    AccessAttempt.objects.filter(username__iexact=user.username).delete()


class Handler(AxesDatabaseHandler):
    """While the disk is full, counts in memory, so that guessing passwords is still limited."""

    def __init__(self) -> None:
        lifetime = settings.AXES_COOLOFF_TIME.total_seconds()
        self.unsaved: TTLCache[tuple[str, str], int] = TTLCache(100_000, lifetime)
        self.lock = threading.Lock()

    def get_failures(self, request: Any, credentials: Any = None) -> int:
        with self.lock:
            unsaved = self.unsaved.get(_visitor(request, credentials), 0)
        return int(super().get_failures(request, credentials)) + unsaved

    def user_login_failed(
        self, sender: Any, credentials: Any, request: Any = None, **more: Any
    ) -> None:
        with outages.unless_disk_is_full():
            super().user_login_failed(sender, credentials, request, **more)
            return
        visitor = _visitor(request, credentials)
        with self.lock:
            self.unsaved[visitor] = self.unsaved.get(visitor, 0) + 1

    def user_logged_in(self, *arguments: Any, **more: Any) -> None:
        with outages.unless_disk_is_full():
            super().user_logged_in(*arguments, **more)  # type: ignore[no-untyped-call]


def _visitor(request: Any, credentials: Any) -> tuple[str, str]:
    return counted_name(request, credentials), request.axes_ip_address
