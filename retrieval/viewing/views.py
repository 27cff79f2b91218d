from uuid import UUID

from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from cbir_site.access import Request
from retrieval.models import Case, OtherDiagnosis


@require_safe
def case_page(request: Request, token: UUID) -> HttpResponse:
    """Show a case, opened at `?image=` if that is one of its images."""
    cases = Case.objects.visible_to(request.user).select_related("type", "diagnosis__parent")
    lists = (
        "listed_findings",
        Prefetch("other_diagnoses", OtherDiagnosis.objects.select_related("term")),
    )
    case = get_object_or_404(cases.prefetch_related(*lists), token=token)
    images = list(case.images.all())
    context = {
        "case": case,
        "images": images,
        "start": next((one for one in images if str(one.token) == request.GET.get("image")), None),
        "editable": Case.objects.editable_by(request.user).filter(pk=case.pk).exists(),
    }
    return render(request, "viewing/case.html", context)
