"""The Accounts pages."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import SetPasswordForm
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from cbir_site.access import Request, curators_only
from cbir_site.accounts import lockouts, services
from cbir_site.accounts.forms import AccountFilter, AccountForm, NewAccountForm
from cbir_site.models import User
from retrieval.engine.errors import Refusal

_ACCOUNTS_ON_A_PAGE = 50


@require_GET
@curators_only
def home(request: Request) -> HttpResponse:
    form = AccountFilter(request.GET)
    page = Paginator(form.accounts(), _ACCOUNTS_ON_A_PAGE).get_page(request.GET.get("page"))
    context = {"form": form, "page": page, "locked": lockouts.locked_out(page)}
    return render(request, "accounts/home.html", context)


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@curators_only
def add(request: Request) -> HttpResponse:
    form = NewAccountForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        services.add(form.save(commit=False), form.cleaned_data["role"], by=request.user)
        messages.success(request, f"{form.instance} can now sign in.")
        return redirect("accounts:home")
    return render(request, "accounts/add.html", {"form": form})


@require_http_methods(["GET", "POST"])
@curators_only
def account(request: Request, pk: int) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = AccountForm(data, instance=get_object_or_404(User, pk=pk))
    if form.is_valid():
        try:
            services.change(form.instance, form.cleaned_data["role"], by=request.user)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"The account of {form.instance} is saved.")
            still_curates = User.objects.get(pk=request.user.pk).is_curator
            return redirect("accounts:home" if still_curates else "/")
    stored = User.objects.get(pk=pk)  # the form has written what was typed into its own copy
    context = {"form": form, "account": stored, "is_locked": bool(lockouts.locked_out([stored]))}
    return render(request, "accounts/account.html", context)


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@curators_only
def password(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    form = SetPasswordForm(user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        services.reset_password(user, form.cleaned_data["new_password1"], by=request.user)
        if user == request.user:
            update_session_auth_hash(request, user)
        messages.success(request, f"{user} has a new password.")
        return redirect("accounts:account", pk)
    return render(request, "accounts/password.html", {"form": form, "account": user})


@require_POST
@curators_only
def unlock(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    lockouts.lift(user)
    messages.success(request, f"{user} can try to sign in again.")
    return redirect("accounts:account", pk)
