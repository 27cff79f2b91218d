from uuid import UUID

from django.db.models import Prefetch, prefetch_related_objects
from django.shortcuts import get_object_or_404

from cbir_site.access import Request
from retrieval.models import Case, Image

PAGE_SIZE = 50


def editable(request: Request, token: UUID) -> Case:
    return get_object_or_404(Case.objects.editable_by(request.user), token=token)


def with_covers(cases: list[Case]) -> list[Case]:
    first = Prefetch("images", Image.objects.filter(is_key=True)[:1], to_attr="covers")
    prefetch_related_objects(cases, "type", "diagnosis", "author", first)
    return cases
