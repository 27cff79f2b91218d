"""How an image looks, as one short vector, and comparing such vectors."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from retrieval.engine import ranking
from retrieval.engine.embedding import View
from retrieval.engine.ranking import DISLIKE_WEIGHT, Feedback
from retrieval.engine.types import Floats, Ints

#: Unit vectors in 8 bits.
Looks: TypeAlias = NDArray[np.int8]

_BANDS, _FALL_OFF = 4, 1.5
_TURN = 97  # channels; any shift that is far from a multiple of the width would do
_LENGTH = 400
#: How far a case must stand out (see `standing_out`) to be just like a query, and to be a copy.
JUST_LIKE, COPY = 0.75, 0.6
_CROWD = 4


def embedding(view: View) -> Floats:
    """Return a unit vector of the mean tokens of four bands, from the top of the view down.

    A mirror leaves each band's content as it is. A small turn changes mostly the corners, which
    count least.
    """
    grid = len(view.levels)
    bell = np.exp(-_FALL_OFF * np.linspace(-1, 1, grid, dtype=np.float32) ** 2)
    bands = np.repeat(np.eye(_BANDS, dtype=np.float32), grid // _BANDS, axis=1) * bell
    return folded(view.pooled(bands[:, :, None] * bell).reshape(2 * _BANDS, -1))


def folded(parts: Floats) -> Floats:
    """Add the rows, each turned by its own amount. Distances survive, at one row's length."""
    total = np.sum([np.roll(part, _TURN * number) for number, part in enumerate(parts)], axis=0)
    return np.asarray(total / max(np.linalg.norm(total), 1e-9), np.float32)


def packed(vector: Floats) -> Looks:
    # Longer vectors have smaller entries. A few outlying channels are clipped, alike in all.
    return _in_8_bits(vector * _length(len(vector)))


def distances(query: Looks, matrix: Looks, rows: Ints | None = None) -> Floats:
    """Return the cosine distance from the query to each row."""
    from retrieval.engine.learning._scan import squared_distances

    chosen = np.arange(len(matrix)) if rows is None else np.asarray(rows, np.int64)
    scale = np.float32(0.5 / _length(len(query)) ** 2)
    return np.asarray(squared_distances(query.astype(np.int16), matrix, chosen, scale))


def moved(query: Looks, matrix: Looks, feedback: Feedback) -> Looks:
    """Move a query towards the liked rows and away from the disliked ones (Rocchio, 1971)."""
    if not feedback:
        return query
    centre = np.vstack([query, matrix[feedback.liked]]).mean(axis=0)
    if len(feedback.disliked):
        centre += DISLIKE_WEIGHT * (centre - matrix[feedback.disliked].mean(axis=0))
    return _in_8_bits(centre)


def standing_out(found: Floats, cases: Ints, share: float) -> Ints:
    """Return the best image of each case that is far nearer than the crowd.

    Its distance must be under a `share` of that to the fourth-nearest case.
    """
    nearest = ranking.top_cases([found], cases, _CROWD)
    return nearest.positions.compress(nearest.scores < share * nearest.scores.max(initial=0))


def _length(width: int) -> float:
    return float(_LENGTH * (width / 384) ** 0.5)


def _in_8_bits(values: Floats) -> Looks:
    return np.asarray(np.rint(values).clip(-127, 127), np.int8)
