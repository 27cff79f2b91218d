"""The practice pages."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from cbir_site.access import Request
from cbir_site.models import User
from retrieval.engine.errors import Refusal
from retrieval.models import Case, Image
from retrieval.models.cases import withheld_from
from retrieval.search.strainers import Strainers
from teaching.models.attempts import Attempt
from teaching.models.marks import Outcome
from teaching.models.practice import Review
from teaching.practice import scheduling, services
from teaching.practice.pool import Pool, topics
from teaching.questions import reveal
from teaching.questions.forms import AnswerForm
from teaching.reach import case_among

# The choice is kept in the session: in a question's address it could name the answer.
_CHOICE = "practice"
_RECENT = 12


class ChoiceForm(forms.Form):
    type = forms.CharField(required=False, max_length=200)
    topic = forms.CharField(required=False, max_length=500)


@require_GET
def home(request: Request) -> HttpResponse:
    student, pool = request.user, Pool.of(request.user)
    answered = services.attempts_of(student).answered()
    recent = list(answered.select_related("question").order_by("-answered_at")[:_RECENT])
    coming = Review.objects.filter(student=student, due__gt=timezone.now())
    context = {
        "total": len(pool.cases),
        "topics": topics(student),
        "types": pool.cases.type_counts(Strainers()),
        "choice": request.session.get(_CHOICE, {}),
        "due": len(scheduling.due(student, pool)),
        "next_due": coming.values_list("due", flat=True).first(),
        "today": _today(request),
        "recent": _with_covers(recent, student),
    }
    return render(request, "practice/home.html", context)


@require_POST
def start(request: Request) -> HttpResponse:
    form = ChoiceForm(request.POST)
    if not form.is_valid():
        messages.error(request, "That topic is too long, or is not plain text.")
        return redirect("practice:home")
    request.session[_CHOICE] = form.cleaned_data
    return redirect("practice:next")


@require_GET
@never_cache
def next_question(request: Request) -> HttpResponse:
    return _ask(request, resume=True)


@require_POST
def skip(request: Request) -> HttpResponse:
    return _ask(request, resume=False)


@require_http_methods(["GET", "POST"])
@never_cache  # going back must show the reveal, not a form that can no longer be sent
def attempt(request: Request, token: UUID) -> HttpResponse:
    attempt = _own_attempt(request, token)
    question = attempt.question
    if attempt.answered_at:
        if request.method == "POST":
            return redirect("practice:attempt", token)
        if question.case_id in withheld_from(request.user):
            messages.info(request, "That case is not available now.")
            return redirect("practice:home")
        shown = reveal.of(question, attempt, user=request.user)
        reviews = Review.objects.filter(student=request.user, case=question.case_id or 0)
        context = {"reveal": shown, "review": reviews.filter(due__gt=timezone.now()).first()}
        return render(request, "practice/reveal.html", context | {"today": _today(request)})

    open_cases = Case.objects.visible_to(request.user).published()
    if question.is_outdated or not (case := open_cases.filter(pk=question.case_id or 0).first()):
        messages.info(request, "That case has changed or is not available now, so here is another.")
        return redirect("practice:next")
    data = request.POST if request.method == "POST" else None
    form = AnswerForm(question, data, student=request.user)
    if form.is_valid():
        services.answer(form, student=request.user, case=case)
        return redirect("practice:attempt", token)
    return render(request, "practice/ask.html", {"form": form, "today": _today(request)})


@require_GET
def mimic(request: Request, token: UUID) -> HttpResponse:
    attempt = _own_attempt(request, token)
    shown = reveal.of(attempt.question, attempt, user=request.user)
    if not attempt.answered_at or not shown.mimics:
        raise Http404
    tokens = [str(image.token) for image in shown.mimics]
    place = tokens.index(request.GET["with"]) if request.GET.get("with") in tokens else 0
    address = reverse("practice:mimic", args=[token])
    context = {
        "reveal": shown,
        "other": shown.mimics[place],
        "previous": f"{address}?with={tokens[place - 1]}" if place else "",
        "following": f"{address}?with={tokens[place + 1]}" if place + 1 < len(tokens) else "",
    }
    return render(request, "practice/mimic.html", context)


def _ask(request: Request, *, resume: bool) -> HttpResponse:
    try:
        pool = Pool.of(request.user, **request.session.get(_CHOICE, {}))
        attempt = services.resume(request.user, pool) if resume else None
        attempt = attempt or services.ask(request.user, pool)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("practice:home")
    return redirect("practice:attempt", attempt.question.token)


def _own_attempt(request: Request, token: UUID) -> Attempt:
    attempts = services.attempts_of(request.user).select_related("question__case")
    return get_object_or_404(attempts, question__token=token)


def _with_covers(attempts: list[Attempt], student: User) -> list[tuple[Attempt, Image]]:
    """Pair attempts with an image of their case, leaving out those no longer open to view."""
    asked = [attempt.question.case_id or 0 for attempt in attempts]
    visible = case_among(Case.objects.visible_to(student))
    images = (
        Image.objects.searched().filter(visible, case__in=asked).only("case", "token", "file_id")
    )
    covers = {image.case_id: image for image in images.reverse()}
    return [(each, covers[pk]) for each, pk in zip(attempts, asked, strict=True) if pk in covers]


def _today(request: Request) -> dict[str, int]:
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    attempts = services.attempts_of(request.user).filter(answered_at__gte=midnight)
    return attempts.aggregate(count=Count("pk"), right=Count("pk", filter=Q(outcome=Outcome.RIGHT)))
