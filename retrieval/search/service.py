"""Strain, then rank. The page, the command and the API all search through here."""

from collections.abc import Collection, Sequence

import numpy as np

from cbir_site.models import User
from retrieval.archive import features
from retrieval.engine import ranking
from retrieval.engine.errors import Refusal
from retrieval.engine.label_table import UNKNOWN
from retrieval.engine.types import Floats, Ints
from retrieval.index import indexing
from retrieval.index.catalogue import Catalogue
from retrieval.index.probe import Probe
from retrieval.learning import inference
from retrieval.learning.inference import Recognition
from retrieval.models import Image
from retrieval.search import copies, methods
from retrieval.search.casesets import CaseSet
from retrieval.search.results import Group, Hit, Ranking, Results
from retrieval.search.strainers import Funnel, Strainers

MAX_GROUPS = 6
GROUP_SIZE = 4
_NO_STRAINERS = Strainers()


def search(
    probe: Probe,
    *,
    user: User | None,
    strainers: Strainers = _NO_STRAINERS,
    among: CaseSet | None = None,
    method: str | None = "best",
    distance: str | None = None,
    top: int = 10,
    depth: int | None = None,
    liked: Collection[int] = (),
    disliked: Collection[int] = (),
    explain: bool = False,
    grouped: bool = False,
) -> Results:
    """Return the cases most like the probe, among those that the strainers and rights leave.

    `user` is None for the operator. With no `method`, it ranks by look as well as it now can.
    `liked` and `disliked` are ids of images. `explain` adds each hit's rank by T, C and F, and
    `grouped` the closest cases of each likely diagnosis.
    """
    allowed = _searched_with(probe, user)
    funnel = (allowed if among is None else allowed & among).funnel(strainers)
    catalogue = funnel.catalogue
    rows = catalogue.image_rows(funnel.candidates)
    chosen = methods.choose(method, distance, user) if method else methods.by_look(catalogue, rows)
    feedback = ranking.Feedback(_rows_of(liked, funnel), _rows_of(disliked, funnel))
    if len(feedback.disliked):
        rows = rows[~np.isin(catalogue.images.case[rows], catalogue.images.case[feedback.disliked])]
    ranked = chosen.rank(probe, catalogue, rows, feedback)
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
    return Results(chosen.name, hits, funnel, ranked.opinion, groups, pending, *map(len, feedback))


def closest(
    probe: Probe, *, user: User | None, among: CaseSet | None = None, top: int = 10
) -> Results:
    """Return the cases that look most like the probe, whatever the archive has learned."""
    return search(probe, user=user, among=among, method=None, top=top)


def configurations(
    probe: Probe, *, user: User | None, strainers: Strainers, top: int, depth: int | None = None
) -> dict[str, Results]:
    """Return the results of all seven configurations, from one scan for each strainer."""
    funnel = _searched_with(probe, user).funnel(strainers)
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


def read(probe: Probe, *, user: User | None) -> Recognition:
    """Return the query's recognised type and where its lesion may be."""
    return inference.recognise(probe, _searched_with(probe, user).catalogue)


def candidates(user: User | None, strainers: Strainers, probe: Probe | None = None) -> Funnel:
    return CaseSet.open_to(user).unrelated_to(probe).funnel(strainers)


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


def _searched_with(probe: Probe, user: User | None) -> CaseSet:
    """Return the cases that a user may search with a probe. Refuses one that they may not use."""
    if probe.image and probe.image.sealed:
        raise Refusal("Commit to an answer for this image first.")
    opened = CaseSet.open_to(user)
    copies.refuse_withheld(probe, opened.others())
    return opened.unrelated_to(probe)


def _request_vectors(method: methods.Method, *, regional: bool) -> None:
    for name, _ in method.measures:
        if name not in features.STRAINERS:  # the feature task sees to the standard ones
            indexing.request_descriptor(name, regional=regional)


def _rows_of(image_ids: Collection[int], funnel: Funnel) -> Ints:
    if not image_ids:
        return np.empty(0, np.int64)
    images = funnel.catalogue.images
    rows = np.flatnonzero(np.isin(images.id, list(image_ids)) & images.alive)
    return np.asarray(rows[funnel.allowed[images.case[rows]]])


def _closest_with(diagnosis: int, ranked: Ranking, catalogue: Catalogue) -> tuple[Ints, Floats]:
    cases = catalogue.images.case[ranked.rows]
    members = np.flatnonzero((catalogue.labels["diagnosis"] == diagnosis).take(cases))
    looks = ranked.distances[0] if ranked.looks is None else ranked.looks
    best = ranking.top_cases([looks[members]], cases[members], GROUP_SIZE)
    return ranked.rows[members[best.positions]], best.scores


def _by_all_strainers(probe: Probe, catalogue: Catalogue, rows: Ints) -> Ranking:
    return methods.choose("C7").rank(probe, catalogue, rows)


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
    terms, hit_lists = catalogue.terms, []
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
