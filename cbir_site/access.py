"""Who may open a page. Every view needs a sign-in unless marked `login_not_required`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django_htmx.middleware import HtmxDetails

from cbir_site.guards import interruptions
from cbir_site.models import User

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


class Request(HttpRequest):
    """A request as a view sees it, for annotations."""

    user: User
    htmx: HtmxDetails


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: Any, view_func: Any) -> Any:
        if request.htmx or request.method == "POST":
            return interruptions.interrupt(request)
        return super().handle_no_permission(request, view_func)


def _only(view: View, allowed: Callable[[User], bool]) -> View:
    @wraps(view)
    def guarded(request: Request, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not allowed(request.user):
            raise PermissionDenied
        return view(request, *args, **kwargs)

    guarded.admits = allowed  # type: ignore[attr-defined]  # `guards.bodies` asks it first
    return cast(View, guarded)


def teachers_only(view: View) -> View:
    """Admit staff and curators."""
    return _only(view, lambda user: user.is_teacher)


def curators_only(view: View) -> View:
    return _only(view, lambda user: user.is_curator)
