"""A teacher's side of a shared submission."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from cbir_site.access import Request, teachers_only
from retrieval.engine.errors import Refusal
from retrieval.models import Case
from teaching.models.submissions import Message, Submission
from teaching.submissions import services
from teaching.submissions.views import PAGE_SIZE, find, save_page


@require_GET
@teachers_only
def queue(request: Request) -> HttpResponse:
    shared, answered = Submission.objects.shared_with(request.user), "answered" in request.GET
    latest = Message.objects.filter(submission=OuterRef("pk")).reverse().values("text")[:1]
    listed = (
        shared.filter(waiting=not answered)
        .annotate(latest=Subquery(latest))
        .select_related("image", "student")
        .prefetch_related("readings")
        .order_by("-shared_at" if answered else "shared_at")
    )
    context = {
        "page": Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page")),
        "answered": answered,
        "counts": shared.aggregate(
            open=Count("pk", filter=Q(waiting=True)), done=Count("pk", filter=Q(waiting=False))
        ),
    }
    return render(request, "submissions/queue.html", context)


@require_POST
@teachers_only
def set_truth(request: Request, token: UUID) -> HttpResponse:
    submission = find(Submission.objects.shared_with(request.user), token)
    return save_page(request, submission, "truth") or redirect(submission)


@require_POST
@teachers_only
def overrule(request: Request, token: UUID) -> HttpResponse:
    submission = find(Submission.objects.shared_with(request.user), token)
    return save_page(request, submission, "overrule") or redirect(submission)


@require_POST
@teachers_only
def make_draft(request: Request, token: UUID) -> HttpResponse:
    submission = find(Submission.objects.shared_with(request.user), token)
    if faulty := save_page(request, submission):
        return faulty
    try:
        case = services.make_draft(submission, teacher=request.user)
        if Case.objects.editable_by(request.user).filter(pk=case.pk).exists():
            return redirect("curation:edit", case.token)
        messages.info(request, "This image is already a case in the archive.")
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(submission)
