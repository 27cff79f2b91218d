"""Strain, then rank. The page, the command and the API all search through here."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from cbir_site.models import User
from retrieval import index
from retrieval.archive import features
from retrieval.engine import ranking
from retrieval.engine.errors import Refusal
from retrieval.engine.types import Floats, Ints
from retrieval.index import indexing
from retrieval.index.catalogue import Catalogue
from retrieval.index.columns import UNKNOWN
from retrieval.index.probe import Probe
from retrieval.learning import ranking as learned
from retrieval.models import Image
from retrieval.models.cases import withheld_from
from retrieval.search import methods
from retrieval.search.casesets import CaseSet
from retrieval.search.results import Group, Hit, Ranking, Reading, Results
from retrieval.search.strainers import Funnel, Strainers, strain

MAX_GROUPS = 6
GROUP_SIZE = 4
_NO_ROWS = np.empty(0, np.int64)
_NO_STRAINERS = Strainers()


def search(
    probe: Probe,
    *,
    user: User | None,
    strainers: Strainers = _NO_STRAINERS,
    method: str = "best",
    distance: str | None = None,
    top: int = 10,
    depth: int | None = None,
    liked: Collection[int] = (),
    disliked: Collection[int] = (),
    without_cases: Iterable[int] = (),
    explain: bool = False,
    grouped: bool = False,
) -> Results:
    """Return the cases most like the probe, among those that the strainers and rights leave.

    `user` is None for the operator. `liked` and `disliked` are ids of images. `explain` adds each
    hit's rank by T, C and F, and `grouped` the closest cases of each likely diagnosis.
    """
    chosen = methods.choose(method, distance, user)
    funnel = candidates(user, strainers, probe, without_cases)
    catalogue = funnel.catalogue
    rows = catalogue.image_rows(funnel.candidates)
    liked_rows, disliked_rows = _rows_of(liked, funnel), _rows_of(disliked, funnel)
    if len(disliked_rows):
        rows = rows[~np.isin(catalogue.images.case[rows], catalogue.images.case[disliked_rows])]
    ranked = chosen.rank(probe, catalogue, rows, liked_rows, disliked_rows)
    pending = len(rows) - len(ranked.rows)
    if pending:
        _request_vectors(chosen, regional=bool(probe.region))

    best = ranking.top_cases(ranked.distances, catalogue.images.case[ranked.rows], top, depth)
    lists = [(ranked.rows[best.positions], best.scores)]
    possibilities = ranked.opinion.differential[:MAX_GROUPS] if grouped else []
    lists += [_closest_with(each.code, ranked, catalogue) for each in possibilities]
    shown = np.concatenate([rows for rows, _ in lists])
    ranks = _strainer_ranks(probe, catalogue, rows, shown) if explain else {}
    hits, *members = _hits(catalogue, lists, ranks)
    groups = [Group(*pair) for pair in zip(possibilities, members, strict=True)]
    feedback = len(liked_rows), len(disliked_rows)
    return Results(chosen.name, hits, funnel, ranked.opinion, groups, pending, *feedback)


def closest(
    probe: Probe, *, user: User | None, among: CaseSet | None = None, top: int = 10
) -> Results:
    """Return the cases that look most like the probe, whatever the archive has learned."""
    opened = CaseSet.open_to(user).unrelated_to(probe)
    catalogue, barred = opened.catalogue, [] if among is None else (opened - among).ids()
    method = methods.by_look(catalogue, catalogue.image_rows(opened.without(barred).mask))
    return search(probe, user=user, method=method.name, top=top, without_cases=barred)


def configurations(
    probe: Probe, *, user: User | None, strainers: Strainers, top: int, depth: int | None = None
) -> dict[str, Results]:
    """Return the results of all seven configurations, from one scan for each strainer."""
    funnel = candidates(user, strainers, probe)
    catalogue = funnel.catalogue
    rows = catalogue.image_rows(funnel.candidates)
    ranked = _by_all_strainers(probe, catalogue, rows)
    by_name = dict(zip(ranking.CONFIGURATIONS["C7"], ranked.distances, strict=True))
    cases = catalogue.images.case[ranked.rows]
    lists = []
    for names in ranking.CONFIGURATIONS.values():
        best = ranking.top_cases([by_name[name] for name in names], cases, top, depth)
        lists.append((ranked.rows[best.positions], best.scores))
    return {
        name: Results(name, hits, funnel, pending=len(rows) - len(ranked.rows))
        for name, hits in zip(ranking.CONFIGURATIONS, _hits(catalogue, lists, {}), strict=True)
    }


def browse(
    *, user: User | None, strainers: Strainers = _NO_STRAINERS, start: int = 0, top: int = 24
) -> Results:
    """α alone: the cases that pass, each shown by its middle key image.

    Those with a diagnosis come first, as they teach the most; then the newest.
    """
    funnel = candidates(user, strainers)
    catalogue = funnel.catalogue
    passing = np.flatnonzero(funnel.candidates)
    newest = passing[np.argsort(catalogue.cases.id[passing], kind="stable")[::-1]]
    diagnosed = catalogue.cases.diagnosis[newest] != UNKNOWN
    page = np.concatenate([newest[diagnosed], newest[~diagnosed]])[start:][:top]
    on_page = np.zeros_like(funnel.candidates)
    on_page[page] = True
    rows = catalogue.image_rows(on_page)
    of_each = [rows[catalogue.images.case[rows] == case] for case in page]
    middles = np.array([some[len(some) // 2] for some in of_each if len(some)], np.int64)
    return Results("", _hits(catalogue, [(middles, None)], {})[0], funnel)


def read(probe: Probe, *, user: User | None = None) -> Reading:
    """Return the query's recognised type and where its lesion may be."""
    _check_unsealed(probe)
    return learned.read(probe, index.current()) if learned.is_available() else Reading()


