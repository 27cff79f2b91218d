"""Setting an assignment, following it, and putting its marks right."""

from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Avg, Count, F, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.text import slugify
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from cbir_site.access import Request, teachers_only
from cbir_site.spreadsheets import csv_response
from retrieval.models import Case
from teaching.assignments import overview, setting, standing
from teaching.assignments.forms import AssignmentForm, ExtensionForm, NewAssignmentForm
from teaching.classes.access import (
    STUDENTS_A_PAGE,
    own_class,
    roster,
    roster_page,
    showing_refusals,
)
from teaching.models.assignments import Assignment, Item, Sitting
from teaching.models.attempts import Attempt
from teaching.playlists.editing import cases_of
from teaching.progress import hardest
from teaching.questions import marking, reveal
from teaching.questions.overruling import OverruleForm

_form_page = require_http_methods(["GET", "HEAD", "POST"])


def _own(request: Request, token: UUID) -> Assignment:
    assignments = Assignment.objects.filter(classroom__teacher=request.user)
    return get_object_or_404(assignments.select_related("classroom"), token=token)


def _item(request: Request, token: UUID, number: int) -> Item:
    items = _own(request, token).items.select_related("question__case")
    return get_object_or_404(items, number=number)


@_form_page
@teachers_only
def create(request: Request) -> HttpResponse:
    chosen = {name: request.GET.get(name) for name in ("classroom", "playlist")}
    form = NewAssignmentForm(request.user, request.POST or None, chosen)
    if form.is_valid():
        assignment, data = form.instance, form.cleaned_data
        assignment.classroom, assignment.token = data["classroom"], data["token"]
        with showing_refusals(request):
            if left_out := setting.create(assignment, cases_of(data["playlist"], request.user)):
                messages.warning(
                    request,
                    f"Left out {left_out} case{pluralize(left_out)}: a question needs a published "
                    "case that records more than its type.",
                )
            return redirect("assignments:manage", assignment.token)
    return render(request, "assignments/create.html", {"form": form, "rule": marking.RULE})


@_form_page
@teachers_only
def edit(request: Request, token: UUID) -> HttpResponse:
    form = AssignmentForm(request.POST or None, instance=_own(request, token))
    if form.is_valid():
        setting.update(form.instance)
        return redirect("assignments:manage", token)
    seen = form.instance.sittings.filter(saw_answers=True).count()
    return render(
        request, "assignments/edit.html", {"form": form, "token": token, "saw_answers": seen}
    )


@require_POST
@teachers_only
def close(request: Request, token: UUID) -> HttpResponse:
    setting.close(_own(request, token))
    return redirect("assignments:manage", token)


@require_POST
@teachers_only
def delete(request: Request, token: UUID) -> HttpResponse:
    assignment = _own(request, token)
    setting.delete(assignment)
    messages.success(request, f"Deleted {assignment}.")
    return redirect(assignment.classroom)


@require_safe
@teachers_only
def manage(request: Request, token: UUID) -> HttpResponse:
    assignment = _own(request, token)
    entries = overview.entries(assignment, Case.objects.published(), None)
    students = assignment.classroom.memberships.values("student")
    attempts = Attempt.objects.filter(question__item__assignment=assignment, student__in=students)
    marks = attempts.values("question").annotate(answers=Count("pk"), mean=Avg("score"))
    by_question = {row["question"]: row for row in marks}
    edited = assignment.items.filter(question__case_version__lt=F("question__case__version"))
    page = roster_page(request, assignment.classroom)
    sittings = assignment.sittings.filter(student__in=[member.student_id for member in page])
    by_student = {sitting.student_id: sitting for sitting in sittings}
    out_of = sum(not entry.item.void for entry in entries)
    context = {
        "assignment": assignment,
        "questions": [(entry, by_question.get(entry.item.question_id)) for entry in entries],
        "edited": set(edited.values_list("number", flat=True)),
        "page": page,
        "members": [(member, by_student.get(member.student_id, Sitting())) for member in page],
        "out_of": out_of,
        "shut_out": overview.shut_out(assignment).count(),
        "summary": assignment.sittings.filter(student__in=students, answered__gt=0).aggregate(
            begun=Count("pk"), handed_in=Count("pk", filter=Q(handed_in=True)), mean=Avg("mark")
        ),
    }
    return render(request, "assignments/manage.html", context)


@require_safe
@teachers_only
def item_page(request: Request, token: UUID, number: int) -> HttpResponse:
    item = _item(request, token, number)
    students = item.assignment.classroom.memberships.values("student")
    responses = hardest.responses(item.question.attempts.filter(student__in=students))
    answer = reveal.of(item.question, None, user=request.user)
    context = {
        "assignment": item.assignment,
        "item": item,
        "reveal": answer,
        "responses": responses,
        "page": Paginator(overview.own_words(item), STUDENTS_A_PAGE).get_page(
            request.GET.get("page")
        ),
        "start": responses.most_clicked(answer.images),
    }
    return render(request, "assignments/item.html", context)


@require_POST
@teachers_only
def regrade(request: Request, token: UUID, number: int) -> HttpResponse:
    item = _item(request, token, number)
    with showing_refusals(request):
        moved = setting.regrade(item)
        messages.success(request, f"Regraded: {moved} mark{pluralize(moved)} changed.")
    return redirect("assignments:item", token, number)


@require_POST
@teachers_only
def void(request: Request, token: UUID, number: int) -> HttpResponse:
    setting.void(_item(request, token, number), voided="restore" not in request.POST)
    return redirect("assignments:item", token, number)


@_form_page
@teachers_only
def script(request: Request, token: UUID, member: UUID) -> HttpResponse:
    """Show one student's answers, and give or end their extension."""
    assignment = _own(request, token)
    student = get_object_or_404(roster(assignment.classroom), token=member).student
    theirs = standing.of(assignment, student)
    suggested = max(theirs.closes_at, timezone.now()) + timedelta(days=1)
    form = ExtensionForm(request.POST or None, initial={"until": suggested})
    ending = "end" in request.POST
    if ending or form.is_valid():
        with showing_refusals(request):
            setting.extend(assignment, student, None if ending else form.cleaned_data["until"])
            return redirect(request.path)
    context = {
        "assignment": assignment,
        "student": student,
        "member": member,
        "standing": theirs,
        "entries": overview.entries(assignment, Case.objects.published(), student),
        "form": form,
    }
    return render(request, "assignments/script.html", context)


@_form_page
@teachers_only
def answer(request: Request, token: UUID, member: UUID, number: int) -> HttpResponse:
    """Show one student's answer to one question, and overrule its marks."""
    item = _item(request, token, number)
    membership = get_object_or_404(roster(item.assignment.classroom), token=member)
    attempt = item.question.attempts.filter(student=membership.student).first()
    if attempt is None:
        return redirect("assignments:item", token, number)
    form = OverruleForm(request.POST if request.method == "POST" else None, answer=attempt)
    if form.is_valid():
        setting.overrule(item, membership.student, **form.cleaned_data)
        messages.success(request, "Saved. The student sees it with the answers.")
        return redirect(request.path)
    context = {
        "assignment": item.assignment,
        "item": item,
        "member": membership,
        "reveal": reveal.of(item.question, attempt, user=request.user),
        "overrule_form": form,
    }
    return render(request, "assignments/answer.html", context)


@require_safe
@teachers_only
def gradebook(request: Request, token: UUID) -> HttpResponse:
    classroom = own_class(request, token)
    return csv_response(f"{slugify(f'gradebook {classroom}')}.csv", overview.gradebook(classroom))
