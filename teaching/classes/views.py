"""A teacher's pages for classes and their students, and each role's landing page."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from cbir_site.access import Request, teachers_only
from cbir_site.accounts import lockouts
from teaching.assignments import overview
from teaching.classes import enrolment, recovery
from teaching.classes.access import (
    named_or_404,
    own_class,
    roster,
    roster_page,
    shareable,
    showing_refusals,
)
from teaching.classes.forms import ClassForm, LinkForm
from teaching.models.classes import Classroom


@require_safe
def home(request: Request) -> HttpResponse:
    user = request.user
    if user.is_teacher:
        classes = Classroom.objects.taught_by(user).annotate(size=Count("memberships"))
        context = {"classes": classes.order_by("-created_at"), "form": ClassForm()}
        return render(request, "classes/taught.html", context)
    joined = user.classes.select_related("teacher").order_by("name")
    return render(
        request, "classes/joined.html", {"classes": joined, "work": overview.standings(user)}
    )


@require_POST
@teachers_only
def create(request: Request) -> HttpResponse:
    form = ClassForm(request.POST)
    if not form.is_valid():
        messages.error(request, "A class needs a name of up to 100 characters.")
        return redirect("classes:home")
    name = form.cleaned_data["name"]
    if request.user.classes_taught.filter(name=name).exists():
        messages.info(request, "This is a new class. Your earlier one of that name is unchanged.")
    return redirect(enrolment.create_class(name=name, teacher=request.user))


@require_safe
@teachers_only
def class_page(request: Request, token: UUID) -> HttpResponse:
    classroom = own_class(request, token)
    context = {
        "classroom": classroom,
        "size": classroom.memberships.count(),
        "assignments": overview.of_class(classroom),
        "link_form": LinkForm(),
        "form": ClassForm(instance=classroom),
        "local_only": not settings.SITE_URL,
    }
    if classroom.is_joinable:
        context["link"] = shareable(request, reverse("classes:join", args=[classroom.join_code]))
    return render(request, "classes/class.html", context)


@require_POST
@teachers_only
def rename(request: Request, token: UUID) -> HttpResponse:
    form = ClassForm(request.POST, instance=own_class(request, token))
    if form.is_valid():
        form.instance.save(update_fields=["name"])
    else:
        messages.error(request, "A class needs a name of up to 100 characters.")
    return redirect(form.instance)


@require_POST
@teachers_only
def delete(request: Request, token: UUID) -> HttpResponse:
    classroom = own_class(request, token)
    if classroom.assignments.exists():
        messages.error(request, "Delete this class's assignments first, and with them its marks.")
        return redirect(classroom)
    classroom.delete()
    messages.success(request, f"Deleted {classroom}. Its students keep their accounts.")
    return redirect("classes:home")


@require_POST
@teachers_only
def renew_link(request: Request, token: UUID) -> HttpResponse:
    classroom = own_class(request, token)
    form = LinkForm(request.POST)
    if form.is_valid():
        enrolment.renew_link(classroom, days=form.cleaned_data["days"])
        messages.success(request, "Here is the new join link. Earlier ones no longer work.")
    else:
        messages.error(request, "Choose how long the link lasts.")
    return redirect(classroom)


@require_POST
@teachers_only
def revoke_link(request: Request, token: UUID) -> HttpResponse:
    classroom = own_class(request, token)
    enrolment.revoke_link(classroom)
    messages.success(request, "The join link no longer works.")
    return redirect(classroom)


@require_safe
@teachers_only
def students(request: Request, token: UUID) -> HttpResponse:
    classroom = own_class(request, token)
    page = roster_page(request, classroom)
    locked = lockouts.locked_out(member.student for member in page)
    context = {"classroom": classroom, "page": page, "locked": locked}
    return render(request, "classes/students.html", context)


@require_POST
@never_cache
@teachers_only
def act(request: Request, token: UUID) -> HttpResponse:
    """Do what a button in the list of students asks. Its value names the student."""
    classroom = own_class(request, token)
    action = next((name for name in ("reset", "unlock", "close") if name in request.POST), "remove")
    member = named_or_404(roster(classroom), request.POST.get(action))
    with showing_refusals(request):
        if action == "reset":
            context = {"member": member, "link": shareable(request, recovery.reset_path(member))}
            return render(request, "classes/reset_link.html", context)
        if action == "unlock":
            recovery.unlock(member)
            messages.success(request, f"{member.student} can sign in again.")
        else:
            enrolment.remove(member, close_account=action == "close")
            messages.success(request, f"{member.student} is no longer in this class.")
    return redirect("classes:students", token)
