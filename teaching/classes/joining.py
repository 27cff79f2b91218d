"""The two pages that open without a sign-in: join links and reset links."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import PasswordResetConfirmView
from django.db import IntegrityError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from cbir_site.access import Request
from cbir_site.models import User
from teaching.classes import enrolment, recovery
from teaching.classes.access import showing_refusals
from teaching.classes.forms import RegistrationForm
from teaching.models.classes import Classroom, Membership

_BACKEND = "django.contrib.auth.backends.ModelBackend"


@login_not_required
@sensitive_post_parameters()
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: Request, code: str) -> HttpResponse:
    classroom = enrolment.class_of(code)
    if not classroom:
        return render(request, "classes/dead_link.html", status=404)
    form = RegistrationForm(request.POST if request.method == "POST" else None)
    if request.method == "POST":
        with showing_refusals(request):
            if _enrol(request, classroom, form):
                messages.success(request, f"You have joined {classroom}.")
                return redirect("classes:home")
    return render(request, "classes/join.html", {"classroom": classroom, "form": form})


def _enrol(request: Request, classroom: Classroom, form: RegistrationForm) -> bool:
    if request.user.is_authenticated:
        enrolment.join(classroom, request.user)
        return True
    if not form.is_valid():
        return False
    student = form.save(commit=False)
    try:
        enrolment.register(classroom, student)
    except IntegrityError:
        form.add_error("username", "That username has just been taken.")
        return False
    login(request, student, _BACKEND)
    return True


class ResetPassword(PasswordResetConfirmView):
    """Django's page, but a link names a membership, and so ends with it."""

    template_name = "classes/reset.html"
    token_generator = recovery.ResetTokens()
    post_reset_login = True
    post_reset_login_backend = _BACKEND
    success_url = reverse_lazy("classes:home")

    def get_user(self, uidb64: str) -> User | None:
        membership = Membership.objects.filter(token=uidb64).first()
        return membership.student if membership and recovery.may_recover(membership) else None

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, "Your password is changed.")
        return super().form_valid(form)
