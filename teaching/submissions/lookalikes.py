"""The searches behind a submission's page and the side-by-side comparison."""

from dataclasses import replace

from cbir_site.models import User
from retrieval.index.probe import Probe
from retrieval.search import service
from retrieval.search.casesets import CaseSet
from retrieval.search.results import Hit, Results
from teaching.questions import mimics, wording

CLOSEST = 10


def closest(probe: Probe, user: User) -> Results:
    """By look alone: `best` ranks by its own guess, and would count that guess ten times."""
    return service.closest(probe, user=user, top=CLOSEST)


def differential(probe: Probe, user: User, by_look: Results) -> Results:
    """Return the likely diagnoses or, where the archive offers none, the closest cases by name."""
    if by_look.method == "looks":
        results = service.search(probe, user=user, method="best", top=CLOSEST, grouped=True)
        if results.groups:
            return results
        by_look = replace(by_look, opinion=results.opinion)
    return by_look.by_title()


def in_order(results: Results) -> list[Hit]:
    """Return the hits in the order in which a page shows them."""
    return [hit for group in results.groups for hit in group.hits] or results.hits


def mimic(probe: Probe, user: User, match: Hit) -> Hit | None:
    """Return the case that looks most like the query among those known to differ from its match."""
    others = mimics.unlike(match.case, CaseSet.open_to(user))
    if not others:
        return None
    nearest = service.closest(probe, user=user, among=others, top=mimics.NEIGHBOURS)
    hits = {hit.case.pk: hit for hit in nearest.hits}
    genuine = mimics.genuine(list(hits), wording.diagnoses_of(match.case))
    return next((hits[case_id] for case_id, _ in genuine), None)
