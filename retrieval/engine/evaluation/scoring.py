"""Run every query against its candidates, a block at a time, and keep only its measures."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrieval.engine import metrics, ranking
from retrieval.engine.evaluation.collection import Block, Collection
from retrieval.engine.evaluation.progress import Progress, ignore
from retrieval.engine.types import Floats, Ints

#: A search method: one or more (queries, candidates) lists of distances for a block.
Measure: TypeAlias = Callable[[Block], Sequence[Floats]]

HITS_KEPT = 3


class Scores(NamedTuple):
    """One row for each query that had something relevant to find."""

    queries: Ints
    measures: Floats  # the columns of `metrics.measure`
    chance: Floats
    in_majority: NDArray[np.bool_]  # whether its class is the commonest among its candidates
    hits: Ints  # the best images of its first cases, padded with -1


def score(
    collection: Collection,
    measure: Measure,
    queries: Ints,
    *,
    stages: Sequence[str],
    relevances: Sequence[str],
    top: int,
    on_progress: Progress = ignore,
) -> dict[tuple[str, str], Scores]:
    """Return the scores for each stage and relevance under which any query can be scored."""
    classes = {relevance: collection.classes(relevance)[1] for relevance in relevances}
    parts: dict[tuple[str, str], list[Scores]] = defaultdict(list)
    done = 0
    for block in collection.blocks(queries, stages):
        on_progress(done / (len(queries) * len(stages)))
        done += len(block.queries)
        ranked = _ranked(collection, block, measure(block))
        for relevance, class_of in classes.items():
            if scores := _judged(block.queries, ranked, class_of, top):
                parts[block.stage, relevance].append(scores)
    return {
        (stage, relevance): Scores(*map(np.concatenate, zip(*found, strict=True)))
        for stage in stages
        for relevance in relevances
        if (found := parts.get((stage, relevance)))
    }


def _ranked(collection: Collection, block: Block, lists: Sequence[Floats]) -> Ints:
    """Return (queries, cases): each case's best image, best first."""
    ranked = block.candidates[ranking.all_cases(lists, collection.cases[block.candidates])]
    if collection.held_out == "query":
        return np.asarray(ranked[ranked != block.queries[:, None]].reshape(len(ranked), -1))
    return ranked


def _judged(queries: Ints, ranked: Ints, class_of: Ints, top: int) -> Scores | None:
    own, found = class_of[queries], class_of[ranked]
    relevant = (found == own[:, None]) & (found >= 0)
    scored = relevant.any(axis=1)
    if not scored.any():
        return None
    relevant = relevant[scored]
    chance = [metrics.chance(n, ranked.shape[1], top) for n in relevant.sum(axis=1).tolist()]
    commonest = np.bincount(found[scored.argmax()] + 1)[1:].argmax()
    hits = ranked[scored, :HITS_KEPT]
    return Scores(
        queries[scored],
        metrics.measure(relevant, top).astype(np.float32),
        np.array(chance, np.float32),
        own[scored] == commonest,
        np.pad(hits, ((0, 0), (0, HITS_KEPT - hits.shape[1])), constant_values=-1),
    )
