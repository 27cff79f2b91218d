"""Signing in and out, and changing one's password."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LogoutView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from cbir_site.guards import interruptions

sign_out = login_not_required(LogoutView.as_view())


class ChangePassword(SuccessMessageMixin, PasswordChangeView):  # type: ignore[type-arg]
    success_url = reverse_lazy("search:home")
    success_message = "Your password is changed."

    def form_valid(self, form: Any) -> HttpResponse:
        form.user.gave_old_password = True
        return super().form_valid(form)


@login_not_required
@sensitive_post_parameters()
@require_http_methods(["GET", "POST"])
def resume(request: HttpRequest) -> HttpResponse:
    """Sign in, and get back the form that was sent after the session had ended."""
    if request.method == "GET":
        return redirect(settings.LOGIN_URL)
    form, sealed = AuthenticationForm(request, request.POST), request.POST.get("sealed", "")
    if not form.is_valid():
        return interruptions.ask_to_sign_in(request, form, sealed)
    login(request, form.get_user())
    if not (kept := interruptions.KeptForm.unseal(sealed)):
        messages.warning(request, "The form waited too long, and was not saved.")
    elif kept.writer == request.user.pk:
        return interruptions.offer(request, kept)
    return redirect(settings.LOGIN_REDIRECT_URL)


@login_not_required
@sensitive_post_parameters()
@never_cache
@require_http_methods(["GET", "POST"])
def session(request: HttpRequest) -> HttpResponse:
    """For `session.js`: say whom the browser is signed in as, after signing in if asked to."""
    problem = ""
    if request.method == "POST":
        if (form := AuthenticationForm(request, request.POST)).is_valid():
            login(request, form.get_user())
        else:
            problem = "That is not the password."
    user = interruptions.signature_of(request.user)
    return JsonResponse({"user": user, "token": get_token(request), "problem": problem})
