"""Who is asking: a program through the API, a browser going to a page, or a page's script."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render


def is_for_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def wants_a_page(request: HttpRequest) -> bool:
    """Is this a browser going to a page, rather than a script?"""
    return "HX-Request" not in request.headers and "text/html" in request.headers.get("Accept", "")


def refuse(request: HttpRequest, status: int, message: str) -> HttpResponse:
    """Give the reason in the form that the caller reads: JSON, a page or plain text."""
    if is_for_api(request):
        return JsonResponse({"detail": message}, status=status)
    if wants_a_page(request):
        return render(request, "refused.html", {"message": message}, status=status)
    return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
