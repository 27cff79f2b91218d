"""What the pages about a class share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Page, Paginator
from django.db.models import Model, Q, QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from cbir_site.access import Request
from cbir_site.caseless import Folded
from retrieval.engine.errors import Refusal
from teaching.models.classes import Classroom, Membership

STUDENTS_A_PAGE = 20

M = TypeVar("M", bound=Model)


def own_class(request: Request, token: UUID) -> Classroom:
    return get_object_or_404(Classroom.objects.taught_by(request.user), token=token)


def named_or_404(rows: QuerySet[M], token: str | None) -> M:
    """Return the row whose token a form sent."""
    try:
        return get_object_or_404(rows, token=token)
    except ValidationError:
        raise Http404 from None


def roster(classroom: Classroom) -> QuerySet[Membership]:
    order = [Folded(f"student__{name}") for name in ("last_name", "first_name", "username")]
    return classroom.memberships.select_related("student").order_by(*order)


def roster_page(request: Request, classroom: Classroom) -> Page[Membership]:
    """Return one page of the students whose names hold each word of `?name=`."""
    members = roster(classroom)
    for word in request.GET.get("name", "").split()[:5]:
        members = members.filter(
            Q(student__first_name__icontains=word)
            | Q(student__last_name__icontains=word)
            | Q(student__username__icontains=word)
        )
    return Paginator(members, STUDENTS_A_PAGE).get_page(request.GET.get("page"))


def shareable(request: Request, path: str) -> str:
    """Return an address for other devices, whichever one the teacher is browsing by."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)


def plain_text(text: str, status: int = 200) -> HttpResponse:
    """Answer a script with words that it shows as they are."""
    return HttpResponse(text, content_type="text/plain; charset=utf-8", status=status)


@contextmanager
def showing_refusals(request: Request) -> Iterator[None]:
    try:
        yield
    except Refusal as problem:
        messages.error(request, str(problem))
