"""What the search page shows for one state of its form."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.core.paginator import Paginator

from cbir_site.models import User
from retrieval.engine import descriptors, embedding
from retrieval.engine.errors import Refusal
from retrieval.engine.ranking import CONFIGURATIONS, LETTERS
from retrieval.index.probe import Probe
from retrieval.models import Image
from retrieval.search import methods, service
from retrieval.search.forms import MAX_SHOWN, PAGE_SIZE, SearchForm
from retrieval.search.lexer import Mistake
from retrieval.search.results import Results
from retrieval.search.strainers import FACETS, Funnel, Strainers

ALL_SEVEN = "seven"
_SIDE_BY_SIDE = 6
_FACET_TITLES = ["P1 · Type", "P2 · Tumour", "P3 · Pathology", "Modality"]
_FORMULAS = {
    name: "∩".join(LETTERS[part] for part in parts) for name, parts in CONFIGURATIONS.items()
}

Context = dict[str, Any]


def context(form: SearchForm, probe: Probe | None, user: User) -> Context:
    strainers = form.strainers()
    try:
        shown = _ranked(form, probe, user) if probe else _browsed(form, user)
    except Refusal as refusal:
        # The strainers stay on the page, so that the mistake can be put right.
        shown = {
            "mistake" if isinstance(refusal, Mistake) else "refusal": refusal,
            "funnel": _usable_funnel(strainers, probe, user),
        }
    funnel = shown["funnel"]
    facets = [
        {"name": name, "title": title, "options": funnel.options(name)}
        for name, title in zip(FACETS, _FACET_TITLES, strict=True)
    ]
    return {"facets": facets, "strainers": strainers, **(_menus(user) if probe else {}), **shown}


def _browsed(form: SearchForm, user: User) -> Context:
    def from_page(number: int) -> Results:
        start = (number - 1) * PAGE_SIZE
        return service.browse(user=user, strainers=form.strainers(), start=start, top=PAGE_SIZE)

    results = from_page(number := form.cleaned_data["page"] or 1)
    page = Paginator(range(results.candidates), PAGE_SIZE).get_page(number)
    if page.number != number:  # past the last page
        results = from_page(page.number)
    return {"results": results, "funnel": results.funnel, "page": page}


def _ranked(form: SearchForm, probe: Probe, user: User) -> Context:
    asked = form.cleaned_data
    method, top = asked["method"] or "best", asked["top"] or PAGE_SIZE
    if method == ALL_SEVEN:
        seven = service.configurations(
            probe, user=user, strainers=form.strainers(), top=_SIDE_BY_SIDE, depth=asked["depth"]
        )
        rows = [(name, _FORMULAS[name], results) for name, results in seven.items()]
        return {"method": method, "seven": rows, "funnel": seven["C1"].funnel}

    results = service.search(
        probe,
        user=user,
        strainers=form.strainers(),
        method=method,
        distance=asked["distance"] or None,
        top=top,
        depth=None if method in methods.LEARNED else asked["depth"],
        liked=_ids(asked["like"]),
        disliked=_ids(asked["unlike"]),
        explain=True,
        grouped=not asked["flat"],
    )
    return {
        "method": results.method,
        "results": results,
        "funnel": results.funnel,
        "used": "".join(LETTERS[part] for part in CONFIGURATIONS.get(results.method, ())),
        "distances": _distances(results),
        "more": min(top + PAGE_SIZE, MAX_SHOWN) if len(results.hits) == top < MAX_SHOWN else None,
    }


def _ids(tokens: Iterable[UUID]) -> list[int]:
    return list(Image.objects.filter(token__in=tokens).values_list("pk", flat=True))


def _distances(results: Results) -> tuple[str, ...]:
    is_descriptor = results.method in descriptors.names()
    return descriptors.get(results.method).distances if is_descriptor else ()


def _menus(user: User) -> Context:
    others = map(descriptors.get, descriptors.names()) if user.is_teacher else ()
    return {
        "configurations": _FORMULAS,
        "descriptors": [descriptor for descriptor in others if descriptor.available()],
        "no_model": "" if embedding.is_at_hand() else methods.NO_MODEL,
    }


def _usable_funnel(strainers: Strainers, probe: Probe | None, user: User) -> Funnel:
    try:
        return service.candidates(user, replace(strainers, where=""), probe)
    except Refusal:
        return service.candidates(user, Strainers(), probe)
