from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from cbir_site.access import Request, teachers_only
from retrieval.engine.errors import Refusal
from retrieval.models import Case
from teaching.classes.access import named_or_404, plain_text, showing_refusals
from teaching.models.playlists import Playlist
from teaching.playlists import editing
from teaching.questions import history
from teaching.reach import case_among

FIRST_TITLE = "My playlist"


def _usable(request: Request, token: UUID) -> Playlist:
    return get_object_or_404(Playlist.objects.visible_to(request.user), token=token)


def _own(request: Request, token: UUID) -> Playlist:
    return get_object_or_404(request.user.playlists, token=token)


def _posted_case(request: Request, name: str = "case") -> Case:
    return named_or_404(Case.objects.visible_to(request.user), request.POST.get(name))


@require_safe
@teachers_only
def home(request: Request) -> HttpResponse:
    playlists = Playlist.objects.visible_to(request.user).annotate(size=Count("entries"))
    return render(request, "playlists/home.html", {"playlists": playlists.order_by("-touched_at")})


@require_POST
@teachers_only
def create(request: Request) -> HttpResponse:
    with showing_refusals(request):
        return redirect(editing.create(request.POST.get("title", ""), owner=request.user))
    return redirect("playlists:home")


@require_safe
@teachers_only
def playlist_page(request: Request, token: UUID) -> HttpResponse:
    playlist = _usable(request, token)
    cases = editing.cases_of(playlist, request.user)
    context = {
        "playlist": playlist,
        "rows": list(zip([None, *cases], cases, [*cases[1:], None], strict=False)),
        "hidden": playlist.entries.count() - len(cases),
        "editable": playlist.owner_id == request.user.pk,
    }
    return render(request, "playlists/playlist.html", context)


@require_POST
@teachers_only
def rename(request: Request, token: UUID) -> HttpResponse:
    playlist = _own(request, token)
    with showing_refusals(request):
        editing.rename(playlist, request.POST.get("title", ""))
    return redirect(playlist)


@require_POST
@teachers_only
def copy(request: Request, token: UUID) -> HttpResponse:
    original = _usable(request, token)
    title = f"Copy of {original}"[: editing.LONGEST_TITLE]
    cases = editing.cases_of(original, request.user)
    return redirect(editing.create(title, owner=request.user, cases=cases))


@require_POST
@teachers_only
def delete(request: Request, token: UUID) -> HttpResponse:
    playlist = _own(request, token)
    playlist.delete()
    messages.success(request, f"Deleted {playlist}. Assignments set from it are unchanged.")
    return redirect("playlists:home")


@require_POST
@teachers_only
def move(request: Request, token: UUID) -> HttpResponse:
    playlist = _own(request, token)
    with showing_refusals(request):
        editing.move(playlist, _posted_case(request), beside=_posted_case(request, "beside"))
    return redirect(playlist)


@require_POST
@teachers_only
def remove(request: Request, token: UUID) -> HttpResponse:
    playlist = _own(request, token)
    playlist.entries.filter(case=_posted_case(request)).delete()
    return redirect(playlist)


@require_POST
@teachers_only
def choose(request: Request, token: UUID) -> HttpResponse:
    """Make this the playlist that searches add to."""
    _own(request, token).save(update_fields=["touched_at"])
    if request.htmx:
        return render(request, "teaching/search_actions.html", {"fragment": True})
    return redirect("search:home")


@require_POST
@teachers_only
def start_collecting(request: Request) -> HttpResponse:
    try:
        editing.create(request.htmx.prompt or "", owner=request.user)
    except Refusal as problem:
        return plain_text(str(problem), status=400)
    return render(request, "teaching/search_actions.html", {"fragment": True})


@require_POST
@teachers_only
def collect(request: Request) -> HttpResponse:
    """Add a case to the playlist that the user touched last."""
    case = _posted_case(request)
    playlist = request.user.playlists.first() or editing.create(FIRST_TITLE, owner=request.user)
    try:
        editing.add(playlist, case)
    except Refusal as problem:
        return plain_text(str(problem), status=400)
    return render(request, "playlists/collected.html", {"playlist": playlist})


@require_safe
@teachers_only
def present(request: Request, token: UUID) -> HttpResponse:
    """Show case `?n=`. Its answer is sent only when asked for, with `&answer`."""
    playlist = _usable(request, token)
    visible = Case.objects.visible_to(request.user)
    order = list(playlist.entries.filter(case_among(visible)).values_list("case", flat=True))
    if not order:
        messages.info(request, "Add some cases first.")
        return redirect(playlist)
    numbers = {str(number): number for number in range(1, len(order) + 1)}
    number = numbers.get(request.GET.get("n", ""), 1)
    case = get_object_or_404(visible.select_related("type", "diagnosis"), pk=order[number - 1])
    context = {
        "playlist": playlist,
        "case": case,
        "images": case.images.all(),
        "patient": history.patient_in_words(case),
        "history": history.without_answer(case),
        "number": number,
        "total": len(order),
        "revealed": "answer" in request.GET,
    }
    return render(request, "playlists/present.html", context)