def candidates(
    user: User | None,
    strainers: Strainers,
    probe: Probe | None = None,
    without_cases: Iterable[int] = (),
) -> Funnel:
    catalogue = index.current()
    allowed = catalogue.cases.alive
    if barred := [*without_cases, *(withheld_from(user) if user else ())]:
        allowed = allowed & ~np.isin(catalogue.cases.id, barred)
    if probe:
        _check_unsealed(probe)
        if probe.patient is not None:
            allowed = allowed & (catalogue.cases.patient != probe.patient)
    return strain(catalogue, strainers, allowed)


def compute_lacking(
    method: methods.Method, strainers: Strainers, *, regional: bool, report: indexing.Report
) -> None:
    """Compute, now, the vectors that a search's candidates lack."""
    funnel = candidates(None, strainers)
    catalogue = funnel.catalogue
    rows = catalogue.image_rows(funnel.candidates)
    wanted = method.features(regional=regional)
    present = catalogue.having(wanted)
    indexing.fill(catalogue.images.id[rows[~present[rows]]].tolist(), wanted, report)


def _check_unsealed(probe: Probe) -> None:
    if probe.image and probe.image.sealed:
        raise Refusal("Commit to an answer for this image first.")


def _request_vectors(method: methods.Method, *, regional: bool) -> None:
    for name, _ in method.measures:
        if name not in features.STRAINERS:  # the feature task sees to the standard ones
            indexing.request_descriptor(name, regional=regional)


def _rows_of(image_ids: Collection[int], funnel: Funnel) -> Ints:
    if not image_ids:
        return _NO_ROWS
    images = funnel.catalogue.images
    rows = np.flatnonzero(np.isin(images.id, list(image_ids)) & images.alive)
    return np.asarray(rows[funnel.allowed[images.case[rows]]])


def _closest_with(diagnosis: int, ranked: Ranking, catalogue: Catalogue) -> tuple[Ints, Floats]:
    cases = catalogue.images.case[ranked.rows]
    members = np.flatnonzero((catalogue.cases.diagnosis == diagnosis).take(cases))
    looks = ranked.distances[0] if ranked.looks is None else ranked.looks
    best = ranking.top_cases([looks[members]], cases[members], GROUP_SIZE)
    return ranked.rows[members[best.positions]], best.scores


def _by_all_strainers(probe: Probe, catalogue: Catalogue, rows: Ints) -> Ranking:
    return methods.choose("C7").rank(probe, catalogue, rows, _NO_ROWS, _NO_ROWS)


def _strainer_ranks(
    probe: Probe, catalogue: Catalogue, rows: Ints, shown: Ints
) -> dict[int, dict[str, int]]:
    ranked = _by_all_strainers(probe, catalogue, rows)
    positions = np.flatnonzero(np.isin(ranked.rows, shown))
    ranks = [ranking.ranks_of(distances, positions).tolist() for distances in ranked.distances]
    return {
        row: dict(zip(ranking.LETTERS.values(), three, strict=True))
        for row, *three in zip(ranked.rows[positions].tolist(), *ranks, strict=True)
    }


def _hits(
    catalogue: Catalogue,
    lists: Sequence[tuple[Ints, Floats | None]],
    ranks: dict[int, dict[str, int]],
) -> list[list[Hit]]:
    """Fetch several lists of image rows in one query."""
    ids = catalogue.images.id
    wanted = {int(pk) for rows, _ in lists for pk in ids[rows]}
    images = Image.objects.select_related("case").order_by().in_bulk(wanted)
    terms, hit_lists = catalogue.vocabulary, []
    for rows, scores in lists:
        hits = []
        for place, row in enumerate(rows.tolist()):
            image = images.get(int(ids[row]))
            if image and (case := image.case):  # unless erased a moment ago
                for name, known in (("type", terms.types), ("diagnosis", terms.diagnoses)):
                    if term := known.get(getattr(case, f"{name}_id")):
                        setattr(case, name, term)
                distance = None if scores is None else float(scores[place])
                hits.append(Hit(case, image, distance, ranks.get(row, {})))
        hit_lists.append(hits)
    return hit_lists
