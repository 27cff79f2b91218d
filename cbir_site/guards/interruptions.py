"""A form that is sent after its session has ended is kept, for its writer alone.

Every page says, under a signature, whom it was made for. A plain form comes back encrypted inside
a sign-in page, so it waits in that browser tab and nowhere else. A page that sends with a script
stays as it is, and `session.js` asks for the password over it.
"""

from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any, Self
from urllib.parse import urlsplit, urlunsplit

from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import redirect_to_login
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import csrf
from django_htmx.http import HttpResponseClientRedirect

from cbir_site.callers import wants_a_page
from cbir_site.guards import sealing
from cbir_site.models import User

WRITER_FIELD, WRITER_HEADER = "page_user", "X-Page-User"
LIFETIME = timedelta(hours=12)


@dataclass
class KeptForm:
    writer: int | None
    action: str
    #: The address of the page that it was typed on.
    page: str
    fields: list[tuple[str, str]]

    @classmethod
    def of(cls, request: HttpRequest, writer: int | None) -> Self | None:
        """Return nothing for a form with files or a password, which has to be filled in again."""
        if request.FILES or any("password" in name for name in request.POST):
            return None
        fields = [
            (name, value)
            for name, values in request.POST.lists()
            if name not in ("csrfmiddlewaretoken", WRITER_FIELD)
            for value in values
        ]
        return cls(writer, request.get_full_path(), page_of(request), fields)

    @classmethod
    def unseal(cls, sealed: str) -> Self | None:
        kept = sealing.unseal(sealed, __name__, LIFETIME)
        return cls(**kept) if kept else None

    def sealed(self) -> str:
        return sealing.seal(asdict(self), __name__)

    def texts(self) -> list[str]:
        """Return what reads as prose, by which the writer can tell which form this is."""
        return [text for _, text in self.fields if " " in text.strip() and text[0] not in "[{"]


def signature_of(user: Any) -> str:
    return signing.Signer(salt=__name__).sign(str(user.pk)) if isinstance(user, User) else ""


def writer_of(signature: str) -> User | None:
    try:
        return User.objects.filter(pk=signing.Signer(salt=__name__).unsign(signature)).first()
    except signing.BadSignature:
        return None


def page_of(request: HttpRequest) -> str:
    """Return the address, on this site, of the page that sent the request."""
    address = request.headers.get("HX-Current-URL") or request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(address, {request.get_host()}):
        path = urlunsplit(("", "", *urlsplit(address)[2:]))
        if url_has_allowed_host_and_scheme(path, None):
            return path
    return "/"


def to_sign_in(request: HttpRequest) -> HttpResponse:
    """Send the user to sign in and then back to their page, without reading the request's body."""
    response: HttpResponse = redirect_to_login(page_of(request))
    if "HX-Request" in request.headers:  # or the sign-in page would be swapped into part of another
        response = HttpResponseClientRedirect(response["Location"])
    response["X-Session-Ended"] = "true"
    return response


def interrupt(request: HttpRequest) -> HttpResponse:
    """Answer a form or a script whose session is over."""
    if "HX-Request" in request.headers:
        return to_sign_in(request)
    writer = writer_of(request.POST.get(WRITER_FIELD, ""))
    if not (writer and (kept := KeptForm.of(request, writer.pk))):
        return to_sign_in(request)
    if request.user == writer:  # they have signed in again, in another tab
        response = offer(request, kept)
    else:
        form = AuthenticationForm(request, initial={"username": writer.username})
        response = ask_to_sign_in(request, form, kept.sealed())
    response["X-Session-Ended"] = "true"
    if not wants_a_page(request):
        response.status_code = 403
    return response


def ask_to_sign_in(request: HttpRequest, form: AuthenticationForm, sealed: str) -> HttpResponse:
    form.fields["username"].widget.attrs["autofocus"] = False
    form.fields["password"].widget.attrs["autofocus"] = True
    return _private_page(request, "registration/resume.html", {"form": form, "sealed": sealed})


def offer(request: HttpRequest, kept: KeptForm, problem: str = "") -> HttpResponse:
    """Show the form, to be sent by a button: someone else may have pressed the first one."""
    return _private_page(request, "registration/kept_form.html", {"kept": kept, "problem": problem})


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in again, in any tab, leaves the pages that are open with a stale token."""
    if writer_of(request.POST.get(WRITER_FIELD) or request.headers.get(WRITER_HEADER, "")):
        return interrupt(request)
    if request.user.is_authenticated and request.resolver_match.view_name == "login":  # type: ignore[union-attr]
        return redirect(settings.LOGIN_REDIRECT_URL)
    return csrf.csrf_failure(request, reason)


def _private_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    response = render(request, template, context)
    add_never_cache_headers(response)
    return response
