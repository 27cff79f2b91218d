"""From distances to a list of cases, by one descriptor or by the intersection of several.

An image lies in every list's top k exactly when its worst rank is at most k, so ordering by worst
rank is the same as deepening the lists until their intersection fills the page.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from retrieval.engine.types import Floats, Ints, Mask

#: The paper's letter for each visual strainer.
LETTERS = {"texture": "T", "histogram": "C", "shape": "F"}

CONFIGURATIONS: dict[str, tuple[str, ...]] = {
    "C1": ("texture",),
    "C2": ("histogram",),
    "C3": ("shape",),
    "C4": ("texture", "histogram"),
    "C5": ("texture", "shape"),
    "C6": ("histogram", "shape"),
    "C7": ("texture", "histogram", "shape"),
}

#: How hard "not like this" pushes, against a pull of 1 from the query and from each liked image.
DISLIKE_WEIGHT = 0.5


class Feedback(NamedTuple):
    """The rows of the images that a user has marked "more like this" and "not like this"."""

    liked: Ints = np.empty(0, np.int64)
    disliked: Ints = np.empty(0, np.int64)

    def __bool__(self) -> bool:
        return bool(len(self.liked) or len(self.disliked))

    def among(self, rows: Mask) -> "Feedback":
        return Feedback(*(marked[rows[marked]] for marked in self))


NO_FEEDBACK = Feedback()


class Hits(NamedTuple):
    """Each case's best image, best first."""

    positions: Ints  # among the candidates
    scores: Floats  # the distance for one list, the worst rank for several
    ranks: Ints  # (hits, lists), from 1


def top_cases(
    distances: Sequence[Floats], groups: Ints, top: int, depth: int | None = None
) -> Hits:
    """Return the best image of each of the `top` best cases.

    Parameters
    ----------
    distances : one or more (N,) lists over the same candidate images.
    groups : (N,) the case that each image belongs to.
    depth : keep only images ranked this well in every list, which may leave none.
    """
    count = len(groups)
    deepest = count if depth is None else min(depth, count)
    if min(top, deepest) < 1:
        nothing = np.empty(0, np.int64)
        return Hits(nothing, np.empty(0, np.float32), nothing.reshape(0, len(distances)))

    # Unrelated lists of this length would share about four images for each case wanted.
    length = min(int(count * (4 * top / count) ** (1 / len(distances))) + 1, deepest)
    while True:
        heads = [np.partition(found, length - 1)[:length] for found in distances]
        within = [found <= head[-1] for found, head in zip(distances, heads, strict=True)]
        members = np.flatnonzero(np.logical_and.reduce(within))
        if length == deepest or len(np.unique(groups[members])) >= top:
            break
        length = min(4 * length, deepest)

    ranks = np.array(
        [
            np.searchsorted(np.sort(head), found[members]) + 1
            for found, head in zip(distances, heads, strict=True)
        ]
    )
    best = _best_of_each(places(ranks), groups[members])[:top]
    positions, hit_ranks = members[best], ranks[:, best].T
    scores = distances[0][positions] if len(distances) == 1 else hit_ranks.max(axis=1)
    return Hits(positions, scores.astype(np.float32), hit_ranks)


def all_cases(distances: Sequence[Floats], groups: Ints) -> Ints:
    """Return (queries, cases): `top_cases` to the last case, for (queries, N) lists at once."""
    keys = distances[0] if len(distances) == 1 else places(all_ranks(np.array(distances)))
    return _best_of_each(keys, groups)


def _best_of_each(keys: NDArray[Any], groups: Ints) -> Ints:
    """Return each group's position of least key along the last axis, in order of those keys."""
    by_group = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[by_group], return_index=True, return_counts=True)
    keys = keys.take(by_group, axis=-1)
    least = np.minimum.reduceat(keys, starts, axis=-1)
    positions = np.where(keys == least.repeat(sizes, axis=-1), by_group, len(groups))
    best = np.minimum.reduceat(positions, starts, axis=-1)
    return np.take_along_axis(best, np.lexsort((best, least)), axis=-1)


def places(ranks: Ints) -> NDArray[np.int64]:
    """Return keys that order images by worst rank, then by mean rank, from (lists, …) ranks."""
    wide = ranks.astype(np.int64, copy=False)
    return np.asarray((wide.max(axis=0) << 32) + wide.sum(axis=0))


def all_ranks(distances: Floats) -> NDArray[np.int64]:
    """Return ranks along the last axis, from 1. Equal distances share the lowest."""
    order = np.argsort(distances)
    ascending = np.sort(distances)
    steps = np.broadcast_to(np.arange(1, order.shape[-1] + 1), order.shape).copy()
    steps[..., 1:][ascending[..., 1:] == ascending[..., :-1]] = 0
    ranks = np.empty_like(steps)
    np.put_along_axis(ranks, order, np.maximum.accumulate(steps, axis=-1), axis=-1)
    return ranks


def ranks_of(distances: Floats, positions: Ints) -> Ints:
    """Return the ranks of a few images, as `all_ranks` would, without ranking the rest."""
    wanted = distances[positions]
    closer = distances[distances < wanted.max(initial=-np.inf)]
    return np.searchsorted(np.sort(closer), wanted) + 1
