"""A student's pages: their cases, the commitment, and the reveal that follows it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from cbir_site.access import Request
from retrieval.engine.errors import Refusal
from retrieval.index.probe import Probe
from retrieval.models import Image
from retrieval.search import service
from teaching.classes.access import showing_refusals
from teaching.models.submissions import Submission, SubmissionQuerySet
from teaching.questions import marking
from teaching.submissions import agreement, lookalikes, services
from teaching.submissions.forms import CommitmentForm
from teaching.submissions.page_forms import PageForms

PAGE_SIZE = 24


@require_GET
def home(request: Request) -> HttpResponse:
    own = Submission.objects.filter(student=request.user).order_by("-unread", "-created_at")
    listed = own.select_related("image").prefetch_related("readings")
    sealed = Image.objects.owned_by(request.user).filter(sealed=True).order_by("-created_at")
    context = {
        "page": Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page")),
        "unanswered": sealed[:PAGE_SIZE],
    }
    return render(request, "submissions/home.html", context)


@require_http_methods(["GET", "POST"])
@never_cache
def commit(request: Request, token: UUID) -> HttpResponse:
    image = get_object_or_404(Image.objects.owned_by(request.user), token=token)
    if Submission.objects.filter(image=image).exists():
        return redirect("submissions:detail", token)
    data = request.POST if request.method == "POST" else None
    form = CommitmentForm(data, image=image, student=request.user)
    if form.is_valid():
        try:
            services.commit(
                image,
                student=request.user,
                answer=form.values(),
                mark=form.cleaned_data["mark"],
                no_lesion=form.cleaned_data["lesion"] == "none",
            )
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect("submissions:home")
        return redirect("submissions:detail", token)
    return render(request, "submissions/commit.html", {"form": form, "image": image})


@require_GET
@never_cache
def detail(request: Request, token: UUID) -> HttpResponse:
    submission = find(Submission.objects.visible_to(request.user), token)
    if submission.student_id == request.user.pk:
        services.mark_read(submission)
    return _show(request, submission, PageForms(submission, request.user))


@require_POST
def second_opinion(request: Request, token: UUID) -> HttpResponse:
    submission = _own(request, token)
    return save_page(request, submission, "opinion") or redirect(submission)


@require_POST
def share(request: Request, token: UUID) -> HttpResponse:
    submission = _own(request, token)
    return save_page(request, submission, "share") or redirect(submission)


@require_POST
def unshare(request: Request, token: UUID) -> HttpResponse:
    submission = _own(request, token)
    services.unshare(submission)
    messages.success(request, "Only you can see this case now.")
    return save_page(request, submission) or redirect(submission)


@require_POST
def write(request: Request, token: UUID) -> HttpResponse:
    submission = find(Submission.objects.visible_to(request.user).exclude(shared_at=None), token)
    return save_page(request, submission, "message") or _to_conversation(submission)


@require_POST
def delete_message(request: Request, token: UUID) -> HttpResponse:
    submission = find(Submission.objects.visible_to(request.user), token)
    for message in submission.messages.filter(author=request.user):
        if str(message.pk) == request.POST.get("message"):
            message.delete()
    return save_page(request, submission) or _to_conversation(submission)


@require_POST
def delete(request: Request, token: UUID) -> HttpResponse:
    get_object_or_404(Image.objects.owned_by(request.user), token=token).delete()
    messages.success(request, "Your image is deleted, with all that was said about it.")
    return redirect("submissions:home")


def find(among: SubmissionQuerySet, token: UUID) -> Submission:
    loaded = among.select_related("image", "student", "teacher").prefetch_related("readings")
    return get_object_or_404(loaded, image__token=token)


def save_page(request: Request, submission: Submission, pressed: str = "") -> HttpResponse | None:
    """Save all that was typed on a submission's page, or return the page with what is wrong."""
    forms = PageForms(submission, request.user, request.POST, pressed)
    if forms.is_valid():
        with showing_refusals(request):
            for done in forms.save():
                messages.success(request, done)
            return None
    else:
        messages.error(request, "Nothing that you typed is saved yet. See what is marked below.")
    return _show(request, submission, forms)


def _show(request: Request, submission: Submission, forms: PageForms) -> HttpResponse:
    context: dict[str, Any] = {
        "submission": submission,
        "is_own": submission.student_id == request.user.pk,
        "marks": marking.lines(submission),
        "conversation": submission.messages.select_related("author"),
        "forms": forms.forms,
    }
    try:
        context |= _lookalikes(request, submission)
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, "submissions/detail.html", context)


def _lookalikes(request: Request, submission: Submission) -> dict[str, Any]:
    probe = Probe.of_image(submission.image)
    seen, closest = service.read(probe, user=request.user), lookalikes.closest(probe, request.user)
    cases = [hit.case for hit in closest.hits]
    return {
        "seen": seen,
        "heat_note": agreement.mark_against_heat(submission, seen.peak),
        "closest": cases,
        "agreements": agreement.by_strainer(submission.commitment, cases),
        "results": lookalikes.differential(probe, request.user, closest),
    }


def _to_conversation(submission: Submission) -> HttpResponse:
    return redirect(f"{submission.get_absolute_url()}#conversation")


def _own(request: Request, token: UUID) -> Submission:
    return find(Submission.objects.filter(student=request.user), token)
