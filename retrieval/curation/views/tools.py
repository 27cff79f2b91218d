"""The pages beside the editor: joining, striking and erasing."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods

from cbir_site.access import Request, teachers_only
from retrieval.archive import erasure, joining
from retrieval.curation import striking, workflow
from retrieval.curation.forms.lists import with_words
from retrieval.curation.forms.tools import JoinForm, StrikeForm
from retrieval.curation.views.shared import editable, with_covers
from retrieval.engine.errors import Refusal
from retrieval.models import State

DRAFTS_OFFERED = 18


@teachers_only
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: Request, token: UUID) -> HttpResponse:
    case, user = editable(request, token), request.user
    drafts = workflow.erasable_by(user).filter(state=State.DRAFT).exclude(pk=case.pk)
    form = JoinForm(request.POST or None, case=case, drafts=drafts)
    doubt = ""
    if form.is_valid():
        try:
            joining.join(case, by=user, **form.cleaned_data)
            messages.success(
                request, "The drafts are joined. Read the texts through: both are kept."
            )
            return redirect("curation:edit", case.token)
        except joining.OtherPatient as refusal:
            doubt = str(refusal)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    likeliest = with_words(drafts, request.GET.get("q", "")[:200]).annotate(
        same_patient=Q(patient=case.patient),
        own=Q(author=user),
    )
    ordered = likeliest.order_by(
        "-same_patient", F("own").desc(nulls_last=True), "-updated_at", "-pk"
    )
    page = Paginator(ordered, DRAFTS_OFFERED).get_page(request.GET.get("page"))
    context = {
        "case": case,
        "form": form,
        "doubt": doubt,
        "page": page,
        "drafts": with_covers(list(page)),
    }
    return render(request, "curation/join.html", context)


@teachers_only
@require_http_methods(["GET", "HEAD", "POST"])
def strike(request: Request, token: UUID) -> HttpResponse:
    case, form = editable(request, token), StrikeForm(request.POST or None)
    if form.is_valid():
        try:
            places = striking.strike(case, form.passages, by=request.user)
            messages.success(request, f"The text is struck from {places} place{pluralize(places)}.")
            return redirect("curation:strike", case.token)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    context = {"case": case, "form": form, "passages": striking.deleted_passages(case)}
    return render(request, "curation/strike.html", context)


@teachers_only
@require_http_methods(["GET", "HEAD", "POST"])
def erase(request: Request, token: UUID) -> HttpResponse:
    case = get_object_or_404(workflow.erasable_by(request.user), token=token)
    if request.POST.get("understood"):
        erasure.erase([case], by=request.user)
        messages.success(request, "The case is erased.")
        return redirect("curation:home")
    return render(request, "curation/erase.html", {"case": with_covers([case])[0]})
