"""A student's pages: their cases, the commitment, and the reveal that follows it."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from cbir_site.access import Request
from retrieval import index
from retrieval.engine.errors import Refusal
from retrieval.index.probe import Probe
from retrieval.models import Image
from retrieval.search import service
from teaching.models.submissions import Submission, SubmissionQuerySet
from teaching.submissions import agreement, lookalikes, services
from teaching.submissions.forms import (
    CommitmentForm,
    MessageForm,
    OpinionForm,
    ShareForm,
    TruthForm,
)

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
    form = CommitmentForm(request.POST if request.method == "POST" else None, image=image)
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
    was_masked = image.origins.filter(masked__gt=0).exists()
    context = {"form": form, "image": image, "was_masked": was_masked}
    return render(request, "submissions/commit.html", context)


@require_GET
@never_cache
def detail(request: Request, token: UUID) -> HttpResponse:
    submission = find(Submission.objects.visible_to(request.user), token)
    if submission.student_id == request.user.pk:
        services.mark_read(submission)
    return show(request, submission)


@require_POST
def second_opinion(request: Request, token: UUID) -> HttpResponse:
    submission = _own(request, token)
    form = OpinionForm(request.POST, image=submission.image, prefix="second")
    if not form.is_valid():
        return show(request, submission, opinion_form=form)
    try:
        services.give_second_opinion(submission, form.values())
        messages.success(request, "Your second opinion is stored beside your first answer.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(submission)


@require_POST
def share(request: Request, token: UUID) -> HttpResponse:
    submission = _own(request, token)
    form = ShareForm(request.POST, image=submission.image, student=request.user)
    if not form.is_valid():
        return show(request, submission, share_form=form)
    services.share(submission, teacher=form.teacher, text=form.cleaned_data["text"])
    messages.success(request, f"Shared with {form.teacher or 'the staff'}.")
    return redirect(submission)


@require_POST
def unshare(request: Request, token: UUID) -> HttpResponse:
    submission = _own(request, token)
    services.unshare(submission)
    messages.success(request, "Only you can see this case now.")
    return redirect(submission)


@require_POST
def write(request: Request, token: UUID) -> HttpResponse:
    submission = find(Submission.objects.visible_to(request.user).exclude(shared_at=None), token)
    form = MessageForm(request.POST, image=submission.image)
    if not form.is_valid():
        return show(request, submission, message_form=form)
    services.write(submission, author=request.user, text=form.cleaned_data["text"])
    return redirect(f"{submission.get_absolute_url()}#conversation")


@require_POST
def delete(request: Request, token: UUID) -> HttpResponse:
    get_object_or_404(Image.objects.owned_by(request.user), token=token).delete()
    messages.success(request, "Your image is deleted, with all that was said about it.")
    return redirect("submissions:home")


def find(among: SubmissionQuerySet, token: UUID) -> Submission:
    loaded = among.select_related("image", "student", "teacher").prefetch_related("readings")
    return get_object_or_404(loaded, image__token=token)


def show(request: Request, submission: Submission, **faulty: forms.Form) -> HttpResponse:
    """Render a submission's page. A form with errors replaces the blank one of that name."""
    user, is_own = request.user, submission.student_id == request.user.pk
    image = submission.image
    context: dict[str, Any] = {
        "submission": submission,
        "is_own": is_own,
        "marks": services.marks_of(submission),
        "conversation": submission.messages.select_related("author"),
        "message_form": MessageForm(image=image),
        "vocabulary": index.current().vocabulary,
    }
    if is_own:
        latest = submission.second_opinion or submission.commitment
        context["opinion_form"] = OpinionForm(image=image, like=latest, prefix="second")
        context["share_form"] = ShareForm(image=image, student=user)
    else:
        context["truth_form"] = TruthForm(image=image, like=submission.truth, prefix="truth")
    try:
        context |= _lookalikes(request, submission)
    except Refusal as refusal:
        context["refusal"] = refusal
    return render(request, "submissions/detail.html", context | faulty)


def _lookalikes(request: Request, submission: Submission) -> dict[str, Any]:
    probe = Probe.of_image(submission.image)
    seen, closest = service.read(probe), lookalikes.closest(probe, request.user)
    cases = [hit.case for hit in closest.hits]
    return {
        "seen": seen,
        "heat_note": agreement.mark_against_heat(submission, seen.peak),
        "closest": cases,
        "agreements": agreement.by_strainer(submission.commitment, cases, closest.funnel.catalogue),
        "results": lookalikes.differential(probe, request.user, closest),
    }


def _own(request: Request, token: UUID) -> Submission:
    return find(Submission.objects.filter(student=request.user), token)
